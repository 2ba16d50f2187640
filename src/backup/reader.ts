// Makes sense of a run's files, whichever store they come from, and of as much as is whole.
import { BACKUP_TYPE } from '../model/metadata.ts';
import { idOf, type ConfigName } from '../model/names.ts';
import { protectedTypeOf } from '../tools/markers.ts';
import { codeOf, messageOf } from '../util/failure.ts';
import { arrayAt, at, numberAt, objectAt, stringAt, stringsAt, type JsonObject } from '../util/json.ts';
import { formatBytes } from '../util/text.ts';
import type { Decrypt } from './encryption.ts';
import { configNameIn, decodeEntry, FILES, FORMAT_VERSION, parseExpiry, type Entry, type Manifest } from './format.ts';

/** What a store has of one run. It has either a `folder` or a `namespace`. */
interface StoredRun {
  name: string;
  folder?: string;
  /** The namespace whose Secrets hold it. Anybody who may create a Secret there can have written it. */
  namespace?: string;
  /** Where the store itself tells the format. */
  format?: number;
  /** No part of it was written to the end, so it has deleted nothing, unless a Secret is missing. */
  isUnfinished?: boolean;
  lacksPiece?: boolean;
  /** Parsed, and undefined where one is missing or damaged. */
  manifests: readonly unknown[];
  outcomes: unknown;
  entryFiles: readonly EntryFile[];
}

interface EntryFile {
  name: string;
  /** Gives the text up to any damage, and then throws. */
  read: () => AsyncIterable<string>;
  /** The most that reading it can cost, which is what a failure counts as. */
  mostBytes?: number;
}

export type RunOrigin = 'this-cluster' | 'other-cluster' | 'unknown';

export interface Run extends Pick<StoredRun, 'name' | 'folder' | 'namespace' | 'isUnfinished' | 'entryFiles'> {
  /** For a folder it is unknown until `withOrigins` has asked the cluster. */
  origin: RunOrigin;
  /** Absent if the backup is in the cluster, or its manifest is damaged. */
  cluster?: Manifest['cluster'];
  expires?: number;
  /** What the run deleted or, if it was killed or got no answer, may have. */
  objects: Manifest['objects'];
  /** The ids of objects that stayed for sure. */
  notDeleted: ReadonlySet<string>;
  /** The ids of objects that were still there, though their DELETE may have arrived since. */
  inDoubt: ReadonlySet<string>;
  problem?: string;
}

export const LACKS_PIECE = 'it is damaged or cut off, or a Secret with a piece of it is missing';
const FOREIGN_OBJECTS = 'it has objects of another namespace, which are never restored; it was forged or copied here';

export function runFrom(stored: StoredRun): Run {
  const { name, folder, namespace, isUnfinished, entryFiles, manifests, outcomes } = stored;
  const notDeleted = new Set(stringsAt(outcomes, 'notDeleted'));
  const listed = manifests
    .flatMap((manifest) => arrayAt(manifest, 'objects'))
    .flatMap((each) => {
      const object = configNameIn(each);
      return object && !notDeleted.has(idOf(object)) ? [{ ...object, saved: at(each, 'saved') === true }] : [];
    });
  const objects = listed.filter((object) => namespace === undefined || object.namespace === namespace);
  const cluster = folder === undefined ? undefined : clusterIn(manifests[0]);
  return {
    name,
    folder,
    namespace,
    isUnfinished,
    entryFiles,
    origin: folder === undefined ? 'this-cluster' : 'unknown',
    cluster,
    expires: parseExpiry(stringAt(manifests[0], 'expires')),
    objects,
    notDeleted,
    inDoubt: new Set(stringsAt(outcomes, 'inDoubt')),
    problem: problemOf(stored, cluster) ?? (objects.length < listed.length ? FOREIGN_OBJECTS : undefined),
  };
}

function problemOf({ folder, format, manifests, lacksPiece }: StoredRun, cluster: Run['cluster']): string | undefined {
  const formats = manifests.map((manifest) => numberAt(manifest, 'format'));
  const newer = [format, ...formats].find((each = 0) => each > FORMAT_VERSION);
  const lacksManifest = formats.includes(undefined);
  if (newer)
    return `it has format ${newer}, and this release reads format ${FORMAT_VERSION}; upgrade cfg-gc to read all of it`;
  if (folder !== undefined && (!cluster || lacksManifest))
    return `its ${FILES.manifest} is missing or damaged, so its cluster and its list of objects are unknown`;
  if (lacksManifest)
    return `a ${FILES.manifest} of it is missing or damaged, because a Secret was changed or the run was killed while writing it`;
  return lacksPiece ? LACKS_PIECE : undefined;
}

function clusterIn(manifest: unknown): Manifest['cluster'] {
  const server = stringAt(manifest, 'cluster', 'server');
  const caSha256 = stringAt(manifest, 'cluster', 'caSha256') ?? '';
  const namespaces = arrayAt(manifest, 'cluster', 'namespaces').flatMap((each) => {
    const name = stringAt(each, 'name');
    return name ? [{ name, uid: stringAt(each, 'uid'), serviceAccountUid: stringAt(each, 'serviceAccountUid') }] : [];
  });
  return server ? { server, caSha256, context: stringAt(manifest, 'cluster', 'context'), namespaces } : undefined;
}

