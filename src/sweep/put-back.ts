import type { Recreation } from '../cluster/api/recreate.ts';
import { merge } from '../model/merge.ts';
import { isRemoved } from '../model/outcome.ts';
import type { KeepReason } from '../model/plan.ts';
import type { Generated, Snapshot } from '../model/snapshot.ts';
import { judge } from '../plan/needed.ts';
import { sideBySide } from '../util/waiting.ts';
import type { Copies } from './copies.ts';
import { Ledger } from './ledger.ts';
import type { Refusal, Sweep } from './ports.ts';

/** What one round works with. */
export interface Round {
  /** The last full read before the deletes. */
  snapshot: Snapshot;
  /** How long that read took. */
  readTime: number;
  copies: Copies;
  ledger: Ledger;
  sweep: Sweep;
}

interface Waiting {
  /** Absent where it is not known whether the object is needed. */
  reason?: KeepReason;
  refusedBy?: Refusal['by'];
  isUnderWay?: boolean;
}

/** Creates deleted objects again, and holds on to those for which a later try may succeed. */
export class PutBack {
  private readonly round: Round;
  private readonly signal: AbortSignal;
  private readonly waiting = new Map<Generated, Waiting>();

  constructor(round: Round, signal: AbortSignal) {
    this.round = round;
    this.signal = signal;
  }

  get isWaiting(): boolean {
    return this.waiting.size > 0;
  }

  get waitsForServer(): boolean {
    return [...this.waiting.values()].some(({ refusedBy }) => refusedBy !== 'quota');
  }

  /** Judges the deleted objects as if they were still there. One that exists again stays, and keeps what it mentions. */
  async whatIsNeededIn(fresh: Snapshot): Promise<void> {
    const { snapshot, ledger, sweep } = this.round;
    const going = ledger.going(fresh);
    const removed = new Map(going.filter((each) => isRemoved(ledger.outcomeOf(each))).map((each) => [each.id, each]));
    for (const { object: judged, action, reasons } of judge(merge(snapshot, fresh), sweep.policy, going)) {
      const object = removed.get(judged.id);
      if (action === 'delete') continue;
      if (object) this.add(object, reasons[0]);
      else ledger.spare(judged, reasons[0]);
    }
    await this.tryWaiting();
  }

  add(object: Generated, reason: KeepReason | undefined): void {
    if (!isRemoved(this.round.ledger.outcomeOf(object))) return;
    const known = this.waiting.get(object);
    if (known) known.reason ??= reason;
    else this.waiting.set(object, { reason });
  }

  /** One try for each, starting with what is known to be needed. */
  async tryWaiting(): Promise<void> {
    const all = [...this.waiting].sort(([, a], [, b]) => Number(!a.reason) - Number(!b.reason));
    await sideBySide(all, async ([object, waiting]) => {
      if (waiting.isUnderWay || !this.waiting.has(object)) return;
      waiting.isUnderWay = true;
      await this.createAgain(object, waiting).finally(() => (waiting.isUnderWay = false));
    });
  }

  private async createAgain(object: Generated, waiting: Waiting): Promise<void> {
    const { copies, ledger, sweep } = this.round;
    const whole = copies(object);
    const answer: Recreation | Refusal = whole
      ? await sweep.cluster.recreate(object, whole, { isRetry: waiting.refusedBy === 'outage', signal: this.signal })
      : { by: 'admission', error: 'this run no longer has a copy of it' };
    const { reason } = waiting;
    if ('by' in answer) {
      ledger.losses.set(object.id, {
        object,
        reason,
        error: answer.error,
        backedUp: sweep.backup?.saves(object.kind) ?? false,
      });
      waiting.refusedBy = answer.by;
      if (answer.by !== 'admission') return;
    } else {
      ledger.losses.delete(object.id);
      if (answer.created) ledger.record(object, { code: 'restored', reason, ownershipError: answer.ownershipError });
    }
    this.waiting.delete(object);
  }
}
