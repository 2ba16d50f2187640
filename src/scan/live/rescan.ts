// The reads after the first. They go on past a source that fails, since the others still show what is needed.
import pMap from 'p-map';
import { listIn } from '../../cluster/api/namespaces.ts';
import { idOf } from '../../model/names.ts';
import { typedNamesIn } from '../../references/known-kinds.ts';
import { stringAt } from '../../util/json.ts';
import { Client } from '../../cluster/http/client.ts';
import { resourceName, type Resource } from '../../cluster/api/resources.ts';
import { MAX_IN_FLIGHT } from '../../cluster/http/transport.ts';
import { configKindOf, qualifiedKind, type Namespaces } from '../../model/names.ts';
import type { Reading } from '../../model/snapshot.ts';
import { knownKind } from '../../references/known-kinds.ts';
import { Failure } from '../../util/failure.ts';
import { findAdditionalSources, NO_ADDITIONAL_SOURCES } from './additional-sources.ts';
import { scanCluster, scopesOf, type ClusterScan } from './cluster-scan.ts';
import { readSource } from './read-source.ts';
import type { Focus } from './focus.ts';
import { NAMESPACE_SOURCE } from './namespace-objects.ts';
import { isPods } from './pods.ts';
import { OBJECTS_PER_REQUEST } from './source-reader.ts';
import { searcherFor } from '../snapshot-builder.ts';
import { buildSnapshot, type ResolvedObject } from '../snapshot.ts';
import { isRequired, POD_SPEC_SOURCES } from '../sources.ts';

/** Reads every source again, and looks for the names in focus, even if they are gone. */
export async function rescan(
  client: Client,
  earlier: ClusterScan,
  focus: Focus,
  signal: AbortSignal,
): Promise<Reading> {
  const scope = { ...earlier.scope, alsoSearched: focus.objects, findsMissing: false };
  const failures: Error[] = [];
  const errors = new Map<string, Error>();
  const additional = findAdditionalSources(client, scope.skipSources, signal).catch((error: Error) => {
    failures.push(error);
    const resources = earlier.reads
      .map(({ source }) => source)
      .filter((source) => !isRequired(source) && !configKindOf(source));
    return { ...NO_ADDITIONAL_SOURCES, resources };
  });
  const { size = 0, namespacesRead = 0 } = earlier.reads.find(({ source }) => isPods(source)) ?? {};
  const { snapshot, reads, brokenGroups, unreadNamespaces } = await scanCluster(client, scope, {
    signal,
    additional,
    earlier,
    recheck: { ...focus, firstPods: { size, namespacesRead, results: earlier.pods } },
    onFailure: (source, error) => errors.set(resourceName(source), error),
  });

  // To see less than before would look like "unreferenced". A kind that is new, or was uninstalled, is no loss.
  const readNow = new Map(reads.map(({ source, namespacesRead }) => [resourceName(source), namespacesRead]));
  for (const { source, namespacesRead: before } of earlier.reads) {
    const now = readNow.get(resourceName(source)) ?? (brokenGroups.includes(source.group) ? 0 : before);
    if (now < before) failures.push(errors.get(resourceName(source)) ?? lostSource(source));
  }
  if (unreadNamespaces.some((name) => !earlier.unreadNamespaces.includes(name)))
    failures.push(errors.get(NAMESPACE_SOURCE.resource) ?? lostSource(NAMESPACE_SOURCE));
  return { snapshot, failures, isOutage: reads.every(({ namespacesRead }) => namespacesRead === 0) };
}

/** What the workloads, history and pods of these namespaces say right now. */
export async function scanWorkloads(
  client: Client,
  earlier: ClusterScan,
  focus: Focus,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<Reading> {
  const { scope, snapshot: known, reads } = earlier;
  const owners = new Set([...known.historyOwners.values()].map(qualifiedKind));
  const workloads = reads.filter(
    ({ source, extent }) =>
      extent !== 'none' &&
      source.namespaced &&
      (knownKind(source).role === 'workload' || POD_SPEC_SOURCES.includes(source) || owners.has(qualifiedKind(source))),
  );
  // One list across the cluster is faster than one in each of very many namespaces (the benchmark `spread`).
  const lists = workloads.flatMap(({ source, extent, size }): { source: Resource; namespaces: Namespaces }[] => {
    const isWider =
      namespaces.length > 1 &&
      extent === 'whole' &&
      scope.reach === 'everywhere' &&
      size < namespaces.length * OBJECTS_PER_REQUEST;
    return isWider
      ? [{ source, namespaces: 'all' }]
      : namespaces.map((namespace) => ({ source, namespaces: [namespace] }));
  });

  // A sync that has started takes back what its tool had retired.
  const deployerKinds = new Set([...known.deployers.values()].map(({ type }) => qualifiedKind(type)));
  const deployers = reads.filter(({ source }) => scope.watchesDeployers && deployerKinds.has(qualifiedKind(source)));
  for (const { source } of deployers)
    lists.push({ source, namespaces: known.kindsRead.get(qualifiedKind(source)) ?? 'all' });

  const { search } = searcherFor(
    focus.objects,
    known.present,
    scopesOf(reads.map(({ source }) => source)),
    { ...scope, findsMissing: false },
    earlier.settings,
  );
  const failures = new Map<Resource, Error>();
  const read = async ({ source, namespaces }: (typeof lists)[number]): Promise<ResolvedObject[]> => {
    // A server that is down would otherwise be waited for once for each namespace.
    if (failures.has(source)) return [];
    try {
      const options = { namespaces, required: isRequired(source), chunkSize: scope.chunkSize, signal };
      const { results, extent } = await readSource(client, source, options, (object) => search(source, object));
      if (extent === 'none') failures.set(source, lostSource(source));
      return results;
    } catch (error) {
      failures.set(source, error instanceof Error ? error : lostSource(source));
      return [];
    }
  };
  const searched = (await pMap(lists, read, { concurrency: MAX_IN_FLIGHT })).flat();
  return {
    snapshot: buildSnapshot({ now: known.now, generated: [], present: new Set(), searched, unchecked: [] }),
    failures: [...failures.values()],
    isOutage: failures.size === workloads.length + deployers.length,
  };
}

function lostSource(source: Resource): Failure {
  return new Failure(
    `cannot list ${resourceName(source)} any more, although that worked earlier in this run; try again`,
  );
}

/** The ids of the objects that the pod specs of these namespaces name, as far as those can be read. */
export async function namedByPodSpecs(
  client: Client,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const named = new Set<string>();
  await pMap(POD_SPEC_SOURCES, (source) =>
    listIn(client, source, { namespaces, signal }, (object) => {
      const namespace = stringAt(object, 'metadata', 'namespace') ?? '';
      for (const { kind, name } of typedNamesIn(object, knownKind(source)))
        if (kind) named.add(idOf({ kind, namespace, name }));
    }).catch(() => signal.throwIfAborted()),
  );
  return named;
}
