// When backups expire. The cluster in memory has a clock of its own, which is far from this machine's.
import { randomBytes } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { config, deployment, family, history, nameOf } from '../../harness/objects.ts';
import { ROOT } from '../../harness/programs.js';
import { timeOfRun } from '../../src/backup/format.ts';
import { writeRun } from '../support/backups.ts';
import { clusterWithGarbage, DAY, MemoryCluster, refusal } from '../support/memory-cluster.ts';

const HOUR = 3600_000;
afterEach(() => void vi.restoreAllMocks());

const backupDir = (cluster) => join(cluster.home, 'cfg-gc/backups');
const stores = (cluster) =>
  [readdirSync(backupDir(cluster)).length > 0 && 'folder', cluster.backups().length > 0 && 'cluster']
    .filter(Boolean)
    .join();

const NIGHT = '--backup-in-cluster';
const retention = (time) => `--backup-retention=${time}`;
// prettier-ignore
test.for([
  [[], 29, [], 'folder,cluster'],
  [[], 31, [], ''],
  [[], 31, ['--no-backup'], ''],
  [[], 31, [NIGHT], ''],
  [[], 31, ['--kinds=configmaps'], 'cluster'],
  [[retention('forever')], 31, [], 'folder,cluster'],
  [[retention('forever')], 31, [NIGHT], 'folder,cluster'],
  [[retention('2d')], 3, [], ''],
  [[retention('forever')], 3, [retention('2d')], 'cluster'],
  [[retention('forever')], 3, [retention('2d'), NIGHT], 'folder'],
  [[], 31, [retention('forever')], 'folder'],
  [[], 31, [retention('forever'), NIGHT], 'cluster'],
])('written with %j, and %i days later a run with %j: kept in "%s"', async ([writtenWith, days, flags, kept]) => {
  const { cluster } = clusterWithGarbage();
  await cluster.run(...writtenWith);
  cluster.clock.advance(days * DAY);
  await cluster.report('--dry-run', ...flags);
  expect(stores(cluster)).toBe('folder,cluster');
  expect((await cluster.run(...flags)).warnings).toEqual([]);
  expect(stores(cluster)).toBe(kept);
});

test.for([[['-n', 'shop']], [['--exclude-namespace=pay']], [['--namespace-selector=team=a']]])(
  'a run with %j removes nothing in another namespace',
  async ([flags]) => {
    const { cluster } = clusterWithGarbage();
    const members = family('Secret', 'pay', 'app', 2);
    const shop = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels: { team: 'a' } } };
    cluster.apply(...members, deployment('pay', 'web', members.slice(1)), shop);
    await cluster.run();
    cluster.clock.advance(31 * DAY);
    await cluster.run(...flags);
    expect(cluster.backups().map(({ metadata }) => metadata.namespace)).toEqual(['pay']);
  },
);

describe("this machine's clock", () => {
  test('removes nothing when it is 31 days ahead', async () => {
    const { cluster } = clusterWithGarbage();
    vi.spyOn(Date, 'now').mockImplementation(cluster.now);
    await cluster.run();
    cluster.clock.advance(2 * DAY);
    vi.spyOn(Date, 'now').mockImplementation(() => cluster.now() + 31 * DAY);
    await cluster.run();
    expect(stores(cluster)).toBe('folder,cluster');
    expect((await cluster.report('restore', '--list', '--since=3d')).items).toHaveLength(1);
  });

  test('does not make an earlier run the last one when it is 2 hours ahead', async () => {
    const { cluster, newest } = clusterWithGarbage('ConfigMap', 2);
    vi.spyOn(Date, 'now').mockImplementation(() => cluster.now() + 2 * HOUR);
    await cluster.run('--backup-in-cluster=false');
    vi.spyOn(Date, 'now').mockImplementation(cluster.now);
    const next = family('ConfigMap', 'shop', 'app', 3).at(-1);
    cluster.apply(next, deployment('shop', 'web', [next]));
    await cluster.run('--backup-in-cluster=false');
    expect((await cluster.report('restore', '--yes')).names('restored')).toEqual([nameOf(newest)]);
  });
});

test.for([
  [[], 'cluster'],
  [[retention('30d')], 'cluster'],
  [[retention('30d'), NIGHT], 'folder'],
])('while an object is missing and needed, a run with %j keeps its backup in "%s"', async ([flags, kept]) => {
  const { cluster, oldest, revertTo } = clusterWithGarbage();
  await cluster.run(retention(flags.includes(NIGHT) ? 'forever' : '30d'));
  revertTo(oldest);
  cluster.clock.advance(31 * DAY);
  await cluster.run('--family=other', ...flags);
  expect(stores(cluster)).toBe(kept);
});

test('a run that may still be deleting is left for a day', async () => {
  const { cluster } = clusterWithGarbage('Secret', 40);
  cluster.at('after the first delete', () => cluster.kill());
  await cluster.run();
  const flags = ['--family=other', retention('0'), NIGHT, '--backup-dir', backupDir(cluster)];
  cluster.clock.advance(HOUR);
  await cluster.run(...flags);
  expect(stores(cluster)).toBe('folder,cluster');
  cluster.clock.advance(DAY);
  await cluster.run(...flags);
  expect(stores(cluster)).toBe('');
});

