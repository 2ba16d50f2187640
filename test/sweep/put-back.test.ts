import { describe, expect, test } from 'vitest';
import { deployment, family, nameOf, namesOf, object, range } from '../../harness/objects.ts';
import { clusterWithGarbage, MemoryCluster } from '../support/memory-cluster.ts';

const later = (cluster, milliseconds, act) => void cluster.clock.sleep(milliseconds).then(act);
const atFirstDelete = (cluster, act) => (cluster.before = (call, round) => call === 'delete' && round === 1 && act());
const CRONJOB_GRACE_PERIOD = 300_000;

test.for([[['Secret']], [['ConfigMap']], [['ConfigMap', '--no-backup']], [['Secret', '--backup-recipient=age1']]])(
  'what is reverted during --settle comes back, and nothing else: %j',
  async ([[kind, ...flags]]) => {
    const { cluster, oldest, revertTo } = clusterWithGarbage(kind);
    atFirstDelete(cluster, () => later(cluster, 4900, () => revertTo(oldest)));
    const { names, errors, outcomeOf } = await cluster.run(...flags);
    expect([names('restored'), names('deleted').length, errors]).toEqual([[nameOf(oldest)], 2, []]);
    expect([outcomeOf(oldest).reason.code, cluster.get(oldest).data]).toEqual(['in-use', oldest.data]);
  },
);

test('every keep rule reaches the put-back', async () => {
  const { cluster, garbage, newest } = clusterWithGarbage();
  atFirstDelete(cluster, () => cluster.apply(deployment('shop', 'web', [newest], { limit: 1 })));
  expect((await cluster.run()).names('restored')).toEqual([nameOf(garbage[2])]);
});

test('what an object mentions comes back when that object is applied again', async () => {
  const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap');
  const [a, b] = garbage;
  mention(a, b);
  atFirstDelete(cluster, () => later(cluster, 1000, () => mention(a, b)));
  const { names, errors } = await cluster.run();
  expect([names('restored'), errors, cluster.has(a), cluster.has(b)]).toEqual([[nameOf(b)], [], true, true]);
});

test('a check that runs beside the deletes spares what has not had its turn', async () => {
  const { cluster, oldest } = clusterWithGarbage('ConfigMap', 300);
  cluster.before = (call, round) => {
    if (call === 'delete' && round === 1)
      cluster.apply(object('example.com/v1', 'Widget', 'shop', 'w', { spec: nameOf(oldest) }));
    return call === 'delete' && cluster.clock.sleep(1000);
  };
  const { names } = await cluster.run();
  expect([names('skipped'), names('restored')]).toEqual([[nameOf(oldest)], []]);
});

