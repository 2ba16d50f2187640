// What the backups and the Events tell of an object that does not exist. Finding no record proves nothing.
import { readPrunedEvents, type PrunedRecord } from '../cluster/api/events.ts';
import type { Client } from '../cluster/http/client.ts';
import { idOf, namespacesOf, type ConfigName } from '../model/names.ts';
import { groupBy } from '../util/collections.ts';
import { bestOf, deletionsOf, hasCopy, type Backups } from './find.ts';
import { timeOfRun } from './format.ts';
import type { DeletedObject } from './reader.ts';

export interface Trace {
  object: ConfigName;
  /** The last time that we are known to have deleted it in this cluster. */
  deleted?: { at?: number; run?: string; source: 'backup' | 'event'; isInCluster?: boolean };
  /** The backup at hand to restore it from. It may be another cluster's. */
  copy?: DeletedObject;
  /** Why the backups in its namespace were not searched. */
  unsearched?: string;
  isFromFiles: boolean;
}

export async function traceObjects(
  objects: readonly ConfigName[],
  { runs, unsearched }: Backups,
  client: Client | undefined,
  signal: AbortSignal,
): Promise<Trace[]> {
  const deletions = await deletionsOf(objects, runs);
  const records = client ? await readPrunedEvents(client, namespacesOf(objects), signal) : [];
  const events = groupBy(records, ({ object }) => idOf(object));
  return [...new Map(objects.map((object) => [idOf(object), object]))].map(([id, object]) => {
    const best = bestOf(deletions.get(id) ?? []);
    return {
      object,
      deleted: lastDeletion(deletions.get(id) ?? [], events.get(id)?.[0]),
      copy: best && hasCopy(best) ? best : undefined,
      unsearched: unsearched.get(object.namespace) ?? unsearched.get(undefined),
      isFromFiles: client === undefined,
    };
  });
}

/** `deletions` are newest first. */
export function lastDeletion(deletions: readonly DeletedObject[], event: PrunedRecord | undefined): Trace['deleted'] {
  const last = deletions.find(({ run }) => run.origin === 'this-cluster')?.run;
  // Anybody who may create Events can write one, and its run goes into a command.
  const eventRun = event?.run !== undefined && timeOfRun(event.run) !== undefined ? event.run : undefined;
  const isEventLater = eventRun !== undefined && eventRun > (last?.name ?? '');
  if (last && !isEventLater) return { at: timeOfRun(last.name), run: last.name, source: 'backup' };
  return event && { at: event.at, run: eventRun, source: 'event', isInCluster: event.isInCluster };
}
