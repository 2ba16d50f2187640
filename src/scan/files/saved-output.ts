import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { groupKindOf, isBuiltIn, isNamespaceName, type GroupKind } from '../../model/names.ts';
import type { Unchecked } from '../../model/snapshot.ts';
import { decodeText, MAX_DEPTH, parseDocuments, tooDeep } from '../../util/documents.ts';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { arrayAt, at, isObject, stringAt, type JsonObject } from '../../util/json.ts';
import { REQUIRED_SOURCES } from '../sources.ts';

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

/** One thing that a document holds. */
type Entry =
  | { is: 'object'; object: JsonObject }
  /** A list such as `PodList` shows that its kind was read, even if it is empty. */
  | { is: 'list'; type: GroupKind }
  | { is: 'too-deep'; place: string }
  /** Something that never was a Kubernetes object. `error` is for a caller that cannot go on without it. */
  | { is: 'other'; error: string };

const CORE_KINDS = new Set([...REQUIRED_SOURCES.map(({ kind }) => kind), 'Secret', 'List']);

/** Throws for an object or list that is damaged, since a part of it is then missing without a trace. */
function entriesIn(documents: readonly unknown[], file: string): Entry[] {
  return documents.flatMap((document, index) => {
    const place = documents.length > 1 ? `${file}, document ${index + 1}` : file;
    return entriesOf(document, place, undefined, 0);
  });
}

/** `inherited` is set inside a list: the items of a `PodList` may lack a kind of their own. */
function entriesOf(value: unknown, place: string, inherited: JsonObject | undefined, depth: number): Entry[] {
  if (depth > MAX_DEPTH) return [{ is: 'too-deep', place: place.replace(/, item .*/, '') }];
  if (Array.isArray(value))
    return value.flatMap((item, index) => entriesOf(item, `${place}, item ${index + 1}`, inherited, depth + 1));
  const object = isObject(value) ? { ...inherited, ...value } : {};
  const kind = stringAt(object, 'kind');
  const named = stringAt(object, 'metadata', 'name') !== undefined;
  if (kind?.endsWith('List') && !named && (object.items === null || Array.isArray(object.items))) {
    if (stringAt(object, 'metadata', 'continue'))
      throw new Failure(`${place} is one page of a longer list; save the whole list with kubectl get`);
    const ofItems = kind === 'List' ? {} : { apiVersion: object.apiVersion, kind: kind.slice(0, -4) };
    const items = entriesOf(arrayAt(object, 'items'), place, ofItems, depth + 1);
    return kind === 'List' ? items : [{ is: 'list', type: groupKindOf(ofItems) }, ...items];
  }
  if (kind === 'Kustomization' && !stringAt(object, 'apiVersion')?.includes('fluxcd.io'))
    return [{ is: 'other', error: `${place} is a kustomization, which must be built first; pass its folder to -k` }];
  if (kind && (named || stringAt(object, 'metadata', 'generateName')) && stringAt(object, 'apiVersion')) {
    checkKind(groupKindOf(object), place);
    checkNamespace(object, place);
    return [isDeeperThan(object, MAX_DEPTH) ? { is: 'too-deep', place } : { is: 'object', object }];
  }
  const error = `${place} is not a Kubernetes object: it needs an apiVersion, a kind and a metadata.name. If it was cut off, save it again`;
  if (inherited || looksCutOff(object)) throw new Failure(error);
  return [{ is: 'other', error }];
}

/** A `configmap` would pass for an object of some other kind, and be left out of the plan. */
function checkKind(type: GroupKind, place: string): void {
  const letters = type.kind.normalize('NFKC').replace(/\W/g, '').toLowerCase();
  const meant = [...CORE_KINDS].find((kind) => kind.toLowerCase() === letters);
  if (meant && meant !== type.kind && isBuiltIn(type))
    throw new Failure(`${place} has a misspelled kind; write kind: ${meant}`);
}

/** Read as absent, a namespace such as `2024` would put the object into another one. */
function checkNamespace(object: JsonObject, place: string): void {
  const namespace = at(object, 'metadata', 'namespace') ?? '';
  if (typeof namespace !== 'string')
    throw new Failure(`${place} has a metadata.namespace that is not a string; put the value in quotes`);
  if (namespace !== '' && !isNamespaceName(namespace))
    throw new Failure(`${place} has a metadata.namespace that is not a valid namespace name; correct it`);
}

