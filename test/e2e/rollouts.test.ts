import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { historyOf, kustomizeApp, rolledOut } from '../../harness/kustomize-app.js';
import { range } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';

const { api } = cluster;

async function webApp(limit, versions, options) {
  const namespace = await cluster.namespace();
  const app = kustomizeApp(cluster, namespace, { web: 'Deployment' }, { limit, ...options });
  for (const version of versions) await app.rollOut(version);
  const prune = async (...flags) => {
    expect(await cluster.report(['-n', namespace, ...NOW, ...flags])).toMatchObject({ code: 0, errors: [] });
    return app.versions();
  };
  return { ...app, namespace, prune };
}

onCluster.concurrent('with kubectl apply -k and the real controllers', () => {
  test('66 of 90 objects go, and all 9 rollbacks still reach Ready', async () => {
    const namespace = await cluster.namespace();
    const app = kustomizeApp(
      cluster,
      namespace,
      { web: 'Deployment', agent: 'DaemonSet', db: 'StatefulSet' },
      { limit: 3, secrets: true },
    );
    for (const version of range(1, 15)) await app.rollOut(version);
    const before = await api.configs(namespace);
    expect(before).toHaveLength(90);

    for (const mode of ['--dry-run', '--dry-run=client', '--dry-run=server']) {
      const { code, stdout } = await cluster.cfgGc(['-n', namespace, mode, '--min-age=0', '--yes']);
      expect(code).toBe(0);
      expect(stdout).toMatch(
        /Would delete 66 of 90 objects \(.*\); keeping 6 in use, 18 for rollback\. .*nothing was changed/,
      );
      expect(await api.configs(namespace)).toEqual(before);
    }

    const report = await cluster.report(['-n', namespace, ...NOW]);
    expect(report).toMatchObject({ code: 0, version: 1, dryRun: false, unchecked: [], errors: [] });
    expect(named(report, 'deleted')).toHaveLength(66);
    expect(await api.names(namespace)).toEqual(named(report, 'keep'));
    expect(await app.versions()).toEqual([12, 13, 14, 15].flatMap((version) => [version, version, version]));

    let rollbacks = 0;
    for (const target of app.workloads) {
      for (const { number } of (await historyOf(api, target)).slice(0, -1)) {
        await cluster.kubectl([
          'rollout',
          'undo',
          '-n',
          namespace,
          `${target.kind}/${target.metadata.name}`,
          `--to-revision=${number}`,
        ]);
        await rolledOut(api, target);
        rollbacks++;
      }
    }
    expect(rollbacks).toBe(9);

    const second = await cluster.report(['-n', namespace, ...NOW]);
    expect([second.code, named(second, 'delete').length, second.items.length]).toEqual([0, 0, 24]);
  });

  test('15 rollouts with limit 3 leave v12 to v15', async () => {
    expect(await (await webApp(3, range(1, 15))).prune()).toEqual([12, 13, 14, 15]);
  });

  test('an old version that is applied again is the one in use', async () => {
    expect(await (await webApp(3, [...range(1, 15), 2])).prune()).toEqual([2, 13, 14, 15]);
  });

  test('image-only rollouts do not use up the limit, and --keep 0 does', async () => {
    const app = await webApp(2, range(1, 6));
    for (const tag of range(1, 5)) await app.rollOut(6, { image: `app:${tag}` });
    expect(await app.prune()).toEqual([4, 5, 6]);
    expect(await app.prune('--keep=0')).toEqual([6]);
  });

  test('history that outgrew the limit during failed rollouts keeps all it names', async () => {
    const app = await webApp(2, range(1, 3));
    const [web] = app.workloads;
    for (const version of range(4, 9)) {
      await app.apply(version, { image: 'never-ready' });
      await until('the new revision', async () => (await historyOf(api, web)).at(-1).number === version);
    }
    expect(await app.prune('--keep=0')).toEqual(range(1, 9));
    await cluster.kubectl(['rollout', 'undo', '-n', app.namespace, 'deployment/web', '--to-revision=1']);
    await rolledOut(api, web);
  });

  test("a deleted Deployment's family stays, until --delete-orphaned", async () => {
    const app = await webApp(1, range(1, 4));
    await cluster.kubectl(['delete', '-n', app.namespace, 'deployment/web', '--cascade=foreground']);
    expect(await app.prune('--keep=0')).toEqual(range(1, 4));
    const preview = await cluster.report(['-n', app.namespace, ...PREVIEW, '--delete-orphaned']);
    expect(preview.items.map(({ action, reasons }) => [action, reasons[0].code])).toEqual(
      Array(4).fill(['delete', 'orphaned']),
    );
    expect(await app.prune('--delete-orphaned')).toEqual([]);
  });

  test('history that is left by --cascade=orphan still counts', async () => {
    const app = await webApp(1, range(1, 4));
    await cluster.kubectl(['delete', '-n', app.namespace, 'deployment/web', '--cascade=orphan']);
    expect(await app.prune('--keep=0', '--delete-orphaned')).toEqual([3, 4]);
  });

  test('by default nothing younger than an hour goes, and the hint leads on', async () => {
    const app = await webApp(0, range(1, 2));
    const report = await cluster.report(['-n', app.namespace, '--yes']);
    expect(codesOf(report, report.items[1].name)).toEqual(['too-young']);
    expect(report.stderr).toContain(`kubectl cfg-gc -n ${app.namespace} --min-age 0 --dry-run`);
    expect(await app.versions()).toEqual([1, 2]);
  });

  test('a backlog without labels is left alone, hinted at, and cleared by --include-unlabeled', async () => {
    const app = await webApp(1, range(1, 5), { labels: {}, secrets: true });
    const { stdout, stderr } = await cluster.cfgGc(['-n', app.namespace, ...NOW]);
    expect(stdout).toContain('Nothing to do');
    expect(stderr).toMatch(/10 generated objects lack the label.*\n.*--include-unlabeled --dry-run\n/);

    const edited = (await api.list('v1', 'ConfigMap', app.namespace)).find(({ data }) => data.VERSION === '1');
    await api.patch(edited, { data: { APP: 'edited after hashing' } });
    expect(await app.prune('--include-unlabeled')).toEqual([1, 4, 5]);
    expect((await api.list('v1', 'Secret', app.namespace)).filter(({ type }) => type === 'Opaque')).toHaveLength(2);
    expect(
      codesOf(await cluster.report(['-n', app.namespace, ...PREVIEW, '--include-unlabeled']), edited.metadata.name),
    ).toEqual(['unverified']);
  });
});
