// All that the sweep is handed: a cluster, a backup and a clock.
import type { RunBackup } from '../backup/save.ts';
import { coreResource, list, type Reducer } from '../cluster/api/list.ts';
import { listIn } from '../cluster/api/namespaces.ts';
import { recreate, type RecreateOptions, type Recreation } from '../cluster/api/recreate.ts';
import type { Client } from '../cluster/http/client.ts';
import { explained, hasStatus } from '../cluster/http/request-error.ts';
import { idOf, namespacesOf, resourceOf, type ConfigName } from '../model/names.ts';
import type { Plan, Policy, Touch } from '../model/plan.ts';
import type { Generated, Snapshot } from '../model/snapshot.ts';
import { scanCluster, type ClusterScan } from '../scan/cluster-scan.ts';
import { focusOf, workloadSources, type Focus } from '../scan/focus.ts';
import { reachOf } from '../scan/scope.ts';
import { groupBy, sum, type NonEmpty } from '../util/collections.ts';
import { messageOf } from '../util/failure.ts';
import { stringMapAt, type JsonObject } from '../util/json.ts';
import { pause, sideBySide, type Clock } from '../util/waiting.ts';

export interface Pace {
  clock: Clock;
  /** The most that is held in memory at a time. */
  partBytes: number;
  /** How many objects are deleted after each read of the workloads. */
  batchSize: number;
}

export interface Sweep extends Pace {
  cluster: Cluster;
  /** Absent under `--no-backup`. */
  backup?: RunBackup;
  policy: Policy;
  /** The version that a sidecar is to load again after an object has changed, by the id of that object. */
  touches: ReadonlyMap<string, Touch>;
  settle: number | 'none';
  /** Ends the deleting, but not the putting back. */
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

export const REAL_PACE: Pace = {
  clock: { now: () => performance.now(), sleep: pause },
  partBytes: 32 * 2 ** 20,
  batchSize: 500,
};

/** Why an object could not be created. `admission` stands for any cause that another try would not change. */
export type Refusal = { error: string } & ({ by: 'admission' | 'outage' } | { by: 'quota'; freePlaces: number });

/** A request of its own costs the server about as much as this many more bytes in a list. */
const BYTES_PER_REQUEST = 50_000;

/** Reads a cluster again, the way that the first scan did. The changes are in `cluster/api`, and take `client`. */
export class Cluster {
  private readonly focus: Focus;

  constructor(
    readonly client: Client,
    private readonly first: ClusterScan,
    plan: Plan,
  ) {
    this.focus = focusOf(plan, first.snapshot);
  }

  /** Every source. The names of the objects that were planned on are searched for even if they are gone. */
  readAll(signal: AbortSignal): Promise<ClusterScan> {
    const { client, first, focus } = this;
    return scanCluster(client, first.scope, { namespaces: reachOf(first.scope), earlier: first, focus, signal });
  }

  /** Only the workloads, history and pods of these namespaces, and the Applications and Kustomizations. */
  readWorkloads(namespaces: readonly string[], signal: AbortSignal): Promise<ClusterScan> {
    const { client, first, focus } = this;
    const sources = workloadSources(first.reads, first.snapshot, focus);
    return scanCluster(client, first.scope, { sources, namespaces, earlier: first, focus, signal });
  }

  /** What `keep` makes of each object that still has its name, from the data that a snapshot leaves out. */
  async fetch<T>(
    objects: readonly Generated[],
    keep: (whole: JsonObject, object: Generated) => T,
    signal: AbortSignal,
  ): Promise<Map<Generated, T>> {
    const kept = new Map<Generated, T>();
    const wanted = new Map(objects.map((object) => [object.id, object]));
    for (const [kind, group] of groupBy(objects, (object) => object.kind)) {
      const take = (found: JsonObject): undefined => {
        const { namespace = '', name = '' } = stringMapAt(found, 'metadata');
        const object = wanted.get(idOf({ kind, namespace, name }));
        if (object) kept.set(object, keep({ apiVersion: 'v1', kind, ...found }, object));
      };
      await this.listWhole(group, take, signal).catch((error: unknown) => {
        throw explained(error, `cannot list ${resourceOf(kind)} again`, 'try again');
      });
    }
    return kept;
  }

  /** Asks by name where lists would have much that is not wanted, so the reading grows only with the bytes deleted. */
  private async listWhole(objects: NonEmpty<Generated>, take: Reducer<never>, signal: AbortSignal): Promise<void> {
    const { scope, snapshot } = this.first;
    const [{ kind }] = objects;
    const [resource, options] = [coreResource(kind), { chunkSize: scope.chunkSize, signal }];
    const namespaces = new Set(namespacesOf(objects));
    const ofKind = [...snapshot.generated.values()].filter((object) => object.kind === kind);
    const unwantedBytes = totalBytesOf(ofKind.filter((each) => namespaces.has(each.namespace))) - totalBytesOf(objects);
    if (Math.max(unwantedBytes, totalBytesOf(objects)) > objects.length * BYTES_PER_REQUEST) {
      const listOne = ({ namespace, name }: Generated): Promise<unknown> =>
        list(this.client, resource, { ...options, namespace, name }, take);
      return sideBySide(objects, listOne, 4);
    }
    const total = scope.reach === 'everywhere' ? ofKind.length : Infinity;
    const { refusal } = await listIn(this.client, resource, { ...options, namespaces: [...namespaces], total }, take);
    if (refusal) throw refusal;
  }

  /** Creates a saved object again, and never overwrites one. */
  recreate(object: ConfigName, whole: JsonObject, options: RecreateOptions): Promise<Recreation | Refusal> {
    return recreate(this.client, object, whole, options).catch(asRefusal);
  }
}

/** Only the API server's own "no" is final. A proxy in front of it, or a login, may work again in a moment. */
function asRefusal(cause: unknown): Refusal {
  const error = messageOf(cause);
  if (!hasStatus(cause, 400, 403, 404, 413, 422) || !cause.fromApiServer) return { by: 'outage', error };
  const { freePlaces } = cause;
  return freePlaces === undefined ? { by: 'admission', error } : { by: 'quota', freePlaces, error };
}

export function totalBytesOf(objects: readonly Generated[]): number {
  return sum(objects.map(({ totalBytes }) => totalBytes));
}

/** To see less than an earlier read did is a failure, since it would look like "unreferenced". */
export function wholeSnapshot({ snapshot, failures: [failure] }: ClusterScan): Snapshot {
  if (failure) throw failure;
  return snapshot;
}
