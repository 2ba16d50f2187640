// A control plane whose Pods have an etcd of their own, so that copies of a Pod can be written straight into it.
// Through the API server each Pod takes two requests, which is many times slower.
import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { base64 } from '../../harness/objects.ts';
import { freePorts, removeWhenDone, startServer, until } from '../../harness/processes.js';
import { withControlPlane } from '../../harness/with-control-plane.js';
import { findPrograms, howToGet } from '../../harness/programs.js';

async function call(etcd, method, body) {
  const response = await fetch(`${etcd}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd ${method}: ${await response.text()}`);
  return response.json();
}

/** Each name must be as long as the Pod's own, since the stored protobuf records lengths. At most 128 names. */
async function copyPod(etcd, { metadata, status }, names) {
  const keyOf = (name) => base64(`/registry/pods/${metadata.namespace}/${name}`);
  const { kvs } = await call(etcd, 'range', { key: keyOf(metadata.name) });
  const stored = Buffer.from(kvs[0].value, 'base64');
  const put = (name) => {
    const copy = Buffer.from(stored);
    const replace = (old, text) => copy.write(text, stored.indexOf(old));
    replace(metadata.name, name);
    replace(metadata.uid, randomUUID());
    for (const { containerID } of status.containerStatuses)
      replace(containerID, `containerd://${randomBytes(32).toString('hex')}`);
    return { requestPut: { key: keyOf(name), value: copy.toString('base64') } };
  };
  await call(etcd, 'txn', { success: names.map(put) });
}

/** The driver also gets `copyPod(pod, names)`. */
export async function onClusterWithPodStore(work) {
  const programs = findPrograms('kubernetes');
  if (!programs) throw new Error(`This needs a control plane: ${howToGet('kubernetes')}.`);
  const folder = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'cfg-gc-'));
  const remove = removeWhenDone(folder);
  const [etcd, peer] = (await freePorts(2)).map((port) => `http://127.0.0.1:${port}`);
  const flags = [
    `--data-dir=${join(folder, 'data')}`,
    `--listen-client-urls=${etcd}`,
    `--advertise-client-urls=${etcd}`,
    `--listen-peer-urls=${peer}`,
    '--quota-backend-bytes=8000000000',
  ];
  const stop = startServer(programs.etcd, flags, join(folder, 'etcd.log'));
  try {
    await until("the Pods' etcd", () => call(etcd, 'range', { key: base64('/') }));
    // With 150,000 Pods in its cache, the API server needs over 19 GB.
    const serverFlags = [`--etcd-servers-overrides=/pods#${etcd}`, '--watch-cache-sizes=pods#0'];
    await withControlPlane({ controllers: false, serverFlags }, (driver) =>
      work({ ...driver, copyPod: (pod, names) => copyPod(etcd, pod, names) }),
    );
  } finally {
    await stop();
    await remove();
  }
}
