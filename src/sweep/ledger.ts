import { isRemoved, type Loss, type Outcome, type SweepResult } from '../model/outcome.ts';
import { toDelete, type KeepReason, type Plan } from '../model/plan.ts';
import type { Generated, Snapshot } from '../model/snapshot.ts';

/** What has become of each planned object so far. It is true at every moment, so a sweep can stop at any. */
export class Ledger {
  readonly planned: readonly Generated[];
  readonly errors: unknown[] = [];
  /** By id. A later try may still put the object back. */
  readonly losses = new Map<string, Loss>();
  private readonly outcomes: Map<string, Outcome>;
  private readonly sent = new Set<string>();

  constructor(plan: Plan) {
    this.planned = toDelete(plan);
    this.outcomes = new Map(plan.dropped);
  }

  record(object: Generated, outcome: Outcome): void {
    this.outcomes.set(object.id, outcome);
    if (isRemoved(outcome)) this.sent.add(object.id);
  }

  /** Takes an object that has not had its turn out of the sweep. */
  spare(object: Generated, reason: KeepReason): void {
    if (!this.outcomes.has(object.id)) this.record(object, { code: 'skipped', why: 'needed', reason });
  }

  outcomeOf(object: Generated): Outcome | undefined {
    return this.outcomes.get(object.id);
  }

  /** Whether a DELETE went through or may have, whatever was found out later. */
  wasSent(object: Generated): boolean {
    return this.sent.has(object.id);
  }

  /** Those that still wait for their turn. */
  pending(among = this.planned): Generated[] {
    return among.filter(({ id }) => !this.outcomes.has(id));
  }

  /** Those that are gone or on their way. All others stay and keep what they mention, as does one created again. */
  going(seen: Snapshot): Generated[] {
    return this.planned.filter(({ id, uid }) => {
      if (seen.present.has(id) && seen.generated.get(id)?.uid !== uid) return false;
      const outcome = this.outcomes.get(id);
      return !outcome || isRemoved(outcome) || outcome.code === 'gone';
    });
  }

  /** Ends the deleting. What has not had its turn stays, and so keeps what it mentions. */
  stop(...errors: unknown[]): void {
    this.errors.push(...errors);
    for (const object of this.pending()) this.record(object, { code: 'skipped', why: 'stopped' });
  }

  result(): SweepResult {
    this.stop();
    return { outcomes: this.outcomes, losses: [...this.losses.values()], errors: this.errors };
  }
}
