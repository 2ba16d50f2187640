import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { codesOf, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { config, revisionName } from '../../harness/objects.ts';
import { succeed } from '../../harness/processes.js';
import { afterPlan, before } from '../../harness/moments.js';
import { webRolledOut } from '../support/versions.ts';
import {
  AUTO_PRUNE,
  cluster,
  deployAll,
  expectEveryRevisionToStart,
  idsOf,
  newApp,
  prune,
  RECIPE,
  shop,
  syncStatusOf,
  versionsOf,
} from './support.ts';

const SAVED = 'cm,secrets,pods,deploy,rs,ds,sts,controllerrevisions,rc,jobs,cronjobs,sa,ingresses,applications';

describe.concurrent('--delete-retired', () => {
  test.for([
    ['auto-sync', AUTO_PRUNE],
    ['manual sync', {}],
    ['manual sync of what differs', { syncOptions: ['ApplyOutOfSyncOnly=true'] }],
    ['Replace=true on the app', { ...AUTO_PRUNE, syncOptions: ['Replace=true'] }],
    ['server-side apply', { ...AUTO_PRUNE, syncOptions: ['ServerSideApply=true'] }],
  ])('with %s, a renamed generator and a reverted dashboard go, and rollbacks stay', async ([, syncPolicy]) => {
    const app = await newApp(syncPolicy);
    const steps = [
      { web: 1, params: 1, dashboard: 1 },
      { web: 2, params: 1, dashboard: 2 },
      { site: 3, settings: 1, dashboard: 1 },
    ];
    await deployAll(app, steps, { limit: 1 });
    const versions = await versionsOf(app);

    const report = await prune(app, '--delete-retired');
    expect([await idsOf(app), report.warnings]).toEqual([['dashboard@1', 'settings@1', 'site@3', 'web@2'], []]);
    expect(report.items.find(({ name }) => name === versions.nameOf('params@1')).reasons).toEqual([
      { code: 'retired', message: expect.stringContaining(`Argo CD app ${app.name}`) },
    ]);
    await app.refresh();
    expect(await syncStatusOf(app)).toBe('Synced');
    await expectEveryRevisionToStart(app, 2);
  });

  test('with Replace=true on the object, a removed generator goes', async () => {
    const app = await newApp(AUTO_PRUNE);
    const recipe = RECIPE.replace('Prune=false', 'Prune=false,Replace=true');
    await deployAll(app, [{ web: 1, params: 1 }, { web: 2, params: 1 }, { web: 3 }], { recipe });
    const { managedFields } = (await versionsOf(app)).objects['params@1'].metadata;
    expect(managedFields.map(({ manager }) => manager)).not.toContain('argocd-controller');
    const { warnings } = await prune(app, '--delete-retired');
    expect({ left: await idsOf(app), warnings }).toEqual({ left: ['web@3'], warnings: [] });
  });

  test('with automated.prune: false, what lacks our label is not retired', async () => {
    const app = await newApp({ automated: { prune: false } });
    await deployAll(app, [{ web: 1, params: 1 }, { web: 2 }], { recipe: '' });
    const versions = await versionsOf(app);
    const report = await prune(app, '--include-unlabeled', '--delete-retired');
    expect(versions.with('keep', report)).toContain('params@1');
    expect(report.warnings).toEqual([expect.stringContaining('pruning is turned off')]);
  });

  test('under skip-reconcile, nothing is retired', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [{ web: 1, params: 1 }, { web: 2 }]);
    const versions = await versionsOf(app);
    const flags = ['-n', app.namespace, '--delete-retired', ...PREVIEW];
    expect(versions.with('delete', await cluster.report(flags))).toContain('params@1');

    const annotations = { 'argocd.argoproj.io/skip-reconcile': 'true' };
    await cluster.api.patch(await app.read(), { metadata: { annotations } });
    const report = await prune(app, '--delete-retired');
    expect(await idsOf(app)).toContain('params@1');
    expect(report.warnings).toEqual([expect.stringContaining('has skip-reconcile')]);
  });

  test('a revert that starts no sync retires the newer dashboard, but not what somebody else wrote', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [{ dashboard: 1, taken: 1 }, { dashboard: 2 }, { dashboard: 1 }]);
    const { objects } = await versionsOf(app);
    const { labels, annotations } = objects['dashboard@1'].metadata;
    const copy = { labels, metadata: { annotations }, data: { id: 'copy@1' } };
    await cluster.api.create(config('ConfigMap', app.namespace, revisionName('copy', 1), copy));
    const { metadata, ...taken } = objects['taken@1'];
    await cluster.api.apply({ ...taken, metadata: { name: metadata.name, namespace: app.namespace } });
    await app.refresh();

    await prune(app, '--delete-retired');
    expect(await idsOf(app)).toEqual(['copy@1', 'dashboard@1', 'taken@1']);
  });

  test('explain, graph, -f and --plan agree, and argocd app rollback brings a deleted version back', async () => {
    const app = await newApp();
    await deployAll(app, [{ web: 1, params: 1 }, { web: 2 }]);
    const versions = await versionsOf(app);
    const flags = ['-n', app.namespace, '--delete-retired', '--min-age=0'];
    const text = (...args) => succeed(cluster.cfgGc([...args, ...flags]));

    const plan = await text('--dry-run', '-o', 'json');
    expect(versions.with('delete', JSON.parse(plan))).toEqual(['params@1', 'web@1']);
    expect(await text('explain', `cm/${versions.nameOf('params@1')}`)).toMatch(/retired.*Argo CD app/);
    expect(await text('explain', `secret/${versions.nameOf('web@2')}`)).toContain(`wanted by Argo CD app ${app.name}`);
    expect(await text('graph')).toMatch(new RegExp(`${versions.nameOf('params@1')}.*delete`));
    const saved = await cluster.kubectl(['get', SAVED, '-A', '-o', 'json', '--show-managed-fields']);
    const fromFile = await cluster.report(['-f', cluster.tempFile(saved), ...flags]);
    expect(versions.with('delete', fromFile)).toEqual(['params@1', 'web@1']);

    await succeed(cluster.cfgGc(['--plan', cluster.tempFile(plan), '--yes', '--settle=0']));
    expect(await idsOf(app)).toEqual(['web@2']);
    await succeed(app.argocd('rollback'));
    await webRolledOut(cluster.api, app.namespace);
    expect(await idsOf(app)).toEqual(['params@1', 'web@1', 'web@2']);
  });

  test('with --grace, a mark starts no sync, and a sync that wants the object takes its mark off', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [{ web: 1, params: 1 }, { web: 2 }]);
    const versions = await versionsOf(app);
    const run = () => prune(app, '--delete-retired', '--grace=1s');

    expect(versions.with('marked', await run())).toEqual(['params@1', 'web@1']);
    await app.refresh();
    expect([await syncStatusOf(app), (await app.read()).status.history.length]).toEqual(['Synced', 2]);
    await deployAll(app, [{ web: 1 }]);
    expect((await versionsOf(app)).objects['web@1'].metadata.annotations).not.toHaveProperty(['cfg-gc/unused-since']);
    await sleep(2000);
    const report = await run();
    expect([versions.with('deleted', report), versions.with('marked', report)]).toEqual([['params@1'], ['web@2']]);
  });

  test('a sync that starts during the run spares all that the app lists', async () => {
    const app = await newApp();
    await deployAll(app, [{ web: 1, params: 1 }, { web: 2 }], { gate: true });
    const versions = await versionsOf(app);
    await app.closeGate();
    const revert = async () => {
      await app.commit(shop(app, { web: 1 }, { gate: true }));
      await app.startSync();
      await app.atGate();
    };
    const flags = ['-n', app.namespace, '--delete-retired'];
    expect(codesOf(await cluster.report([...flags, ...PREVIEW]), versions.nameOf('params@1'))).toEqual(['retired']);

    const report = await runBehindProxy(cluster, [...flags, ...NOW], before(afterPlan, revert));
    expect([report.code, versions.with('skipped', report)]).toEqual([0, ['params@1', 'web@1']]);
    expect(await idsOf(app)).toEqual(versions.ids);
  });
});
