// A run restores what an earlier one deleted and a pod needs now.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { config, deployment, family, history, nameOf, object, podSpec } from '../../harness/objects.ts';
import { clusterWithGarbage, DAY, KEY, MemoryCluster, RECIPIENT, refusal } from '../support/memory-cluster.ts';
import { cfgGc } from '../support/plugin.ts';

/** X has been deleted by a run, and the Deployment has since been reverted to it. */
async function afterLoss(...flags) {
  const scene = clusterWithGarbage();
  const { backup } = await scene.cluster.run(...flags);
  scene.cluster.clock.advance(DAY);
  scene.revertTo(scene.oldest);
  return { ...scene, run: backup.run, x: scene.oldest };
}

test('the next night restores a Secret that a CronJob has come to name', async () => {
  const { cluster, x, newest, revertTo, run } = await afterLoss('--backup-in-cluster');
  revertTo(newest);
  const spec = { jobTemplate: { spec: { template: { spec: podSpec([x]) } } } };
  cluster.apply(object('batch/v1', 'CronJob', 'shop', 'report', { spec }));
  const item = { kind: 'Secret', namespace: 'shop', name: nameOf(x), run };
  expect((await cluster.report('-A', '--dry-run')).repairs).toEqual([item]);
  expect(cluster.has(x)).toBe(false);

  const { code, repairs } = await cluster.run('--backup-in-cluster');
  expect({ code, repairs }).toEqual({ code: 0, repairs: [{ ...item, outcome: 'restored' }] });
  expect(cluster.get(x)).toMatchObject({ data: x.data });
  expect(cluster.get(x).metadata.annotations).not.toHaveProperty('cfg-gc/keep');
});

test.for(['Secret', 'ConfigMap'])('after a kill and a revert, the next run brings the %s back', async (kind) => {
  const { cluster, oldest, revertTo } = clusterWithGarbage(kind, 2);
  cluster.at('after the first delete', () => cluster.kill());
  expect((await cluster.run()).code).toBe(137);
  revertTo(oldest);
  expect((await cluster.run()).repairs).toMatchObject([{ name: nameOf(oldest), outcome: 'restored' }]);
});

test('the plan shows a repair, which is confirmed like a delete', async () => {
  const { cluster, x } = await afterLoss();
  const declined = await cfgGc([], { cluster, input: 'n\n', columns: 200 });
  expect(declined.stdout).toMatch(`${nameOf(x)}   restore`);
  expect(declined.stderr).toContain('Restore 1 Secret in namespace shop?');
  expect(cluster.has(x)).toBe(false);
  expect((await cfgGc([], { cluster, input: 'y\n', columns: 200 })).stdout).toContain(
    `Restored Secret/${nameOf(x)} in shop`,
  );
});

test('a repair that the server refuses fails the run', async () => {
  const { cluster } = await afterLoss();
  cluster.refuses = ({ call }) => call === 'create' && refusal(422);
  expect(await cluster.run()).toMatchObject({ code: 1, repairs: [{ outcome: 'failed' }] });
});

test.for([
  ['-n', ['-n', 'pay']],
  ['--exclude-namespace', ['--exclude-namespace=shop']],
  ['--family', ['--family=other']],
  ['--kinds', ['--kinds=configmaps']],
  ['-l', ['-l', 'team=a']],
])('what %s leaves out is not repaired', async ([, flags]) => {
  const { cluster, x } = await afterLoss();
  cluster.apply(config('ConfigMap', 'pay', 'a'));
  expect(await cluster.run(...flags)).toMatchObject({ code: 0, repairs: [] });
  expect(cluster.has(x)).toBe(false);
});

describe('it only warns, with a command that works,', () => {
  const pin = ({ cluster }) =>
    cluster.apply(
      object('v1', 'Namespace', undefined, 'shop', { metadata: { uid: 'a', labels: { 'cfg-gc/keep': 'true' } } }),
    );
  const onlyRollback = ({ cluster, x, newest, revertTo }) => {
    const web = deployment('shop', 'web', [newest]);
    revertTo(newest);
    cluster.apply(history(web, 1, [x]), history(web, 2, [newest]));
  };

  test.for([
    ['if just a rollback needs it', [], onlyRollback, []],
    ['if the copy is encrypted', [RECIPIENT], () => {}, []],
    ['in a pinned Namespace', [], pin, []],
    ['under --settle none', [], () => {}, ['--settle=none']],
  ])('%s', async ([, earlierFlags, change, flags]) => {
    const scene = await afterLoss(...earlierFlags);
    const { cluster, x } = scene;
    change(scene);
    const { code, repairs, warnings } = await cluster.run(...flags);
    expect({ code, repairs, warnings, isBack: cluster.has(x) }).toEqual({
      code: 0,
      repairs: [],
      warnings: [expect.stringContaining(nameOf(x))],
      isBack: false,
    });
    writeFileSync(join(cluster.home, 'key'), KEY);
    await cluster.runPrinted(warnings[0].replaceAll('KEYFILE', join(cluster.home, 'key')), '--yes');
    expect(cluster.has(x)).toBe(true);
  });

  test('under --plan', async () => {
    const { cluster, x } = await afterLoss();
    const others = family('ConfigMap', 'shop', 'other', 2);
    cluster.apply(...others, deployment('shop', 'other', others.slice(1)));
    const plan = join(cluster.home, 'plan.json');
    writeFileSync(plan, (await cfgGc(['--dry-run', '-ojson'], { cluster })).stdout);
    expect(await cluster.run('--plan', plan)).toMatchObject({
      repairs: [],
      warnings: [expect.stringContaining('--plan')],
    });
    expect(cluster.has(x)).toBe(false);
  });
});

