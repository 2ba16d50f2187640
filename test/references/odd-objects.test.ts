// No single object may stop or bloat every run.
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { base64, config, deployment, family, nameOf, object, range } from '../../harness/objects.ts';
import { aged, planOf } from '../support/in-memory.ts';

const members = family('ConfigMap', 'shop', 'app', 3);
const X = nameOf(members[1]);
const planWith = (odd) => planOf(aged([...members, deployment('shop', 'web', [members[2]]), odd]));
const widget = (spec) => object('example.com/v1', 'Widget', 'shop', 'odd', { spec });
const release = (json) =>
  config('Secret', 'elsewhere', 'release', {
    type: 'helm.sh/release.v1',
    data: { release: base64(gzipSync(json, { level: 1 }).toString('base64')) },
  });
const nested = (wrap) => range(1, 9000).reduce(wrap, X);

test.for([
  ['nested 9,000 deep', () => widget(nested((inner) => ({ a: inner })))],
  [
    'with arrays 9,000 deep in a selector',
    () => widget({ secretSelector: { matchLabels: { a: nested((inner) => [inner]) } } }),
  ],
  ['that repeats a name under a huge key', () => widget({ ['k'.repeat(500_000)]: Array(1000).fill(X) })],
  ['that unpacks to 30 MB of {}', () => release(`{"a":[${'{},'.repeat(10_000_000)}"${X}"]}`)],
])('an object %s is searched, and leaves little behind', ([, odd]) => {
  const { codes, snapshot } = planWith(odd());
  expect(codes).toEqual(['superseded', 'mentioned', 'in-use+newest']);
  expect(JSON.stringify([...snapshot.references]).length).toBeLessThan(10_000);
});

test('a release with more look-alikes than any object can hold is named as unchecked', () => {
  const words = range(10_000_000, 10_210_000)
    .map((number) => `a-${number}`)
    .join(' ');
  expect(planWith(release(`{"a":"${words}"}`)).snapshot.unchecked).toContainEqual({
    source: 'secrets/elsewhere/release',
    message: expect.stringContaining('over 200000'),
  });
});

test("a namespace inside a release's escaped manifest counts", () => {
  const twin = config('ConfigMap', 'elsewhere', X);
  const json = JSON.stringify({ manifest: `metadata:\n  namespace: "shop"\nspec:\n  config: ${X}\n` });
  expect(planOf(aged([...members, twin, deployment('shop', 'web', [members[2]]), release(json)])).deleted).toEqual([
    `shop/ConfigMap/${nameOf(members[0])}`,
  ]);
});

test('a large release is searched whole, wherever it is cut into pieces', () => {
  const twin = config('ConfigMap', 'elsewhere', X);
  for (const length of range(32_720, 32_770)) {
    const json = JSON.stringify({ a: 'x'.repeat(length), b: X, c: 'x'.repeat(40_000), namespace: 'shop' });
    const { deleted } = planOf(aged([...members, twin, deployment('shop', 'web', [members[2]]), release(json)]));
    expect(deleted).toEqual([`shop/ConfigMap/${nameOf(members[0])}`]);
  }
});
