import { isSameVersion, type Generated } from '../model/snapshot.ts';
import { chunks } from '../util/collections.ts';
import { isObject, objectAt, parseJson, type JsonObject } from '../util/json.ts';
import { Ledger } from './ledger.ts';
import type { Sweep } from './ports.ts';

/** Gives the whole of an object, to create it again. */
export type Copies = (object: Generated) => JsonObject | undefined;

/** The most that is held in memory at a time. */
const ROUND_BYTES = 64 * 2 ** 20;

/** What the backup cannot give back has to be held in memory. */
function isHeld({ kind }: Generated, { backup, settle }: Sweep): boolean {
  return settle !== 'none' && !backup?.readsBack(kind);
}

/** Nearly every run is one round. Many large Secrets take several, each of which is checked before the next begins. */
export function roundsOf(objects: readonly Generated[], sweep: Sweep): Generated[][] {
  return [...chunks(objects, ROUND_BYTES, (object) => (isHeld(object, sweep) ? object.totalBytes : 0))];
}

export async function takeCopies(round: readonly Generated[], ledger: Ledger, sweep: Sweep): Promise<Copies> {
  const held = new Map<Generated, Buffer>();
  const objects = ledger.pending(round).filter((object) => isHeld(object, sweep));
  await fetchUnchanged(
    objects,
    ledger,
    sweep,
    (object, whole) => void held.set(object, Buffer.from(JSON.stringify(whole))),
  );
  return (object) => {
    const whole = held.has(object) ? parseJson(String(held.get(object))) : sweep.backup?.read(object);
    return isObject(whole) ? whole : undefined;
  };
}

/** Hands over, once, exactly the versions that were judged, and closes the ledger on objects that have moved on. */
export async function fetchUnchanged(
  objects: readonly Generated[],
  ledger: Ledger,
  { cluster, signal }: Sweep,
  take: (object: Generated, whole: JsonObject) => void | Promise<void>,
): Promise<void> {
  const unseen = new Set(objects);
  const taken: Promise<void>[] = [];
  const takeOnce = async (object: Generated, whole: JsonObject): Promise<void> => {
    if (!unseen.delete(object)) return;
    if (!isSameVersion(object, objectAt(whole, 'metadata')))
      return ledger.record(object, { code: 'skipped', why: 'changed' });
    taken.push((async () => take(object, whole))());
    await taken.at(-1);
  };
  await cluster.fetch(objects, takeOnce, signal);
  // A request that was repeated has dropped what its first attempt had started.
  await Promise.all(taken);
  for (const object of unseen) ledger.record(object, { code: 'gone' });
}