test('a damaged copy gets a warning', async () => {
  const { cluster } = await afterLoss('--backup-in-cluster');
  const [{ data }] = cluster.backups();
  data[Object.keys(data)[0]] = 'AAAA';
  expect(await cluster.run()).toMatchObject({
    code: 0,
    repairs: [],
    warnings: [expect.stringContaining('No usable copy')],
  });
});

test('a forged backup creates nothing that no pod spec in its own namespace is missing', async () => {
  const wanted = config('Secret', 'shop', 'wanted-2222222222');
  const forgeries = [
    wanted,
    config('Secret', 'shop', 'unwanted-2222222222'),
    config('ConfigMap', 'shop', nameOf(wanted)),
    config('Secret', 'shop', 'optional-2222222222'),
    config('Secret', 'shop', 'elsewhere-2222222222'),
    config('Secret', 'pay', 'elsewhere-2222222222'),
  ];
  // Another cluster writes a real backup of them all, whose Secrets are then put into `shop`.
  const forger = new MemoryCluster(forgeries);
  await forger.run('--delete-orphaned', '--backup-in-cluster');
  const optional = podSpec([], {
    container: { envFrom: [{ secretRef: { name: 'optional-2222222222', optional: true } }] },
  });
  const cluster = new MemoryCluster([
    ...forger.backups().map(({ metadata, ...rest }, index) => ({
      ...rest,
      metadata: { ...metadata, namespace: 'shop', name: `forged-${index}` },
      data: Object.fromEntries(
        Object.entries(rest.data).map(([key, value]) => [key.replace('_0001_', `_000${index + 1}_`), value]),
      ),
    })),
    deployment('shop', 'web', [wanted]),
    deployment('pay', 'web', [forgeries.at(-1)]),
    object('v1', 'Pod', 'shop', 'optional', { spec: optional }),
  ]);
  await cluster.run();
  expect(forgeries.filter(cluster.has)).toEqual([wanted]);
});

test('a run in which nothing is missing reads no backup by name', async () => {
  const { cluster } = clusterWithGarbage();
  await cluster.run();
  cluster.calls.length = 0;
  await cluster.run();
  expect(cluster.calls.filter(({ call }) => call === 'backup')).toEqual([]);
  expect(cluster.calls.filter(({ name }) => name?.startsWith('cfg-gc.backup'))).toEqual([]);
});

describe('an object that is restored by name', () => {
  const isPinned = (cluster, x) => cluster.get(x).metadata.annotations['cfg-gc/keep'] === 'true';

  test.for([
    ['KIND/NAME', (x) => [`secret/${nameOf(x)}`]],
    ['KIND NAME', (x) => ['secret', nameOf(x)]],
    ['RUN KIND NAME', (x, run) => [run, 'secrets', nameOf(x)]],
  ])('as %s is pinned, and stays', async ([, words]) => {
    const { cluster, x, newest, revertTo, run } = await afterLoss();
    revertTo(newest);
    const { stdout } = await cfgGc(['restore', ...words(x, run), '--yes'], { cluster });
    expect(stdout).toMatch(new RegExp(`${nameOf(x)} +restored\\n[^]*Pinned Secret/`));
    cluster.clock.advance(2 * DAY);
    await cluster.run();
    expect(cluster.has(x)).toBe(true);
  });

  test('is not pinned if a pod spec names it, or with --pin=false', async () => {
    const { cluster, x, garbage } = await afterLoss();
    await cluster.report('restore', 'secret', nameOf(x), '--yes');
    await cluster.report('restore', 'secret', nameOf(garbage[1]), '--pin=false', '--yes');
    await cluster.report('restore', '--yes');
    expect(garbage.filter((each) => isPinned(cluster, each))).toEqual([]);
  });
});

