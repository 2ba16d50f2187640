// Which objects were missing while a pod, a template or history named them.
import { createInterface } from 'node:readline';
import { pathOf } from '../../harness/api.js';
import { config, nameOf, object } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { neededBy } from '../../harness/stand-in-node.js';

const TEMPLATE_KINDS = ['Deployment', 'DaemonSet', 'StatefulSet', 'ReplicaSet', 'ControllerRevision'];
const CONFIG_KINDS = ['ConfigMap', 'Secret'];

const namesIn = (each) =>
  neededBy(each.kind === 'Pod' ? each.spec : (each.data ?? each).spec.template.spec).map(nameOf);

/** Leaves out the Secrets that hold backups. */
function listOf(apiVersion, kind, namespace) {
  const selector = CONFIG_KINDS.includes(kind) ? 'cfg-gc/managed' : '';
  return `${pathOf(object(apiVersion, kind, namespace))}?labelSelector=${selector}`;
}

/** The rest is history, which only a rollback needs. */
const startsPods = ({ kind, spec, metadata }) =>
  kind === 'ReplicaSet' ? spec.replicas > 0 : kind !== 'ControllerRevision' && !metadata.deletionTimestamp;

/**
 * Right now. `missing` tells for each name who needs it: `pods` or `rollback`.
 * What names the objects is read before them, so a rollout in between is no finding.
 */
export async function sample(api, namespace) {
  const users = await Promise.all([
    ...TEMPLATE_KINDS.map((kind) => api.list('apps/v1', kind, namespace)),
    api.list('v1', 'Pod', namespace),
  ]);
  const named = new Set(users.flat().flatMap(namesIn));
  const neededByPods = new Set(users.flat().filter(startsPods).flatMap(namesIn));
  const lists = await Promise.all(CONFIG_KINDS.map((kind) => api.request('GET', listOf('v1', kind, namespace))));
  const existing = lists.flatMap(({ items }) => items.map(nameOf));
  const absent = [...named].filter((name) => !existing.includes(name));
  return {
    existing,
    missing: new Map(absent.map((name) => [name, neededByPods.has(name) ? 'pods' : 'rollback'])),
    unnamed: existing.filter((name) => !named.has(name)),
  };
}

/** At any moment from now on, however short. The function that this gives ends the watches, and gives the names. */
export async function watchForMissing(api, namespace) {
  const changes = [];
  const streams = new Set();
  let isOver = false;
  let failure;
  const watch = async (apiVersion, kind) => {
    const path = listOf(apiVersion, kind, namespace);
    let version = (await api.request('GET', path)).metadata.resourceVersion;
    const follow = async () => {
      // The server ends a watch now and then.
      while (!isOver) {
        const input = await api.open('GET', `${path}&watch=true&resourceVersion=${version}`);
        streams.add(input);
        for await (const line of createInterface({ input })) {
          const { type, object: changed } = JSON.parse(line);
          if (type === 'ERROR') throw new Error(`the watch of ${kind} failed: ${changed.message}`);
          version = changed.metadata.resourceVersion;
          const exists = type !== 'DELETED';
          const names = exists && !CONFIG_KINDS.includes(kind) ? namesIn(changed) : [];
          changes.push({ version: Number(version), kind, name: nameOf(changed), exists, names });
        }
      }
    };
    follow().catch((error) => (failure ??= isOver ? undefined : error));
  };
  await Promise.all([
    ...TEMPLATE_KINDS.map((kind) => watch('apps/v1', kind)),
    ...['Pod', ...CONFIG_KINDS].map((kind) => watch('v1', kind)),
  ]);

  return async () => {
    const last = await api.create(config('ConfigMap', namespace, 'end-of-the-watch'));
    await until('the watches to catch up', () => failure || changes.some(({ name }) => name === nameOf(last)));
    isOver = true;
    for (const stream of streams) stream.destroy();
    if (failure) throw failure;
    return missingIn(changes);
  };
}

/** One etcd numbers all changes, so their resourceVersions put the kinds in one order. */
function missingIn(changes) {
  const [existing, missing, named] = [new Set(), new Set(), new Map()];
  for (const { kind, name, exists, names } of changes.toSorted((a, b) => a.version - b.version)) {
    if (!CONFIG_KINDS.includes(kind)) {
      if (exists) named.set(`${kind}/${name}`, names);
      else named.delete(`${kind}/${name}`);
      for (const needed of names) if (!existing.has(needed)) missing.add(needed);
    } else if (exists) existing.add(name);
    else {
      existing.delete(name);
      if ([...named.values()].some((needed) => needed.includes(name))) missing.add(name);
    }
  }
  return [...missing];
}
