// The order of the deletes, and how far trouble reaches.
import { describe, expect, test } from 'vitest';
import { config, deployment, family, MANAGED, nameOf, namesOf, range } from '../../harness/objects.ts';
import { groupsOf } from '../../src/plan/mention-graph.ts';
import { clusterWithGarbage, deadWebhook, MemoryCluster, refusal } from '../support/memory-cluster.ts';

const refusing =
  (victim, calls = ['delete', 'tryDelete']) =>
  ({ call, name, namespace }) =>
    calls.includes(call) && name === nameOf(victim) && namespace === victim.metadata.namespace && refusal(403);

test.for(['--settle=none', '--settle=5s'])('what a refused object names is never deleted (%s)', async (flag) => {
  const { cluster, garbage, mention } = clusterWithGarbage('Secret', 5);
  const [b, a, deeper, other] = garbage;
  mention(b, a);
  mention(a, deeper);
  cluster.refuses = refusing(b);
  const { names, itemOf } = await cluster.run(flag);
  expect({ deleted: names('deleted'), deletes: cluster.count('delete') }).toEqual({
    deleted: [nameOf(other)],
    deletes: 2,
  });
  expect(itemOf(deeper)).toMatchObject({ outcome: 'skipped', message: expect.stringContaining('mentioned by') });
});

test("what names a copy is deleted before the copy's source", async () => {
  const { cluster, garbage } = clusterWithGarbage('Secret', 3);
  const [unrelated, source] = garbage;
  const copy = config('Secret', 'team', nameOf(source), { labels: { from: 'shop' } });
  const [user, newest] = family('Secret', 'team', 'user', 2, { value: nameOf(source) });
  cluster.apply(copy, user, { ...newest, data: { key: '' } }, deployment('team', 'web', [newest]));
  cluster.refuses = refusing(user);
  const { names } = await cluster.run('--settle=none');
  expect({ deleted: names('deleted'), failed: names('failed') }).toEqual({
    deleted: [nameOf(unrelated)],
    failed: [nameOf(user)],
  });
});

test('an unused copy that may not be deleted does not keep its source', async () => {
  const { cluster, oldest } = clusterWithGarbage('Secret', 2);
  const copies = family('Secret', 'child', 'app', 2, { labels: { ...MANAGED, 'hnc.x-k8s.io/inherited-from': 'shop' } });
  cluster.apply(...copies, deployment('child', 'web', [copies[1]]));
  cluster.refuses = refusing(copies[0]);
  await cluster.run();
  expect({ source: cluster.has(oldest), copy: cluster.has(copies[0]) }).toEqual({ source: false, copy: true });
});

describe('a cycle', () => {
  function cycle() {
    const scene = clusterWithGarbage('Secret', 4);
    scene.garbage.forEach((each, index) => scene.mention(each, scene.garbage[(index + 1) % 3]));
    return scene;
  }

  test('goes together, also past a signal', async () => {
    const { cluster, garbage } = cycle();
    cluster.at('at the first delete', () => cluster.signal());
    expect((await cluster.run('--settle=none')).names('deleted')).toEqual(namesOf(garbage));
  });

  test.for([0, 1, 2])('is not touched if the server would refuse its object %i', async (index) => {
    const { cluster, garbage } = cycle();
    cluster.refuses = refusing(garbage[index]);
    const { names } = await cluster.run('--settle=none');
    expect({ failed: names('failed'), deletes: cluster.count('delete') }).toEqual({
      failed: [nameOf(garbage[index])],
      deletes: 0,
    });
  });

  test.for([0, 1, 2])('is whole again if only the real delete of its object %i is refused', async (index) => {
    const { cluster, garbage } = cycle();
    cluster.refuses = refusing(garbage[index], ['delete']);
    const { backup } = await cluster.run('--settle=none');
    expect({ left: garbage.filter(cluster.has), backup, secrets: cluster.backups() }).toEqual({
      left: garbage,
      backup: undefined,
      secrets: [],
    });
  });

  test.for([0, 1])('is whole again if it runs through copies, and its object %i is refused', async (index) => {
    const cluster = new MemoryCluster();
    const [shop, team] = ['shop', 'team'].map((namespace) => family('Secret', namespace, namespace, 2));
    const garbage = [shop[0], team[0]];
    for (const [[old, newest], [other]] of [
      [shop, team],
      [team, shop],
    ]) {
      const { namespace } = old.metadata;
      old.data = { key: btoa(nameOf(other)) };
      const copy = config('Secret', namespace, nameOf(other), { labels: { from: other.metadata.namespace } });
      cluster.apply(old, newest, copy, deployment(namespace, 'web', [newest]));
    }
    cluster.refuses = refusing(garbage[index], ['delete']);
    const { names } = await cluster.run('--settle=none');
    expect({ failed: names('failed'), left: garbage.filter(cluster.has) }).toEqual({
      failed: [nameOf(garbage[index])],
      left: garbage,
    });
  });
});

test('a chain of any length is put in order', () => {
  const objects = range(1, 50_000).map((number) => ({ id: String(number) }));
  const to = new Map(objects.slice(1).map((namer, index) => [objects[index].id, [{ referrer: namer }]]));
  const groups = groupsOf({ from: new Map(), to }, objects);
  expect({ first: groups[0].objects, depth: groups.at(-1)?.depth }).toEqual({ first: [objects.at(-1)], depth: 49_999 });
});

