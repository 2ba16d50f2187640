import type { KeepReason } from './plan.ts';
import type { Generated } from './snapshot.ts';

// prettier-ignore
export const OUTCOME_CODES = ['deleted', 'gone', 'skipped', 'restored', 'failed', 'unknown', 'marked', 'unmarked'] as const;

/** What became of an object that the plan changes. */
export type Outcome =
  | { code: 'deleted' | 'gone' | 'marked' | 'unmarked' }
  | { code: 'skipped'; why: 'changed' | 'stopped' | 'no-room' }
  | { code: 'skipped'; why: 'not-saved'; obstacle: BackupObstacle }
  | { code: 'skipped'; why: 'cannot-come-back'; by: 'admission' | 'quota'; error: string }
  | { code: 'skipped'; why: 'needed'; reason: KeepReason }
  /** Without a reason if it has no backup, and the run could neither write one nor check that it is not needed. */
  | { code: 'restored'; reason?: KeepReason; ownershipError?: string }
  /** `stopsNamespace` is for a webhook that is down or a request that hangs, which the next would meet too. */
  | { code: 'failed' | 'unknown'; error: string; stopsNamespace?: boolean };

/** What keeps objects out of a backup. `no-store` is for Secrets that only a folder, and no key, was given for. */
export type BackupObstacle =
  { by: 'limit' | 'no-store' | 'terminating' } | { by: 'quota'; freePlaces: number } | { by: 'failure'; error: string };

export interface KeptBackup {
  run: string;
  folder?: string;
  /** The namespaces whose Secrets hold it. */
  namespaces: readonly string[];
  /** Why one of two stores lacks something, where the other was enough. The second is by namespace. */
  folderError?: string;
  onlyInFolder: ReadonlyMap<string, BackupObstacle>;
}

/** A deleted object that is needed again, or has no backup, and could not be put back. */
export interface Loss {
  object: Generated;
  reason?: KeepReason;
  error: string;
  backedUp: boolean;
}

/** By id. */
export type Outcomes = ReadonlyMap<string, Outcome>;

export interface SweepResult {
  outcomes: Outcomes;
  losses: readonly Loss[];
  /** What ended the sweep early, everywhere or in one namespace. */
  errors: readonly unknown[];
  /** Why it is not known whether something that was deleted is needed. */
  checkError?: string;
  /** The objects that a sidecar was to load again, and why they could not be annotated. */
  untouched: ReadonlyMap<Generated, string>;
  /** Absent if nothing was deleted, or backups are off. */
  backup?: KeptBackup;
}

/** Deleted by this run, for sure or perhaps. */
export function isRemoved(outcome: Outcome | undefined): boolean {
  return outcome?.code === 'deleted' || outcome?.code === 'unknown';
}
