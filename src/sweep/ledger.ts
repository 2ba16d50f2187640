import type { Generated } from '../plan/generated.ts';

export const OUTCOMES = ['deleted', 'gone', 'skipped', 'restored', 'failed', 'unknown'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export interface Result {
  outcome: Outcome;
  message?: string;
}

const NOT_REACHED: Result = { outcome: 'skipped', message: 'the run stopped first' };

/** What became of each object that the plan deletes. It is true at every moment, so a run can stop at any. */
export class Ledger {
  readonly errors: unknown[] = [];
  /** By id, the objects that are needed and could not be put back. A later try may still succeed. */
  readonly losses = new Map<string, Error>();
  readonly warnings: string[] = [];
  private readonly results = new Map<string, Result>();

  record(object: Generated, outcome: Outcome, message?: string): void {
    this.results.set(object.id, { outcome, message });
  }

  resultOf(object: Generated): Result {
    return this.results.get(object.id) ?? NOT_REACHED;
  }

  isOpen(object: Generated): boolean {
    return !this.results.has(object.id);
  }

  /** Deleted by this run, for sure or perhaps. */
  isRemoved(object: Generated): boolean {
    const { outcome } = this.resultOf(object);
    return outcome === 'deleted' || outcome === 'unknown';
  }
}
