// Namespaces with one app each, rolled out by the real controllers, and what the manual says is garbage there.
import pMap from 'p-map';
import { historyOf, rolledOut } from '../../harness/kustomize-app.js';
import { config, deployment, nameOf, range, revisionName } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { neededBy } from '../../harness/stand-in-node.js';

const LIMIT = 2;
const BASES = { ConfigMap: 'config', Secret: 'keys' };

/** `backlog` is how many old objects the namespace starts with, half of each kind. */
export async function createTeam(driver, namespace, backlog) {
  const { api } = driver;
  await driver.namespace(namespace);
  const objectsOf = (version) =>
    Object.entries(BASES).map(([kind, base]) =>
      config(kind, namespace, revisionName(`${base}-${namespace}`, version), { value: `version ${version}` }),
    );
  const web = (uses) => deployment(namespace, 'web', uses, { limit: LIMIT, replicas: 1 });
  let newest = backlog / 2;

  async function use(objects) {
    await api.apply(web(objects));
    await rolledOut(api, web());
    await until('the history to be trimmed', async () => (await historyOf(api, web())).length <= LIMIT + 1);
    await until('the old pods to go', async () => (await api.list('v1', 'Pod', namespace)).length === 1);
  }

  async function apply(version) {
    for (const each of objectsOf(version)) await api.apply(each);
    await use(objectsOf(version));
  }

  const old = range(1, newest).flatMap(objectsOf);
  await pMap(old, api.apply, { concurrency: 4 });
  for (let revision = 0; revision <= LIMIT; revision++) await apply(++newest);

  return {
    namespace,
    backlog: old,
    rollOut: () => apply(++newest),
    /** Applies an earlier commit again. Its objects may be there, marked, or deleted. */
    revert: (commits) => apply(Math.max(1, newest - commits)),
    /** As `kubectl rollout undo`, which applies no ConfigMap or Secret. It hangs if one is missing. */
    async undo() {
      const [oldest] = await historyOf(api, web());
      await use(neededBy(oldest.spec.template.spec, namespace));
    },
    /** Deletes a ConfigMap that only the oldest revision has. */
    async breakRollback() {
      const [oldest, ...newer] = (await historyOf(api, web())).map(
        ({ spec }) => neededBy(spec.template.spec, namespace)[0],
      );
      if (newer.some((each) => nameOf(each) === nameOf(oldest))) throw new Error('a newer revision has it too');
      await api.remove(oldest);
    },
    look: () => lookAt(api, namespace),
  };
}

/** Sorted names. Nothing here comes from the plugin, but for the marks. */
async function lookAt(api, namespace) {
  const [configs, deployments, replicaSets, pods] = await Promise.all([
    api.configs(namespace),
    api.list('apps/v1', 'Deployment', namespace),
    api.list('apps/v1', 'ReplicaSet', namespace),
    api.list('v1', 'Pod', namespace),
  ]);
  const specs = [...deployments, ...replicaSets]
    .map(({ spec }) => spec.template.spec)
    .concat(pods.map(({ spec }) => spec));
  const needed = new Set(specs.flatMap((spec) => neededBy(spec, namespace)).map(nameOf));
  const generated = configs.filter(({ metadata }) => metadata.labels?.['cfg-gc/managed']);
  const existing = generated.map(nameOf).sort();
  const marked = generated.filter(({ metadata }) => metadata.annotations?.['cfg-gc/unused-since']).map(nameOf);
  return {
    existing,
    missing: [...needed].filter((name) => !existing.includes(name)),
    // The history is always full and has the newest version, so no other rule keeps an unused one.
    garbage: existing.filter((name) => !needed.has(name)),
    marked: marked.sort(),
  };
}
