import { BACKUP_TYPE } from '../model/metadata-keys.ts';
import { idOf, type ConfigName } from '../model/names.ts';
import { protectedTypeOf } from '../tools/markers.ts';
import { objectAt, type JsonObject } from '../util/json.ts';
import type { Decrypt } from './encryption.ts';
import type { Entry } from './format.ts';
import { readEntries, type Run } from './reader.ts';

export type Availability = 'ready' | 'encrypted' | 'wrong-key' | 'not-saved' | 'damaged' | 'refused';

export interface Contents {
  objects: (ConfigName & { availability: Availability })[];
  problems: string[];
}

/** The only way from an entry to an object that may be created or printed. */
export async function objectIn(
  run: Run,
  entry: Entry,
  decrypt: Decrypt | undefined,
): Promise<JsonObject | 'encrypted' | 'wrong-key' | 'refused'> {
  const object = 'object' in entry ? entry.object : await decrypt?.(entry.age);
  if (!object) return decrypt ? 'wrong-key' : 'encrypted';
  return run.namespace !== undefined && isNeverDeleted(entry, object) ? 'refused' : object;
}

/** No run deletes these, so a backup in the cluster that has one is forged. */
function isNeverDeleted({ name }: ConfigName, object: JsonObject): boolean {
  const asCreated = { ...object, metadata: { ...objectAt(object, 'metadata'), name } };
  return object.type === BACKUP_TYPE || protectedTypeOf(asCreated) !== undefined;
}

/** What a run deleted, and which of it can be had. The manifest and the entries each make up for damage to the other. */
export async function contentsOf(run: Run, decrypt: Decrypt | undefined): Promise<Contents> {
  const problems = new Set(run.problem ? [run.problem] : []);
  const objects = new Map<string, Contents['objects'][number]>(
    run.objects.map(({ saved, ...name }) => [idOf(name), { ...name, availability: saved ? 'damaged' : 'not-saved' }]),
  );
  for await (const entry of readEntries(run, (problem) => problems.add(problem))) {
    if (run.notDeleted.has(idOf(entry))) continue;
    const { kind, namespace, name } = entry;
    const object = await objectIn(run, entry, decrypt);
    objects.set(idOf(entry), { kind, namespace, name, availability: typeof object === 'string' ? object : 'ready' });
  }
  const incomplete = [...objects.values()].some(({ availability }) => availability === 'damaged');
  if (incomplete && problems.size === 0) problems.add('it is cut off: some of the objects that it lists are missing');
  // The last one may be why the reading stopped, so it must not be lost among the others.
  const all = [...problems];
  return { objects: [...objects.values()], problems: [...all.splice(0, 1), ...all.splice(-1), ...all] };
}
