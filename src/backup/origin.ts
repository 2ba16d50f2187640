// Which cluster a backup is from. A CronJob knows the API server by another URL than the person who restores, and
// two clusters can have one URL, as they do behind `kubectl proxy`.
import { Client, type ClusterIdentity } from '../cluster/http/client.ts';
import { FEW_NAMESPACES, readNamespaceUids, type NamespaceUids } from '../cluster/api/namespace-uids.ts';
import { namespacesOf, type ConfigName } from '../model/names.ts';
import { unique } from '../util/collections.ts';
import type { Manifest } from './format.ts';
import type { Run } from './reader.ts';

export type Origin = 'this-cluster' | 'other-cluster' | 'unknown';

/** It lasts as long as its cluster, so its uid is still the same when another namespace was created again. */
const LASTING_NAMESPACE = 'kube-system';

/** For the manifest of a run that is about to delete these objects. */
export async function describeCluster(
  client: Client,
  objects: readonly ConfigName[],
  signal: AbortSignal,
): Promise<NonNullable<Manifest['cluster']>> {
  const names = unique([LASTING_NAMESPACE, ...namespacesOf(objects)]);
  return {
    ...(await client.identity()),
    context: client.target.context,
    namespaces: await readNamespaceUids(client, names, names.slice(0, FEW_NAMESPACES), signal),
  };
}

export function originOf(run: Run, here: ClusterIdentity, uidsHere: ReadonlyMap<string, NamespaceUids>): Origin {
  if (run.namespace !== undefined) return 'this-cluster';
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

/** `preferred` are the namespaces that the user is most likely allowed to read. */
export async function originsOf(
  runs: readonly Run[],
  client: Client,
  preferred: readonly string[],
  signal: AbortSignal,
): Promise<(run: Run) => Origin> {
  const here = await client.identity();
  const namespacesIn = ({ cluster }: Run): string[] => cluster?.namespaces.map(({ name }) => name) ?? [];
  const recorded = new Set(runs.flatMap(namespacesIn));
  const names = unique([LASTING_NAMESPACE, ...preferred, client.target.namespace, ...recorded]).filter((name) =>
    recorded.has(name),
  );
  // The address must not decide for a run only because nobody asked for its uids.
  const lists = [names, ...runs.filter((run) => hasAddress(run, here)).map(namespacesIn)];
  const oneByOne = unique(lists.flatMap((list) => list.slice(0, FEW_NAMESPACES)));
  const uids = new Map((await readNamespaceUids(client, names, oneByOne, signal)).map((each) => [each.name, each]));
  signal.throwIfAborted();
  return (run) => originOf(run, here, uids);
}