/** kubectl sorts the keys, so `items` and `data` come before `kind`, and `kind` before the name. */
function looksCutOff(object: JsonObject): boolean {
  if (stringAt(object, 'apiVersion') === undefined) return false;
  return CORE_KINDS.has(stringAt(object, 'kind') ?? '') || ['items', 'data', 'binaryData'].some((key) => key in object);
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(child, levels - 1));
}

/**
 * `kubectl cluster-info dump` prints each container's log between its lists.
 * Line breaks stay, so that an error has the file's own line number.
 */
function withoutLogs(text: string, file: string): string {
  const start = /^==== START (logs for container \S+ of pod \S+ ====)/gm;
  const parts: string[] = [];
  let from = 0;
  for (let found = start.exec(text); found; found = start.exec(text)) {
    // A log may quote other markers, and need not end with a line break.
    const marker = `==== END ${found[1]}`;
    const end = text.indexOf(marker, found.index);
    if (end < 0)
      throw new Failure(`${file} ends in the middle of a container's log; run kubectl cluster-info dump again`);
    parts.push(text.slice(from, found.index), lineBreaksOf(text.slice(found.index, end)));
    from = start.lastIndex = end + marker.length;
  }
  return parts.join('') + text.slice(from);
}

function lineBreaksOf(text: string): string {
  return text.replace(/[^\n]+/g, '');
}

const MAX_MIB = 256;

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder',
};

interface InputFile {
  /** For messages. */
  name: string;
  text: string;
  /** The user named its folder, and not the file itself. */
  isInFolder: boolean;
}

/** Files, folders with their subfolders, or `-`, one file at a time. `flag` is the one that named the paths. */
async function* readInputFiles(paths: readonly string[], flag: string, host: Host): AsyncGenerator<InputFile> {
  const room = { bytes: MAX_MIB * 2 ** 20 };
  for (const path of paths) {
    for (const file of filesAt(path, flag))
      yield { ...(await readInputFile(file, flag, host, room)), isInFolder: file !== path };
  }
}

/** A file, or standard input for `-`. `room` is shared by all the files of one flag. */
export async function readInputFile(
  file: string,
  flag: string,
  host: Host,
  room = { bytes: MAX_MIB * 2 ** 20 },
): Promise<Omit<InputFile, 'isInFolder'>> {
  const name = file === '-' ? 'standard input' : file;
  const tooLarge = new Failure(`the input of ${flag} is larger than ${MAX_MIB} MiB; save fewer namespaces at a time`);
  try {
    if (file !== '-' && statSync(file).size > room.bytes) throw tooLarge;
    const parts: Buffer[] = [];
    const stream = addAbortSignal(host.stop.signal, file === '-' ? host.stdin() : createReadStream(file));
    for await (const part of stream as AsyncIterable<Buffer>) {
      room.bytes -= part.length;
      if (room.bytes < 0) throw tooLarge;
      parts.push(part);
    }
    return { name, text: decodeText(Buffer.concat(parts), name) };
  } catch (error) {
    host.stop.signal.throwIfAborted();
    throw unreadable(name, flag, error);
  }
}

function unreadable(path: string, flag: string, error: unknown): Failure {
  if (error instanceof Failure) return error;
  const cause = CAUSES[codeOf(error) ?? ''] ?? messageOf(error);
  return new Failure(`cannot read ${path}: ${cause}; check the path given to ${flag}`);
}

function filesAt(path: string, flag: string): string[] {
  try {
    const files = path !== '-' && statSync(path).isDirectory() ? filesUnder(path) : [path];
    if (files.length === 0)
      throw new Failure(`the folder ${path} has no .yaml, .yml or .json file; check the path given to ${flag}`);
    return files;
  } catch (error) {
    throw unreadable(path, flag, error);
  }
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesUnder(path) : /\.(ya?ml|json)$/i.test(entry.name) ? [path] : [];
    })
    .sort();
}
