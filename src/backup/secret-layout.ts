// How a run's files become the keys of Secrets. docs/formats.md describes it for people.
//
// A run has the files of a folder. Its objects come in parts, each with entries and a manifest of its own, so that
// what is written is never changed, and damage stays within one part. Each file is cut into pieces, a key each.
import { finished } from 'node:stream/promises';
import { StringDecoder } from 'node:string_decoder';
import { brotliCompressSync, constants, createBrotliDecompress } from 'node:zlib';
import { BACKUP_LABEL, BACKUP_TYPE, keepSettingsIn } from '../model/metadata.ts';
import { groupBy } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { arrayAt, objectAt, stringAt, stringMapAt, type JsonObject } from '../util/json.ts';
import { formatBytes, parseTime } from '../util/text.ts';
import { FILES, FORMAT_VERSION, parseExpiry, timeOfRun } from './format.ts';
import { LACKS_PIECE } from './reader.ts';

export const PACKED_ENTRIES = `${FILES.entries}.br`;
/** Four fit in a Secret. It is a multiple of 3, so that the pieces can also be joined as base64. */
const PIECE_BYTES = 249_000;
/** More than any file that we write has. A forged one is cut off there. */
const MOST_PIECES = 44;
/** The most that one part may unpack to. As JSON, the largest object that a server takes has about 9 MiB. */
export const MOST_PART_BYTES = 10 * 2 ** 20;

/** Keys and their values. */
export type Pieces = [key: string, value: Buffer][];

/** The last piece is never full, which shows a reader that none is missing after it. */
export function piecesOf(run: string, part: number, name: string, bytes: Buffer): Pieces {
  return Array.from({ length: Math.floor(bytes.length / PIECE_BYTES) + 1 }, (_, index) => [
    `${run}_${String(part).padStart(4, '0')}_${name}_${String(index).padStart(3, '0')}`,
    bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
  ]);
}

interface Key {
  run: string;
  /** From 1. The outcomes are of the whole run, and have 0. */
  part: number;
  name: string;
  piece: number;
}

/** Undefined for a key that we do not write. */
export function parseKey(key: string): Key | undefined {
  const [, run = '', part, name = '', piece] = /^([^_]+)_(\d{4,6})_([a-z.]+)_(\d{3})$/.exec(key) ?? [];
  const isOurs = [PACKED_ENTRIES, FILES.manifest, FILES.outcomes].includes(name) && timeOfRun(run) !== undefined;
  return isOurs ? { run, part: Number(part), name, piece: Number(piece) } : undefined;
}

export interface BackupSecret {
  namespace: string;
  name: string;
  uid?: string;
  resourceVersion?: string;
  createdAt: number;
  format: string;
  isPinned: boolean;
  /** Whether keys may be removed from it. Any other Secret is only read. */
  mayRemove: boolean;
  mayAdd: boolean;
  /** The bytes of each key's value. */
  sizes: ReadonlyMap<string, number>;
  /** When the runs expire whose manifest starts in it. */
  expiries: ReadonlyMap<string, number>;
  /** In base64, and only of the keys that were asked for. */
  values: ReadonlyMap<string, string>;
}

/** Cuts a Secret down as it arrives, since together they may be larger than memory. Undefined for one that is no backup. */
export function asBackupSecret(secret: JsonObject, wantsValue: (key: string) => boolean): BackupSecret | undefined {
  const metadata = objectAt(secret, 'metadata');
  const format = stringMapAt(metadata, 'labels')[BACKUP_LABEL];
  if (secret.type !== BACKUP_TYPE || format === undefined) return undefined;

  const data = Object.entries(stringMapAt(secret, 'data'));
  const isOurs = format === String(FORMAT_VERSION) && data.every(([key]) => parseKey(key));
  const isOwned = arrayAt(metadata, 'ownerReferences').length + arrayAt(metadata, 'finalizers').length > 0;
  const isPinned = keepSettingsIn(metadata)?.pinned ?? false;
  const mayRemove = isOurs && !isOwned && !isPinned && secret.immutable !== true;
  // An annotation may have a tool copy the Secret, and with it all that is added, into other namespaces.
  const isAnnotated = Object.keys(objectAt(metadata, 'annotations')).length > 0;
  return {
    namespace: stringAt(metadata, 'namespace') ?? '',
    name: stringAt(metadata, 'name') ?? '',
    uid: stringAt(metadata, 'uid'),
    resourceVersion: stringAt(metadata, 'resourceVersion'),
    createdAt: parseTime(metadata.creationTimestamp) ?? 0,
    format,
    isPinned,
    mayRemove,
    mayAdd: mayRemove && !isAnnotated,
    sizes: new Map(data.map(([key, value]) => [key, Buffer.byteLength(value, 'base64')])),
    expiries: new Map(data.flatMap(([key, value]) => expiryIn(key, value))),
    values: new Map(data.filter(([key]) => wantsValue(key))),
  };
}

