// All that the sweep knows of the world outside. `live-cluster.ts` and `backup/save.ts` are the real ones.
import type { RecreateOptions, Recreation } from '../cluster/api/recreate.ts';
import type { ConfigKind, ConfigName } from '../model/names.ts';
import type { BackupObstacle, KeptBackup, Outcome } from '../model/outcome.ts';
import type { MarkChange, Policy, Touch } from '../model/plan.ts';
import type { Generated, Reading, Snapshot } from '../model/snapshot.ts';
import type { JsonObject } from '../util/json.ts';

/** Why an object could not be created. */
export type Refusal = { error: string } & ({ by: 'admission' | 'outage' } | { by: 'quota'; freePlaces: number });

export interface Cluster {
  /** Every source. The names of the objects that were planned on are searched for even if they are gone. */
  readAll(signal: AbortSignal): Promise<Reading>;
  /** Only the workloads, history and pods of these namespaces, and the Applications and Kustomizations. */
  readWorkloads(namespaces: readonly string[], signal: AbortSignal): Promise<Reading>;
  /** Hands over each object that still has its name, with the data that a snapshot leaves out. */
  fetch(
    objects: readonly Generated[],
    take: (object: Generated, whole: JsonObject) => void,
    signal: AbortSignal,
  ): Promise<void>;
  /** The first of the namespaces in which the user may not do this. */
  findForbidden(
    verb: 'create' | 'patch',
    kind: ConfigKind,
    namespaces: readonly string[],
    signal: AbortSignal,
  ): Promise<string | undefined>;
  /** By the tightest of the namespace's quotas. A refusal tells only of the first. */
  freePlaces(kind: ConfigKind, namespace: string, signal: AbortSignal): Promise<number>;
  /** Like `delete`, it changes exactly the version that was judged, and throws only if nothing was sent. */
  changeMark(
    change: MarkChange,
    metadata: JsonObject,
    options: { dryRun?: boolean; signal: AbortSignal },
  ): Promise<Outcome>;
  touch(touch: Touch, signal: AbortSignal): Promise<void>;
  delete(object: Generated, options: { dryRun?: boolean; signal?: AbortSignal }): Promise<Outcome>;
  /** Creates a saved object again, and never overwrites one. */
  recreate(object: ConfigName, whole: JsonObject, options: RecreateOptions): Promise<Recreation | Refusal>;
}

/** The whole of an object, in exactly the version that was judged. */
export interface Copy {
  object: Generated;
  json: Buffer;
}

export interface Backup {
  /**
   * Saves what fits, in the order given, and gives the rest. When this returns, what it saved survives a crash.
   * `freedPlaces` has how many Secrets the run has deleted in each namespace. To throw is to stop the whole run.
   */
  save(
    copies: readonly Copy[],
    freedPlaces: ReadonlyMap<string, number>,
    signal: AbortSignal,
  ): Promise<Map<Generated, BackupObstacle>>;
  /** Whether their namespace's quota is exactly full, and one free place would be enough to save these. */
  needsOnePlaceFor(copies: readonly Copy[], signal: AbortSignal): Promise<boolean>;
  /** Undefined if the backup does not have it. Throws if the backup cannot be reached. */
  read(object: ConfigName, signal: AbortSignal): Promise<JsonObject | undefined>;
  /** Takes ids. `inDoubt` is for objects that were still there, though their DELETE may yet arrive. */
  finish(deleted: ReadonlySet<string>, inDoubt: ReadonlySet<string>): Promise<KeptBackup | undefined>;
}

export interface Clock {
  now(): number;
  /** Ends early, without an error, on the signal. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

export type SweepProgress =
  | { step: 'marking' | 'deleting'; done: number; total: number }
  | { step: 'settling'; settle: number }
  | { step: 'waiting-for-server' };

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
  backup?: Backup;
  policy: Policy;
  /** The version that a sidecar is to load again after an object has changed, by the id of that object. */
  touches: ReadonlyMap<string, Touch>;
  settle: number | 'none';
  /** Ends the deleting, but not the putting back. */
  signal: AbortSignal;
  onProgress: (progress: SweepProgress) => void;
}

/** To see less than an earlier read did is a failure, since it would look like "unreferenced". */
export function wholeSnapshot({ snapshot, failures: [failure] }: Reading): Snapshot {
  if (failure) throw failure;
  return snapshot;
}
