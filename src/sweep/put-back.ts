import type { Recreation } from '../cluster/api/recreate.ts';
import { isRemoved } from '../model/outcome.ts';
import type { KeepReason } from '../model/plan.ts';
import type { Generated, Snapshot } from '../model/snapshot.ts';
import { judge } from '../plan/needed.ts';
import { sideBySide } from '../util/waiting.ts';
import type { PutBackState } from './next-action.ts';
import type { Refusal } from './ports.ts';
import type { Round } from './round.ts';

interface Waiting {
  /** Absent where it is not known whether the object is needed. */
  reason?: KeepReason;
  refusedBy?: Refusal['by'];
  isUnderWay?: boolean;
}

/** Creates deleted objects again, and holds on to those for which a later try may succeed. */
export class PutBack {
  private readonly round: Round;
  private readonly planned: ReadonlyMap<string, Generated>;
  private readonly waiting = new Map<Generated, Waiting>();

  constructor(round: Round) {
    this.round = round;
    this.planned = new Map(round.ledger.planned.map((object) => [object.id, object]));
  }

  get state(): PutBackState {
    const all = [...this.waiting.values()];
    const idle = all.filter(({ isUnderWay }) => !isUnderWay);
    return {
      waitsFor: all.length === 0 ? 'nothing' : all.every(({ refusedBy }) => refusedBy === 'quota') ? 'quota' : 'server',
      hasUntried: idle.some(({ refusedBy }) => !refusedBy),
      hasRefused: idle.some(({ refusedBy }) => refusedBy),
    };
  }

  /**
   * Every re-check ends here. It judges what is going, the deleted objects as if they were still there. What is needed
   * now is spared, or else wanted back. `seen` tells which objects somebody has created again.
   */
  reconsider(snapshot: Snapshot, seen = snapshot): void {
    const { ledger, sweep } = this.round;
    const policy = { ...sweep.policy, finalEvidence: ledger.finalEvidence };
    for (const { object: judged, action, reasons } of judge(snapshot, policy, ledger.going(seen))) {
      const object = this.planned.get(judged.id);
      if (!object || action === 'delete') continue;
      ledger.spare(object, reasons[0]);
      this.add(object, reasons[0]);
    }
  }

  /** Wants an object back if this run has deleted it, and with it all that it names. */
  add(object: Generated, reason: KeepReason | undefined): void {
    const { ledger, mentions } = this.round;
    const known = this.waiting.get(object);
    if (known) known.reason ??= reason;
    if (known || !isRemoved(ledger.outcomeOf(object))) return;
    const wanted = new Map([[object.id, reason]]);
    for (const [id, why] of wanted) {
      const each = this.planned.get(id);
      if (each && this.waiting.has(each)) continue;
      if (each && isRemoved(ledger.outcomeOf(each))) {
        this.waiting.set(each, { reason: why });
        ledger.wantBack(each);
      }
      for (const reference of mentions.from.get(id) ?? [])
        if (!wanted.has(reference.target)) wanted.set(reference.target, { code: 'mentioned', reference });
    }
  }

  /** One try for each, starting with what is known to be needed. */
  async tryWaiting(signal?: AbortSignal): Promise<void> {
    const idle = [...this.waiting].filter(([, { isUnderWay }]) => !isUnderWay);
    for (const [, waiting] of idle) waiting.isUnderWay = true;
    idle.sort(([, a], [, b]) => Number(!a.reason) - Number(!b.reason));
    await sideBySide(idle, async ([object, waiting]) => {
      await this.createAgain(object, waiting, signal);
      waiting.isUnderWay = false;
    });
  }

  private async createAgain(object: Generated, waiting: Waiting, signal: AbortSignal | undefined): Promise<void> {
    const { copies, ledger, sweep } = this.round;
    const whole = copies.read(object);
    const answer: Recreation | Refusal = whole
      ? await sweep.cluster.recreate(object, whole, { isRetry: waiting.refusedBy === 'outage', signal })
      : { by: 'admission', error: ledger.losses.get(object.id)?.error ?? 'this run has no copy of it in memory' };
    const { reason } = waiting;
    if ('by' in answer) {
      const backedUp = sweep.backup?.saves(object.kind) ?? false;
      ledger.losses.set(object.id, { object, reason, error: answer.error, backedUp });
      waiting.refusedBy = answer.by;
      if (answer.by !== 'admission') return;
    } else {
      ledger.losses.delete(object.id);
      if (answer.created) ledger.record(object, { code: 'restored', reason, ownershipError: answer.ownershipError });
    }
    this.waiting.delete(object);
  }
}
