// Where a run keeps its backup, and what it does where there is no room. The whole command, against a cluster in memory.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { config, deployment, family, nameOf, namesOf } from '../../harness/objects.ts';
import { clusterWithGarbage, DAY, KEY, MemoryCluster, RECIPIENT, refusal } from '../support/memory-cluster.ts';
import { cfgGc } from '../support/plugin.ts';

function withBothKinds(namespace = 'shop') {
  const families = ['ConfigMap', 'Secret'].map((kind) => family(kind, namespace, kind.toLowerCase(), 2));
  const [[configMap, newConfigMap], [secret, newSecret]] = families;
  const cluster = new MemoryCluster([...families.flat(), deployment(namespace, 'web', [newConfigMap, newSecret])]);
  return { cluster, configMap, secret, current: [newConfigMap, newSecret] };
}

/** The kinds that the folder, and the cluster, can each give back by themselves. */
async function kindsSaved(cluster, dirFlag) {
  const key = join(cluster.home, 'key');
  writeFileSync(key, KEY);
  const ready = async (...flags) => {
    const { items } = await cluster.report('restore', '-n', 'shop', '--dry-run', '--identity', key, ...flags);
    return items
      .flatMap(({ kind, availability }) => (availability === 'ready' ? [kind] : []))
      .sort()
      .join();
  };
  const inCluster = await ready('--backup-dir', join(cluster.home, 'empty'));
  cluster.backups().forEach(cluster.remove);
  return { inCluster, inFolder: await ready(...dirFlag) };
}

const BOTH = 'ConfigMap,Secret';
test.for([
  ['no flag', [], { inFolder: 'ConfigMap', inCluster: BOTH }],
  ['a recipient', [RECIPIENT], { inFolder: BOTH, inCluster: BOTH }],
  ['--backup-dir', ['DIR'], { inFolder: 'ConfigMap', inCluster: 'Secret' }],
  ['--backup-dir and a recipient', ['DIR', RECIPIENT], { inFolder: BOTH, inCluster: '' }],
  ['--backup-in-cluster', ['--backup-in-cluster'], { inFolder: '', inCluster: BOTH }],
  ['both flags', ['DIR', '--backup-in-cluster'], { inFolder: 'ConfigMap', inCluster: BOTH }],
  ['--kinds configmaps', ['--kinds=configmaps'], { inFolder: 'ConfigMap', inCluster: '' }],
  [
    '--backup-in-cluster=false and a recipient',
    ['--backup-in-cluster=false', RECIPIENT],
    { inFolder: BOTH, inCluster: '' },
  ],
  ['--no-backup', ['--no-backup'], { inFolder: '', inCluster: '' }],
])('with %s, the backup goes where the manual says', async ([, flags, saved]) => {
  const { cluster } = withBothKinds();
  const dirFlag = flags.includes('DIR') ? [`--backup-dir=${cluster.home}/dir`] : [];
  const { code, summary } = await cluster.run(...flags.filter((flag) => flag !== 'DIR'), ...dirFlag);
  expect({ code, unrestorable: summary.unrestorable }).toEqual({
    code: 0,
    unrestorable: flags[0] === '--no-backup' ? 2 : 0,
  });
  expect(await kindsSaved(cluster, dirFlag)).toEqual(saved);
});

test('with --backup-in-cluster=false a Secret stays, and the printed command takes it', async () => {
  const { cluster, secret, configMap } = withBothKinds();
  const preview = await cluster.report('--dry-run', '--backup-in-cluster=false');
  expect(preview.warnings).toEqual([expect.stringContaining('a real run would skip objects in namespace shop')]);
  const { code, names, errors } = await cluster.run('--backup-in-cluster=false');
  expect({ code, deleted: names('deleted'), skipped: names('skipped') }).toEqual({
    code: 1,
    deleted: [nameOf(configMap)],
    skipped: [nameOf(secret)],
  });
  expect((await cluster.runPrinted(errors[0], '--yes')).names('deleted')).toEqual([nameOf(secret)]);
});

