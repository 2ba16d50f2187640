// Fills a control plane that runs no controllers.
import { randomBytes } from 'node:crypto';
import pMap from 'p-map';
import { config, deployment, history, object, pod, podSpec, range, revisionName } from '../../harness/objects.ts';
import { copyNamespace } from './etcd.js';

const REVISIONS = 10;
const LIMIT = 4;

/** In each family the newest revision is in use and `LIMIT` more have history. */
export const GARBAGE_PER_APP = REVISIONS - 1 - LIMIT;

export function randomText(bytes) {
  return randomBytes(Math.ceil(bytes * 0.75))
    .toString('base64')
    .slice(0, bytes);
}

export async function createNamespaces(api, names) {
  await pMap(names, (name) => api.apply(object('v1', 'Namespace', undefined, name)), { concurrency: 16 });
}

/** Gives the apps. Each is a Deployment, 5 ReplicaSets, 10 ConfigMaps and `podsPerApp` Pods on average. */
export async function fill(api, { namespaces, apps = 10, valueBytes, podsPerApp = 0 }) {
  await createNamespaces(api, namespaces);
  const addApp = async ([namespace, number]) => {
    const name = `app${number}-${namespace}`;
    const members = [];
    for (const revision of range(1, REVISIONS)) {
      members.push(config('ConfigMap', namespace, revisionName(`${name}-config`, revision)));
      await api.create({ ...members.at(-1), data: { key: randomText(valueBytes) } });
    }
    const owner = await api.create(deployment(namespace, name, members.slice(-1), { limit: LIMIT }));
    for (const revision of range(REVISIONS - LIMIT, REVISIONS))
      await api.create(history(owner, revision, [members[revision - 1]]));
    const pods = Math.floor(number * podsPerApp) - Math.floor((number - 1) * podsPerApp);
    for (const index of range(1, pods))
      await api.create(pod(namespace, `${name}-${index}`, podSpec(members.slice(-1))));
    return { namespace, name, members };
  };
  return pMap(
    namespaces.flatMap((namespace) => range(1, apps).map((number) => [namespace, number])),
    addApp,
    { concurrency: 24 },
  );
}

/** As `fill`, but much faster: the first namespace is filled, and the others are copies of it. */
export async function fillAlike(driver, { namespaces: [first, ...others], ...settings }) {
  await fill(driver.api, { ...settings, namespaces: [first] });
  await createNamespaces(driver.api, others);
  await copyNamespace(driver, first, others);
}

/** All are of one length. */
export function namespaceNames(first, last) {
  return range(first, last).map((number) => `ns${String(number).padStart(4, '0')}`);
}
