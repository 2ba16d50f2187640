import { expect, test } from 'vitest';
import { cluster, onCluster } from '../support/cluster.ts';
import { custom } from '../../harness/custom-kinds.js';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { deployment, family, nameOf, namesOf, object, roleBinding } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { sceneWithGarbage } from '../support/scenes.ts';

/** A scene in which alice has a built-in role and, if given, one more rule. */
async function sceneWhereAliceHas(role, rule) {
  const scene = await sceneWithGarbage(cluster);
  const { namespace } = scene;
  if (rule)
    await cluster.api.createAll([
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', undefined, namespace, { rules: [rule] }),
      roleBinding(namespace, namespace, 'alice'),
    ]);
  await cluster.api.create(roleBinding(namespace, role, 'alice'));
  const asAlice = cluster.via({ user: { token: 'alice-token' } });
  await until('the role', () => cluster.kubectl(['get', 'deployments', '-n', namespace], asAlice));
  return { ...scene, run: (...flags) => cluster.report([...scene.flags, ...flags], asAlice) };
}

onCluster.concurrent('with limited rights', () => {
  test('admin of one namespace can prune it, and gets one warning', async () => {
    const scene = await sceneWhereAliceHas('admin');
    const strict = await scene.run(...NOW, '--delete-orphaned');
    expect([strict.code, await scene.existing()]).toEqual([1, scene.all]);
    expect(strict.stderr).toContain('--strict=false');

    const report = await scene.run(...NOW);
    expect([report.code, await scene.existing()]).toEqual([0, namesOf(scene.used)]);
    expect(report.stderr).toMatch(
      /^Warning: \d+ sources are unchecked \(other-namespaces, [^\n]*helmreleases[^\n]*\n$/,
    );
    expect(report.stderr.length).toBeLessThan(200);
    expect(report.unchecked.filter(({ source }) => /^(other-namespaces|pods|deployments\.apps)$/.test(source))).toEqual(
      [{ source: 'other-namespaces', message: expect.stringContaining('forbidden') }],
    );
    expect(report.unchecked.map(({ source }) => source)).toEqual(
      expect.arrayContaining(['podtemplates', 'persistentvolumes']),
    );
  });

  test('view gets a dry run of the ConfigMaps, and can delete nothing', async () => {
    const scene = await sceneWhereAliceHas('view');
    const preview = await scene.run(...PREVIEW);
    expect([preview.code, named(preview, 'delete')]).toEqual([0, namesOf(scene.garbage.slice(0, 2))]);
    expect(preview.unchecked).toContainEqual({ source: 'secrets', message: 'listing it is forbidden' });
    expect(preview.stderr).toMatch(/unchecked \(secrets, /);

    expect(await scene.run(...PREVIEW, '--kinds=secrets')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cannot list secrets'),
    });
    expect(await scene.run('--dry-run=server', '--min-age=0')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('403'),
    });
    expect(await scene.existing()).toEqual(scene.all);
  });

  test('who may delete but not create is refused, unless putting back is switched off', async () => {
    const scene = await sceneWhereAliceHas('view', { apiGroups: [''], resources: ['configmaps'], verbs: ['delete'] });
    const refused = await scene.run(...NOW);
    expect([refused.code, named(refused, 'skipped').length, await scene.existing()]).toEqual([1, 2, scene.all]);
    expect(refused.stderr).toMatch(/may not create configmaps .* --settle none/);
    const report = await scene.run('--yes', '--min-age=0', '--settle=none');
    expect([report.code, named(report, 'deleted').length]).toEqual([0, 2]);
  });

  test('a custom kind that is forbidden elsewhere is still read in the namespace', async () => {
    const scene = await sceneWhereAliceHas('admin', {
      apiGroups: ['networking.istio.io'],
      resources: ['gateways'],
      verbs: ['list'],
    });
    // A base name of its own: another test's run may see the Gateway and not the Secret, which counts everywhere.
    const [old, current] = await cluster.api.createAll(family('Secret', scene.namespace, `tls-${scene.namespace}`, 2));
    const name = nameOf(old);
    await cluster.api.createAll([
      deployment(scene.namespace, 'proxy', [current]),
      custom('Gateway', scene.namespace, 'web', { spec: { credentialName: name } }),
    ]);
    const report = await scene.run(...NOW);
    expect([report.code, codesOf(report, name), named(report, 'deleted').length]).toEqual([0, ['mentioned'], 4]);
    expect(report.unchecked).toContainEqual(
      expect.objectContaining({ source: 'gateways.networking.istio.io', partly: true }),
    );
  });
});
