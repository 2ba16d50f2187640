// With no flag for backups, all that a run deletes can come back.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { kustomizeApp } from '../../harness/kustomize-app.js';
import { atDelete } from '../../harness/moments.js';
import { config, deployment, family, nameOf, namesOf } from '../../harness/objects.ts';
import { succeed, until } from '../../harness/processes.js';
import { labelNewSecrets, limitSecrets } from '../support/admission.ts';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { night, reportLater } from '../support/cronjob.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const { api } = cluster;
const contentOf = (objects) => Object.fromEntries(objects.map((each) => [nameOf(each), each.data]));

/** As on a CI runner that is thrown away. */
const inEmptyHome = (options) => ({ env: { ...options?.env, HOME: cluster.tempFolder() } });

onCluster.concurrent('with default flags', () => {
  test("the README's command cleans up, and check on another machine prints what restores a Secret", async () => {
    const namespace = await cluster.namespace();
    const app = kustomizeApp(cluster, namespace, { web: 'Deployment' }, { limit: 0, secrets: true, labels: {} });
    await app.rollOut(1);
    const old = await api.configs(namespace);
    await app.rollOut(2);
    await cluster.kubectl(['cfg-gc', '-k', app.folder, '--yes', '--min-age', '0'], inEmptyHome());
    expect({ versions: await app.versions(), names: await api.names(namespace) }).toMatchObject({
      versions: [2],
      names: { length: 2 },
    });

    await api.apply(deployment(namespace, 'worker', old, { replicas: 1 }));
    const elsewhere = inEmptyHome();
    const checked = await cluster.cfgGc(['check', '-n', namespace], elsewhere);
    expect(checked.code).toBe(2);
    await succeed(cluster.runPrinted(checked.stderr, '--yes', elsewhere));
    expect(contentOf(await api.configs(namespace))).toMatchObject(contentOf(old));
    await cluster.kubectl(['rollout', 'status', 'deployment/worker', '-n', namespace]);
  });

  test('the undo command of a tenant whose context has another namespace works as printed', async () => {
    const namespace = await cluster.namespace();
    const app = kustomizeApp(cluster, namespace, { web: 'Deployment' }, { limit: 0, secrets: true });
    for (const version of [1, 2]) await app.rollOut(version);
    const before = contentOf(await api.configs(namespace));
    const asAlice = inEmptyHome(await cluster.grant('alice', 'admin', namespace, 'default'));
    const stdout = await cluster.kubectl(['cfg-gc', '-k', app.folder, ...NOW, '--strict=false'], asAlice);
    expect(await api.names(namespace)).toHaveLength(2);
    await succeed(cluster.runPrinted(stdout, '--yes', asAlice));
    expect(contentOf(await api.configs(namespace))).toEqual(before);
  });

  test('after SIGKILL at a delete, and a revert, the next run brings the Secret back, and its pod starts', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['Secret'], size: 2, base: 'killed' });
    const args = ['-n', scene.namespace, ...NOW];
    const killed = await runBehindProxy(cluster, args, async (request, plugin) => {
      if (!atDelete(request)) return undefined;
      const answer = await request.forward();
      plugin.kill('SIGKILL');
      return answer;
    });
    expect({ signal: killed.signal, existing: await scene.existing() }).toEqual({
      signal: 'SIGKILL',
      existing: namesOf(scene.used),
    });

    await api.apply(deployment(scene.namespace, 'web', scene.oldest, { replicas: 1 }));
    expect(await cluster.report(args, inEmptyHome())).toMatchObject({
      code: 0,
      repairs: [{ kind: 'Secret', name: nameOf(scene.oldest[0]), outcome: 'restored' }],
    });
    expect(contentOf(await api.configs(scene.namespace))).toMatchObject(contentOf(scene.oldest));
    await cluster.kubectl(['rollout', 'status', 'deployment/web', '-n', scene.namespace]);
  });

  test('where a webhook labels every new Secret, the runs share one, which expires', async (context) => {
    const scene = await sceneWithGarbage(cluster);
    context.onTestFinished(await labelNewSecrets(cluster, scene.namespace));
    const args = ['-n', scene.namespace, ...NOW, '--backup-in-cluster'];
    for (const base of ['keys', 'config']) await cluster.kubectl(['cfg-gc', ...args, '--family', base]);
    expect(await scene.existing()).toEqual(namesOf(scene.used));
    expect(await api.backups(scene.namespace)).toMatchObject([{ metadata: { labels: { tenant: 'shop' } } }]);

    const { code } = await reportLater(cluster, night(32), ['-n', scene.namespace, ...NOW]);
    expect({ code, backups: await api.backups(scene.namespace) }).toEqual({ code: 0, backups: [] });
  });
});

onCluster.concurrent('under a quota on Secrets', () => {
  /** The quota's usage follows a delete with some delay. */
  const createSecretIn = (namespace) =>
    until('room for a Secret', () => api.create(config('Secret', namespace, 'next', { labels: {} })), 30);

  test.for([
    { quota: 'that is full', size: 10, free: 0, bytes: 10 },
    { quota: 'with two free places', size: 40, free: 2, bytes: 100_000 },
  ])('$quota, the old ones go, and can be restored', async ({ size, free, bytes }) => {
    const namespace = await cluster.namespace();
    const secrets = family('Secret', namespace, 'keys', size);
    for (const secret of secrets) secret.data.key = randomBytes(bytes).toString('base64');
    await api.createAll([...secrets, deployment(namespace, 'web', secrets.slice(-1))]);
    await limitSecrets(api, namespace, size + free);

    expect(await cluster.report(['-n', namespace, ...PREVIEW])).toMatchObject({ code: 0, warnings: [] });
    const report = await cluster.report(['-n', namespace, ...NOW], inEmptyHome());
    expect(report).toMatchObject({ code: 0, errors: [], warnings: [] });
    expect(await api.names(namespace)).toEqual(namesOf(secrets.slice(-1)));
    await createSecretIn(namespace);

    await cluster.kubectl(['delete', 'resourcequota', '--all', '-n', namespace]);
    await cluster.kubectl(['cfg-gc', 'restore', '-n', namespace, report.backup.run, '--yes'], inEmptyHome());
    expect(contentOf(await api.configs(namespace))).toMatchObject(contentOf(secrets));
  });

  test('with one free place, and only ConfigMaps to delete, the place stays free', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'] });
    await limitSecrets(api, scene.namespace, 1);
    const report = await cluster.report(['-n', scene.namespace, ...NOW]);
    expect({ code: report.code, deleted: named(report, 'deleted'), warnings: report.warnings }).toEqual({
      code: 0,
      deleted: namesOf(scene.garbage),
      warnings: [expect.stringMatching(/backed up only in .*ResourceQuota/)],
    });
    await createSecretIn(scene.namespace);
  });
});