describe('with no flag, one store is enough', () => {
  test('a folder that cannot be written', async () => {
    const { cluster } = withBothKinds();
    writeFileSync(join(cluster.home, 'cfg-gc'), '');
    const { code, names, warnings } = await cluster.run();
    expect({ code, deleted: names('deleted').length }).toEqual({ code: 0, deleted: 2 });
    expect(warnings).toContainEqual(expect.stringContaining('the backup is only in the cluster'));
  });

  test('a cluster that refuses the backup, for the ConfigMaps', async () => {
    const { cluster, configMap, secret } = withBothKinds();
    cluster.refuses = ({ call }) => call === 'backup' && refusal(422);
    const { code, names, warnings, errors } = await cluster.run();
    expect({ code, deleted: names('deleted'), skipped: names('skipped') }).toEqual({
      code: 1,
      deleted: [nameOf(configMap)],
      skipped: [nameOf(secret)],
    });
    expect({ warnings, errors }).toEqual({
      warnings: [expect.stringContaining('backed up only in')],
      errors: [
        expect.stringMatching(/^skipped 1 Secret in namespace shop.*422.*run: kubectl cfg-gc -n shop --no-backup$/),
      ],
    });
  });
});

test('after a run on a machine that is thrown away, check prints the command that restores a Secret', async () => {
  const { cluster, oldest, revertTo } = clusterWithGarbage();
  await cluster.run();
  cluster.moveToNewHome();
  revertTo(oldest);
  const { code, items } = await cluster.report('check');
  expect(code).toBe(2);
  expect((await cluster.runPrinted(items[0].restore, '--yes')).names('restored')).toEqual([nameOf(oldest)]);
});

test('a bare restore undoes the last run whole, and takes nothing that was forged into it', async () => {
  const { cluster, secret, configMap } = withBothKinds();
  const { backup } = await cluster.run();
  const forger = clusterWithGarbage('Secret', 2).cluster;
  const forged = (await forger.run()).backup.run;
  const [{ data, ...rest }] = forger.backups();
  const renamed = Object.entries(data).map(([key, value]) => [
    key.replace(forged, backup.run).replace('_0001_', '_0002_'),
    value,
  ]);
  cluster.apply({ ...rest, metadata: { ...rest.metadata, name: 'forged' }, data: Object.fromEntries(renamed) });
  expect((await cluster.report('restore', '--yes')).names('restored')).toEqual(namesOf([configMap, secret]));
});

test('the undo command of a tenant whose context has another namespace works as printed', async () => {
  const { cluster, current, secret, configMap } = withBothKinds();
  const build = join(cluster.home, 'build.json');
  writeFileSync(build, JSON.stringify(current));
  cluster.contextNamespace = 'default';
  cluster.refuses = ({ kind, namespace }) => kind === 'Secret' && namespace !== 'shop' && refusal(403);
  const { stdout } = await cfgGc(
    ['--declared', build, '--yes', '--backup-in-cluster', '--strict=false', '--context=memory'],
    { cluster },
  );
  expect(stdout).toMatch(/To undo: kubectl cfg-gc restore --context memory -n shop \S+\n/);
  expect((await cluster.runPrinted(stdout, '--yes')).names('restored')).toEqual(namesOf([configMap, secret]));
});