describe('on a bad day', () => {
  function outageAfterDeleting(duration) {
    const scene = clusterWithGarbage('Secret', 100);
    const { cluster } = scene;
    atFirstDelete(cluster, () => later(cluster, 1000, () => scene.revertTo(scene.garbage[90])));
    cluster.isDown = () => cluster.clock.now() > 2000 && cluster.clock.now() < 2000 + duration;
    return scene;
  }

  test.for([75_000, 200_000])('the needed Secret alone is back after an outage of %i ms', async (duration) => {
    const { cluster, garbage } = outageAfterDeleting(duration);
    const { names, errors, losses } = await cluster.run();
    expect([names('restored'), names('deleted').length, errors, losses]).toEqual([[nameOf(garbage[90])], 98, [], []]);
    expect(cluster.clock.now()).toBeLessThan(duration + 10_000);
  });

  test('an outage without end, and a signal, take one deadline however many Secrets there are', async () => {
    const { cluster } = outageAfterDeleting(Infinity);
    later(cluster, 8000, () => cluster.stop.abort(new Error('stopped')));
    const { errors, losses } = await cluster.run();
    expect([errors, losses.length]).toEqual([[expect.stringContaining('the check after deleting failed')], 99]);
    expect(cluster.clock.now()).toBeLessThan(CRONJOB_GRACE_PERIOD - 40_000);
  });

  test.for([0, 400, 800, 1200, 1600, 2000])(
    'a server that is back just after the last read still gets the needed Secret (%i)',
    async (offset) => {
      const { cluster, oldest, revertTo } = clusterWithGarbage();
      cluster.before = (call, round) =>
        (call === 'delete' && revertTo(oldest)) || (call === 'readAll' && round === 2 && cluster.clock.sleep(offset));
      cluster.isDown = () => cluster.clock.now() > 1000 && cluster.clock.now() < 225_000;
      const { errors, losses } = await cluster.run();
      expect([cluster.has(oldest), losses, errors]).toEqual([
        true,
        [],
        [expect.stringContaining('run kubectl cfg-gc check')],
      ]);
    },
  );

  test('slow reads that each overlap one end of an outage are no reason to give up', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.before = (call, round) => {
      if (call === 'delete') revertTo(oldest);
      if (call !== 'readAll' || round === 1) return undefined;
      cluster.broken = round < 4 ? ['Widget'] : [];
      return cluster.clock.sleep(25_000);
    };
    const { errors, names } = await cluster.run();
    expect([errors, names('restored')]).toEqual([[], [nameOf(oldest)]]);
  });

  test('a check that hangs stops the deleting', async () => {
    const { cluster } = clusterWithGarbage('ConfigMap', 400);
    cluster.before = (call, round) =>
      cluster.clock.sleep(call === 'delete' ? 4000 : call === 'readAll' && round === 2 ? 150_000 : 0);
    const { errors, names } = await cluster.run();
    expect([errors, names('deleted').length < 200]).toEqual([[expect.stringContaining('takes too long')], true]);
  });

  test('what a signal spares keeps what it mentions', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap', 40);
    mention(garbage[0], garbage[20]);
    atFirstDelete(cluster, () => cluster.stop.abort(new Error('stopped')));
    const { names } = await cluster.run();
    expect([cluster.has(garbage[0]), cluster.has(garbage[20]), names('deleted').length < 17]).toEqual([
      true,
      true,
      true,
    ]);
  });

  test('a server that goes down between the check and the create is waited for', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.before = (call, round) => {
      if (call === 'delete') revertTo(oldest);
      if (call === 'create' && round === 1) cluster.isDown = () => cluster.clock.now() < 120_000;
    };
    expect(await cluster.run()).toMatchObject({ errors: [], losses: [] });
    expect(cluster.has(oldest)).toBe(true);
  });

  test('a source that fails takes nothing from the others, and what is named comes first', async () => {
    const { cluster, garbage } = clusterWithGarbage('Secret', 40);
    const named = garbage[0];
    atFirstDelete(cluster, () => {
      cluster.broken = ['Widget'];
      cluster.apply(
        object('networking.k8s.io/v1', 'Ingress', 'shop', 'web', { spec: { tls: [{ secretName: nameOf(named) }] } }),
      );
    });
    const { errors, names } = await cluster.run();
    expect(cluster.timeOf('create', named)).toBeLessThan(6000);
    // The others have no backup, and nothing shows that no Widget needs them.
    expect([errors.length, names('restored').length, cluster.timeOf('create', garbage[1]) > 20_000]).toEqual([
      1,
      39,
      true,
    ]);
  });

  test('what has a backup stays deleted if the check fails, also when the workloads cannot be read', async () => {
    const { cluster } = clusterWithGarbage('ConfigMap');
    atFirstDelete(cluster, () => cluster.broken.push('Deployment'));
    const { errors, names } = await cluster.run();
    expect([errors, names('deleted').length]).toEqual([[expect.stringContaining('run kubectl cfg-gc check')], 3]);
  });

  test('deleting stops once it can no longer be checked', async () => {
    const { cluster } = clusterWithGarbage('ConfigMap', 400);
    cluster.before = (call) => call === 'delete' && ((cluster.broken = ['Widget']), cluster.clock.sleep(1000));
    const { errors, names } = await cluster.run();
    expect(errors[0]).toContain('stopped deleting');
    expect(names('deleted').length).toBeLessThan(200);
  });

  test("a quota's usage may lag behind the deletes", async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    atFirstDelete(cluster, () => {
      revertTo(oldest);
      cluster.refuses = () => (cluster.clock.now() < 20_000 ? { by: 'quota', shortage: 1, error: '403' } : undefined);
    });
    expect([(await cluster.run()).losses, cluster.has(oldest)]).toEqual([[], true]);
  });

  test('a refusal that lasts is a loss, which says whether there is a backup', async () => {
    const { cluster, oldest, revertTo } = clusterWithGarbage('ConfigMap');
    atFirstDelete(cluster, () => (revertTo(oldest), (cluster.refuses = () => ({ by: 'admission', error: '422' }))));
    expect((await cluster.run()).losses).toMatchObject([
      { object: { name: nameOf(oldest) }, error: '422', backedUp: true },
    ]);
    expect(cluster.clock.now()).toBeLessThan(10_000);
  });

  test('a signal ends the deleting, and not the putting back', async () => {
    const { cluster, garbage, revertTo } = clusterWithGarbage('Secret', 40);
    atFirstDelete(cluster, () => (revertTo(garbage[38]), cluster.stop.abort(new Error('stopped'))));
    const { names, errors } = await cluster.run();
    expect([errors, names('restored'), names('skipped').length > 20]).toEqual([
      ['Error: stopped'],
      [nameOf(garbage[38])],
      true,
    ]);
  });
});

