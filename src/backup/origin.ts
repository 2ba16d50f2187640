// Which cluster a backup in a folder is from. A CronJob knows the API server by another URL than the person who
// restores, and two clusters can have one URL, as they do behind `kubectl proxy`.
import { setMaxListeners } from 'node:events';
import { coreResource } from '../cluster/api/list.ts';
import { listIn, readNamespaces, type Coverage } from '../cluster/api/namespaces.ts';
import type { Client, ClusterIdentity } from '../cluster/http/client.ts';
import { unique } from '../util/collections.ts';
import { stringAt, type JsonObject } from '../util/json.ts';
import { cancelling, unlessAborted } from '../util/waiting.ts';
import type { Manifest, NamespaceUids } from './format.ts';
import type { Run, RunOrigin } from './reader.ts';

/** kube-system lasts as long as its cluster, so its uid is still the same when another namespace was created again. */
const LASTING_NAMESPACE = 'kube-system';
const PATIENCE = 10_000;

/** For the manifest of a run that deletes in these namespaces. */
export async function identifyCluster(
  client: Client,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<NonNullable<Manifest['cluster']>> {
  return {
    ...(await client.identity()),
    context: client.target.context,
    namespaces: await readUids(client, unique([LASTING_NAMESPACE, ...namespaces]), signal),
  };
}

export async function withOrigins(runs: readonly Run[], client: Client, signal: AbortSignal): Promise<Run[]> {
  if (runs.length === 0) return [];
  const here = await client.identity();
  const recorded = unique(runs.flatMap(({ cluster }) => cluster?.namespaces.map(({ name }) => name) ?? []));
  const uids = new Map((await readUids(client, recorded, signal)).map((each) => [each.name, each]));
  signal.throwIfAborted();
  return runs.map((run) => ({ ...run, origin: originOf(run, here, uids) }));
}

export function originOf(run: Run, here: ClusterIdentity, uidsHere: ReadonlyMap<string, NamespaceUids>): RunOrigin {
  const comparisons = (run.cluster?.namespaces ?? []).flatMap((saved) =>
    (['uid', 'serviceAccountUid'] as const).flatMap((field) => {
      const live = uidsHere.get(saved.name)?.[field];
      return live && saved[field] ? [live === saved[field]] : [];
    }),
  );
  if (comparisons.length > 0) return comparisons.includes(true) ? 'this-cluster' : 'other-cluster';
  return hasAddress(run, here) ? 'this-cluster' : 'unknown';
}

/** An equal certificate authority alone proves nothing, since a company may use one for all its clusters. */
export function hasAddress({ cluster }: Run, { server, caSha256 }: ClusterIdentity): boolean {
  return cluster?.server === server && cluster.caSha256 === caSha256;
}

type Uid = [namespace: string, uid: string | undefined];

/** Gives what it can read, and never fails. */
async function readUids(client: Client, namespaces: readonly string[], stop: AbortSignal): Promise<NamespaceUids[]> {
  if (stop.aborted) return [];
  const deadline = AbortSignal.timeout(PATIENCE);
  setMaxListeners(0, deadline);
  const orNone = (reading: Promise<Coverage<Uid>>): Promise<Map<string, string | undefined>> =>
    unlessAborted(reading, deadline).then(
      ({ results }) => new Map(results),
      () => new Map(),
    );
  return cancelling(stop, async (signal) => {
    const [ofNamespaces, ofAccounts] = await Promise.all([
      orNone(readNamespaces(client, { namespaces, signal }, uidOf)),
      orNone(listIn(client, coreResource('ServiceAccount'), { namespaces, name: 'default', signal }, uidOf)),
    ]);
    return namespaces
      .map((name) => ({ name, uid: ofNamespaces.get(name), serviceAccountUid: ofAccounts.get(name) }))
      .filter(({ uid, serviceAccountUid }) => uid ?? serviceAccountUid);
  });
}

function uidOf({ metadata }: JsonObject): Uid {
  return [stringAt(metadata, 'namespace') ?? stringAt(metadata, 'name') ?? '', stringAt(metadata, 'uid')];
}
