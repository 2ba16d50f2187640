// All that the sweep knows of the world outside. `live-cluster.ts` and the writers in `backup/` are the real ones.
import type { RecreateOptions, Recreation } from '../cluster/api/recreate.ts';
import type { ConfigKind, ConfigName } from '../model/names.ts';
import type { Outcome } from '../model/outcome.ts';
import type { MarkChange, Policy } from '../model/plan.ts';
import type { Generated, Reading } from '../model/snapshot.ts';
import type { JsonObject } from '../util/json.ts';

/** Why an object could not be created. */
export type Refusal = { error: string } & (
  | { by: 'admission' }
  | { by: 'outage' }
  /** `shortage` is how many objects have to go before there is room. */
  | { by: 'quota'; shortage: number }
);

/** Takes the whole of an object, with the data that a snapshot leaves out. One may be handed over more than once. */
export interface Taking {
  objects: readonly Generated[];
  take: (object: Generated, whole: JsonObject) => void | Promise<void>;
}

export interface Cluster {
  /** Every source. The names of the objects that were planned on are searched for even if they are gone. */
  readAll(signal: AbortSignal, taking?: Taking): Promise<Reading>;
  /** Only the workloads, history and pods of these namespaces. */
  readWorkloads(namespaces: readonly string[], signal: AbortSignal): Promise<Reading>;
  /** Hands over the whole of each object that still has its name. */
  fetch(taking: Taking, signal: AbortSignal): Promise<void>;
  /** The first of the namespaces in which the user may not do this. */
  findForbidden(
    verb: 'create' | 'patch',
    kind: ConfigKind,
    namespaces: readonly string[],
    signal: AbortSignal,
  ): Promise<string | undefined>;
  /** The largest among the namespace's quotas. A refusal tells only of the first. */
  quotaShortage(kind: ConfigKind, namespace: string, signal: AbortSignal): Promise<number>;
  /** Like `delete`, it changes exactly the version that was judged, and throws only if nothing was sent. */
  changeMark(change: MarkChange, metadata: JsonObject, signal: AbortSignal): Promise<Outcome>;
  delete(object: Generated, options: { dryRun?: boolean; signal?: AbortSignal }): Promise<Outcome>;
  /** Creates a saved object again, and never overwrites one. */
  recreate(object: ConfigName, whole: JsonObject, options: RecreateOptions): Promise<Recreation | Refusal>;
}

/** Why a backup lacks objects of a namespace: these did not fit, or none could be written. */
export type Unsaved = { by: 'limit'; ids: readonly string[] } | { by: 'failure'; error: string };

/** By id. `inDoubt` is the part of `notDeleted` whose DELETE got no answer, and may still arrive. */
export interface Ending {
  notDeleted: readonly string[];
  inDoubt: readonly string[];
}

export interface Backup {
  readonly run: string;
  /** Absent if the backup is only in the cluster. */
  readonly folder?: string;
  /** A folder saves Secrets only if they can be encrypted. */
  saves(kind: ConfigKind): boolean;
  /** Whether `read` can give such an object back to the run that saved it. */
  readsBack(kind: ConfigKind): boolean;
  /** Once for each object that is about to be deleted. `json` is absent for a kind that is not saved. */
  add(object: ConfigName, json: Buffer | undefined): Promise<void>;
  read(object: ConfigName): JsonObject | undefined;
  /** When this returns, what was added in the namespace survives a crash. To throw is to stop the whole run. */
  commit(namespace: string): Promise<Unsaved | undefined>;
  finish(ending: Ending): Promise<void>;
  /** In place of `finish`, if nothing was deleted and nothing is in doubt. */
  discard(): Promise<void>;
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

export const BATCH_SIZE = 500;

export interface Sweep {
  cluster: Cluster;
  backup?: Backup;
  clock: Clock;
  policy: Policy;
  settle: number | 'none';
  /** How many objects are deleted after each read of the workloads. */
  batchSize: number;
  /** Ends the deleting, but not the putting back. */
  signal: AbortSignal;
  onProgress: (progress: SweepProgress) => void;
}
