// Lets a test speak of a generated object as `web@2`, the second version of `web`, whatever its hash is.
import { setTimeout as sleep } from 'node:timers/promises';
import { named } from '../../harness/driver.js';
import { historyOf, rolledOut } from '../../harness/kustomize-app.js';
import { config, deployment, nameOf, podSpec, workload } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';

const SECRETS = ['web', 'site', 'migrate'];

/** Generators for `versions` such as `{ web: 2, dashboard: 1 }`. A name that starts with `dashboard` is loaded by label. */
export function generators(namespace, versions) {
  const all = Object.entries(versions).map(([name, version]) => ({
    name,
    // The namespace gives each test hashes of its own.
    literals: [`id=${name}@${version}`, `test=${namespace}`],
    ...(name.startsWith('dashboard') && { options: { labels: { grafana_dashboard: '1' } } }),
  }));
  return {
    secretGenerator: all.filter(({ name }) => SECRETS.includes(name)),
    configMapGenerator: all.filter(({ name }) => !SECRETS.includes(name)),
  };
}

/** The Deployment `web`, which uses the Secret of that name unless you give another. */
export function web({ uses = 'web', limit = 0, image = 'app' } = {}) {
  const spec = podSpec([config('Secret', undefined, uses)], { container: { image } });
  return workload('Deployment', undefined, 'web', spec, { limit, replicas: 1 });
}

/** Creation times have whole seconds, and versions from one second would all be kept as the newest. */
export const nextSecond = () => sleep(1000 - (Date.now() % 1000));

export async function webRolledOut(api, namespace) {
  const target = await api.get(deployment(namespace, 'web'));
  await rolledOut(api, target);
  await until('the history to be trimmed, and the old pod to go', async () => {
    const pods = (await api.list('v1', 'Pod', namespace)).filter((pod) => nameOf(pod).startsWith('web-'));
    return pods.length === 1 && (await historyOf(api, target)).length <= target.spec.revisionHistoryLimit + 1;
  });
}

/** What exists in the namespace now. */
export async function versionsIn(api, namespace) {
  const idOf = ({ kind, data }) => (kind === 'Secret' ? atob(data.id) : data.id);
  const objects = Object.fromEntries((await api.configs(namespace)).map((each) => [idOf(each), each]));
  const ids = Object.keys(objects).sort();
  return {
    ids,
    objects,
    nameOf: (id) => nameOf(objects[id]),
    /** Those to which a report gives this action or outcome. */
    with: (state, report) => ids.filter((id) => named(report, state).includes(nameOf(objects[id]))),
  };
}