/** A manifest starts with its expiry, so that finding out what has expired takes no memory for the rest. */
function expiryIn(key: string, value: string): [run: string, expires: number][] {
  if (!key.endsWith(`_${FILES.manifest}_000`)) return [];
  const head = Buffer.from(value.slice(0, 100), 'base64').toString();
  const expires = parseExpiry(/^\{"format":\d+,"expires":"([^"]*)"/.exec(head)?.[1]);
  return expires === undefined ? [] : [[parseKey(key)?.run ?? '', expires]];
}

/** One file of a run, as the cluster has it. */
export interface StoredFile extends Omit<Key, 'piece'> {
  namespace: string;
  /** In order, up to the first that is missing. */
  pieces: { key: string; secret: BackupSecret }[];
  isWhole: boolean;
}

/** The files in one namespace's Secrets. Of two keys that are the same, the one in the older Secret counts. */
export function filesIn(secrets: readonly BackupSecret[]): StoredFile[] {
  const holders = new Map<string, BackupSecret>();
  for (const secret of secrets.toSorted((a, b) => b.createdAt - a.createdAt))
    for (const key of secret.sizes.keys()) holders.set(key, secret);
  const all = [...holders].flatMap(([key, secret]) => {
    const parsed = parseKey(key);
    return parsed ? [{ ...parsed, key, secret }] : [];
  });
  return [...groupBy(all, ({ run, part, name }) => `${run} ${part} ${name}`).values()].map((group) => {
    const [{ run, part, name, secret }] = group.sort((a, b) => a.piece - b.piece);
    const pieces = group.filter(({ piece }, index) => piece === index && index < MOST_PIECES);
    const last = pieces.at(-1);
    const isWhole = pieces.length === group.length && last?.secret.sizes.get(last.key) !== PIECE_BYTES;
    return { namespace: secret.namespace, run, part, name, pieces, isWhole };
  });
}

/** Brotli, since its window is large enough to find what the versions of one file have in common, and gzip's is not. */
export function pack(text: Buffer): Buffer {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_SIZE_HINT]: text.length };
  return brotliCompressSync(text, { params });
}

/** What is unpacked in one step is lost if that step meets damage. */
const STEPS = 64;

/** Gives the text up to any damage, and then throws. */
export async function* unpack(packed: Buffer): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  const texts: string[] = [];
  let size = 0;
  // Reading the stream as an iterator would drop the text that is waiting when the error comes.
  const unpacking = createBrotliDecompress({ chunkSize: 2 ** 20 }).on('data', (bytes: Buffer) => {
    size += bytes.length;
    if (size > MOST_PART_BYTES) unpacking.destroy(new Error('too large'));
    else texts.push(decoder.write(bytes));
  });
  const step = Math.ceil(packed.length / STEPS);
  for (let start = 0; start < packed.length; start += step) unpacking.write(packed.subarray(start, start + step));
  const isWhole = await finished(unpacking.end()).then(
    () => true,
    () => false,
  );
  if (size > MOST_PART_BYTES) throw new Failure(`it unpacks to more than the limit of ${formatBytes(MOST_PART_BYTES)}`);
  yield* texts;
  if (!isWhole) throw new Failure(LACKS_PIECE);
}
