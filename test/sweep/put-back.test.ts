import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { base64, deployment, family, nameOf, object, range } from '../../harness/objects.ts';
import { clusterWithGarbage, MemoryCluster, RECIPIENT, refusal } from '../support/memory-cluster.ts';

const CRONJOB_GRACE_PERIOD = 300_000;
const CHECK_FAILED = expect.stringMatching(/the check after deleting failed.* run: kubectl cfg-gc check -n shop$/);
const losses = ({ errors }) => errors.filter((error) => error.includes('could not be put back'));

test.for([
  ['Secret', 'the cluster', []],
  ['ConfigMap', 'the folder', []],
  ['ConfigMap', 'the cluster', ['--backup-in-cluster']],
  ['Secret', 'memory', ['--no-backup']],
  ['Secret', 'an encrypted folder', [RECIPIENT, '--backup-in-cluster=false']],
  ['Secret', 'an encrypted backup in the cluster', [RECIPIENT, '--backup-in-cluster']],
])('a %s that is reverted during --settle comes back from %s, and nothing else', async ([kind, , flags]) => {
  const { cluster, oldest, revertTo } = clusterWithGarbage(kind);
  cluster.at('at the first delete', () => cluster.after(4900, () => revertTo(oldest)));
  const { names, errors, itemOf } = await cluster.run(...flags);
  expect({ restored: names('restored'), deleted: names('deleted').length, errors }).toEqual({
    restored: [nameOf(oldest)],
    deleted: 2,
    errors: [],
  });
  expect(itemOf(oldest).message).toBe('needed now: in use by Deployment/web');
  expect(cluster.get(oldest).data).toEqual(oldest.data);
});

