import { isRemoved, type Loss, type Outcome, type SweepResult } from '../model/outcome.ts';
import { deferredIn, toDelete, type Evidence, type KeepReason, type Plan } from '../model/plan.ts';
import { isSameVersion, type Generated, type Snapshot } from '../model/snapshot.ts';
import { Failure } from '../util/failure.ts';

/** What has become of each planned object so far. It is true at every moment, so a sweep can stop at any. */
export class Ledger {
  readonly planned: readonly Generated[];
  /** By id. A later try may still put the object back. */
  readonly losses = new Map<string, Loss>();
  /** By id, for the retired objects whose deletes need no further check. */
  readonly finalEvidence = new Map<string, Evidence>();
  private readonly evidence = new Map<string, Evidence>();
  private readonly errors = new Set<unknown>();
  private readonly outcomes: Map<string, Outcome>;
  private readonly plannedIds: ReadonlySet<string>;
  private readonly deferred: ReadonlyMap<string, Generated>;
  private readonly sent = new Set<string>();
  private readonly wantedBack = new Set<string>();
  private readonly stoppedNamespaces = new Set<string>();
  private hasStopped = false;

  constructor(plan: Plan) {
    this.planned = toDelete(plan);
    this.plannedIds = new Set(this.planned.map(({ id }) => id));
    this.deferred = new Map(deferredIn(plan).map((object) => [object.id, object]));
    this.outcomes = new Map(plan.dropped);
    for (const { object, reasons } of plan.verdicts)
      if (reasons[0].code === 'retired') this.evidence.set(object.id, reasons[0].evidence);
  }

  record(object: Generated, outcome: Outcome): void {
    this.outcomes.set(object.id, outcome);
    if (isRemoved(outcome)) this.sent.add(object.id);
    if ('stopsNamespace' in outcome && outcome.stopsNamespace)
      this.stopIn(object.namespace, `${outcome.error}; fix that, and run again`);
  }

  /** Takes an object that has not had its turn out of the sweep. */
  spare(object: Generated, reason: KeepReason): void {
    if (this.isPending(object)) this.record(object, { code: 'skipped', why: 'needed', reason });
  }

  /** Its delete has had all the checks that it gets. */
  tickOff({ id }: Generated): void {
    const evidence = this.evidence.get(id);
    if (evidence && !this.wantedBack.has(id)) this.finalEvidence.set(id, evidence);
  }

  /** From now on it keeps what it mentions, although it is not back yet. */
  wantBack(object: Generated): void {
    this.wantedBack.add(object.id);
  }

  outcomeOf({ id }: { id: string }): Outcome | undefined {
    return this.outcomes.get(id);
  }

  /** The plan has it go, in this run or a later one. */
  isGarbage({ id }: { id: string }): boolean {
    return this.plannedIds.has(id) || this.deferred.has(id);
  }

  /** It still waits for its turn. */
  isPending(object: Generated): boolean {
    return this.plannedIds.has(object.id) && !this.outcomes.has(object.id);
  }

  pending(among = this.planned): Generated[] {
    return among.filter((object) => this.isPending(object));
  }

  /** It has left the cluster for sure, and for good. */
  isGone({ id }: { id: string }): boolean {
    const code = this.outcomes.get(id)?.code;
    return (code === 'deleted' || code === 'gone') && !this.wantedBack.has(id);
  }

  /** Deleted by this run, for sure or perhaps, and not put back. */
  removed(): Generated[] {
    return this.planned.filter((object) => isRemoved(this.outcomeOf(object)));
  }

  /** Their DELETE got no answer, and they were still there afterward. A request that is lost can still arrive. */
  inDoubt(): Generated[] {
    return this.planned.filter((object) => this.sent.has(object.id) && this.outcomeOf(object)?.code === 'failed');
  }

  /**
   * Those that are gone or on their way, the deferred included, so that a re-check judges as the plan did. All others
   * stay and keep what they mention, as does one that was created again.
   */
  going(seen: Snapshot): Generated[] {
    const deferred = [...this.deferred.values()].filter((object) =>
      isSameVersion(object, seen.generated.get(object.id) ?? object),
    );
    const planned = this.planned.filter(({ id, uid }) => {
      if (seen.present.has(id) && seen.generated.get(id)?.uid !== uid) return false;
      const outcome = this.outcomes.get(id);
      return !outcome || isRemoved(outcome) || outcome.code === 'gone';
    });
    return [...planned, ...deferred];
  }

  mayChangeIn(namespace: string): boolean {
    return !this.hasStopped && !this.stoppedNamespaces.has(namespace);
  }

  /** Ends all changes. What has not had its turn stays, and so keeps what it mentions. */
  stop(error: unknown): void {
    this.hasStopped = true;
    this.errors.add(error);
    this.skip(this.pending());
  }

  /** The same in one namespace. */
  stopIn(namespace: string, cause: string): void {
    if (this.stoppedNamespaces.has(namespace)) return;
    this.stoppedNamespaces.add(namespace);
    this.errors.add(new Failure(`stopped the changes in namespace ${namespace}: ${cause}`));
    this.skip(this.pending().filter((object) => object.namespace === namespace));
  }

  result(): SweepResult {
    return { outcomes: this.outcomes, losses: [...this.losses.values()], errors: [...this.errors] };
  }

  private skip(objects: readonly Generated[]): void {
    for (const object of objects) this.record(object, { code: 'skipped', why: 'stopped' });
  }
}
