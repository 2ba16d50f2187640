// Which cluster a backup is from. A CronJob knows the API server by another URL than the person who restores.
import { Client, type ClusterIdentity } from '../cluster/http/client.ts';
import { readNamespaceUids, type NamespaceUids } from '../cluster/api/namespace-uids.ts';
import { namespacesOf, type ConfigName } from '../model/names.ts';
import { unique } from '../util/collections.ts';
import type { Manifest } from './format.ts';
import type { Run } from './reader.ts';

export type Origin = 'this-cluster' | 'other-cluster' | 'unknown';

/** For the manifest of a run that is about to delete these objects. */
export async function describeCluster(
  client: Client,
  objects: readonly ConfigName[],
  signal: AbortSignal,
): Promise<Manifest['cluster']> {
  return {
    ...(await client.identity()),
    context: client.target.context,
    namespaces: await readNamespaceUids(client, namespacesOf(objects), signal),
  };
}

/** An equal certificate authority alone proves nothing, since a company may use one for all its clusters. */
export function originOf(
  { cluster }: Pick<Run, 'cluster'>,
  here: ClusterIdentity,
  uidsHere: ReadonlyMap<string, NamespaceUids>,
): Origin {
  if (!cluster) return 'unknown';
  if (cluster.server === here.server && cluster.caSha256 === here.caSha256) return 'this-cluster';
  const comparisons = cluster.namespaces.flatMap((saved) =>
    (['uid', 'serviceAccountUid'] as const).flatMap((field) => {
      const live = uidsHere.get(saved.name)?.[field];
      return live && saved[field] ? [live === saved[field]] : [];
    }),
  );
  if (comparisons.length === 0) return 'unknown';
  return comparisons.includes(true) ? 'this-cluster' : 'other-cluster';
}

/**
 * Asks the cluster only about runs that its URL does not settle. `preferred` are the namespaces that the user is
 * most likely allowed to read.
 */
export async function originsOf(
  runs: readonly Run[],
  client: Client,
  preferred: readonly string[],
  signal: AbortSignal,
): Promise<(run: Run) => Origin> {
  const here = await client.identity();
  const recorded = new Set(
    runs
      .filter((run) => originOf(run, here, new Map()) === 'unknown')
      .flatMap(({ cluster }) => cluster?.namespaces.map(({ name }) => name) ?? []),
  );
  const names = unique([...preferred, client.target.namespace, ...recorded]).filter((name) => recorded.has(name));
  const uids = new Map((await readNamespaceUids(client, names, signal)).map((each) => [each.name, each]));
  return (run) => originOf(run, here, uids);
}
