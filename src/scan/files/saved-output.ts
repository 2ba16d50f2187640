import type { GroupKind } from '../../model/names.ts';
import type { Unchecked } from '../../model/snapshot.ts';
import { decodeText, MAX_DEPTH, parseDocuments, tooDeep } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import type { JsonObject } from '../../util/json.ts';
import { readInputFiles, type InputFile } from './input-files.ts';
import { entriesIn, type Entry } from './manifests.ts';
import { withoutLogs } from './dump-logs.ts';

export interface SavedOutput {
  objects: JsonObject[];
  /** The kinds that have a list of their own, which may be empty. */
  listed: GroupKind[];
  /** The files and objects that were not understood. */
  unread: Unchecked[];
}

/** What `-f` names. It goes on past what it cannot use, because it only previews. */
export async function readSavedOutput(paths: readonly string[], host: Host): Promise<SavedOutput> {
  const saved: SavedOutput = { objects: [], listed: [], unread: [] };
  for await (const file of readInputFiles(paths, '-f', host)) {
    const entries = entriesOfFile(file);
    for (const entry of entries) {
      if (entry.is === 'object') saved.objects.push(entry.object);
      else if (entry.is === 'list') saved.listed.push(entry.type);
      else if (entry.is === 'too-deep')
        saved.unread.push({ source: entry.place, message: `nested more than ${MAX_DEPTH} levels deep` });
      else if (!file.isInFolder) throw new Failure(entry.error);
    }
    if (entries.some(({ is }) => is === 'other'))
      saved.unread.push({ source: file.name, message: 'not a Kubernetes object' });
  }
  return saved;
}

function entriesOfFile({ name, text }: InputFile): Entry[] {
  try {
    return entriesIn(parseDocuments(withoutLogs(text, name), name), name);
  } catch (error) {
    // A damaged file of objects stays an error: `check` would report what it lost as missing from the cluster.
    if (!(error instanceof Failure) || /\b(apiVersion|kind)["']?\s*:/.test(text)) throw error;
    return [{ is: 'other', error: error.message }];
  }
}

/** Declared manifests protect objects, so anything in them that is not understood is an error. */
export async function readManifests(path: string, flag: string, host: Host): Promise<JsonObject[]> {
  const objects: JsonObject[][] = [];
  for await (const { name, text } of readInputFiles([path], flag, host)) objects.push(allObjectsIn(text, name));
  return objects.flat();
}

export function objectsInText(bytes: Buffer, name: string): JsonObject[] {
  return allObjectsIn(decodeText(bytes, name), name);
}

function allObjectsIn(text: string, name: string): JsonObject[] {
  return entriesIn(parseDocuments(text, name), name).flatMap((entry) => {
    if (entry.is === 'too-deep') throw tooDeep(entry.place);
    if (entry.is === 'other') throw new Failure(entry.error);
    return entry.is === 'object' ? [entry.object] : [];
  });
}