test("in a folder, only what is known to be this cluster's goes, and only if all of it is ours", async () => {
  const cluster = new MemoryCluster([config('ConfigMap', 'shop', 'a')]);
  const dir = backupDir(cluster);
  const age = Date.now() - cluster.now() + 40 * DAY;
  const old = (...namespaces) => writeRun(dir, [config('ConfigMap', 'shop', 'web')], { age, cluster: { namespaces } });
  const here = { name: 'shop', uid: 'uid-shop' };
  const expired = await old(here);
  mkdirSync(`${expired.folder}.partial`);
  const kept = await Promise.all([old(here), old(here), old(), old({ name: 'shop', uid: 'x' })]);
  writeFileSync(join(kept[0].folder, 'run.json'), '{');
  writeFileSync(join(kept[1].folder, 'notes.txt'), '');
  await cluster.run();
  expect(readdirSync(dir).sort()).toEqual(kept.map(({ run }) => run).sort());
});

describe('a backup without a record expires no sooner than in the release that wrote it:', () => {
  const fixture = (path) => join(ROOT, 'test/fixtures', path);

  test('in the cluster, only under --backup-in-cluster', async () => {
    const { items } = JSON.parse(readFileSync(fixture('backup-in-cluster-format-1/secrets.json'), 'utf8'));
    const cluster = new MemoryCluster(items);
    const leftAfter = async (days, ...flags) => {
      cluster.clock.advance(timeOfRun(Object.keys(items[0].data)[0].split('_')[0]) + days * DAY - cluster.now());
      await cluster.run(...flags);
      return cluster.backups().length;
    };
    expect(await leftAfter(29, NIGHT)).toBe(1);
    expect(await leftAfter(400)).toBe(1);
    expect(await leftAfter(400, retention('1d'))).toBe(1);
    expect(await leftAfter(400, NIGHT)).toBe(0);
  });

  test('in a folder, only for a run that writes there', async () => {
    const cluster = new MemoryCluster();
    const folder = join(backupDir(cluster), '20260101T000000.000Z-aaaa');
    cpSync(fixture('backup-format-1/run'), folder, { recursive: true });
    const manifest = JSON.parse(readFileSync(join(folder, 'run.json'), 'utf8'));
    writeFileSync(
      join(folder, 'run.json'),
      JSON.stringify({ ...manifest, cluster: { server: 'https://memory.example', caSha256: '' } }),
    );
    const keptAfter = async (days, ...flags) => (
      cluster.clock.advance(days * DAY),
      await cluster.run(...flags),
      stores(cluster)
    );
    expect(await keptAfter(29)).toBe('folder');
    expect(await keptAfter(2, NIGHT)).toBe('folder');
    expect(await keptAfter(0, '--no-backup')).toBe('folder');
    expect(await keptAfter(0)).toBe('');
  });
});

test('a folder that a rollback needs stays, so that the command in the warning works', async () => {
  const { cluster, oldest, newest } = clusterWithGarbage('ConfigMap');
  await cluster.run('--kinds=configmaps');
  cluster.clock.advance(31 * DAY);
  const web = deployment('shop', 'web', [newest]);
  cluster.apply(history(web, 1, [oldest]), history(web, 2, [newest]));
  const { warnings } = await cluster.run('--kinds=configmaps');
  await cluster.runPrinted(warnings[0], '--yes');
  expect(cluster.has(oldest)).toBe(true);
  await cluster.run('--kinds=configmaps');
  expect(stores(cluster)).toBe('');
});

test('a needed backup stays where Secrets are forbidden in another namespace of the build', async () => {
  const { cluster, oldest, revertTo } = clusterWithGarbage();
  await cluster.run(NIGHT);
  cluster.clock.advance(31 * DAY);
  revertTo(oldest);
  const pay = family('ConfigMap', 'pay', 'config', 1);
  cluster.apply(...pay, deployment('pay', 'web', pay));
  const build = join(cluster.home, 'build.json');
  writeFileSync(build, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [oldest, ...pay] }));
  cluster.refuses = ({ kind, namespace }) => kind === 'Secret' && namespace !== 'shop' && refusal(403);
  await cluster.run('--declared', build);
  expect(cluster.backups()).toHaveLength(1);
});

test('to pin one of the Secrets of a backup keeps all of it', async () => {
  const large = (secret) => ({ ...secret, data: { key: randomBytes(500_000).toString('base64') } });
  const versions = family('Secret', 'shop', 'app', 4).map(large);
  const cluster = new MemoryCluster([...versions, deployment('shop', 'web', versions.slice(-1))]);
  await cluster.run(NIGHT);
  const [first, ...others] = cluster.backups();
  expect(others).not.toEqual([]);
  cluster.apply({ ...first, metadata: { ...first.metadata, annotations: { 'cfg-gc/keep': 'true' } } });
  cluster.clock.advance(31 * DAY);
  expect((await cluster.run(NIGHT)).warnings).toEqual([]);
  await cluster.report('restore', '-n', 'shop', '--yes');
  expect(versions.filter(cluster.has)).toHaveLength(4);
});