test('restore takes -A only with --list', async () => {
  const { cluster, run } = await afterLoss();
  expect((await cluster.report('restore', '--list', '-A')).items).toMatchObject([
    { run, folder: expect.any(String), namespaces: ['shop'], deleted: 3, saved: 3 },
  ]);
  expect((await cluster.report('restore', '-A', '--yes')).errors).toEqual([
    expect.stringContaining('-A only works with restore --list'),
  ]);
});

describe('an object that the missing one names, and that was deleted too', () => {
  async function afterRevertToChain() {
    const [tls, newTls] = family('Secret', 'shop', 'tls', 2);
    const [app, newApp] = family('ConfigMap', 'shop', 'app', 2);
    app.data.key = `secretName: ${nameOf(tls)}`;
    newApp.data.key = `secretName: ${nameOf(newTls)}`;
    const cluster = new MemoryCluster([tls, newTls, app, newApp, deployment('shop', 'web', [newApp])]);
    expect((await cluster.run('--keep=0')).names('deleted')).toHaveLength(2);
    cluster.apply(deployment('shop', 'web', [app]));
    return { cluster, app, tls };
  }

  test.for([
    ['a repair', (cluster) => cluster.run('--keep=0')],
    ['restore', (cluster, app) => cluster.report('restore', '-n', 'shop', `cm/${nameOf(app)}`, '--yes')],
  ])('is not created by %s, which prints a command that does', async ([, restoreApp]) => {
    const { cluster, app, tls } = await afterRevertToChain();
    const { code, warnings } = await restoreApp(cluster, app);
    expect({ code, app: cluster.has(app), tls: cluster.has(tls) }).toEqual({ code: 0, app: true, tls: false });
    expect(warnings).toEqual([expect.stringContaining(`Secret/${nameOf(tls)}`)]);
    await cluster.runPrinted(warnings[0], '--yes');
    expect(cluster.has(tls)).toBe(true);
  });

  test('gets no warning if it exists', async () => {
    const { cluster, tls } = await afterRevertToChain();
    cluster.apply(tls);
    expect((await cluster.run('--keep=0')).warnings).toEqual([]);
  });
});

test('a run that cannot list the backups says so', async () => {
  const { cluster, x } = await afterLoss('--backup-in-cluster');
  cluster.refuses = ({ method, query }) => method === 'GET' && query.has('labelSelector') && refusal(500);
  expect((await cluster.run('--backup-in-cluster')).warnings).toContainEqual(
    expect.stringMatching(`need Secret/${nameOf(x)}, which is missing, .* not searched \\(500`),
  );
});

test.for([0, 1])('a copy that cannot be read after %i reads is not restored, and is tried again', async (reads) => {
  const { cluster, x } = await afterLoss('--backup-in-cluster');
  const isOfBackup = ({ method, name }) => method === 'GET' && name?.startsWith('cfg-gc.backup');
  let seen = 0;
  cluster.refuses = (request) => isOfBackup(request) && seen++ === reads && refusal(500);
  expect((await cluster.run('--backup-in-cluster')).warnings).toEqual([expect.stringContaining('To try again')]);
  expect(cluster.has(x)).toBe(false);
  await cluster.run('--backup-in-cluster');
  expect(cluster.has(x)).toBe(true);
});

test('where the backup has the last place of a quota, the error names the quota, and a repair follows its raise', async () => {
  const [[db, newDb], [tls, newTls]] = ['db', 'tls'].map((name) => family('Secret', 'shop', name, 2));
  const cluster = new MemoryCluster([db, newDb, tls, newTls, deployment('shop', 'web', [newDb, newTls])]);
  cluster.quotas.set('shop', 4);
  expect((await cluster.run()).names('deleted')).toHaveLength(2);
  cluster.apply(deployment('shop', 'web', [db, tls]));
  expect(await cluster.run()).toMatchObject({ code: 1, errors: [expect.stringContaining('(exceeded quota)')] });
  cluster.quotas.set('shop', 5);
  expect((await cluster.run()).code).toBe(0);
  expect({ db: cluster.has(db), tls: cluster.has(tls) }).toEqual({ db: true, tls: true });
});

test('a server dry run of restore shows which objects exist already', async () => {
  const { cluster, x, garbage } = await afterLoss();
  cluster.apply(x);
  const { stdout } = await cfgGc(['restore', '--dry-run=server'], { cluster });
  expect(stdout).toMatch(new RegExp(`${nameOf(x)} +already exists`));
  expect(stdout).toMatch(new RegExp(`${nameOf(garbage[1])} +ready to restore`));
  expect(cluster.has(garbage[1])).toBe(false);
});
