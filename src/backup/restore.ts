// Creates deleted objects again from their backups: for `restore`, and for a run that repairs a loss.
import { recreate } from '../cluster/api/recreate.ts';
import type { Client } from '../cluster/http/client.ts';
import { configNameOf, idOf, type ConfigName } from '../model/names.ts';
import { matches, type Labels, type Selector } from '../model/selector.ts';
import { ANY_ENDING } from '../plan/schemes.ts';
import { NameIndex } from '../references/resolve.ts';
import { summarize } from '../references/summary.ts';
import { groupBy } from '../util/collections.ts';
import { messageOf } from '../util/failure.ts';
import { stringMapAt, type JsonObject } from '../util/json.ts';
import { sideBySide } from '../util/waiting.ts';
import type { Decrypt } from './encryption.ts';
import { bestOf, deletionsOf } from './find.ts';
import { deletedBy, isReady, objectIn, readEntries, type DeletedObject, type Run } from './reader.ts';

export type RestoreOutcome =
  { code: 'restored'; ownershipError?: string } | { code: 'exists' } | { code: 'failed'; error: string };

/** By id. An object that a signal left untried has no outcome. */
export type Restored = ReadonlyMap<string, RestoreOutcome>;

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

export async function restoreObjects(
  objects: readonly DeletedObject[],
  client: Client,
  { decrypt, pins, dryRun, signal, onProgress }: RestoreOptions,
): Promise<Restored> {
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

/** The last deletion in this cluster of each of these objects, unless its copy shows that it lacked the labels. */
export async function deletedAmong(objects: ConfigName[], runs: Run[], selector: Selector): Promise<DeletedObject[]> {
  const deleted = [...(await deletionsOf(objects, runs.filter(isOwn))).values()].flatMap((each) => bestOf(each) ?? []);
  const labels = new Map<DeletedObject, Labels>();
  for await (const [object, content] of savedContents(deleted))
    labels.set(object, stringMapAt(content, 'metadata', 'labels'));
  return deleted.flatMap((object): DeletedObject[] => {
    const own = labels.get(object);
    if (own) return matches(selector, own) ? [object] : [];
    // A copy that could be read only once is not restored with its labels unseen.
    return [isReady(object) ? { ...object, availability: 'damaged' } : object];
  });
}

const isOwn = ({ origin }: Run): boolean => origin === 'this-cluster';

/** What these objects name in their own namespaces, and a run has deleted too. */
export async function deletedAndNamedBy(
  objects: DeletedObject[],
  runs: Run[],
  decrypt?: Decrypt,
): Promise<ConfigName[]> {
  const own = new Set(objects.map(idOf));
  const deleted = runs.filter(isOwn).flatMap(deletedBy);
  const index = new NameIndex(deleted.map((each) => ({ ...each, id: idOf(each) })).filter(({ id }) => !own.has(id)));
  const named = new Set<string>();
  for await (const [{ kind, namespace }, content] of savedContents(objects, decrypt)) {
    const names = summarize({ group: '', kind }, content, ANY_ENDING).mentions.flatMap(({ text }) =>
      index.namesIn(text),
    );
    for (const name of names) for (const id of index.idsNear(name, undefined, new Set([namespace]), '')) named.add(id);
  }
  return [...named].map(configNameOf);
}
