// What spares an object between the plan and its DELETE.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { config, deployment, nameOf, namesOf, object } from '../../harness/objects.ts';
import { standingMentionOf } from '../../src/sweep/delete.ts';
import { aged, planOf } from '../support/in-memory.ts';
import { clusterWithGarbage, refusal } from '../support/memory-cluster.ts';

const widget = (spec) => object('example.com/v1', 'Widget', 'shop', 'w', { spec });

test('an undisturbed run reads, backs up, deletes, waits and looks again', async () => {
  const { cluster, garbage, newest } = clusterWithGarbage('Secret', 3);
  const { names, errors } = await cluster.run();
  expect({ deleted: names('deleted'), errors, hasNewest: cluster.has(newest) }).toEqual({
    deleted: namesOf(garbage),
    errors: [],
    hasNewest: true,
  });
  const steps = cluster.calls.filter(({ call }) => call !== 'read');
  expect(steps.map(({ call }) => call).join(' ')).toBe('discover access discover backup delete delete discover');
  expect(steps.at(-1)?.at).toBeGreaterThanOrEqual(5000);
});

describe('the read after the plan', () => {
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
      'within the limit',
    ],
    ['its workload is deleted', ({ cluster }) => cluster.remove(deployment('shop', 'web', [])), 'orphaned'],
  ])('spares an object if by then %s', async ([, change, reason]) => {
    const scene = clusterWithGarbage();
    scene.cluster.at('after the plan', () => change(scene));
    const { itemOf } = await scene.cluster.run();
    expect(itemOf(scene.oldest)).toMatchObject({
      outcome: 'skipped',
      message: expect.stringContaining(`needed now: ${reason}`),
    });
    expect(scene.cluster.timeOf('delete', scene.oldest)).toBeNaN();
  });

  test('spares what an object of another family has come to mention', async () => {
    const { cluster, oldest } = clusterWithGarbage();
    cluster.at('after the plan', () =>
      cluster.apply(config('ConfigMap', 'shop', 'other-2222222222', { value: nameOf(oldest) })),
    );
    expect((await cluster.run()).names('skipped')).toEqual([nameOf(oldest)]);
  });

  test('skips what was edited or created again, and what that mentions', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap', 6);
    const [mentioned, edited, recreated, removed, untouched] = garbage;
    cluster.at('after the plan', () => {
      mention(edited, mentioned);
      [recreated, removed].forEach(cluster.remove);
      cluster.apply({ ...recreated, metadata: { ...recreated.metadata, creationTimestamp: '2020-01-01T00:00:00Z' } });
    });
    const { names } = await cluster.run();
    expect({ skipped: names('skipped'), gone: names('gone'), deleted: names('deleted') }).toEqual({
      skipped: namesOf([mentioned, edited, recreated]),
      gone: [nameOf(removed)],
      deleted: [nameOf(untouched)],
    });
  });

  test('keeps what an object mentions that was gone by then, and is there again', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap');
    const [mentioned, returning, untouched] = garbage;
    mention(returning, mentioned);
    const original = cluster.get(returning);
    cluster.at('after the plan', () => cluster.remove(returning));
    cluster.at('during the backup', () => cluster.apply(original));
    const { names, errors } = await cluster.run();
    expect({ deleted: names('deleted'), errors }).toEqual({ deleted: [nameOf(untouched)], errors: [] });
    expect(cluster.has(mentioned)).toBe(true);
  });

  test.for(['Widget', 'Deployment'])('deletes nothing if the %s list is lost', async (kind) => {
    const { cluster, garbage } = clusterWithGarbage();
    cluster.at('after the plan', () => cluster.broken.push(kind));
    const { errors, names } = await cluster.run();
    expect({ errors, skipped: names('skipped'), writes: cluster.writes() }).toEqual({
      errors: [expect.stringContaining(`cannot list ${kind.toLowerCase()}s`)],
      skipped: namesOf(garbage),
      writes: [],
    });
  });
});

