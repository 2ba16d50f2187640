import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { flagReference } from '../scripts/flag-reference.js';
import { KEEP_CODES } from '../src/plan/rules.ts';
import { OUTCOME_CODES } from '../src/model/outcome.ts';
import { ROOT } from '../harness/programs.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

test('the flag reference is up to date; if not, run npm run docs', () => {
  expect(read('docs/flags.md')).toBe(flagReference());
});

test('every reason code and outcome is documented', () => {
  expect(KEEP_CODES.filter((code) => !read('docs/verdict.md').includes(`| \`${code}\``))).toEqual([]);
  expect(OUTCOME_CODES.filter((outcome) => !read('docs/formats.md').includes(`| \`${outcome}\``))).toEqual([]);
});

const pages = [
  ...readdirSync(ROOT),
  ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((file) => `docs/${file}`),
].filter((file) => file.endsWith('.md'));

test('every link leads to a file', () => {
  const targets = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(targets.length).toBeGreaterThan(10);
  expect(targets.filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);
});

test('every link to a heading leads to one', () => {
  const anchorsIn = (page: string) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)/g)]
      .filter(([, file, anchor]) => !anchorsIn(file ? join(dirname(page), file) : page).includes(anchor))
      .map(([link]) => `${page} ${link}`),
  );
  expect(broken).toEqual([]);
});

test('every copy of the version is that of package.json', () => {
  const { version } = JSON.parse(read('package.json'));
  const lock = JSON.parse(read('package-lock.json'));
  expect([lock.version, lock.packages[''].version]).toEqual([version, version]);

  // In an image's tag, an archive's name or address, a Git tag and krew's manifest.
  const copy = /(?:kubectl-cfg-gc[:/-]v?|(?:ref=|tag |origin |version: )v)(\d+\.\d+\.\d+)/g;
  const copiesIn = (file: string) => [...read(file).matchAll(copy)].map(([, found]) => found);
  for (const file of ['deploy/namespace/cronjob.yaml', 'krew-manifest.yaml'])
    expect(new Set(copiesIn(file)), file).toEqual(new Set([version]));
  const current = pages.filter((page) => page !== 'CHANGELOG.md');
  expect(current.filter((page) => copiesIn(page).some((found) => found !== version))).toEqual([]);
});

test('the route for auditing a DELETE has at most 5,000 lines', () => {
  const [, route] = /^## Audit the way to a DELETE$(.*?)^#/ms.exec(read('docs/architecture.md'));
  const files = new Set([...route.matchAll(/\(\.\.\/(src\/.*?)\)/g)].map(([, file]) => file));
  expect(files).toContain('src/cluster/api/delete.ts');
  expect([...files].map(read).join('').split('\n').length).toBeLessThanOrEqual(5000);
});