test.for([[[]], [[RECIPIENT]]])('no Secret and no key reaches a file in the clear, with %j', async ([flags]) => {
  const { cluster, oldest } = clusterWithGarbage();
  await cluster.run(...flags);
  const files = readdirSync(cluster.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const text = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join();
  expect(text).toContain(nameOf(oldest));
  expect(text).not.toMatch(new RegExp(`${base64('some value')}|AGE-SECRET-KEY`));
});

test('every keep rule reaches the put-back', async () => {
  const { cluster, garbage, newest } = clusterWithGarbage();
  cluster.at('at the first delete', () => cluster.apply(deployment('shop', 'web', [newest], { limit: 1 })));
  expect((await cluster.run()).names('restored')).toEqual([nameOf(garbage[2])]);
});

test('what an object mentions comes back when that object is applied again', async () => {
  const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap');
  const [a, b] = garbage;
  mention(a, b);
  cluster.at('at the first delete', () => cluster.after(1000, () => mention(a, b)));
  const { names, errors } = await cluster.run();
  expect({ restored: names('restored'), errors, left: [a, b].filter(cluster.has) }).toEqual({
    restored: [nameOf(b)],
    errors: [],
    left: [a, b],
  });
});

test('a read of the workloads beside the deletes spares what has not had its turn', async () => {
  const { cluster, garbage, revertTo } = clusterWithGarbage('ConfigMap', 300);
  cluster.at('at the first delete', () => revertTo(garbage.at(-1)));
  cluster.before = ({ call }) => call === 'delete' && cluster.clock.sleep(1000);
  const { names } = await cluster.run();
  expect({ skipped: names('skipped'), restored: names('restored') }).toEqual({
    skipped: [nameOf(garbage.at(-1))],
    restored: [],
  });
});

test('what a custom resource comes to name during the deletes is back after the last read', async () => {
  const { cluster, oldest } = clusterWithGarbage('ConfigMap', 300);
  cluster.at('at the first delete', () =>
    cluster.apply(object('example.com/v1', 'Widget', 'shop', 'w', { spec: nameOf(oldest) })),
  );
  cluster.before = ({ call }) => call === 'delete' && cluster.clock.sleep(1000);
  expect((await cluster.run()).names('restored')).toEqual([nameOf(oldest)]);
});

describe('on a bad day', () => {
  function outageAfterDeleting(duration) {
    const scene = clusterWithGarbage('Secret', 100);
    const { cluster } = scene;
    cluster.at('at the first delete', () => cluster.after(1000, () => scene.revertTo(scene.garbage[90])));
    cluster.isDown = () => cluster.clock.now() > 2000 && cluster.clock.now() < 2000 + duration;
    return scene;
  }

  test.for([75_000, 200_000])('the needed Secret alone is back after an outage of %i ms', async (duration) => {
    const { cluster, garbage } = outageAfterDeleting(duration);
    const { names, errors } = await cluster.run();
    expect({ restored: names('restored'), deleted: names('deleted').length, errors }).toEqual({
      restored: [nameOf(garbage[90])],
      deleted: 98,
      errors: [],
    });
    expect(cluster.clock.now()).toBeLessThan(duration + 15_000);
  });

  test('an outage without end, and a signal, take one deadline however many Secrets have no backup', async () => {
    const { cluster } = outageAfterDeleting(Infinity);
    cluster.at('at the first delete', () => cluster.after(8000, cluster.signal));
    const report = await cluster.run('--no-backup');
    expect({ error: report.errors[0], losses: losses(report).length }).toEqual({ error: CHECK_FAILED, losses: 99 });
    expect(cluster.clock.now()).toBeLessThan(CRONJOB_GRACE_PERIOD - 40_000);
  });

  test('a server that is back just after the last read still gets what has no backup', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.at('at the first delete', () => revertTo(oldest));
    cluster.isDown = () => cluster.clock.now() > 1000 && cluster.clock.now() < 225_000;
    const { errors } = await cluster.run('--no-backup');
    expect({ errors, hasOldest: cluster.has(oldest) }).toEqual({ errors: [CHECK_FAILED], hasOldest: true });
  });

  test('slow reads that each overlap one end of an outage are no reason to give up', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.at('at the first delete', () => {
      revertTo(oldest);
      cluster.before = ({ kind }) => kind === 'Widget' && cluster.clock.sleep(25_000);
      cluster.refuses = ({ kind }) => kind === 'Widget' && cluster.clock.now() < 60_000 && refusal(503);
    });
    const { errors, names } = await cluster.run();
    expect({ errors, restored: names('restored') }).toEqual({ errors: [], restored: [nameOf(oldest)] });
  });

  test.for([
    ['hangs', (cluster) => cluster.clock.sleep(150_000)],
    ['fails', (cluster) => cluster.broken.push('Pod')],
  ])('deleting stops once the read of the workloads %s', async ([, fault]) => {
    const { cluster } = clusterWithGarbage('ConfigMap', 400);
    cluster.before = ({ call, kind }) =>
      call === 'delete' ? cluster.clock.sleep(4000) : kind === 'Pod' && cluster.count('delete') > 0 && fault(cluster);
    const { errors, names } = await cluster.run();
    expect(errors[0]).toContain('stopped deleting, because the check after deleting failed');
    expect(names('deleted').length).toBeLessThan(200);
  });

  test('what a signal spares keeps what it mentions', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap', 40);
    mention(garbage[30], garbage[1]);
    cluster.at('at the first delete', () => cluster.signal());
    const { names } = await cluster.run();
    expect(names('skipped')).toEqual(expect.arrayContaining([garbage[30], garbage[1]].map(nameOf)));
    expect(names('deleted').length).toBeLessThanOrEqual(16);
  });

  test('a server that goes down between the check and the create is waited for', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.at('at the first delete', () => revertTo(oldest));
    cluster.at('at the first put-back', () => (cluster.isDown = () => cluster.clock.now() < 120_000));
    const { errors } = await cluster.run();
    expect({ errors, hasOldest: cluster.has(oldest) }).toEqual({ errors: [], hasOldest: true });
  });

  test('a source that fails takes nothing from the others, and then all that has no backup comes back', async () => {
    const { cluster, garbage } = clusterWithGarbage('Secret', 40);
    const [named, other] = garbage;
    cluster.at('at the first delete', () => {
      cluster.broken = ['Widget'];
      cluster.apply(
        object('networking.k8s.io/v1', 'Ingress', 'shop', 'web', { spec: { tls: [{ secretName: nameOf(named) }] } }),
      );
    });
    const { errors, names } = await cluster.run('--no-backup');
    expect(cluster.timeOf('create', named)).toBeLessThan(6000);
    expect(cluster.timeOf('create', other)).toBeGreaterThan(20_000);
    expect({ errors, restored: names('restored').length }).toEqual({ errors: [CHECK_FAILED], restored: 39 });
  });

  test('what has a backup stays deleted if the check fails, also when the workloads cannot be read', async () => {
    const { cluster } = clusterWithGarbage();
    cluster.at('at the first delete', () => cluster.broken.push('Deployment'));
    const { errors, names } = await cluster.run();
    expect({ errors, deleted: names('deleted').length }).toEqual({ errors: [CHECK_FAILED], deleted: 3 });
  });

  test("a quota's usage may lag behind the deletes", async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    Object.assign(cluster, { quotaLag: 20_000 }).quotas.set('shop', 5);
    cluster.at('at the first delete', () => revertTo(oldest));
    const { errors } = await cluster.run();
    expect({ errors, hasOldest: cluster.has(oldest) }).toEqual({ errors: [], hasOldest: true });
  });

  test('a refusal that lasts is a loss, with a command that restores it', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.at('at the first delete', () => revertTo(oldest));
    cluster.refuses = ({ call }) => call === 'create' && refusal(422);
    const { errors } = await cluster.run();
    expect(errors).toEqual([expect.stringMatching(`${nameOf(oldest)} in shop could not be put back .*422`)]);
    expect(cluster.clock.now()).toBeLessThan(10_000);
    cluster.refuses = () => undefined;
    expect((await cluster.runPrinted(errors[0], '--yes')).names('restored')).toEqual([nameOf(oldest)]);
  });

  test('a backup that somebody has deleted meanwhile makes a loss, and no crash', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.at('at the first delete', () => (revertTo(oldest), cluster.backups().forEach(cluster.remove)));
    expect(losses(await cluster.run())).toEqual([expect.stringContaining('no longer has a copy')]);
  });

  test('a signal ends the deleting, and not the putting back', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage('Secret', 40);
    cluster.at('at the first delete', () => (revertTo(oldest), cluster.signal()));
    const { names, errors } = await cluster.run();
    expect({ errors, restored: names('restored') }).toEqual({ errors: ['stopped'], restored: [nameOf(oldest)] });
    expect(names('skipped').length).toBeGreaterThan(20);
  });
});

