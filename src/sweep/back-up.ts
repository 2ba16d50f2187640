// An object is deleted only once its backup is safe or, under --no-backup, if the server would take it again.
import pLimit from 'p-limit';
import type { Copy } from '../backup/format.ts';
import type { RunBackup, Unsaved } from '../backup/save.ts';
import { readFreePlaces } from '../cluster/api/access.ts';
import type { Recreation } from '../cluster/api/recreate.ts';
import { kindAndName } from '../model/names.ts';
import { isRemoved } from '../model/outcome.ts';
import { isSameVersion, type Generated } from '../model/snapshot.ts';
import type { Group } from '../plan/mention-graph.ts';
import { groupBy } from '../util/collections.ts';
import { objectAt, parseJson, type JsonObject } from '../util/json.ts';
import { cancelling } from '../util/waiting.ts';
import type { Refusal } from './cluster.ts';
import { deleteInOrder, inLanes } from './delete.ts';
import type { Pass } from './put-back.ts';

/** `part` is in the order of its deletes, and fits in memory. */
export async function backUpAndDelete(part: readonly Group[], pass: Pass): Promise<void> {
  const { ledger, sweep } = pass;
  const copies = await fetchCopies(ledger.pendingIn(part), pass);
  if (!sweep.backup) {
    await holdInMemory(copies, pass);
    return deleteInOrder(part, pass);
  }

  // Under a tight quota on Secrets, each turn's deletes make room for the next turn's backup.
  while (ledger.pendingIn(part).length > 0) {
    const freedBefore = ledger.freedPlaces();
    const unsaved = await savePending(copies, sweep.backup, pass);
    await deleteInOrder(withoutUnsaved(part, unsaved), pass);
    if (unsaved.size === 0) return;

    const freed = ledger.freedPlaces();
    for (const [object, obstacle] of unsaved) {
      const hasMoreRoom = (freed.get(object.namespace) ?? 0) > (freedBefore.get(object.namespace) ?? 0);
      const mayFitNow = obstacle.by === 'quota' && hasMoreRoom;
      if (!mayFitNow && ledger.isPending(object))
        ledger.record(object, { code: 'skipped', why: 'not-saved', obstacle });
    }
  }
}

async function fetchCopies(objects: readonly Generated[], { ledger, sweep }: Pass): Promise<Copy[]> {
  const jsonOf = (whole: JsonObject, object: Generated): Buffer | 'changed' =>
    isSameVersion(object, objectAt(whole, 'metadata')) ? Buffer.from(JSON.stringify(whole)) : 'changed';
  const found = await sweep.cluster.fetch(objects, jsonOf, sweep.signal);
  return ledger.pending(objects).flatMap((object) => {
    const json = found.get(object);
    if (json instanceof Buffer) return [{ object, json }];
    ledger.record(object, json === 'changed' ? { code: 'skipped', why: 'changed' } : { code: 'gone' });
    return [];
  });
}

/** A group also waits for the groups that name it. */
function withoutUnsaved(groups: readonly Group[], unsaved: Unsaved): Group[] {
  const waiting = new Set<Group>();
  for (const group of groups) {
    const isUnsaved = group.objects.some((object) => unsaved.has(object));
    if (isUnsaved || group.namers.some((namer) => waiting.has(namer))) waiting.add(group);
  }
  return groups.filter((group) => !waiting.has(group));
}

/** Gives what could not be saved. */
async function savePending(copies: readonly Copy[], backup: RunBackup, pass: Pass): Promise<Unsaved> {
  const { ledger, sweep } = pass;
  const pending = copies.filter(({ object }) => ledger.isPending(object));
  const unsaved = await backup.save(pending, ledger.freedPlaces(), sweep.signal);
  for (const neighbors of groupBy(pending, ({ object }) => object.namespace).values()) {
    const blocked = neighbors.filter(({ object }) => unsaved.get(object)?.by === 'quota');
    const stillUnsaved = await saveInPlaceOfOldest(blocked, neighbors, backup, pass);
    for (const { object } of blocked) if (stillUnsaved && !stillUnsaved.has(object)) unsaved.delete(object);
  }
  return unsaved;
}

