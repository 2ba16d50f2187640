// The order of the deletes, and the last guard before each.
import pLimit from 'p-limit';
import { deleteObject } from '../cluster/api/delete.ts';
import { kindAndName, namespacesOf } from '../model/names.ts';
import { referencesTo, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { mentionsThroughCopies, type Group } from '../plan/mention-graph.ts';
import { chunks, groupBy } from '../util/collections.ts';
import { BUG, Failure } from '../util/failure.ts';
import { wholeSnapshot } from './cluster.ts';
import type { Ledger } from './ledger.ts';
import type { Pass } from './put-back.ts';

/** Writes cost a server more than reads, and get no faster with more at once. */
const LANES = 16;

/** What names an object has its turn first, so whatever spares an object also spares all that it needs. */
export async function deleteInOrder(groups: readonly Group[], pass: Pass): Promise<void> {
  const { ledger, putBack, sweep } = pass;
  for (const batch of chunks(groups, sweep.batchSize, ({ objects }) => ledger.pending(objects).length)) {
    const namespaces = namespacesOf(ledger.pendingIn(batch));
    if (namespaces.length === 0) continue;
    const latest = putBack.reconsider(wholeSnapshot(await sweep.cluster.readWorkloads(namespaces, sweep.signal)));

    const namersFirst = batch.toSorted((a, b) => a.depth - b.depth);
    for (const layer of groupBy(namersFirst, ({ depth }) => depth).values()) {
      const turns = layer.flatMap(({ objects }) => {
        const [object] = ledger.pending(objects);
        return object ? [{ object, objects }] : [];
      });
      await inLanes(turns, ledger, ({ objects }) =>
        deleteTogether(objects, latest, pass).finally(() => keepCycleWhole(objects, pass)),
      );
    }
    if (sweep.settle === 'none') ledger.tickOff(ledger.toCheckBy(Infinity));
  }
}

/**
 * Makes changes side by side. Among several namespaces, the first change for each namespace and kind goes ahead of the
 * others there, so a webhook that hangs takes up one lane and not all. An error stops the run, and what is under way
 * still ends.
 */
export async function inLanes<Change extends { object: Generated }>(
  changes: readonly Change[],
  ledger: Ledger,
  make: (change: Change) => Promise<void>,
): Promise<void> {
  const lanes = pLimit(LANES);
  const makeAll = async (some: readonly Change[]): Promise<void> => {
    await lanes.map(some, (change) => make(change).catch((error: unknown) => ledger.stop(error)));
  };
  if (namespacesOf(changes.map(({ object }) => object)).length === 1) return makeAll(changes);

  const places = groupBy(changes, ({ object }) => `${object.namespace}/${object.kind}`);
  await Promise.all([...places.values()].map((all) => makeAll(all.slice(0, 1)).then(() => makeAll(all.slice(1)))));
}

/** `objects` is a single one, or a cycle: several that name each other. */
async function deleteTogether(objects: readonly Generated[], latest: Snapshot, { ledger, sweep }: Pass): Promise<void> {
  const { cluster, signal } = sweep;
  const going = objects.filter((object) => !ledger.isGone(object));
  const ids = new Set(going.map(({ id }) => id));
  const mayGo = (object: Generated): boolean => {
    const reference = ledger.isPending(object) ? standingMentionOf(object, latest, ledger, ids) : undefined;
    if (reference) ledger.spare(object, { code: 'mentioned', reference });
    return ledger.isPending(object);
  };

  // No order is safe in a cycle, so the server is asked about each of its objects before the first goes.
  for (const object of going.length > 1 ? going : []) {
    if (!mayGo(object)) return;
    const answer = await deleteObject(cluster.client, object, true, signal);
    if (answer.code !== 'deleted')
      return ledger.record(object, answer.code === 'unknown' ? { ...answer, code: 'failed' } : answer);
  }
  if (!going.every(mayGo)) return;

  for (const object of going) {
    // A signal does not cut a cycle in two, but a check that finds the rest of it needed does.
    const hasStartedCycle = object !== going[0];
    if (ledger.isSpared(object)) return;
    ledger.record(object, await deleteObject(cluster.client, object, false, hasStartedCycle ? undefined : signal));
    sweep.onProgress(`Deleted ${ledger.sent.size} of ${ledger.planned.length}`);
    if (!ledger.isGone(object)) return;
  }
}

/** If one object of a cycle stays, the others stay too, or come back. */
function keepCycleWhole(objects: readonly Generated[], { ledger, putBack }: Pass): void {
  if (objects.length === 1 || objects.every((object) => ledger.isGone(object))) return;
  const ids = new Set(objects.map(({ id }) => id));
  for (const object of objects) {
    const reference = mentionsThroughCopies(ledger.mentions, object.id).find(({ referrer }) => ids.has(referrer.id));
    if (!reference) continue;
    ledger.spare(object, { code: 'mentioned', reference });
    putBack.add(object, { code: 'mentioned', reference });
  }
}

/**
 * The last guard: an object goes only if all that names it is gone, or goes together with it. Gives a mention by an
 * object that was to go and has not. It uses no verdict, so a wrong one cannot delete what the scan found to be named.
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
          `refusing to delete ${kindAndName(object)}, which ${kindAndName(referrer)} still names; ${BUG}`,
        );
    }
  }
  return undefined;
}
