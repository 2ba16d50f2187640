// Creates deleted objects again from their backups: for `restore`, and for a run that repairs a loss.
import { recreate } from '../cluster/api/recreate.ts';
import type { Client } from '../cluster/http/client.ts';
import { idOf, type ConfigName } from '../model/names.ts';
import type { Selection } from '../model/plan.ts';
import { matches } from '../model/selector.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Breakage } from '../plan/broken.ts';
import { groupBy } from '../util/collections.ts';
import { messageOf } from '../util/failure.ts';
import { stringMapAt, type JsonObject } from '../util/json.ts';
import { sideBySide } from '../util/waiting.ts';
import type { Decrypt } from './encryption.ts';
import { bestOf, deletionsOf } from './find.ts';
import { objectIn, readEntries, type DeletedObject, type Run } from './reader.ts';

export type RestoreOutcome =
  { code: 'restored'; ownershipError?: string } | { code: 'exists' } | { code: 'failed'; error: string };

/** The content of each object whose copy can be read, one at a time. */
export async function* savedContents(
  objects: readonly DeletedObject[],
  decrypt?: Decrypt,
): AsyncGenerator<[DeletedObject, JsonObject]> {
  for (const [run, group] of groupBy(objects, (object) => object.run)) {
    const waiting = new Map(group.map((object) => [idOf(object), object]));
    for await (const entry of readEntries(run)) {
      const object = waiting.get(idOf(entry));
      const content = object && (await objectIn(run, entry, decrypt));
      if (!object || typeof content !== 'object') continue;
      waiting.delete(idOf(entry));
      yield [object, content];
    }
  }
}

interface RestoreOptions {
  decrypt?: Decrypt;
  pins?: (object: DeletedObject) => boolean;
  dryRun?: boolean;
  signal: AbortSignal;
  onProgress?: (done: number) => void;
}

/** Gives the outcomes by id. An object that a signal left untried has none. */
export async function restoreObjects(
  objects: readonly DeletedObject[],
  client: Client,
  { decrypt, pins, dryRun, signal, onProgress }: RestoreOptions,
): Promise<Map<string, RestoreOutcome>> {
  const outcomes = new Map<string, RestoreOutcome>();
  await sideBySide(savedContents(objects, decrypt), async ([object, content]) => {
    if (signal.aborted) return;
    const outcome = await recreate(client, object, content, { pin: pins?.(object), dryRun }).then(
      ({ created, ownershipError }): RestoreOutcome =>
        created ? { code: 'restored', ownershipError } : { code: 'exists' },
      (error: unknown): RestoreOutcome => ({ code: 'failed', error: messageOf(error) }),
    );
    outcomes.set(idOf(object), outcome);
    onProgress?.(outcomes.size);
  });
  for (const id of signal.aborted ? [] : objects.map(idOf))
    if (!outcomes.has(id))
      outcomes.set(id, { code: 'failed', error: 'the backup changed, or could not be read a second time' });
  return outcomes;
}

// Finds what an earlier run deleted and a pod needs now, as after a revert that came too late to be put back.

export interface MissingAgain {
  object: DeletedObject;
  /** Why the run only warns of it. */
  obstacle?: 'only-rollback' | 'encrypted' | 'no-copy' | 'pinned' | 'not-allowed';
}

interface RepairScope {
  snapshot: Snapshot;
  selector: Selection['selector'];
  /** False under `--plan` and `--settle none`, which create nothing. */
  mayCreate: boolean;
}

/** `breakages` are those that the run's selection covers, as far as names tell. */
export async function findRepairs(
  breakages: readonly Breakage[],
  runs: readonly Run[],
  { snapshot, selector, mayCreate }: RepairScope,
): Promise<MissingAgain[]> {
  const missing: ConfigName[] = breakages.map((breakage) => breakage.missing);
  const ownRuns = runs.filter(({ origin }) => origin === 'this-cluster');
  const deleted = [...(await deletionsOf(missing, ownRuns)).values()].flatMap((deletions) => bestOf(deletions) ?? []);

  const leftOutByLabels = new Set<DeletedObject>();
  for await (const [object, content] of savedContents(deleted))
    if (!matches(selector, stringMapAt(content, 'metadata', 'labels'))) leftOutByLabels.add(object);

  const stopsPods = new Set(breakages.flatMap((each) => (each.impact === 'live' ? [idOf(each.missing)] : [])));
  const obstacleTo = (object: DeletedObject): MissingAgain['obstacle'] => {
    if (object.availability === 'encrypted') return 'encrypted';
    if (object.availability !== 'ready') return 'no-copy';
    if (!stopsPods.has(idOf(object))) return 'only-rollback';
    if (snapshot.namespaceKeepSettings.get(object.namespace)?.pinned) return 'pinned';
    return mayCreate ? undefined : 'not-allowed';
  };
  return deleted
    .filter((object) => !leftOutByLabels.has(object))
    .map((object) => ({ object, obstacle: obstacleTo(object) }));
}
