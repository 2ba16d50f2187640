import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../harness/programs.js';

/** Pairs of a file's folder and what it imports: a folder of the project, or a package. */
function importsUnder(top: string): [string, string][] {
  return readdirSync(join(ROOT, top), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.[jt]s$/.test(file))
    .flatMap((file) => {
      const folder = dirname(join(top, file));
      const paths = [...readFileSync(join(ROOT, top, file), 'utf8').matchAll(/ from '(.+?)'/g)].map(([, path]) => path);
      return paths.map((path): [string, string] => [
        folder,
        path.startsWith('.') ? relative('.', dirname(join(folder, path))) : path,
      ]);
    });
}

test('no folder of src/ depends on itself, however indirectly', () => {
  const imports = importsUnder('src').filter(([from, to]) => from !== to);
  expect(imports.length).toBeGreaterThan(100);
  const inCycle = [...new Set(imports.map(([from]) => from))].filter((start) => {
    const reached = new Set(imports.filter(([from]) => from === start).map(([, to]) => to));
    for (const folder of reached) for (const [from, to] of imports) if (from === folder) reached.add(to);
    return reached.has(start);
  });
  expect(inCycle).toEqual([]);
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