describe('the gap', () => {
  test.for([
    ['each delete is slow', ({ call }) => call === 'delete' && 1600],
    ['one delete hangs', ({ call, namespace }) => call === 'delete' && namespace === 'ns1009' && 60_000],
    ['reading every source takes a minute', ({ kind }) => kind === 'Widget' && 60_000],
  ])('is within --settle and 10 s over 200 namespaces if %s', async ([, delayOf]) => {
    const families = range(1000, 1199).map((number) => family('ConfigMap', `ns${number}`, 'app', 2));
    const cluster = new MemoryCluster(
      families.flatMap(([old, newest]) => [old, newest, deployment(old.metadata.namespace, 'web', [newest])]),
    );
    const [[first]] = families;
    let deletedAt;
    cluster.at('at the first delete', () => {
      deletedAt = cluster.clock.now();
      cluster.after(4000, () => cluster.apply(deployment('ns1000', 'web', [first])));
    });
    cluster.before = (request) => delayOf(request) && cluster.clock.sleep(delayOf(request));
    const { names } = await cluster.run();
    expect({ restored: names('restored').length, deleted: names('deleted').length }).toEqual({
      restored: 1,
      deleted: 199,
    });
    expect(cluster.timeOf('create', first) - deletedAt).toBeLessThan(15_000);
    expect(cluster.clock.now() - deletedAt).toBeGreaterThan(15_000);
    expect(cluster.calls.filter(({ kind }) => kind === 'Deployment').length).toBeLessThan(12);
  });
});
