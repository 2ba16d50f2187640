// The order of the deletes, and how far trouble reaches.
import { describe, expect, test } from 'vitest';
import { config, deployment, family, MANAGED, nameOf, namesOf, range } from '../../harness/objects.ts';
import { groupsOf } from '../../src/plan/mention-graph.ts';
import { clusterWithGarbage, MemoryCluster } from '../support/memory-cluster.ts';

const REFUSED = { code: 'failed', error: '403' };
const refusing = (victim) => (object) => (object.name === nameOf(victim) ? REFUSED : undefined);

test.for(['--settle=none', '--settle=5s'])('what a refused object names is never deleted (%s)', async (flag) => {
  const { cluster, garbage, mention } = clusterWithGarbage('Secret', 5);
  const [b, a, deeper, other] = garbage;
  mention(b, a);
  mention(a, deeper);
  cluster.answersDelete = refusing(b);
  const { names, outcomeOf } = await cluster.run(flag);
  expect([names('deleted'), cluster.count('delete')]).toEqual([[nameOf(other)], 2]);
  expect(outcomeOf(deeper)).toMatchObject({ code: 'skipped', reason: { code: 'mentioned' } });
});

test("what names a copy is deleted before the copy's source", async () => {
  const { cluster, garbage } = clusterWithGarbage('Secret', 3);
  const [unrelated, source] = garbage;
  const copy = config('Secret', 'team', nameOf(source), { labels: { from: 'shop' } });
  const [user, newest] = family('Secret', 'team', 'user', 2, { value: nameOf(source) });
  cluster.apply(copy, user, { ...newest, data: {} }, deployment('team', 'web', [newest]));
  cluster.answersDelete = refusing(user);
  const { names, errors } = await cluster.run('--settle=none');
  expect([names('deleted'), errors]).toEqual([[nameOf(unrelated)], []]);
});

test('an unused copy that may not be deleted does not keep its source', async () => {
  const { cluster, oldest } = clusterWithGarbage('Secret', 2);
  const copies = family('Secret', 'child', 'app', 2, { labels: { ...MANAGED, 'hnc.x-k8s.io/inherited-from': 'shop' } });
  cluster.apply(...copies, deployment('child', 'web', [copies[1]]));
  cluster.answersDelete = ({ namespace }) => (namespace === 'child' ? REFUSED : undefined);
  await cluster.run();
  expect([cluster.has(oldest), cluster.has(copies[0])]).toEqual([false, true]);
});

describe('a cycle', () => {
  function cycle() {
    const scene = clusterWithGarbage('Secret', 4);
    scene.garbage.forEach((each, index) => scene.mention(each, scene.garbage[(index + 1) % 3]));
    return scene;
  }

  test('goes together, also past a signal', async () => {
    const { cluster, garbage } = cycle();
    cluster.before = (call) => call === 'delete' && cluster.stop.abort(new Error('stopped'));
    expect((await cluster.run('--settle=none')).names('deleted')).toEqual(namesOf(garbage));
  });

  test.for([0, 1, 2])('is not touched if the server would refuse its object %i', async (index) => {
    const { cluster, garbage } = cycle();
    cluster.answersDelete = refusing(garbage[index]);
    const { names } = await cluster.run('--settle=none');
    expect([names('failed'), cluster.count('delete')]).toEqual([[nameOf(garbage[index])], 0]);
  });

  test.for([0, 1, 2])('is whole again if only the real delete of its object %i is refused', async (index) => {
    const { cluster, garbage } = cycle();
    cluster.answersDelete = (object, dryRun) => (dryRun ? undefined : refusing(garbage[index])(object));
    const { losses } = await cluster.run('--settle=none');
    expect([garbage.map(cluster.has), losses, cluster.listed.size]).toEqual([[true, true, true], [], 0]);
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
    cluster.answersDelete = (object, dryRun) => (dryRun ? undefined : refusing(garbage[index])(object));
    const { names } = await cluster.run('--settle=none');
    expect([names('failed'), garbage.map(cluster.has)]).toEqual([[nameOf(garbage[index])], [true, true]]);
  });
});

test('a chain of any length is put in order', () => {
  const objects = range(1, 50_000).map((number) => ({ id: String(number) }));
  const to = new Map(objects.slice(1).map((namer, index) => [objects[index].id, [{ referrer: namer }]]));
  const groups = groupsOf({ from: new Map(), to }, objects);
  expect([groups[0].objects, groups.at(-1)?.depth]).toEqual([[objects.at(-1)], 49_999]);
});