/** The objects that count as deleted. */
export function deletedBy({ objects, inDoubt }: Run): Run['objects'] {
  return objects.filter((object) => !inDoubt.has(idOf(object)));
}

/** How much a run in the cluster may unpack to, so that a forged one takes little time and memory. */
export const MOST_UNPACKED = 256 * 2 ** 20;

/**
 * Each line counts as 2 KiB at least, which also limits their number. Parsing a bracket takes far more memory than
 * parsing text, and no ConfigMap or Secret has a million characters outside its strings.
 */
export function unpackedCost(line: string): number {
  const structure = line.replace(/\\./g, '').replace(/"[^"]*"/g, '').length;
  return structure > 2 ** 20 ? Infinity : Math.max(2048, line.length, 16 * structure);
}

const DAMAGE = { edited: 'was edited: the checksum does not match', 'cut off': 'is cut off or garbled' };

/** The entries that are whole, one at a time, since a backup may be larger than memory. */
export async function* readEntries(
  { namespace, entryFiles }: Run,
  onProblem: (problem: string) => void = () => {},
): AsyncGenerator<Entry> {
  let allowance = namespace === undefined ? Infinity : MOST_UNPACKED;
  for (const { name, read, mostBytes = 0 } of entryFiles) {
    let number = 0;
    try {
      for await (const line of linesOf(read())) {
        number++;
        allowance -= unpackedCost(line);
        if (allowance < 0) break;
        if (line.trim() === '') continue;
        const entry = decodeEntry(line.trim());
        if (typeof entry === 'string') onProblem(`line ${number} of its ${name} ${DAMAGE[entry]}`);
        else if (namespace !== undefined && entry.namespace !== namespace) onProblem(FOREIGN_OBJECTS);
        else yield entry;
      }
    } catch (error) {
      allowance -= mostBytes;
      onProblem(`its ${name} cannot be read (${codeOf(error) ?? messageOf(error)})`);
    }
    if (allowance < 0)
      return onProblem(`it unpacks to more than the limit of ${formatBytes(MOST_UNPACKED)}, so the rest was not read`);
  }
}

/** Not `readline`, which from Node 24 on also splits at U+2028, a character that JSON leaves as it is. */
async function* linesOf(texts: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = '';
  for await (const text of texts) {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
  if (unfinished !== '') yield unfinished;
}

export type Availability = 'ready' | 'encrypted' | 'wrong-key' | 'not-saved' | 'damaged' | 'refused';

/** An object that a run deleted. */
export interface DeletedObject extends ConfigName {
  run: Run;
  availability: Availability;
}

/** The only way from an entry to an object that `restore` or a repair may create or print. */
export async function objectIn(
  run: Run,
  entry: Entry,
  decrypt: Decrypt | undefined,
): Promise<JsonObject | 'encrypted' | 'wrong-key' | 'refused'> {
  const object = 'object' in entry ? entry.object : await decrypt?.(entry.age);
  if (!object) return decrypt ? 'wrong-key' : 'encrypted';
  const metadata = { ...objectAt(object, 'metadata'), namespace: entry.namespace, name: entry.name };
  const asCreated = { ...object, metadata };
  // No run deletes these, so a backup in the cluster that has one is forged.
  const isNeverDeleted = object.type === BACKUP_TYPE || protectedTypeOf(asCreated) !== undefined;
  return run.namespace !== undefined && isNeverDeleted ? 'refused' : asCreated;
}

/** What a run deleted, and which of it can be had. The manifest and the entries each make up for damage to the other. */
export async function contentsOf(
  run: Run,
  decrypt?: Decrypt,
): Promise<{ objects: DeletedObject[]; problems: string[] }> {
  const problems = new Set(run.problem ? [run.problem] : []);
  const objects = new Map<string, DeletedObject>();
  for (const { saved, ...object } of run.objects)
    objects.set(idOf(object), { ...object, run, availability: saved ? 'damaged' : 'not-saved' });
  for await (const entry of readEntries(run, (problem) => problems.add(problem))) {
    if (run.notDeleted.has(idOf(entry))) continue;
    const { kind, namespace, name } = entry;
    const object = await objectIn(run, entry, decrypt);
    const availability = typeof object === 'string' ? object : 'ready';
    objects.set(idOf(entry), { kind, namespace, name, run, availability });
  }
  const isIncomplete = [...objects.values()].some(({ availability }) => availability === 'damaged');
  if (isIncomplete && problems.size === 0) problems.add('it is cut off: some of the objects that it lists are missing');
  // The last problem may be why the reading stopped, so it must not be lost among the others.
  const all = [...problems];
  return { objects: [...objects.values()], problems: [...all.splice(0, 1), ...all.splice(-1), ...all] };
}