/**
 * The one exception to "back up first". An exactly full quota would stop the backup, and so the deletes that would
 * free it, for good. So the oldest Secret goes first, and the backup takes its place. A second one then frees a place.
 * Gives what is still not saved, or nothing where the exception does not apply.
 */
async function saveInPlaceOfOldest(
  blocked: Copy[],
  all: Copy[],
  backup: RunBackup,
  pass: Pass,
): Promise<Unsaved | void> {
  const { ledger, putBack, sweep } = pass;
  const isFreeToGo = ({ object }: Copy): boolean =>
    object.kind === 'Secret' && ledger.isPending(object) && !ledger.isNamedByPending(object);
  const [oldest, second] = blocked.filter(isFreeToGo);
  // If the run has freed a place before, another writer has taken it, and would take the next one too.
  if (!oldest || !second || ledger.freedPlaces().has(oldest.object.namespace)) return;
  if (!(await backup.needsOnePlaceFor([oldest, second], sweep.signal))) return;

  putBack.held.set(oldest.object, oldest.json);
  await deleteInOrder([{ objects: [oldest.object], namers: [], depth: 0 }], pass);
  if (!isRemoved(ledger.outcomeOf(oldest.object))) return void putBack.held.delete(oldest.object);

  // Memory has the only copy now, so no signal ends this write.
  const ordered = [...new Set([oldest, second, ...all])];
  const unsaved = await cancelling(undefined, (never) => backup.save(ordered, ledger.freedPlaces(), never));
  if (unsaved.has(oldest.object)) putBack.add(oldest.object, undefined);
  else putBack.held.delete(oldest.object);
  return unsaved;
}

/** A request holds its object several times over, so few that are larger than this are under way at once. */
const LARGE_BYTES = 256 * 1024;

/** Skips what could not be put back. */
async function holdInMemory(copies: readonly Copy[], pass: Pass): Promise<void> {
  const { ledger, putBack, sweep } = pass;
  const { cluster, signal } = sweep;
  for (const { object, json } of copies) putBack.held.set(object, json);
  if (sweep.settle === 'none') return;

  const underQuota: (Refusal & { by: 'quota'; object: Generated })[] = [];
  const largeRequests = pLimit(2);
  await inLanes(copies, ledger, async ({ object, json }) => {
    if (!ledger.isPending(object)) return;
    const ask = (): Promise<Recreation | Refusal> =>
      cluster.recreate(object, objectAt(parseJson(json.toString())), { dryRun: true, signal });
    const answer = await (json.length > LARGE_BYTES ? largeRequests(ask) : ask());
    signal.throwIfAborted();
    if (!('by' in answer)) return;
    if (answer.by === 'quota') underQuota.push({ ...answer, object });
    else if (answer.by === 'admission')
      ledger.record(object, { code: 'skipped', why: 'cannot-come-back', by: 'admission', error: answer.error });
    else
      ledger.stopIn(
        object.namespace,
        `cannot check that ${kindAndName(object)} could be put back: ${answer.error}; try again, or pass --settle none to delete without putting back`,
      );
  });

  // A full quota is no obstacle if the deletes leave room for one object.
  for (const refusals of groupBy(underQuota, ({ object }) => `${object.namespace}/${object.kind}`).values()) {
    const [{ object: first, freePlaces }] = refusals;
    const listed = await readFreePlaces(cluster.client, first.kind, [first.namespace], signal);
    if (Math.min(freePlaces, ...listed.values()) + refusals.length > 0) continue;
    for (const { object, error } of refusals)
      ledger.record(object, { code: 'skipped', why: 'cannot-come-back', by: 'quota', error });
  }
}
