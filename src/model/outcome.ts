import type { KeepReason } from './plan.ts';
import type { Generated } from './snapshot.ts';

export const OUTCOME_CODES = [
  'deleted',
  'gone',
  'skipped',
  'restored',
  'failed',
  'unknown',
  'marked',
  'unmarked',
] as const;

/** What became of an object that the plan changes. */
export type Outcome =
  | { code: 'deleted' }
  | { code: 'gone' }
  | { code: 'marked' | 'unmarked' }
  | { code: 'skipped'; why: 'changed' | 'stopped' | 'no-room' | 'backup-full' }
  | { code: 'skipped'; why: 'cannot-come-back'; by: 'admission' | 'quota'; error: string }
  | { code: 'skipped'; why: 'needed'; reason: KeepReason }
  /** Without a reason if the check after deleting failed, so that it is not known whether the object is needed. */
  | { code: 'restored'; reason?: KeepReason; ownershipError?: string }
  /** `stopsNamespace` is for a webhook that is down or a request that hangs, which the next would meet too. */
  | { code: 'failed' | 'unknown'; error: string; stopsNamespace?: boolean };

/** A deleted object that is needed again and could not be put back. */
export interface Loss {
  object: Generated;
  reason?: KeepReason;
  error: string;
  backedUp: boolean;
}

export interface SweepResult {
  /** By id. */
  outcomes: ReadonlyMap<string, Outcome>;
  losses: readonly Loss[];
  /** What ended the sweep early, everywhere or in one namespace, or kept it from checking. */
  errors: readonly unknown[];
  /** Absent if nothing was deleted, or backups are off. */
  backup?: { run: string; folder?: string };
}

/** Deleted by this run, for sure or perhaps. */
export function isRemoved(outcome: Outcome | undefined): boolean {
  return outcome?.code === 'deleted' || outcome?.code === 'unknown';
}

export const NO_CHANGES: SweepResult = { outcomes: new Map(), losses: [], errors: [] };
