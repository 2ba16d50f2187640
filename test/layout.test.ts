import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../harness/programs.js';

/** Pairs of a file and what it imports, types included: a file of the project, or a package. */
function importsUnder(top: string): [string, string][] {
  return readdirSync(join(ROOT, top), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.[jt]s$/.test(name))
    .flatMap((name) => {
      const file = join(top, name);
      const paths = [...readFileSync(join(ROOT, file), 'utf8').matchAll(/ from '(.+?)';/g)].map(([, path]) => path);
      return paths.map((path): [string, string] => [file, path.startsWith('.') ? join(dirname(file), path) : path]);
    });
}

function inCycles(imports: [string, string][]): string[] {
  expect(imports.length).toBeGreaterThan(100);
  return [...new Set(imports.map(([from]) => from))].filter((start) => {
    const reached = new Set(imports.filter(([from]) => from === start).map(([, to]) => to));
    for (const each of reached) for (const [from, to] of imports) if (from === each) reached.add(to);
    return reached.has(start);
  });
}

test('no two files import each other, however indirectly', () => {
  expect(inCycles(['src', 'scripts', 'harness'].flatMap(importsUnder))).toEqual([]);
});

test('no two folders of src/ import each other, however indirectly', () => {
  const folderOf = (file: string) => file.split('/').slice(0, 2).join('/');
  const imports = importsUnder('src').map(([from, to]): [string, string] => [folderOf(from), folderOf(to)]);
  expect(inCycles(imports.filter(([from, to]) => from !== to))).toEqual([]);
});

test('the pure folders reach no cluster, file or terminal', () => {
  const impure = /^(src\/(cli|cluster|scan|sweep|backup)|node:(fs|http|net|child_process|timers))/;
  expect(
    ['src/model', 'src/references', 'src/tools', 'src/plan'].flatMap(importsUnder).filter(([, to]) => impure.test(to)),
  ).toEqual([]);
});

test('scripts do not import from test/', () => {
  expect(['scripts', 'harness'].flatMap(importsUnder).filter(([, to]) => to.startsWith('test'))).toEqual([]);
});
