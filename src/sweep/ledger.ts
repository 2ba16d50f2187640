import { isRemoved, type Loss, type Outcome, type SweepResult } from '../model/outcome.ts';
import { deferredIn, toDelete, type Evidence, type KeepReason, type MentionGraph, type Plan } from '../model/plan.ts';
import { isSameVersion, type Generated, type Snapshot } from '../model/snapshot.ts';
import { mentionsThroughCopies, type Group } from '../plan/mention-graph.ts';
import { Failure } from '../util/failure.ts';
import type { Clock } from '../util/waiting.ts';

/** What has become of each planned object so far. It is true at every moment, so a sweep can stop at any. */
export class Ledger {
  readonly planned: readonly Generated[];
  readonly mentions: MentionGraph;
  /** By id. A later try may still put the object back. */
  readonly losses = new Map<string, Loss>();
  /** By id, for the retired objects whose deletes have been checked. */
  readonly finalEvidence = new Map<string, Evidence>();
  /** The ids of the objects that were written or deleted since sidecars were last told. */
  readonly changed = new Set<string>();
  /** Why a sidecar could not be told to load an object again. */
  readonly untouched = new Map<Generated, string>();
  lastDeleteAt = 0;
  private readonly evidence = new Map<string, Evidence>();
  private readonly errors = new Set<unknown>();
  private readonly outcomes: Map<string, Outcome>;
  readonly plannedById: ReadonlyMap<string, Generated>;
  private readonly deferred: ReadonlyMap<string, Generated>;
  /** The ids of the objects whose DELETE has arrived, or may have. */
  readonly sent = new Set<string>();
  /** When each object was deleted that no read has checked yet, oldest first. */
  private readonly awaitingCheck = new Map<Generated, number>();
  private readonly wantedBack = new Set<string>();
  private readonly stoppedNamespaces = new Set<string>();
  private hasStopped = false;
  private checkError?: string;

  constructor(
    plan: Plan,
    private readonly clock: Clock,
  ) {
    this.planned = toDelete(plan);
    this.mentions = plan.mentions;
    this.plannedById = new Map(this.planned.map((object) => [object.id, object]));
    this.deferred = new Map(deferredIn(plan).map((object) => [object.id, object]));
    this.outcomes = new Map(plan.dropped);
    for (const { object, reasons } of plan.verdicts)
      if (reasons[0].code === 'retired') this.evidence.set(object.id, reasons[0].evidence);
  }

  record(object: Generated, outcome: Outcome): void {
    this.outcomes.set(object.id, outcome);
    if (outcome.code !== 'skipped' && outcome.code !== 'failed') this.changed.add(object.id);
    if (isRemoved(outcome)) {
      this.lastDeleteAt = this.clock.now();
      this.sent.add(object.id);
      this.awaitingCheck.set(object, this.lastDeleteAt);
    }
    if ('stopsNamespace' in outcome && outcome.stopsNamespace)
      this.stopIn(object.namespace, `${outcome.error}; fix that, and run again`);
  }

  /** Takes an object that has not had its turn out of the sweep. */
  spare(object: Generated, reason: KeepReason): void {
    if (this.isPending(object)) this.record(object, { code: 'skipped', why: 'needed', reason });
  }

  isSpared(object: Generated): boolean {
    const outcome = this.outcomeOf(object);
    return outcome?.code === 'skipped' && outcome.why === 'needed';
  }

  /** The objects that were deleted up to this time, and that no read has checked since they settled. */
  toCheckBy(time: number): Generated[] {
    return [...this.awaitingCheck].filter(([, deletedAt]) => deletedAt <= time).map(([object]) => object);
  }

  /** A read has checked these deletes, so a sync that starts later does not take their evidence back. */
  tickOff(objects: readonly Generated[]): void {
    for (const object of objects) {
      const evidence = this.evidence.get(object.id);
      if (evidence && !this.wantedBack.has(object.id)) this.finalEvidence.set(object.id, evidence);
      this.awaitingCheck.delete(object);
    }
  }

