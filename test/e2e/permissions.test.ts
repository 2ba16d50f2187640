import { beforeAll, expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster, onClusterWith, ownCluster } from '../support/suites.ts';
import { custom, installKind } from '../../harness/custom-kinds.js';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { deployment, family, nameOf, namesOf, object, roleBinding } from '../../harness/objects.ts';
import { kustomizeApp } from '../../harness/kustomize-app.js';
import { shellLine } from '../../harness/processes.js';
import { sceneWithGarbage } from '../support/scenes.ts';
import { HAS_TERMINAL, onTerminal, TERMINAL_REMEDY } from '../support/terminal.ts';

/** A scene in which alice has a built-in role and, if given, one more rule. */
async function sceneWhereAliceHas(role, rule) {
  const scene = await sceneWithGarbage(cluster);
  const { namespace } = scene;
  if (rule)
    await cluster.api.createAll([
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', undefined, namespace, { rules: [rule] }),
      roleBinding(namespace, namespace, 'alice'),
    ]);
  const asAlice = await cluster.grant('alice', role, namespace);
  return { ...scene, run: (...flags) => cluster.report([...scene.flags, ...flags], asAlice) };
}

onCluster.concurrent('with limited rights', () => {
  test('admin of one namespace can prune it with --strict=false, and gets no warning', async () => {
    const scene = await sceneWhereAliceHas('admin');
    const strict = await scene.run(...NOW, '--delete-orphaned');
    expect([strict.code, await scene.existing()]).toEqual([1, scene.all]);
    expect(strict.stderr).toContain('--strict=false');

    const report = await scene.run(...NOW, '--strict=false');
    expect(report).toMatchObject({ code: 0, stderr: '' });
    expect(await scene.existing()).toEqual(namesOf(scene.used));
    expect(report.unchecked.filter(({ source }) => /^(other-namespaces|pods|deployments\.apps)$/.test(source))).toEqual(
      [{ source: 'other-namespaces', message: expect.stringContaining('forbidden'), forbidden: true }],
    );
    expect(report.unchecked.map(({ source }) => source)).toEqual(
      expect.arrayContaining(['podtemplates', 'persistentvolumes']),
    );
  });

  test('view gets a dry run of the ConfigMaps, and can delete nothing', async () => {
    const scene = await sceneWhereAliceHas('view');
    const preview = await scene.run(...PREVIEW);
    expect([preview.code, named(preview, 'delete')]).toEqual([0, namesOf(scene.garbage.slice(0, 2))]);
    expect(preview.unchecked).toContainEqual({
      source: 'secrets',
      message: 'listing it is forbidden',
      forbidden: true,
    });
    expect(preview.stderr).toMatch(/may not read other namespaces, Secrets, .*A real run would stop/);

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
    const refused = await scene.run(...NOW, '--strict=false');
    expect([refused.code, named(refused, 'skipped').length, await scene.existing()]).toEqual([1, 2, scene.all]);
    expect(refused.stderr).toMatch(/may not create configmaps .* --settle none/);
    const report = await scene.run('--yes', '--min-age=0', '--settle=none', '--strict=false');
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
    const report = await scene.run(...NOW, '--strict=false');
    expect([report.code, codesOf(report, name), named(report, 'deleted').length]).toEqual([0, ['mentioned'], 4]);
    expect(report.unchecked).toContainEqual(
      expect.objectContaining({ source: 'gateways.networking.istio.io', partly: true }),
    );
  });
});

onClusterWith(HAS_TERMINAL, 'a terminal', TERMINAL_REMEDY).concurrent(
  "the README's command, as a namespace's admin",
  () => {
    // The shared cluster has more custom kinds than a message names.
    const own = ownCluster({});
    beforeAll(() => installKind(own.api, 'keda.sh/v1alpha1', 'ScaledJob'));

    async function appliedTwice() {
      const namespace = await own.namespace();
      const app = kustomizeApp(own, namespace, { web: 'Deployment' }, { limit: 0, secrets: true, labels: {} });
      for (const version of [1, 2]) await app.rollOut(version);
      return { app, args: ['-k', app.folder, '--min-age=0'], asAlice: await own.grant('alice', 'admin', namespace) };
    }

    test('stops in a script, names the kind that it may not read, and cleans up with the flag that it names', async () => {
      const { app, args, asAlice } = await appliedTwice();
      const stopped = await own.cfgGc([...args, '--yes'], asAlice);
      expect({ code: stopped.code, versions: await app.versions() }).toEqual({ code: 1, versions: [1, 2] });
      expect(stopped.stderr).toMatch(/^error: nothing was changed: .*scaledjobs\.keda\.sh.*--strict=false[^\n]*\n$/);

      const { code } = await own.cfgGc([...args, '--yes', '--settle=0', '--strict=false'], asAlice);
      expect({ code, versions: await app.versions() }).toEqual({ code: 0, versions: [2] });
    });

    test('asks at a terminal, where the default is no', async () => {
      const { app, args, asAlice } = await appliedTwice();
      const line = shellLine(['kubectl', 'cfg-gc', ...args, '--settle=0']);
      const declined = await onTerminal(own, line, { 'Go on regardless': '\n' }, asAlice.env);
      expect(declined.stdout).toContain('scaledjobs.keda.sh');
      expect({ code: declined.code, versions: await app.versions() }).toEqual({ code: 0, versions: [1, 2] });

      const answers = { 'Go on regardless': 'y\n', 'Delete 1 ConfigMap and 1 Secret': 'y\n' };
      const { code } = await onTerminal(own, line, answers, asAlice.env);
      expect({ code, versions: await app.versions() }).toEqual({ code: 0, versions: [2] });
    });
  },
);
