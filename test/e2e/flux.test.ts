// Flux's objects, checked strictly against its real CRDs. No controller runs, so the tests write the status.
import { load } from 'js-yaml';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { onClusterWith, ownCluster } from '../support/suites.ts';
import { recipeWith } from '../support/recipes.ts';
import { afterPlan, before } from '../../harness/moments.js';
import { generators, versionsIn } from '../support/versions.ts';
import { pathOf } from '../../harness/api.js';
import { custom } from '../../harness/custom-kinds.js';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { fluxApp, installFluxKinds } from '../../harness/flux.js';
import { deployment, family, nameOf, namesOf } from '../../harness/objects.ts';
import { findPrograms, howToGet } from '../../harness/programs.js';

const flux = inject('kubernetes') && findPrograms('flux')?.flux;
const RECIPE = load(recipeWith('fluxcd.io/prune: disabled')).spec;
const STRICT = '?fieldValidation=Strict';

const kustomization = (name, spec) =>
  custom('Kustomization', 'default', name, {
    spec: { interval: '10m', prune: true, sourceRef: { kind: 'GitRepository', name: 'fleet' }, ...spec },
  });
const release = (namespace, name, spec) =>
  custom('HelmRelease', namespace, name, {
    spec: { interval: '10m', chartRef: { kind: 'OCIRepository', name: 'web' }, ...spec },
  });

// prettier-ignore
const SHAPES = [
  ["a Kustomization's inventory", 'ConfigMap', (ns, name) => ({ ...kustomization(ns), status: { inventory: { entries: [{ id: `${ns}_${name}__ConfigMap`, v: 'v1' }] } } })],
  ["a HelmRelease's valuesFrom", 'ConfigMap', (ns, name) => release(ns, 'web', { valuesFrom: [{ kind: 'ConfigMap', name }] })],
  ["a HelmRelease's valuesFrom", 'Secret', (ns, name) => release(ns, 'web', { valuesFrom: [{ kind: 'Secret', name, valuesKey: 'key' }] })],
  ["a HelmRelease's values, with targetNamespace", 'Secret', (ns, name) => release('default', ns, { targetNamespace: ns, values: { auth: { existingSecret: name } } })],
];

onClusterWith(
  flux,
  'flux',
  howToGet('flux'),
)("with Flux's real CRDs", () => {
  const cluster = ownCluster();
  beforeAll(() => installFluxKinds(cluster, flux));

  test.for(SHAPES)('%s keeps a %s', async ([, kind, shape]) => {
    const { api } = cluster;
    const namespace = await cluster.namespace();
    const [garbage, old, current] = await api.createAll(family(kind, namespace, 'settings', 3));
    await api.create(deployment(namespace, 'web', [current]));
    const { status, ...object } = shape(namespace, nameOf(old));
    await api.request('POST', pathOf(object, { collection: true }) + STRICT, object);
    if (status) await api.patch(object, { status }, `/status${STRICT}`);

    const report = await cluster.report(['-n', namespace, ...NOW, '--keep=0']);
    expect(named(report, 'deleted'), report.stderr).toEqual([nameOf(garbage)]);
    expect(codesOf(report, nameOf(old))).toContain('mentioned');
    expect(await api.names(namespace)).toEqual(namesOf([old, current]));
  });

  test("the recipe opts in what Flux builds, and Flux's own label finds the versions from before it", async () => {
    const app = await fluxApp(cluster, flux, { postBuild: { substitute: { region: 'north' } } });
    const deploy = async (version) => {
      const [built] = await app.reconcile({
        configMapGenerator: [{ name: 'settings', literals: [`key=\${region}-${version}`] }],
      });
      return built;
    };
    const unlabeled = await deploy(1);
    await app.change(RECIPE);
    const [old, current] = [await deploy(2), await deploy(3)];
    expect(current.metadata.annotations).toEqual({ 'kustomize.toolkit.fluxcd.io/prune': 'disabled' });
    await cluster.api.create(deployment(app.namespace, 'web', [current]));

    const preview = (...flags) => cluster.report(['-n', app.namespace, ...PREVIEW, ...flags]);
    expect(named(await preview(), 'delete')).toEqual([nameOf(old)]);
    expect(codesOf(await preview('--include-unlabeled'), nameOf(unlabeled))).toContain('unverified');
    expect(named(await preview('-l', 'kustomize.toolkit.fluxcd.io/name'), 'delete')).toEqual(namesOf([unlabeled, old]));
  });

  describe.concurrent('--delete-retired', () => {
    const RETIRED = ['dashboard@2', 'params@1'];
    const first = (app) => generators(app.name, { params: 1, dashboard: 1 });

    /** `params` was renamed, and the dashboard reverted. */
    async function afterRenameAndRevert(spec = RECIPE) {
      const app = await fluxApp(cluster, flux, spec);
      await app.reconcile(first(app));
      await app.reconcile(generators(app.name, { settings: 1, dashboard: 2 }));
      await app.reconcile(generators(app.name, { settings: 1, dashboard: 1 }));
      const versions = await versionsIn(cluster.api, app.namespace);
      return { app, versions, flags: ['-n', app.namespace, '--delete-retired'] };
    }

    test('takes what has left the inventory, and says so', async () => {
      const { app, versions, flags } = await afterRenameAndRevert();
      await cluster.kubectl(['annotate', 'cm', versions.nameOf('params@1'), '-n', app.namespace, 'note=hello']);
      const report = await cluster.report([...flags, ...NOW]);
      expect([versions.with('deleted', report), report.warnings]).toEqual([RETIRED, []]);
      expect(report.items.find(({ name }) => name === versions.nameOf('params@1')).reasons).toEqual([
        { code: 'retired', message: expect.stringContaining(`no longer in Flux Kustomization ${app.name}`) },
      ]);
      expect((await versionsIn(cluster.api, app.namespace)).ids).toEqual(['dashboard@1', 'settings@1']);
    });

    test.for([
      ['is applying a revert', (app) => app.begin().then(() => app.apply(first(app)))],
      ['has failed', (app) => app.fail()],
      ['has a change that it has not seen', (app) => app.change({ path: './other' })],
      ['is suspended', (app) => app.change({ suspend: true })],
      ['builds nothing', (app) => app.reconcile({})],
    ])('takes nothing while the Kustomization %s', async ([, disturb]) => {
      const { app, versions, flags } = await afterRenameAndRevert();
      await disturb(app);
      const report = await cluster.report([...flags, ...PREVIEW]);
      expect([versions.with('keep', report), report.warnings]).toEqual([
        versions.ids,
        [expect.stringContaining(app.name)],
      ]);
    });

    test('respects prune: false, unless the object has our label', async () => {
      const { app, versions, flags } = await afterRenameAndRevert({ prune: false });
      await cluster.kubectl(['label', 'cm', versions.nameOf('params@1'), '-n', app.namespace, 'cfg-gc/managed=true']);
      const report = await cluster.report([...flags, ...PREVIEW, '--include-unlabeled']);
      expect(versions.with('delete', report)).toEqual(['params@1']);
    });

    test('spares everything if a reconciliation starts during the run', async () => {
      const { app, versions, flags } = await afterRenameAndRevert();
      const report = await runBehindProxy(cluster, [...flags, ...NOW], before(afterPlan, app.begin));
      expect([report.code, versions.with('skipped', report)]).toEqual([0, RETIRED]);
      expect((await versionsIn(cluster.api, app.namespace)).ids).toEqual(versions.ids);
    });
  });
});