describe('with more than fits in memory', () => {
  function oneAtATime() {
    const scene = clusterWithGarbage('Secret', 4);
    scene.cluster.pace.partBytes = 1;
    return scene;
  }

  test('every source is read three times, however many parts there are', async () => {
    const { cluster, garbage } = oneAtATime();
    const { names } = await cluster.run();
    expect({ deleted: names('deleted'), wholeReads: cluster.count('discover') }).toEqual({
      deleted: namesOf(garbage),
      wholeReads: 3,
    });
  });

  test('under --no-backup each part is checked before the next', async () => {
    const { cluster, garbage, revertTo, newest } = oneAtATime();
    cluster.at('at the first delete', () => revertTo(garbage[0], newest));
    const { names } = await cluster.run('--no-backup');
    expect({ restored: names('restored'), deleted: names('deleted') }).toEqual({
      restored: [nameOf(garbage[0])],
      deleted: namesOf(garbage.slice(1)),
    });
    expect(cluster.timeOf('delete', garbage[2]) - cluster.timeOf('delete', garbage[1])).toBeGreaterThanOrEqual(5000);
  });

  test('under --no-backup no part starts after the check of an earlier one has failed', async () => {
    const { cluster } = oneAtATime();
    cluster.at('at the first delete', () => (cluster.broken = ['Widget']));
    cluster.at('at the first put-back', () => (cluster.broken = []));
    const { errors } = await cluster.run('--no-backup');
    expect({ errors, deletes: cluster.count('delete') }).toEqual({
      errors: [expect.stringContaining('the check after deleting failed')],
      deletes: 1,
    });
  });

  test('under --no-backup a need for what an earlier part deleted is reported, and spares what that names', async () => {
    const { cluster, garbage, mention, revertTo, newest } = oneAtATime();
    mention(garbage[0], garbage[2]);
    cluster.before = ({ call, name }) =>
      call === 'tryCreate' && name === nameOf(garbage[1]) && revertTo(garbage[0], newest);
    const { errors } = await cluster.run('--no-backup');
    expect(errors).toEqual([expect.stringContaining(`${nameOf(garbage[0])} in shop could not be put back`)]);
    expect(cluster.has(garbage[2])).toBe(true);
  });
});

test('a delete does not count as checked by a read that started before it had settled', async () => {
  const { cluster, garbage, revertTo } = clusterWithGarbage('ConfigMap', 3);
  // The first delete's check starts at 9 s, when the second has had 1 s of its 5 s.
  cluster.before = ({ call, name }) => call === 'delete' && name === nameOf(garbage[1]) && cluster.clock.sleep(8000);
  cluster.at('at the first delete', () => cluster.after(12_000, () => revertTo(garbage[1])));
  expect((await cluster.run()).names('restored')).toEqual([nameOf(garbage[1])]);
});

test.for([
  ['--settle=none', 'unknown', 1],
  ['--settle=5s', 'failed', 0],
])(
  'with %s, a delete without an answer whose object is still there is %s, and stays in the backup',
  async ([flag, outcome, deleted]) => {
    const { cluster, oldest } = clusterWithGarbage('ConfigMap', 2);
    cluster.refuses = ({ call }) => call === 'delete' && refusal(503);
    const { backup, itemOf } = await cluster.run(flag);
    expect(itemOf(oldest).outcome).toBe(outcome);
    expect((await cluster.report('restore', '--list')).items).toMatchObject([{ run: backup.run, deleted }]);
  },
);

describe('trouble in one namespace', () => {
  function twoNamespaces() {
    const [bad, good] = ['bad', 'good'].map((namespace) => family('Secret', namespace, namespace, 41));
    const users = [bad, good].map((members) => deployment(members[0].metadata.namespace, 'web', members.slice(-1)));
    return { cluster: new MemoryCluster([...bad, ...good, ...users]), good: namesOf(good.slice(0, -1)) };
  }
  const deadFor = (wanted) => (request) => request.call === wanted && request.namespace === 'bad' && deadWebhook();

  test.for([
    ['a dead DELETE webhook', 'delete', []],
    ['a dead CREATE webhook', 'tryCreate', ['--no-backup']],
    ['a backup that cannot be written', 'backup', []],
  ])('stays there: %s', async ([, call, flags]) => {
    const { cluster, good } = twoNamespaces();
    cluster.refuses = deadFor(call);
    const { names, errors } = await cluster.run(...flags);
    expect({ deleted: names('deleted'), error: errors[0] }).toEqual({
      deleted: good,
      error: expect.stringMatching(/namespace bad.*webhook "w"/),
    });
    expect(cluster.calls.filter((each) => each.call === call && each.namespace === 'bad')).toHaveLength(1);
  });

  test('does not hold up the others while its deletes hang', async () => {
    const { cluster, good } = twoNamespaces();
    cluster.before = ({ call, namespace }) => call === 'delete' && namespace === 'bad' && cluster.clock.sleep(60_000);
    cluster.at('after the plan', () => cluster.after(1000, cluster.signal));
    expect((await cluster.run()).names('deleted').filter((name) => name.startsWith('good'))).toEqual(good);
  });

  test('does not keep due deletes waiting behind its marks', async () => {
    const { cluster, good } = twoNamespaces();
    cluster.refuses = deadFor('mark');
    expect((await cluster.run('--grace=1h')).names('marked')).toEqual(good);
    cluster.clock.advance(3600_000);
    cluster.before = ({ call }) => call === 'mark' && cluster.signal();
    expect((await cluster.run('--grace=1h')).names('deleted')).toEqual(good);
  });
});

test('a run with time for a few writes deletes something', async () => {
  const { cluster } = clusterWithGarbage('Secret', 300);
  cluster.before = ({ method, call }) => method !== 'GET' && call !== 'access' && cluster.clock.sleep(100);
  cluster.at('after the plan', () => cluster.after(450, cluster.signal));
  expect((await cluster.run()).names('deleted').length).toBeGreaterThan(10);
});