  /** A delete whose responses were all lost has not happened, if its object is still there. */
  noteSurvivors({ generated }: Snapshot): void {
    for (const object of this.removed()) {
      const outcome = this.outcomeOf(object);
      if (outcome?.code === 'unknown' && generated.get(object.id)?.uid === object.uid)
        this.record(object, { ...outcome, code: 'failed' });
    }
  }

  /** From now on the object keeps what it mentions, although it is not back yet. */
  wantBack(object: Generated): void {
    this.wantedBack.add(object.id);
  }

  outcomeOf({ id }: { id: string }): Outcome | undefined {
    return this.outcomes.get(id);
  }

  /** The plan has the object go, in this run or a later one. */
  isGarbage({ id }: { id: string }): boolean {
    return this.plannedById.has(id) || this.deferred.has(id);
  }

  /** The object still waits for its turn. */
  isPending({ id }: { id: string }): boolean {
    return this.plannedById.has(id) && !this.outcomes.has(id);
  }

  pending(among = this.planned): Generated[] {
    return among.filter((object) => this.isPending(object));
  }

  pendingIn(groups: readonly Group[]): Generated[] {
    return groups.flatMap(({ objects }) => this.pending(objects));
  }

  isNamedByPending({ id }: Generated): boolean {
    return mentionsThroughCopies(this.mentions, id).some(({ referrer }) => this.isPending(referrer));
  }

  /** The object has left the cluster for sure, and for good. */
  isGone({ id }: { id: string }): boolean {
    const code = this.outcomes.get(id)?.code;
    return (code === 'deleted' || code === 'gone') && !this.wantedBack.has(id);
  }

  /** Deleted by this run, for sure or perhaps, and not put back. */
  removed(): Generated[] {
    return this.planned.filter((object) => isRemoved(this.outcomeOf(object)));
  }

  /** The objects that were still there after a DELETE without an answer. A request that is lost can still arrive. */
  inDoubt(): Generated[] {
    return this.planned.filter((object) => this.sent.has(object.id) && this.outcomeOf(object)?.code === 'failed');
  }

  /** How many places of a quota on Secrets the deletes have freed, by namespace. */
  freedPlaces(): Map<string, number> {
    const places = new Map<string, number>();
    for (const { kind, namespace } of this.removed())
      if (kind === 'Secret') places.set(namespace, (places.get(namespace) ?? 0) + 1);
    return places;
  }

  /**
   * The objects that are gone or on their way, the deferred included, so that a re-check judges as the plan did. All
   * others stay and keep what they mention, as does one that somebody has created again.
   */
  going(seen: Snapshot): Generated[] {
    const deferred = [...this.deferred.values()].filter((object) =>
      isSameVersion(object, seen.generated.get(object.id) ?? object),
    );
    const planned = this.planned.filter(({ id, uid }) => {
      const wasCreatedAgain = seen.present.has(id) && seen.generated.get(id)?.uid !== uid;
      const outcome = this.outcomes.get(id);
      return !wasCreatedAgain && (!outcome || isRemoved(outcome) || outcome.code === 'gone');
    });
    return [...planned, ...deferred];
  }

  mayChangeIn(namespace: string): boolean {
    return !this.hasStopped && !this.stoppedNamespaces.has(namespace);
  }

  /** Ends all changes. What has not had its turn stays, and so keeps what it mentions. */
  stop(error?: unknown): void {
    this.hasStopped = true;
    if (error !== undefined) this.errors.add(error);
    this.skip(this.pending());
  }

  /** The same in one namespace. */
  stopIn(namespace: string, cause: string): void {
    if (this.stoppedNamespaces.has(namespace)) return;
    this.stoppedNamespaces.add(namespace);
    this.errors.add(new Failure(`stopped the changes in namespace ${namespace}: ${cause}`));
    this.skip(this.pending().filter((object) => object.namespace === namespace));
  }

  /** No whole read could be made after deleting. */
  failCheck({ message }: Error): void {
    this.checkError = message;
    this.stop();
  }

  result(): SweepResult {
    const { outcomes, losses, errors, checkError, untouched } = this;
    return { outcomes, losses: [...losses.values()], errors: [...errors], checkError, untouched };
  }

  private skip(objects: readonly Generated[]): void {
    for (const object of objects) this.record(object, { code: 'skipped', why: 'stopped' });
  }
}
