// An etcd of its own for the kinds that the benchmark needs many of, so that copies can be written straight into it.
// Through the API server, filling a cluster takes many times longer than measuring it.
import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import { base64 } from '../../harness/objects.ts';
import { freePorts, removeWhenDone, startServer, until } from '../../harness/processes.js';
import { findPrograms, howToGet } from '../../harness/programs.js';

const GROUPS = { configmaps: '', pods: '', deployments: 'apps', replicasets: 'apps' };
/** etcd's limit. */
const PUTS_PER_REQUEST = 128;
/** Few enough to stay under the 4 MiB that one answer may have. */
const KEYS_PER_REQUEST = 16;
/** The last four digits of a uid. */
const UID_ENDS = /(?<=[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{8})[\da-f]{4}/g;

export async function startEtcd() {
  const programs = findPrograms('kubernetes');
  if (!programs) throw new Error(`This needs a control plane: ${howToGet('kubernetes')}.`);
  const folder = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'cfg-gc-'));
  const remove = removeWhenDone(folder);
  const [url, peer] = (await freePorts(2)).map((port) => `http://127.0.0.1:${port}`);
  const flags = [
    `--data-dir=${join(folder, 'data')}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    '--quota-backend-bytes=8000000000',
  ];
  const stop = startServer(programs.etcd, flags, join(folder, 'etcd.log'));
  await until('etcd', () => call(url, 'range', { key: base64('/') }));
  const overrides = Object.entries(GROUPS).map(([resource, group]) => `${group}/${resource}#${url}`);
  return { url, serverFlag: `--etcd-servers-overrides=${overrides.join(',')}`, stop: () => stop().then(remove) };
}

async function call(etcd, method, body) {
  const response = await fetch(`${etcd}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd ${method}: ${await response.text()}`);
  return response.json();
}

/** Oldest first. As latin1 text, protobuf can be searched and edited, as long as no length changes. */
async function read(etcd, prefix) {
  const entries = [];
  let from = `/registry/${prefix}`;
  for (;;) {
    const range = { key: base64(from), range_end: base64(`/registry/${prefix}~`), limit: KEYS_PER_REQUEST };
    const { kvs = [], more } = await call(etcd, 'range', range);
    entries.push(...kvs);
    if (!more) break;
    from = `${atob(kvs.at(-1).key)}\0`;
  }
  return entries
    .sort((a, b) => a.create_revision - b.create_revision)
    .map(({ key, value }) => ({ key: atob(key), value: Buffer.from(value, 'base64').toString('latin1') }));
}

async function write(etcd, entries) {
  for (let start = 0; start < entries.length; start += PUTS_PER_REQUEST) {
    const success = entries.slice(start, start + PUTS_PER_REQUEST).map(({ key, value }) => ({
      requestPut: { key: base64(key), value: Buffer.from(value, 'latin1').toString('base64') },
    }));
    await call(etcd, 'txn', { success });
  }
}

/** A list is answered only once the API server's cache has caught up with etcd. */
async function untilServed(api) {
  for (const [resource, group] of Object.entries(GROUPS)) {
    const path = `${group ? `/apis/${group}` : '/api'}/v1/namespaces/default/${resource}`;
    await until(`the cache of ${resource}`, () => api.request('GET', path));
  }
}

/** Each name must be as long as the Pod's own. */
export async function copyPod({ etcd }, { metadata, status }, names) {
  const [{ key, value }] = await read(etcd, `pods/${metadata.namespace}/${metadata.name}`);
  const copyNamed = (name) => {
    let copy = value.replace(metadata.name, name).replace(metadata.uid, randomUUID());
    for (const { containerID } of status.containerStatuses)
      copy = copy.replace(containerID, `containerd://${randomBytes(32).toString('hex')}`);
    return { key: key.replace(metadata.name, name), value: copy };
  };
  await write(etcd, names.map(copyNamed));
}

/** The names are from `namespaceNames`. Each copy has its namespace's name wherever the original has its own. */
export async function copyNamespace({ api, etcd }, original, names) {
  const entries = (await pMap(Object.keys(GROUPS), (resource) => read(etcd, `${resource}/${original}/`))).flat();
  const copyTo = (name) =>
    entries.map(({ key, value }) => ({
      key: key.replaceAll(original, name),
      value: value.replaceAll(original, name).replace(UID_ENDS, name.slice(-4)),
    }));
  await pMap(names, (name) => write(etcd, copyTo(name)), { concurrency: 2 });
  await untilServed(api);
}

/** Gives a function that undoes a real run: the ConfigMaps are as they are now, and the backups in the cluster gone. */
export async function rememberConfigMaps({ api, etcd }) {
  const entries = await read(etcd, 'configmaps/');
  return async () => {
    const { items } = await api.request('GET', '/api/v1/secrets?labelSelector=cfg-gc/backup');
    await pMap(items, ({ metadata }) => api.remove({ apiVersion: 'v1', kind: 'Secret', metadata }), {
      concurrency: 16,
    });
    await write(etcd, entries);
    await untilServed(api);
  };
}