describe('under a quota on Secrets', () => {
  const NIGHT = '--backup-in-cluster';
  const freePlaces = (cluster) => cluster.quotas.get('shop') - cluster.all('Secret', 'shop').length;
  async function expectAllRestorable(cluster, garbage) {
    cluster.quotas.clear();
    expect((await cluster.report('restore', '-n', 'shop', '--yes')).names('restored')).toEqual(namesOf(garbage));
  }
  function full(size = 10, quotaLag = 3000) {
    const scene = clusterWithGarbage('Secret', size);
    Object.assign(scene.cluster, { quotaLag }).quotas.set('shop', size);
    return scene;
  }

  test.for([[[]], [[NIGHT]]])(
    'that is exactly full, the oldest goes first, and all can be restored (%j)',
    async ([flags]) => {
      const { cluster, garbage } = full();
      expect((await cluster.report('--dry-run', ...flags)).warnings).toEqual([]);
      const { code, names } = await cluster.run(...flags);
      expect({ code, deleted: names('deleted') }).toEqual({ code: 0, deleted: namesOf(garbage) });
      const [first, second] = cluster.writes().filter(({ call, at }) => call === 'delete' || at > 0);
      expect({ first: first.name, next: second.call }).toEqual({ first: nameOf(garbage[0]), next: 'backup' });
      await expectAllRestorable(cluster, garbage);
    },
  );

  test('that the user may not read, the same happens', async () => {
    const { cluster, garbage } = full();
    cluster.refuses = ({ kind }) => kind === 'ResourceQuota' && refusal(403);
    expect((await cluster.run('--strict=false')).names('deleted')).toEqual(namesOf(garbage));
    await expectAllRestorable(cluster, garbage);
  });

  test('nothing goes before its backup if a folder can take it', async () => {
    const { cluster } = full();
    const { code, names, backup } = await cluster.run(RECIPIENT);
    expect({ code, deleted: names('deleted').length, folder: backup.folder }).toEqual({
      code: 0,
      deleted: 9,
      folder: expect.any(String),
    });
    expect(cluster.count('backup')).toBe(0);
  });

  test.for([
    ['only one Secret can go', ({ cluster }) => cluster.quotas.set('shop', 2), 2, true],
    ['the quota is exceeded', ({ cluster }) => cluster.quotas.set('shop', 9), 10, true],
    ['the quota is exceeded for good', ({ cluster }) => cluster.quotas.set('shop', 1), 10, true],
    [
      'a policy would refuse the backup',
      ({ cluster }) => (cluster.refuses = ({ call }) => call === 'backup' && refusal(422)),
      10,
      false,
    ],
  ])('nor if %s, and the printed command works', async ([, change, size, isForeseen]) => {
    const scene = full(size);
    const { cluster, garbage } = scene;
    change(scene);
    const foreseen = (await cluster.report('--dry-run')).warnings;
    expect(foreseen).toEqual(isForeseen ? [expect.stringContaining('a ResourceQuota on Secrets leaves no room')] : []);
    const { code, names, errors } = await cluster.run();
    expect({ code, skipped: names('skipped'), deletes: cluster.count('delete') }).toEqual({
      code: 1,
      skipped: namesOf(garbage),
      deletes: 0,
    });
    expect((await cluster.runPrinted(errors[0], '--yes')).names('deleted')).toEqual(namesOf(garbage));
  });

  test('if another writer takes the place, the run names the one Secret that is lost', async () => {
    const { cluster, oldest } = full();
    cluster.at('after the first delete', () => cluster.apply(config('Secret', 'shop', 'other', { labels: {} })));
    const { code, errors, summary } = await cluster.run();
    expect({ code, deletes: cluster.count('delete'), unrestorable: summary.unrestorable }).toEqual({
      code: 1,
      deletes: 1,
      unrestorable: 1,
    });
    expect(errors).toContainEqual(expect.stringContaining(`Secret/${nameOf(oldest)} in shop could not be put back`));
  });

  test('a signal does not keep the oldest out of the backup', async () => {
    const { cluster, oldest } = full();
    cluster.at('after the first delete', () => cluster.signal());
    await cluster.run();
    await expectAllRestorable(cluster, [oldest]);
  });

  test('with two free places, 39 Secrets of 100 KB go in several turns', async () => {
    const members = family('Secret', 'shop', 'app', 40).map((each) => ({
      ...each,
      data: { key: randomBytes(100_000).toString('base64') },
    }));
    const cluster = Object.assign(new MemoryCluster([...members, deployment('shop', 'web', members.slice(-1))]), {
      quotaLag: 2000,
    });
    cluster.quotas.set('shop', 42);
    const { code, names } = await cluster.run(NIGHT);
    expect({ code, deleted: names('deleted').length }).toEqual({ code: 0, deleted: 39 });
    await expectAllRestorable(cluster, members.slice(0, -1));
  });

  test.for([
    [[], 'deleted'],
    [[NIGHT], 'skipped'],
  ])('the last free place is not taken for ConfigMaps (%j)', async ([flags, outcome]) => {
    const { cluster, garbage } = clusterWithGarbage('ConfigMap');
    cluster.quotas.set('shop', 1);
    const { names, errors } = await cluster.run(...flags);
    expect({ objects: names(outcome), free: freePlaces(cluster) }).toEqual({ objects: namesOf(garbage), free: 1 });
    if (outcome === 'skipped')
      expect((await cluster.runPrinted(errors[0], '--yes')).names('deleted')).toEqual(namesOf(garbage));
  });

  test.for([
    ['goes', false, 2],
    ['is refused', true, 0],
  ])(
    'the last free place is free again, whether the Secret that it was taken for %s',
    async ([, isRefused, deleted]) => {
      const { cluster } = withBothKinds();
      cluster.quotas.set('shop', 3);
      cluster.refuses = ({ call, kind }) => isRefused && call === 'delete' && kind === 'Secret' && refusal(403);
      const { names } = await cluster.run(NIGHT);
      expect({ deleted: names('deleted').length, free: freePlaces(cluster) }).toEqual({ deleted, free: 1 });
    },
  );
});

