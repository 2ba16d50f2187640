// Files as people and their tools save them.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { afterAll } from 'vitest';

/** Gives a function that makes a new folder of these files. All are removed after the file's tests. */
export function scratchFolders() {
  const root = mkdtempSync(join(tmpdir(), 'cfg-gc-'));
  afterAll(() => rmSync(root, { recursive: true }));
  return (files: Record<string, string | Buffer>) => {
    const folder = mkdtempSync(join(root, 'in-'));
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    }
    return folder;
  };
}

/** Like kubectl's: sorted keys, no aliases, and list items at the margin. */
export const asYaml = (value: unknown) =>
  dump(JSON.parse(JSON.stringify(value)), { sortKeys: true, noArrayIndent: true, lineWidth: -1 });
export const asJson = (value: unknown) => JSON.stringify(value, null, 4);
export const listOf = (items: object[]) => ({ apiVersion: 'v1', items, kind: 'List' });

const crlf = (text: string) => text.replaceAll('\n', '\r\n');
const utf16 = (text: string) => Buffer.from(`\uFEFF${crlf(text)}`, 'utf16le');

export const WAYS_TO_SAVE: [string, (value: unknown) => string | Buffer][] = [
  ['JSON on one line', (value) => JSON.stringify(value)],
  ['JSON with tabs and a comment', (value) => `// reviewed\n${JSON.stringify(value, null, '\t')}`],
  ['JSON with a BOM and CRLF', (value) => `\uFEFF${crlf(asJson(value))}`],
  ["PowerShell's UTF-16 JSON", (value) => utf16(asJson(value))],
  ['YAML with sorted keys', asYaml],
  ['YAML with a comment, a marker and CRLF', (value) => crlf(`# reviewed\n---\n${asYaml(value)}`)],
  ['YAML without quotes', (value) => asYaml(value).replace(/['"](true|\d+)['"]/g, '$1')],
  ["PowerShell's UTF-16 YAML", (value) => utf16(asYaml(value))],
];
