// No container runs. This does a scheduler's and a kubelet's part, so that the real controllers finish rollouts.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from './api.js';

const NODE = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'stand-in' } };

/** The ConfigMaps and Secrets without which a kubelet would not start this pod spec. */
export function neededBy(spec, namespace) {
  const sources = spec.containers.flatMap(({ envFrom = [] }) => envFrom);
  const volumes = spec.volumes ?? [];
  const objects = (kind, names) =>
    names.filter(Boolean).map((name) => ({ apiVersion: 'v1', kind, metadata: { namespace, name } }));
  return [
    ...objects('ConfigMap', [
      ...sources.map((each) => each.configMapRef?.name),
      ...volumes.map((each) => each.configMap?.name),
    ]),
    ...objects('Secret', [
      ...sources.map((each) => each.secretRef?.name),
      ...volumes.map((each) => each.secret?.secretName),
    ]),
  ];
}

export async function startStandInNode(api) {
  await api.create(NODE);
  await api.patch(NODE, { spec: { taints: null } });
  let stopped = false;
  const pending = new Map();

  /** True once there is nothing more to do for this version of the pod. */
  async function tend(pod) {
    const { name, namespace, uid, resourceVersion, deletionTimestamp } = pod.metadata;
    if (deletionTimestamp) return api.remove(pod, { gracePeriodSeconds: 0, preconditions: { uid } });
    if (!pod.spec.nodeName) {
      const target = { kind: 'Node', name: NODE.metadata.name };
      return api.request('POST', `${pathOf(pod)}/binding`, {
        apiVersion: 'v1',
        kind: 'Binding',
        metadata: { name },
        target,
      });
    }
    if (pod.status.phase !== 'Pending') return true;
    if (pod.spec.containers.some(({ image }) => image === 'never-ready')) return true;
    if ((await Promise.all(neededBy(pod.spec, namespace).map(api.get))).includes(undefined)) return false;
    const conditions = [
      { type: 'Ready', status: 'True', lastTransitionTime: new Date(Date.now() - 1000).toISOString() },
    ];
    return api.patch(pod, { metadata: { resourceVersion }, status: { phase: 'Running', conditions } }, '/status');
  }

  async function attempt(pod) {
    const done = await tend(pod).catch(({ status }) => status >= 400 && status < 500);
    if (done && pending.get(pod.metadata.uid) === pod) pending.delete(pod.metadata.uid);
  }

  async function watch() {
    for await (const line of createInterface({ input: await api.open('GET', '/api/v1/pods?watch=true') })) {
      const { type, object } = JSON.parse(line);
      if (type === 'DELETED') pending.delete(object.metadata.uid);
      if (type !== 'ADDED' && type !== 'MODIFIED') continue;
      pending.set(object.metadata.uid, object);
      void attempt(object);
    }
  }

  void (async () => {
    while (!stopped) await watch().catch(() => sleep(100));
  })();
  const retries = setInterval(() => pending.forEach(attempt), 1000);
  return () => {
    stopped = true;
    clearInterval(retries);
  };
}