test.for(['create', 'patch'])('a dry run warns a user who may not %s Secrets', async (verb) => {
  const { cluster } = clusterWithGarbage();
  cluster.forbidden = [verb];
  const { code, warnings } = await cluster.report('--dry-run');
  expect({ code, warnings }).toEqual({ code: 0, warnings: [expect.stringContaining(`you may not ${verb} Secrets`)] });
});

test('at the limit of 32 MiB the oldest that fit go, and the run fails with a command that works', async () => {
  const members = family('Secret', 'shop', 'app', 5).map((each) => ({
    ...each,
    data: { key: randomBytes(900_000).toString('base64') },
  }));
  const data = { filler: Buffer.alloc(30 * 2 ** 20).toString('base64') };
  const earlier = config('Secret', 'shop', 'full', { labels: { 'cfg-gc/backup': '1' }, type: 'cfg-gc/backup', data });
  const cluster = new MemoryCluster([...members, earlier, deployment('shop', 'web', members.slice(-1))]);
  const { code, names, errors } = await cluster.run('--settle=none');
  expect({ code, deleted: names('deleted'), errors }).toEqual({
    code: 1,
    deleted: namesOf(members.slice(0, 2)),
    errors: [expect.stringContaining('limit of 32 MiB')],
  });
  expect((await cluster.runPrinted(errors[0], '--yes')).names('deleted')).toEqual(namesOf(members.slice(2, 4)));
});

test('where a webhook labels every new Secret, the nights share one, which expires', async () => {
  const cluster = new MemoryCluster();
  cluster.mutate = ({ metadata }) => (metadata.labels['capsule.clastix.io/managed-by'] = 'team');
  for (const member of family('Secret', 'shop', 'app', 4)) {
    cluster.apply(member, deployment('shop', 'web', [member]));
    cluster.clock.advance(DAY);
    await cluster.run();
  }
  expect(cluster.backups().map(({ metadata }) => metadata.labels)).toEqual([
    { 'cfg-gc/backup': '1', 'velero.io/exclude-from-backup': 'true', 'capsule.clastix.io/managed-by': 'team' },
  ]);
  cluster.clock.advance(31 * DAY);
  await cluster.run();
  expect(cluster.backups()).toEqual([]);
});

test('ten times the bytes cost at most twelve times the reading', async () => {
  const bytesRead = async (namespaces) => {
    const cluster = Object.assign(new MemoryCluster(), { pace: { batchSize: 500, partBytes: 2 ** 20 } });
    for (let index = 0; index < namespaces; index++) {
      const members = family('ConfigMap', `ns${index}`, 'app', 6, { value: 'x'.repeat(60_000) });
      cluster.apply(...members, deployment(`ns${index}`, 'web', members.slice(-1)));
    }
    expect((await cluster.run('--backup-in-cluster')).names('deleted')).toHaveLength(5 * namespaces);
    return cluster.calls.reduce((sum, { bytes }) => sum + bytes, 0);
  };
  expect((await bytesRead(40)) / (await bytesRead(4))).toBeLessThanOrEqual(12);
});
