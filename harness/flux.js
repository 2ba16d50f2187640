// Flux's real CRDs, without its controllers.
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { pathOf } from './api.js';
import { custom } from './custom-kinds.js';
import { succeed, until } from './processes.js';

/** Needs a control plane without the stand-ins of custom-kinds.js, which have the same names. */
export async function installFluxKinds(driver, flux) {
  const manifests = await succeed(
    driver.start(flux, ['install', '--export', '--components=source-controller,kustomize-controller,helm-controller']),
  );
  const definitions = loadAll(manifests).filter((each) => each?.kind === 'CustomResourceDefinition');
  await Promise.all(definitions.map(driver.api.create));
  for (const { spec } of definitions) {
    const path = `/apis/${spec.group}/${spec.versions.find(({ storage }) => storage).name}`;
    await until(`the kind ${spec.names.kind}`, async () =>
      (await driver.api.request('GET', path)).resources.some(({ name }) => name === spec.names.plural),
    );
  }
}

const STRICT = '?fieldValidation=Strict';
const inventoryEntry = ({ apiVersion, kind, metadata }) => {
  const [version, group = ''] = apiVersion.split('/').reverse();
  return { id: [metadata.namespace, metadata.name, group, kind].join('_'), v: version };
};

/**
 * A Kustomization whose objects real `flux build` makes. The rest is done in the order of kustomize-controller's
 * reconcile function: Ready goes to Unknown, the objects are applied, and then the inventory and Ready are set.
 * It never prunes, which is right for objects that have `prune: disabled`.
 */
export async function fluxApp(driver, flux, spec) {
  const { api } = driver;
  const [name, folder] = [await driver.namespace(), driver.tempFolder()];
  const kustomization = custom('Kustomization', 'default', name, {
    spec: { interval: '10m', prune: true, sourceRef: { kind: 'GitRepository', name }, targetNamespace: name, ...spec },
  });
  await api.request('POST', pathOf(kustomization, { collection: true }) + STRICT, kustomization);
  const setStatus = async (conditions, rest = () => ({})) => {
    const { generation } = (await api.get(kustomization)).metadata;
    const common = { observedGeneration: generation, lastTransitionTime: new Date().toISOString() };
    const status = { conditions: conditions.map((each) => ({ ...common, ...each })), ...rest(generation) };
    await api.patch(kustomization, { status }, `/status${STRICT}`);
  };

  const app = {
    name,
    namespace: name,
    change: (changes) => api.patch(kustomization, { spec: changes }, STRICT),
    begin: () =>
      setStatus([
        { type: 'Reconciling', status: 'True', reason: 'Progressing', message: 'Fetching manifests' },
        { type: 'Ready', status: 'Unknown', reason: 'Progressing', message: 'Reconciliation in progress' },
      ]),
    fail: () => setStatus([{ type: 'Ready', status: 'False', reason: 'BuildFailed', message: 'the build failed' }]),
    /** Gives the objects that it applied. */
    async apply({ resources = [], ...generators }) {
      writeFileSync(join(folder, 'resources.yaml'), resources.map((each) => JSON.stringify(each)).join('\n---\n'));
      writeFileSync(
        join(folder, 'kustomization.yaml'),
        JSON.stringify({ resources: ['resources.yaml'], ...generators }),
      );
      const file = driver.tempFile(JSON.stringify(await api.get(kustomization)));
      const flags = ['-n', 'default', '--path', folder, '--kustomization-file', file, '--dry-run'];
      const built = loadAll(await succeed(driver.start(flux, ['build', 'kustomization', name, ...flags]))).filter(
        Boolean,
      );
      const query = '?fieldManager=kustomize-controller&force=true';
      for (const each of built) await api.request('PATCH', pathOf(each) + query, each, 'application/apply-patch+yaml');
      return built;
    },
    async reconcile(source) {
      await app.begin();
      const built = await app.apply(source);
      const revision = `main@sha1:${createHash('sha1').update(JSON.stringify(source)).digest('hex')}`;
      const ready = { type: 'Ready', status: 'True', reason: 'ReconciliationSucceeded' };
      await setStatus([{ ...ready, message: `Applied revision: ${revision}` }], (observedGeneration) => ({
        observedGeneration,
        inventory: { entries: built.map(inventoryEntry) },
        lastAttemptedRevision: revision,
        lastAppliedRevision: revision,
      }));
      return built;
    },
  };
  return app;
}
