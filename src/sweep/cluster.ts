// The sweep's view of a real cluster, which it reads the way that the first scan did.
import { findForbidden, readFreePlaces } from '../cluster/api/access.ts';
import { deleteObject } from '../cluster/api/delete.ts';
import { coreResource, list } from '../cluster/api/list.ts';
import { changeMark, touch } from '../cluster/api/marks.ts';
import { listIn } from '../cluster/api/namespaces.ts';
import { recreate } from '../cluster/api/recreate.ts';
import type { Client } from '../cluster/http/client.ts';
import { explained, hasStatus } from '../cluster/http/request-error.ts';
import { idOf, namespacesOf, resourceOf } from '../model/names.ts';
import type { Plan } from '../model/plan.ts';
import type { Generated } from '../model/snapshot.ts';
import { scanCluster, type ClusterScan } from '../scan/cluster-scan.ts';
import { focusOf, workloadSources } from '../scan/focus.ts';
import { reachOf } from '../scan/scope.ts';
import { groupBy, sum } from '../util/collections.ts';
import { messageOf } from '../util/failure.ts';
import { stringAt, type JsonObject } from '../util/json.ts';
import { pause, sideBySide } from '../util/waiting.ts';
import type { Cluster, Pace, Refusal } from './ports.ts';

export const REAL_PACE: Pace = {
  clock: { now: () => performance.now(), sleep: pause },
  partBytes: 32 * 2 ** 20,
  batchSize: 500,
};

export function liveCluster(client: Client, first: ClusterScan, plan: Plan): Cluster {
  const { scope, snapshot, reads } = first;
  const focus = focusOf(plan, snapshot);
  const sources = workloadSources(reads, snapshot, focus);
  return {
    readAll: (signal) => scanCluster(client, scope, { namespaces: reachOf(scope), earlier: first, focus, signal }),
    readWorkloads: (namespaces, signal) =>
      scanCluster(client, scope, { sources, namespaces, earlier: first, focus, signal }),
    fetch: (objects, take, signal) => fetchWhole(client, first, objects, take, signal),
    findForbidden: (verb, kind, namespaces, signal) => findForbidden(client, verb, kind, namespaces, signal),
    freePlaces: async (kind, namespace, signal) =>
      (await readFreePlaces(client, kind, [namespace], signal)).get(namespace) ?? Infinity,
    changeMark: (change, metadata, options) => changeMark(client, change, metadata, options),
    touch: (change, signal) => touch(client, change, signal),
    delete: (object, { dryRun = false, signal }) => deleteObject(client, object, dryRun, signal),
    recreate: (object, whole, options) => recreate(client, object, whole, options).catch(asRefusal),
  };
}

/** Only the API server's own "no" is final. A proxy in front of it, or a login, may work again in a moment. */
function asRefusal(cause: unknown): Refusal {
  const error = messageOf(cause);
  if (!hasStatus(cause, 400, 403, 404, 413, 422) || !cause.fromApiServer) return { by: 'outage', error };
  const { freePlaces } = cause;
  if (freePlaces === undefined) return { by: 'admission', error };
  return { by: 'quota', freePlaces, error: `${error}, because a ResourceQuota is full` };
}

/** A request of its own costs the server about as much as this many more bytes in a list. */
const BYTES_PER_REQUEST = 50_000;

/** Asks by name where lists would have much that is not wanted, so the reading grows only with the bytes deleted. */
async function fetchWhole(
  client: Client,
  { scope, snapshot }: ClusterScan,
  objects: readonly Generated[],
  take: (object: Generated, whole: JsonObject) => void,
  signal: AbortSignal,
): Promise<void> {
  const bytesOf = (some: readonly Generated[]): number => sum(some.map(({ totalBytes }) => totalBytes));
  for (const [kind, group] of groupBy(objects, (object) => object.kind)) {
    const wanted = new Map(group.map((object) => [object.id, object]));
    const takeWanted = (found: JsonObject): undefined => {
      const [namespace = '', name = ''] = ['namespace', 'name'].map((field) => stringAt(found, 'metadata', field));
      const object = wanted.get(idOf({ kind, namespace, name }));
      if (object) take(object, { apiVersion: 'v1', kind, ...found });
    };
    const [resource, options] = [coreResource(kind), { chunkSize: scope.chunkSize, signal }];
    const namespaces = new Set(namespacesOf(group));
    const ofKind = [...snapshot.generated.values()].filter((object) => object.kind === kind);
    const unwantedBytes = bytesOf(ofKind.filter(({ namespace }) => namespaces.has(namespace))) - bytesOf(group);
    const isCheaperByName = Math.max(unwantedBytes, bytesOf(group)) > group.length * BYTES_PER_REQUEST;
    try {
      if (isCheaperByName) {
        const listOne = async ({ namespace, name }: Generated): Promise<void> => {
          await list(client, resource, { ...options, namespace, name }, takeWanted);
        };
        await sideBySide(group, listOne, 4);
      } else {
        const total = scope.reach === 'everywhere' ? ofKind.length : Infinity;
        const { refusal } = await listIn(
          client,
          resource,
          { ...options, namespaces: [...namespaces], total },
          takeWanted,
        );
        if (refusal) throw refusal;
      }
    } catch (error) {
      throw explained(error, `cannot list ${resourceOf(kind)} again`, 'try again');
    }
  }
}
