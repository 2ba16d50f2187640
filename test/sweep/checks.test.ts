// What spares an object between the plan and its DELETE.
import { describe, expect, test } from 'vitest';
import { deployment, nameOf, namesOf, object } from '../../harness/objects.ts';
import { standingMentionOf } from '../../src/sweep/delete.ts';
import { aged, planOf } from '../support/in-memory.ts';
import { clusterWithGarbage } from '../support/memory-cluster.ts';

const widget = (spec) => object('example.com/v1', 'Widget', 'shop', 'w', { spec });

test('an undisturbed run takes its steps in order, and deletes what was planned', async () => {
  const { cluster, garbage, newest } = clusterWithGarbage('Secret', 3);
  const { names, errors } = await cluster.run();
  expect([names('deleted'), errors, cluster.has(newest)]).toEqual([namesOf(garbage), [], true]);
  expect(cluster.calls.map(({ call }) => call).join(' ')).toBe(
    'access readAll readWorkloads commit try try delete delete readAll',
  );
  expect(cluster.calls.at(-1)?.at).toBeGreaterThanOrEqual(5000);
});

describe('the second plan', () => {
  test.for([
    [
      'a custom resource names it',
      ({ cluster, oldest }) => cluster.apply(widget({ uses: nameOf(oldest) })),
      'mentioned',
    ],
    ['a selector picks it', ({ cluster }) => cluster.apply(widget({ secretSelector: {} })), 'selected'],
    [
      'its limit is raised',
      ({ cluster, newest }) => cluster.apply(deployment('shop', 'web', [newest], { limit: 9 })),
      'history-limit',
    ],
    ['its workload is deleted', ({ cluster }) => cluster.remove(deployment('shop', 'web', [])), 'orphaned'],
  ])('spares an object if by then %s', async ([, change, code]) => {
    const scene = clusterWithGarbage();
    scene.cluster.before = (call) => call === 'readAll' && change(scene);
    const { outcomeOf } = await scene.cluster.run('--settle=none');
    expect([outcomeOf(scene.oldest), scene.cluster.has(scene.oldest)]).toMatchObject([
      { code: 'skipped', why: 'needed', reason: { code } },
      true,
    ]);
  });

  test('skips what was edited or created again, and what that mentions', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap', 6);
    const [mentioned, edited, recreated, removed, untouched] = garbage;
    cluster.before = (call, round) => {
      if (call !== 'readAll' || round > 1) return;
      mention(edited, mentioned);
      [recreated, removed].forEach(cluster.remove);
      cluster.apply({ ...recreated, metadata: { ...recreated.metadata, creationTimestamp: '2020-01-01T00:00:00Z' } });
    };
    const { names } = await cluster.run();
    expect(['skipped', 'gone', 'deleted'].map(names)).toEqual([
      namesOf([mentioned, edited, recreated]),
      [nameOf(removed)],
      [nameOf(untouched)],
    ]);
  });

  test('keeps what an object mentions that was gone at the second plan, and is there again', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap');
    const [mentioned, returning, untouched] = garbage;
    mention(returning, mentioned);
    const original = cluster.get(returning);
    cluster.before = (call) =>
      (call === 'readAll' && !cluster.count('delete') && cluster.remove(returning)) ||
      (call === 'commit' && cluster.apply(original));
    const { names, errors } = await cluster.run();
    expect([names('deleted'), errors, cluster.has(mentioned)]).toEqual([[nameOf(untouched)], [], true]);
  });

  test.for(['Widget', 'Deployment'])('deletes nothing if the %s list is lost', async (kind) => {
    const { cluster } = clusterWithGarbage();
    cluster.broken = [kind];
    const { errors, names } = await cluster.run();
    expect([errors, names('skipped').length, cluster.count('delete')]).toEqual([[`Error: cannot list ${kind}`], 3, 0]);
  });
});