describe('the read before each batch', () => {
  test('spares what a workload names by then, and what that mentions', async () => {
    const { cluster, garbage, revertTo, mention, newest } = clusterWithGarbage('ConfigMap');
    mention(garbage[0], garbage[1]);
    cluster.at('during the backup', () => revertTo(garbage[0], newest));
    const { names } = await cluster.run('--settle=none');
    expect({ skipped: names('skipped'), deleted: names('deleted') }).toEqual({
      skipped: namesOf(garbage.slice(0, 2)),
      deleted: [nameOf(garbage[2])],
    });
  });

  test('is made again after 500 deletes, and ends the deleting if it fails', async () => {
    const { cluster } = clusterWithGarbage('ConfigMap', 504);
    cluster.at('after the first delete', () => cluster.broken.push('Pod'));
    const { errors, names } = await cluster.run('--settle=none');
    expect({ errors, deleted: names('deleted').length, skipped: names('skipped').length }).toEqual({
      errors: [expect.stringContaining('cannot list pods')],
      deleted: 500,
      skipped: 3,
    });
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

test('nothing is deleted without the permission to create', async () => {
  const { cluster } = clusterWithGarbage('ConfigMap');
  cluster.forbidden = ['create'];
  expect((await cluster.run()).errors).toEqual([expect.stringMatching(/may not create configmaps .* --settle none/)]);
  expect(cluster.writes()).toEqual([]);
});

test('nothing is deleted if the folder of --backup-dir cannot be written', async () => {
  const { cluster } = clusterWithGarbage('ConfigMap');
  writeFileSync(join(cluster.home, 'file'), '');
  const { errors } = await cluster.run('--backup-dir', join(cluster.home, 'file'));
  expect({ errors, writes: cluster.writes() }).toEqual({
    errors: [expect.stringContaining('cannot write the backup')],
    writes: [],
  });
});

describe('under --no-backup', () => {
  const policy = ({ method, name }) => method === 'POST' && name?.endsWith('4') && refusal(422);

  test.for(['Secret', 'ConfigMap'])(
    'a %s stays if admission would refuse it, and keeps what it mentions',
    async (kind) => {
      const { cluster, garbage, mention } = clusterWithGarbage(kind);
      mention(garbage[0], garbage[1]);
      cluster.refuses = policy;
      const { itemOf, names, errors } = await cluster.run('--no-backup');
      expect(itemOf(garbage[0])).toMatchObject({
        outcome: 'skipped',
        message: expect.stringContaining('could not be put back (422'),
      });
      expect({ deleted: names('deleted'), errors }).toEqual({ deleted: [nameOf(garbage[2])], errors: [] });
    },
  );

  test.for([[[]], [['--no-backup', '--settle=none']]])(
    'with %j in its place, it goes all the same',
    async ([flags]) => {
      const { cluster } = clusterWithGarbage();
      cluster.refuses = policy;
      expect((await cluster.run(...flags)).names('deleted')).toHaveLength(3);
    },
  );

  test('an object counts toward a quota only if it is still unused after the plan', async () => {
    const { cluster, oldest } = clusterWithGarbage();
    cluster.quotas.set('shop', 2);
    cluster.at('after the plan', () => cluster.apply(widget({ uses: nameOf(oldest) })));
    expect((await cluster.run('--no-backup')).names('skipped')).toHaveLength(3);
  });

  test.for([
    ['full', 4, 3],
    ['exceeded, and has room for one after the deletes', 2, 3],
    ['still full after the deletes', 1, 0],
  ])('with a quota that is %s, nothing is lost', async ([, quota, deletes]) => {
    const { cluster, oldest, revertTo } = clusterWithGarbage();
    cluster.quotas.set('shop', quota);
    cluster.at('at the first delete', () => revertTo(oldest));
    const { errors } = await cluster.run('--no-backup');
    expect({ deletes: cluster.count('delete'), hasOldest: cluster.has(oldest), errors }).toEqual({
      deletes,
      hasOldest: true,
      errors: [],
    });
  });
});