describe('across rounds', () => {
  function rounds() {
    const scene = clusterWithGarbage('Secret', 4);
    scene.cluster.claimedBytes = 2 ** 30;
    return scene;
  }

  test('none starts after the check of an earlier one has failed', async () => {
    const { cluster } = rounds();
    cluster.before = (call) => {
      if (call === 'delete') cluster.broken = ['Widget'];
      if (call === 'create') cluster.broken = [];
    };
    const { errors } = await cluster.run();
    expect([errors, cluster.count('delete')]).toEqual([
      [expect.stringContaining('the check after deleting failed')],
      1,
    ]);
  });

  test('a need for what an earlier one deleted is reported, and spares what that names', async () => {
    const { cluster, garbage, mention, revertTo, newest } = rounds();
    mention(garbage[2], garbage[0]);
    cluster.before = (call, round) => call === 'readAll' && round === 3 && revertTo(garbage[2], newest);
    const { losses } = await cluster.run();
    expect([losses.map(({ object }) => object.name), cluster.has(garbage[0])]).toEqual([[nameOf(garbage[2])], true]);
  });
});

test('a delete is not ticked off by a read that started before it had settled', async () => {
  const { cluster, garbage, revertTo } = clusterWithGarbage('ConfigMap', 3);
  // The first delete's check starts at 9.5 s, when the second has had 1.5 s of its 5 s.
  cluster.before = (call, round) => call === 'delete' && round === 2 && cluster.clock.sleep(8000);
  void cluster.clock.sleep(12_000).then(() => revertTo(garbage[0]));
  expect((await cluster.run()).names('restored')).toEqual([nameOf(garbage[0])]);
});

test('a delete without an answer counts as deleted, unless its object is seen afterward', async () => {
  const listedAfter = async (flag) => {
    const { cluster } = clusterWithGarbage('ConfigMap', 2);
    cluster.answersDelete = () => ({ code: 'unknown', error: 'timeout' });
    const { backup } = await cluster.run(flag);
    return [backup?.run, cluster.listed.size, cluster.inDoubt.length];
  };
  expect(await listedAfter('--settle=none')).toEqual(['run', 1, 0]);
  expect(await listedAfter('--settle=5s')).toEqual(['run', 0, 1]);
});

describe('trouble in one namespace', () => {
  function twoNamespaces() {
    const [bad, good] = ['bad', 'good'].map((namespace) => family('Secret', namespace, namespace, 41));
    const users = [bad, good].map((members) => deployment(members[0].metadata.namespace, 'web', members.slice(-1)));
    return { cluster: new MemoryCluster([...bad, ...good, ...users]), good: namesOf(good.slice(0, -1)) };
  }
  const WEBHOOK = { code: 'failed', error: 'webhook "w" is down', stopsNamespace: true };
  const inBad = (answer) => (object) => ((object.metadata ?? object).namespace === 'bad' ? answer : undefined);

  test.for([
    ['a dead DELETE webhook', { answersDelete: inBad(WEBHOOK) }],
    ['a dead CREATE webhook', { refuses: inBad({ by: 'outage', error: WEBHOOK.error }) }],
    [
      'a backup that cannot be written',
      { answersCommit: (namespace) => inBad({ by: 'failure', error: WEBHOOK.error })({ namespace }) },
    ],
  ])('stays there: %s', async ([, fault]) => {
    const { cluster, good } = twoNamespaces();
    const { names, errors } = await Object.assign(cluster, fault).run();
    expect([names('deleted'), errors]).toEqual([good, [expect.stringMatching(/namespace bad: .*webhook "w"/)]]);
    expect(cluster.calls.filter(({ call, name }) => call === 'delete' && name?.startsWith('bad')).length).toBeLessThan(
      2,
    );
  });

  test('does not hold up the others while it hangs', async () => {
    const { cluster, good } = twoNamespaces();
    cluster.before = (_call, _round, name) => name?.startsWith('bad') && cluster.clock.sleep(60_000);
    void cluster.clock.sleep(1000).then(() => cluster.stop.abort(new Error('timeout')));
    expect((await cluster.run()).names('deleted')).toEqual(good);
  });

  test('does not keep due deletes waiting behind its marks', async () => {
    const { cluster, good } = twoNamespaces();
    cluster.answersMark = inBad(WEBHOOK);
    expect((await cluster.run('--grace=1h')).names('marked')).toEqual(good);
    await cluster.clock.run(cluster.clock.sleep(3600_000));
    cluster.before = (call) => call === 'mark' && cluster.stop.abort(new Error('timeout'));
    expect((await cluster.run('--grace=1h')).names('deleted')).toEqual(good);
  });
});

test('what does not fit into the backup is skipped, with what it names', async () => {
  const { cluster, garbage, mention } = clusterWithGarbage('Secret');
  mention(garbage[0], garbage[1]);
  cluster.answersCommit = () => ({ by: 'limit', ids: [`shop/Secret/${nameOf(garbage[0])}`] });
  const { names, errors, outcomeOf } = await cluster.run('--backup-recipient=age1');
  expect([names('deleted'), errors, outcomeOf(garbage[0]).why]).toEqual([[nameOf(garbage[2])], [], 'backup-full']);
});

test('a run with time for a few writes deletes something', async () => {
  const { cluster } = clusterWithGarbage('Secret', 300);
  cluster.before = (call) => ['try', 'delete'].includes(call) && cluster.clock.sleep(100);
  void cluster.clock.sleep(450).then(() => cluster.stop.abort(new Error('timeout')));
  expect((await cluster.run()).names('deleted').length).toBeGreaterThan(10);
});