describe('the check before each batch', () => {
  test('spares what a workload names by then, and what that mentions', async () => {
    const { cluster, garbage, revertTo, mention, newest } = clusterWithGarbage('ConfigMap');
    mention(garbage[0], garbage[1]);
    cluster.before = (call) => call === 'readWorkloads' && revertTo(garbage[0], newest);
    const { names } = await cluster.run('--settle=none');
    expect([names('skipped'), names('deleted')]).toEqual([namesOf(garbage.slice(0, 2)), [nameOf(garbage[2])]]);
  });

  test('is made again after 500 deletes, and ends the deleting if it fails', async () => {
    const { cluster } = clusterWithGarbage('ConfigMap', 504);
    cluster.before = (call, round) => call === 'readWorkloads' && round === 2 && cluster.broken.push('Pod');
    const { errors, names } = await cluster.run('--settle=none');
    expect([errors, names('deleted').length, names('skipped').length]).toEqual([['Error: cannot list Pod'], 500, 3]);
  });
});

test('the last guard refuses an object that is named by anything which stays', () => {
  const { cluster, garbage, newest, mention } = clusterWithGarbage('ConfigMap');
  mention(garbage[1], garbage[0]);
  const { snapshot } = planOf(aged([...cluster.objects.values()]));
  const [mentioned, mentioning, used] = [garbage[0], garbage[1], newest].map((each) =>
    snapshot.generated.get(`shop/ConfigMap/${nameOf(each)}`),
  );
  const guard = (object, planned, gone) =>
    standingMentionOf(
      object,
      snapshot,
      { isGarbage: () => planned, isGone: ({ id }) => id === gone?.id },
      new Set([object.id]),
    );
  expect(() => guard(used, false, mentioning)).toThrow(/Deployment\/web still names/);
  expect(() => guard(mentioned, false)).toThrow(/still names/);
  expect(guard(mentioned, true)?.referrer.id).toBe(mentioning.id);
  expect(guard(mentioned, true, mentioning)).toBeUndefined();
});

test('nothing is deleted without the permission to create, or if the backup fails', async () => {
  const { cluster } = clusterWithGarbage('ConfigMap');
  cluster.forbidden = ['create'];
  expect((await cluster.run()).errors).toEqual([expect.stringMatching(/may not create configmaps .* --settle none/)]);
  cluster.forbidden = [];
  cluster.before = (call) => call === 'commit' && Promise.reject(new Error('disk full'));
  expect([(await cluster.run()).errors, cluster.count('delete'), cluster.saved.size]).toEqual([
    ['Error: disk full'],
    0,
    0,
  ]);
});

describe('an object without a backup', () => {
  const policy = (object) => (nameOf(object).endsWith('4') ? { by: 'admission', error: '422' } : undefined);

  test('is not deleted if admission would refuse it, and keeps what it mentions', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage();
    mention(garbage[0], garbage[1]);
    cluster.refuses = policy;
    const { outcomeOf, names, errors } = await cluster.run();
    expect(outcomeOf(garbage[0])).toMatchObject({ code: 'skipped', why: 'cannot-come-back', by: 'admission' });
    expect([names('deleted'), errors]).toEqual([[nameOf(garbage[2])], []]);
  });

  test.for(['--backup-recipient=age1', '--settle=none'])('is deleted all the same with %s', async (flag) => {
    const { cluster } = clusterWithGarbage();
    cluster.refuses = policy;
    expect((await cluster.run(flag)).names('deleted')).toHaveLength(3);
  });

  test('counts toward a quota only if the second plan still deletes it', async () => {
    const { cluster, oldest } = clusterWithGarbage();
    cluster.quota = 2;
    cluster.before = (call) => call === 'readAll' && cluster.apply(widget({ uses: nameOf(oldest) }));
    expect((await cluster.run()).names('skipped')).toHaveLength(3);
  });

  test('is any object under --no-backup', async () => {
    const { cluster, oldest } = clusterWithGarbage('ConfigMap');
    cluster.refuses = policy;
    expect((await cluster.run('--no-backup')).names('skipped')).toEqual([nameOf(oldest)]);
  });

  test.for([
    ['full', 4, 3],
    ['exceeded, and has room for one after the deletes', 2, 3],
    ['still full after the deletes', 1, 0],
  ])('with a quota that is %s', async ([, quota, deleted]) => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.quota = quota;
    cluster.before = (call) => call === 'delete' && revertTo(oldest);
    const { losses } = await cluster.run();
    expect([cluster.count('delete'), cluster.has(oldest), losses]).toEqual([deleted, true, []]);
  });
});
