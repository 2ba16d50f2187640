import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../harness/programs.js';

/** The first code block of the page that contains this text, so that tests run what readers copy. */
export function recipeWith(text, page = 'docs/gitops.md') {
  const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/^( *)```\w*\n(.*?)^\1```/gms);
  const [, indent, code] = [...blocks].find((block) => block[2].includes(text)) ?? [];
  if (!code) throw new Error(`${page} has no code block with ${text}`);
  return code.replaceAll(new RegExp(`^${indent}`, 'gm'), '');
}
