// The re-check: judges again after each read, spares what is needed, and creates it again if it was deleted.
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { Recreation } from '../cluster/api/recreate.ts';
import { merge } from '../model/merge.ts';
import { isRemoved } from '../model/outcome.ts';
import type { KeepReason } from '../model/plan.ts';
import type { Generated, Snapshot } from '../model/snapshot.ts';
import { judge } from '../plan/needed.ts';
import { messageOf } from '../util/failure.ts';
import { objectAt, parseJson } from '../util/json.ts';
import { within } from '../util/waiting.ts';
import type { Refusal, Sweep } from './cluster.ts';
import type { Ledger } from './ledger.ts';

/** For creating after the last read, and for a quota's usage to catch up with the deletes. */
const LAST_TRIES = 30_000;
const RETRY_PAUSE = 1000;

/** What the steps between one read of every source and the next share. */
export interface Pass {
  sweep: Sweep;
  ledger: Ledger;
  putBack: PutBack;
  /** How long the read before deleting took. */
  readTime: number;
}

export class PutBack {
  /** The copies that no backup has. */
  readonly held = new Map<Generated, Buffer>();
  /** Why each object is wanted back, for as long as it is being tried. */
  private readonly wanted = new Map<Generated, KeepReason | undefined>();
  private readonly tries: Promise<void>[] = [];
  private readonly requests = pLimit(16);
  private readonly giveUp = new AbortController();
  private waitsForQuotaUntil = Infinity;

  /** `before` is the read of every source before deleting. */
  constructor(
    readonly before: Snapshot,
    private readonly ledger: Ledger,
    private readonly sweep: Sweep,
  ) {
    setMaxListeners(0, this.giveUp.signal);
  }

  /**
   * Every read ends here. It judges what is going, the deleted objects as if they were still there. What is needed now
   * is spared, or else put back. Gives all that is known now.
   */
  reconsider(fresh?: Snapshot): Snapshot {
    const { before, ledger, sweep } = this;
    const known = fresh ? merge(before, fresh) : before;
    const policy = { ...sweep.policy, finalEvidence: ledger.finalEvidence };
    for (const verdict of judge(known, policy, ledger.going(fresh ?? before))) {
      const object = ledger.plannedById.get(verdict.object.id);
      if (!object || verdict.action === 'delete') continue;
      ledger.spare(object, verdict.reasons[0]);
      this.add(object, verdict.reasons[0]);
    }
    return known;
  }

  /** Puts an object back if this run has deleted it, and with it all that it names. */
  add(object: Generated, reason: KeepReason | undefined): void {
    const { ledger, wanted } = this;
    if (wanted.has(object) || !isRemoved(ledger.outcomeOf(object))) return;

    const reasons = new Map([[object.id, reason]]);
    // A map's iterator also visits what is added on the way.
    for (const [id, why] of reasons) {
      const each = ledger.plannedById.get(id);
      if (each && !wanted.has(each) && isRemoved(ledger.outcomeOf(each))) {
        wanted.set(each, why);
        ledger.wantBack(each);
        this.tries.push(this.createAgain(each, why).catch((error: unknown) => ledger.stop(error)));
      }
      for (const reference of ledger.mentions.from.get(id) ?? [])
        if (!reasons.has(reference.target)) reasons.set(reference.target, { code: 'mentioned', reference });
    }
  }

  /** Waits for the tries that are under way. A server that is down gets a little longer than until `deadline`. */
  async finish(deadline: number): Promise<void> {
    const { clock } = this.sweep;
    this.waitsForQuotaUntil = clock.now() + LAST_TRIES;
    await within(deadline + LAST_TRIES - clock.now(), clock, (signal) => {
      signal.addEventListener('abort', () => this.giveUp.abort(signal.reason));
      return Promise.all(this.tries);
    });
    this.held.clear();
  }

  private async createAgain(object: Generated, reason: KeepReason | undefined): Promise<void> {
    const { ledger, sweep } = this;
    const { signal } = this.giveUp;
    let mayHaveLanded = false;
    while (!signal.aborted) {
      const answer = await this.requests(() => this.tryOnce(object, mayHaveLanded));
      if (!('by' in answer)) {
        ledger.losses.delete(object.id);
        if (answer.created) ledger.record(object, { code: 'restored', reason, ownershipError: answer.ownershipError });
        break;
      }
      const backedUp = sweep.backup !== undefined && !this.held.has(object);
      ledger.losses.set(object.id, { object, reason, error: answer.error, backedUp });
      mayHaveLanded ||= answer.by === 'outage';
      const mayPass = answer.by === 'outage' || (answer.by === 'quota' && sweep.clock.now() < this.waitsForQuotaUntil);
      if (!mayPass) break;
      await sweep.clock.sleep(RETRY_PAUSE, signal);
    }
    this.wanted.delete(object);
  }

  private async tryOnce(object: Generated, isRetry: boolean): Promise<Recreation | Refusal> {
    const { backup, cluster } = this.sweep;
    const { signal } = this.giveUp;
    const json = this.held.get(object);
    try {
      const whole = json ? objectAt(parseJson(json.toString())) : await backup?.read(object, signal);
      if (!whole) return { by: 'admission', error: 'this run no longer has a copy of it' };
      return await cluster.recreate(object, whole, { isRetry, signal });
    } catch (error) {
      return { by: 'outage', error: `cannot read its backup: ${messageOf(error)}` };
    }
  }
}
