// In each of these, Argo CD says requiresPruning of an object that is deployed.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { roleBinding } from '../../harness/objects.ts';
import { succeed } from '../../harness/processes.js';
import { webRolledOut } from '../support/versions.ts';
import {
  AUTO_PRUNE,
  cluster,
  deployAll,
  expectToSurvive,
  idsOf,
  newApp,
  shop,
  syncStatusOf,
  versionsOf,
} from './support.ts';

const versions = (version) => ({ web: version, params: version, dashboard: version });
const ids = (version) => Object.keys(versions()).map((name) => `${name}@${version}`);

/** Without this, a test would pass on an Application that is not misleading at all. */
async function expectListedForPruning(app, id) {
  const name = (await versionsOf(app)).nameOf(id);
  await app.waitFor(`${id} to be listed for pruning`, ({ status }) =>
    status.resources.some((entry) => entry.name === name && entry.requiresPruning),
  );
}

describe.concurrent('nothing that is deployed goes', () => {
  test('during argocd app rollback, or after it', async ({ onTestFinished }) => {
    const app = await newApp();
    await deployAll(app, [versions(1), versions(2)], { gate: true });
    await app.closeGate();
    const rollback = app.argocd('rollback');
    // If the test fails, the command would wait at the gate for good.
    onTestFinished(() => void rollback.child.kill());
    await app.atGate();
    await expectListedForPruning(app, 'web@1');
    const { warnings } = await expectToSurvive(app, [...ids(1), ...ids(2)]);
    expect(warnings).toEqual([expect.stringContaining(`app ${app.name} is syncing`)]);

    await app.openGate();
    await succeed(rollback);
    await app.finish();
    await webRolledOut(cluster.api, app.namespace);
    await expectListedForPruning(app, 'params@1');
    await expectToSurvive(app, ids(1));
  });

  test('during a revert that waits between waves, even if the branch moves on', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [versions(1), versions(2)], { gate: true });
    await app.closeGate();
    await app.commit(shop(app, versions(1), { gate: true }));
    await app.atGate();
    await expectToSurvive(app, [...ids(1), ...ids(2)]);

    await app.commit(shop(app, versions(3), { gate: true }));
    await expectListedForPruning(app, 'web@1');
    await expectToSurvive(app, ids(1));
  });

  test('during a revert that waits between waves, for a user who may not see the Application', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [{ web: 1 }, { web: 2 }, { web: 3 }], { gate: true });
    await cluster.api.create(roleBinding(app.namespace, 'admin', 'alice'));
    const before = await versionsOf(app);
    const run = async () => {
      const flags = ['-n', app.namespace, '--yes', '--strict=false', '--min-age=2s'];
      const report = await cluster.report(flags, cluster.via({ user: { token: 'alice-token' } }));
      expect(report.code, report.stderr).toBe(0);
      return report;
    };
    await sleep(3000);
    const first = await run();
    expect(before.with('marked', first)).toEqual(['web@1', 'web@2']);
    expect(first.items.at(-1).reasons[0].message).toContain(`cannot see Argo CD app ${app.name}`);

    await app.closeGate();
    await app.commit(shop(app, { web: 1 }, { gate: true }));
    await app.atGate();
    await sleep(3000);
    expect(before.with('deleted', await run())).toEqual(['web@2']);

    await app.openGate();
    await app.finish();
    await webRolledOut(cluster.api, app.namespace);
    expect(await idsOf(app)).toEqual(['web@1', 'web@3']);
  });

  test('in an app whose last commit is not synced', async () => {
    const app = await newApp();
    await deployAll(app, [versions(1)]);
    await app.commit(shop(app, { web: 2, renamed: 1, dashboard: 2 }));
    await expectListedForPruning(app, 'params@1');
    await expectToSurvive(app, ids(1));
  });

  test('in an app whose last commit only removes a generator, and is not synced', async () => {
    const app = await newApp();
    await deployAll(app, [versions(1)]);
    await app.commit(shop(app, { web: 1 }));
    await expectListedForPruning(app, 'params@1');
    expect(await syncStatusOf(app)).toBe('Synced');
    await expectToSurvive(app, ids(1));

    // Each of these replaces the result of the last full sync.
    for (const partly of ['--dry-run', '--resource=apps:Deployment:web']) {
      await app.startSync(partly);
      await app.finish();
      await expectToSurvive(app, ids(1));
    }
  });

  test('after a rollback that skips the objects which are already there', async () => {
    const app = await newApp({ syncOptions: ['ApplyOutOfSyncOnly=true'] });
    await deployAll(app, [
      { params: 1, dashboard: 1 },
      { params: 2, dashboard: 2 },
    ]);
    await succeed(app.argocd('rollback'));
    await app.finish();
    await expectListedForPruning(app, 'params@1');
    await expectToSurvive(app, ['params@1', 'dashboard@1']);
  });

  test('while Git cannot be reached', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [versions(1), versions(2), versions(1)]);
    await app.loseRepository();
    await expectListedForPruning(app, 'params@1');
    await expectToSurvive(app, ids(1));
  });

  test('when the app renders nothing', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [{ params: 1, dashboard: 1 }]);
    await app.commit(shop(app, {}));
    await expectListedForPruning(app, 'params@1');
    expect(await syncStatusOf(app)).toBe('Synced');
    await expectToSurvive(app, ['params@1', 'dashboard@1']);
  });

  test('where a generated ConfigMap is a hook', async () => {
    const app = await newApp(AUTO_PRUNE);
    const kustomization = shop(app, { web: 1, migration: 1 });
    kustomization.configMapGenerator[0].options = { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } };
    await app.deploy(kustomization);
    await expectToSurvive(app, ['migration@1']);
  });
});
