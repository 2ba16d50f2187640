import { Client } from '../cluster/http/client.ts';
import { recreate } from '../cluster/api/recreate.ts';
import { idOf } from '../model/names.ts';
import { groupBy } from '../util/collections.ts';
import { Failure, messageOf } from '../util/failure.ts';
import { sideBySide } from '../util/waiting.ts';
import { objectIn, type Contents } from './contents.ts';
import type { Decrypt } from './encryption.ts';
import type { Entry } from './format.ts';
import { readEntries, type Run } from './reader.ts';

const CHANGED = 'the backup changed, or could not be read a second time';

/** An object that a run deleted. */
export type Restorable = Contents['objects'][number] & { run: Run };

export type RestoreOutcome =
  { code: 'restored'; ownershipError?: string } | { code: 'exists' } | { code: 'failed'; error: string };

export interface RestoreOptions {
  decrypt?: Decrypt;
  pin: boolean;
  dryRun: boolean;
  signal: AbortSignal;
  onProgress: (done: number) => void;
}

/** Creates each object from its run's backup. Gives the outcomes by id; what a signal left untried has none. */
export async function restoreObjects(
  objects: readonly Restorable[],
  client: Client,
  { decrypt, pin, dryRun, signal, onProgress }: RestoreOptions,
): Promise<Map<string, RestoreOutcome>> {
  const create = async (run: Run, entry: Entry): Promise<RestoreOutcome> => {
    const saved = await objectIn(run, entry, decrypt);
    if (typeof saved === 'string') throw new Failure(CHANGED);
    const { created, ownershipError } = await recreate(client, entry, saved, { pin, dryRun });
    return created ? { code: 'restored', ownershipError } : { code: 'exists' };
  };
  const outcomes = new Map<string, RestoreOutcome>();
  for (const [run, group] of groupBy(objects, (object) => object.run)) {
    const waiting = new Set(group.map(idOf));
    await sideBySide(readEntries(run), async (entry) => {
      if (signal.aborted || !waiting.delete(idOf(entry))) return;
      outcomes.set(
        idOf(entry),
        await create(run, entry).catch((error: unknown) => ({ code: 'failed', error: messageOf(error) })),
      );
      onProgress(outcomes.size);
    });
    for (const id of signal.aborted ? [] : waiting) outcomes.set(id, { code: 'failed', error: CHANGED });
  }
  return outcomes;
}
