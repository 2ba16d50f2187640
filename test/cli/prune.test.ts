// The whole prune command, against a cluster in memory.
import { describe, expect, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { nameOf, namesOf } from '../../harness/objects.ts';
import { clusterWithGarbage, refusal } from '../support/memory-cluster.ts';
import { cfgGc } from '../support/plugin.ts';
import { scratchFolders } from '../support/saved-files.ts';

const folderOf = scratchFolders();
const writesTo = (cluster) => cluster.writes();

async function report(cluster, ...args) {
  const result = await cfgGc([...args, '-o', 'json'], { cluster });
  return { ...result, ...JSON.parse(result.stdout) };
}

test('--yes deletes, and records the Event', async () => {
  const { cluster, garbage, newest } = clusterWithGarbage('ConfigMap');
  const { code, stdout } = await cfgGc(['--yes', '--events'], { cluster });
  expect([code, garbage.filter(cluster.has), cluster.has(newest)]).toEqual([0, [], true]);
  expect(stdout).toMatch(/Deleted 3 of 4 objects.*\nTo undo: kubectl cfg-gc restore -n shop 2026\S+\n/);
  expect(cluster.count('event')).toBe(1);
});

test.for([
  ['--dry-run'],
  ['--dry-run=client', '--yes'],
  ['--dry-run=server', '--yes'],
  ['--dry-run', '--yes', '--grace=1h'],
])('%s changes nothing', async (flags) => {
  const { cluster, garbage } = clusterWithGarbage();
  const { code } = await cfgGc(flags, { cluster });
  expect([code, garbage.filter(cluster.has), writesTo(cluster)]).toEqual([0, garbage, []]);
});

test('a server dry run says which delete is refused, and has no outcomes', async () => {
  const { cluster, oldest } = clusterWithGarbage();
  cluster.refuses = ({ call, name }) => call === 'tryDelete' && name === nameOf(oldest) && refusal(403);
  const { code, items } = await report(cluster, '--dry-run=server');
  expect([code, items.filter(({ message, outcome }) => message ?? outcome)]).toEqual([
    1,
    [expect.objectContaining({ name: nameOf(oldest), message: '403 Forbidden' })],
  ]);
});

describe('the prompt', () => {
  test.for(['n\n', 'No\n', '\n', '', 'yes please\n'])('changes nothing after %j', async (input) => {
    const { cluster } = clusterWithGarbage();
    const { code, stdout, stderr } = await cfgGc([], { cluster, input, columns: 120 });
    expect([code, writesTo(cluster)]).toEqual([0, []]);
    expect(stderr + stdout).toMatch(/Delete 3 Secrets in namespace shop\?.*Nothing was deleted/s);
  });

  test('deletes after a yes, and is refused without a terminal', async () => {
    const { cluster, garbage } = clusterWithGarbage();
    expect([(await cfgGc([], { cluster, input: 'y\n' })).code, writesTo(cluster)]).toEqual([1, []]);
    await cfgGc([], { cluster, input: 'y\n', columns: 120 });
    expect(garbage.filter(cluster.has)).toEqual([]);
  });
});

test('--max-delete refuses a larger plan whole', async () => {
  const { cluster } = clusterWithGarbage();
  expect([(await cfgGc(['--yes', '--max-delete=2'], { cluster })).code, writesTo(cluster)]).toEqual([1, []]);
});

describe('--plan', () => {
  const saved = async (cluster, ...flags) =>
    `${folderOf({ plan: (await report(cluster, '--dry-run', ...flags)).stdout })}/plan`;

  test('leaves alone an object that has the name of a reviewed one, and another uid', async () => {
    const { cluster, garbage } = clusterWithGarbage();
    const plan = await saved(cluster);
    const [namesake, ...reviewed] = garbage;
    const original = cluster.get(namesake);
    cluster.remove(namesake);
    cluster.apply(original);
    const result = await report(cluster, '--plan', plan, '--yes');
    expect([named(result, 'deleted'), cluster.has(namesake)]).toEqual([namesOf(reviewed), true]);
  });

  test('with --dry-run gives a plan with the same settings', async () => {
    const { cluster, newest, oldest } = clusterWithGarbage();
    const build = `${folderOf({ 'build.json': JSON.stringify([newest, oldest]) })}/build.json`;
    const flags = ['--declared', build, '--keep=0'];
    const { settings } = await report(cluster, '--dry-run', ...flags);
    expect(settings.declared.objects).toHaveLength(2);
    expect((await report(cluster, '--plan', await saved(cluster, ...flags), '--dry-run')).settings).toEqual(settings);
  });
});
