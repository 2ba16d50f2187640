import fc from 'fast-check';
import { expect, test } from 'vitest';
import { config, deployment, family, MANAGED, nameOf, object } from '../../harness/objects.ts';
import { aged } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';
import { scratchFolders } from '../support/saved-files.ts';
import { build, world } from '../support/worlds.ts';

const folderOf = scratchFolders();
const flagsOf = ({ command }) => command.replace(/.* -f - /, '');
const offered = async (objects, ...flags) =>
  (await previewOf(aged(objects), ...flags)).hints.map((hint) => ({ flags: flagsOf(hint), count: hint.count }));

test("each hint's count is what its command shows", async () => {
  const flagsSeen = new Set();
  const holds = async (scene) => {
    const { objects } = build(scene);
    for (const hint of (await previewOf(objects)).hints) {
      const flags = flagsOf(hint).split(' ');
      expect((await previewOf(objects, ...flags)).summary.delete, hint.command).toBe(hint.count);
      for (const flag of flags) flagsSeen.add(flag);
    }
  };
  await fc.assert(fc.asyncProperty(world, holds), { seed: 31, numRuns: 40 });
  expect([...flagsSeen]).toEqual(expect.arrayContaining(['--keep', '--trim', '--family']));
});

test('--family is offered where it joins versions that then go, and by explain too', async () => {
  const [renamed, current] = family('ConfigMap', 'shop', 'web', 2);
  renamed.data = { former: 'value' };
  const beside = (limit) => [renamed, current, deployment('shop', 'web', [current], { limit })];
  expect(await offered(beside(0))).toEqual([{ flags: '--family web', count: 1 }]);
  expect(await offered(beside(10))).toEqual([]);
  const { items } = await previewOf(aged(beside(0)), 'explain', `cm/${nameOf(renamed)}`);
  expect(items[0].ways).toEqual([{ flags: '--family web', risk: expect.stringContaining("another team's") }]);
});

test('--family is offered after a revert that nothing in the cluster shows', async () => {
  const versions = family('ConfigMap', 'shop', 'board', 2, { labels: { ...MANAGED, grafana_dashboard: '1' } });
  const declared = ['--declared', `${folderOf({ 'build.json': JSON.stringify(versions[0]) })}/build.json`];
  expect(await offered(versions, ...declared)).toEqual([{ flags: '--delete-retired --family board', count: 1 }]);
});

test('a custom kind is named where it is all that keeps several old versions', async () => {
  const versions = family('ConfigMap', 'shop', 'web', 4);
  const beside = (found) => [
    ...versions,
    deployment('shop', 'web', [versions[3]]),
    ...found.map((each) =>
      object('scan.example/v1', 'Advisory', 'shop', `on-${nameOf(each)}`, { spec: { on: nameOf(each) } }),
    ),
  ];
  expect(await offered(beside(versions))).toEqual([{ flags: '--skip-source advisories.scan.example', count: 3 }]);
  expect((await previewOf(aged(beside(versions)), '--skip-source=advisories.scan.example')).summary.delete).toBe(3);
  expect(await offered(beside([versions[0]]))).toEqual([]);
});

test('labeled names that fit no scheme are warned of under -A, although another namespace has candidates', async () => {
  const objects = [
    ...family('ConfigMap', 'shop', 'web', 2),
    config('ConfigMap', 'shop', 'fixed'),
    config('ConfigMap', 'pay', 'web-v1'),
  ];
  expect((await previewOf(aged(objects), '-A')).warnings).toContainEqual(
    expect.stringMatching(/^1 labeled object is ignored.*\(pay\/web-v1\).*--name-pattern/),
  );
});