describe('the gap', () => {
  function manyNamespaces() {
    const families = range(1000, 1999).map((number) => family('ConfigMap', `ns${number}`, 'app', 2));
    const cluster = new MemoryCluster(
      families.flatMap(([old, newest]) => [old, newest, deployment(old.metadata.namespace, 'web', [newest])]),
    );
    return { cluster, first: families[0][0] };
  }

  test.for([
    ['each delete is slow', (cluster, call) => call === 'delete' && cluster.clock.sleep(320)],
    ['one delete hangs', (cluster, call, round) => call === 'delete' && round === 9 && cluster.clock.sleep(60_000)],
    ['reading every source takes a minute', (cluster, call) => call === 'readAll' && cluster.clock.sleep(60_000)],
  ])('is within --settle and 10 s over 1,000 namespaces if %s', async ([, delay]) => {
    const { cluster, first } = manyNamespaces();
    let deletedAt;
    cluster.before = (call, round) => {
      if (call === 'delete' && round === 1) {
        deletedAt = cluster.clock.now();
        later(cluster, 4000, () => cluster.apply(deployment('ns1000', 'web', [first])));
      }
      return delay(cluster, call, round);
    };
    const { names } = await cluster.run();
    expect([names('restored').length, names('deleted').length]).toEqual([1, 999]);
    expect(cluster.timeOf('create', first) - deletedAt).toBeLessThan(15_000);
    expect(cluster.clock.now() - deletedAt).toBeGreaterThan(15_000);
    expect(cluster.count('readWorkloads')).toBeLessThan(10);
  });
});

test('large Secrets are held 48 MiB at a time, and each round is checked before the next', async () => {
  const { cluster, garbage, newest } = clusterWithGarbage('Secret', 401);
  cluster.claimedBytes = 933_000;
  const reverted = garbage[399];
  atFirstDelete(cluster, () => cluster.apply(deployment('shop', 'web', [reverted, newest])));
  const { names } = await cluster.run();
  const held = cluster.taken.map((amount) => amount * 933_000);
  expect([held.length > 5, Math.max(...held) <= 48 * 2 ** 20]).toEqual([true, true]);
  expect([names('restored'), names('deleted').length]).toEqual([namesOf([reverted]), 399]);
});
