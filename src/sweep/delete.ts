import { merge } from '../model/merge.ts';
import { kindAndName, namespacesOf } from '../model/names.ts';
import { isRemoved } from '../model/outcome.ts';
import { referencesTo, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { mentionsThroughCopies } from '../plan/mention-graph.ts';
import { chunks, groupBy } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { inLanes } from './lanes.ts';
import type { Ledger } from './ledger.ts';
import type { PutBack } from './put-back.ts';
import { complete, type Round } from './round.ts';
import { WayBack } from './way-back.ts';

interface Batch extends Round {
  /** With the workloads of the batch's namespaces as they are now. */
  latest: Snapshot;
  wayBack: WayBack;
  putBack: PutBack;
  onSent: (object: Generated) => void;
}

/** What names an object has its turn first, so whatever spares an object also spares all that hangs on it. */
export async function deleteInBatches(
  round: Round,
  putBack: PutBack,
  onRemoved: (object: Generated) => void,
): Promise<void> {
  const { snapshot, copies, ledger, sweep } = round;
  const wayBack = new WayBack(copies, ledger, sweep);
  const total = ledger.planned.length;
  let done = total - ledger.pending().length;
  const onSent = (object: Generated): void => {
    if (isRemoved(ledger.outcomeOf(object))) onRemoved(object);
    sweep.onProgress({ step: 'deleting', done: ++done, total });
  };

  for (const groups of chunks(round.groups, sweep.batchSize, ({ objects }) => ledger.pending(objects).length)) {
    const namespaces = namespacesOf(ledger.pending(groups.flatMap(({ objects }) => objects)));
    if (namespaces.length === 0) continue;
    const latest = merge(snapshot, complete(await sweep.cluster.readWorkloads(namespaces, sweep.signal)));
    putBack.reconsider(latest, snapshot);
    const batch = { ...round, latest, wayBack, putBack, onSent };
    for (const layer of groupBy(groups, ({ depth }) => depth).values()) {
      const turns = layer.map(({ objects }) => objects).filter((objects) => ledger.pending(objects).length > 0);
      await inLanes(
        turns,
        ([first]) => first,
        ledger,
        (objects) => deleteTogether(objects, batch).finally(() => keepWhatStaysWhole(objects, batch)),
      );
    }
  }
}

/** `objects` is a single one, or a cycle. */
async function deleteTogether(objects: readonly Generated[], batch: Batch): Promise<void> {
  const { latest, wayBack, ledger, sweep } = batch;
  const { cluster, signal } = sweep;
  const going = objects.filter((object) => !ledger.isGone(object));
  const ids = new Set(going.map(({ id }) => id));
  const mayGo = (object: Generated): boolean => {
    const reference = ledger.isPending(object) && standingMentionOf(object, latest, ledger, ids);
    if (reference) ledger.spare(object, { code: 'mentioned', reference });
    return ledger.isPending(object);
  };

  for (const object of going) {
    if (mayGo(object)) await wayBack.ensure(object);
    if (!ledger.isPending(object)) return;
    // No order is safe in a cycle, so the server is asked about each of its objects before the first goes.
    const answer = going.length > 1 && (await cluster.delete(object, { dryRun: true, signal }));
    if (answer && answer.code !== 'deleted')
      return ledger.record(object, answer.code === 'unknown' ? { ...answer, code: 'failed' } : answer);
  }
  if (!going.every(mayGo)) return;
  for (const object of going) {
    // A signal does not cut a cycle in two, but a check that finds the rest of it needed does.
    if ('reason' in (ledger.outcomeOf(object) ?? {})) return;
    ledger.record(object, await cluster.delete(object, { signal: object === going[0] ? signal : undefined }));
    batch.onSent(object);
    if (!ledger.isGone(object)) return;
  }
}

/** If one object of a cycle stays, the others stay too, or come back. */
function keepWhatStaysWhole(objects: readonly Generated[], { mentions, ledger, putBack }: Batch): void {
  if (objects.length === 1 || objects.every((object) => ledger.isGone(object))) return;
  const ids = new Set(objects.map(({ id }) => id));
  for (const object of objects) {
    const reference = mentionsThroughCopies(mentions, object.id).find(({ referrer }) => ids.has(referrer.id));
    if (!reference) continue;
    ledger.spare(object, { code: 'mentioned', reference });
    putBack.add(object, { code: 'mentioned', reference });
  }
}

/**
 * The last guard: an object goes only if all that names it is gone, or goes together with it. Gives a mention by an
 * object that was to go and has not. It shares nothing with the planner, so a mistake there cannot delete what is named.
 */
export function standingMentionOf(
  object: Generated,
  latest: Snapshot,
  ledger: Pick<Ledger, 'isGone' | 'isGarbage'>,
  together: ReadonlySet<string>,
): Reference | undefined {
  // An unused copy is no obstacle, but it goes with the object, so what names the copy is.
  const ids = new Set([object.id]);
  for (const id of ids) {
    for (const reference of referencesTo(latest, { id })) {
      const { referrer, whileUsed } = reference;
      if (together.has(referrer.id) || ledger.isGone(referrer)) continue;
      if (whileUsed && latest.generated.has(referrer.id)) ids.add(referrer.id);
      else if (ledger.isGarbage(referrer)) return reference;
      else
        throw new Failure(
          `refusing to delete ${kindAndName(object)}, which ${kindAndName(referrer)} still names; this is a bug in cfg-gc, please report it`,
        );
    }
  }
  return undefined;
}
