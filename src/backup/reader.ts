// Makes sense of a run's files, whichever store they come from, and of as much as is whole.
import { idOf } from '../model/names.ts';
import { compareText } from '../util/collections.ts';
import { codeOf, messageOf } from '../util/failure.ts';
import { arrayAt, at, numberAt, stringAt, stringsAt } from '../util/json.ts';
import { formatBytes } from '../util/units.ts';
import { configNameIn, decodeEntry, FILES, FORMAT_VERSION, type Entry, type Manifest } from './format.ts';

/** What a store has of one run. It has either a `folder` or a `namespace`. */
export interface StoredRun {
  name: string;
  folder?: string;
  /** The namespace whose Secrets hold it. Anybody who may create a Secret there can have written it. */
  namespace?: string;
  /** Where the store itself tells the format. */
  format?: number;
  /** No part of it was written to the end, so it has deleted nothing, unless a Secret is missing. */
  isUnfinished?: boolean;
  /** Parsed, and undefined where one is missing or damaged. */
  manifests: readonly unknown[];
  outcomes: unknown;
  entryFiles: readonly EntryFile[];
}

export interface EntryFile {
  name: string;
  /** Gives the text up to any damage, and then throws. */
  read: () => AsyncIterable<string>;
  /** The most that reading it can cost, which is what a failure counts as. */
  mostBytes?: number;
}

export interface Run extends Pick<StoredRun, 'name' | 'folder' | 'namespace' | 'isUnfinished' | 'entryFiles'> {
  /** Absent if the backup is in the cluster, or its manifest is damaged. */
  cluster?: Manifest['cluster'];
  /** What the run deleted or, if it was killed or got no answer, may have. */
  objects: Manifest['objects'];
  /** The ids of objects that stayed for sure. */
  notDeleted: ReadonlySet<string>;
  /** The ids of objects that were still there, though their DELETE may have arrived since. */
  inDoubt: ReadonlySet<string>;
  problem?: string;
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

export function runFrom({ manifests, outcomes, format: stated, ...stored }: StoredRun): Run {
  const inDoubt = new Set(stringsAt(outcomes, 'inDoubt'));
  const notDeleted = new Set(stringsAt(outcomes, 'notDeleted'));
  const objects = manifests
    .flatMap((manifest) => arrayAt(manifest, 'objects'))
    .flatMap((each) => {
      const name = configNameIn(each);
      return name && !notDeleted.has(idOf(name)) ? [{ ...name, saved: at(each, 'saved') === true }] : [];
    });
  const own = objects.filter(({ namespace }) => namespace === (stored.namespace ?? namespace));
  const cluster = stored.folder === undefined ? undefined : clusterIn(manifests[0]);
  const formats = manifests.map((manifest) => numberAt(manifest, 'format'));
  const newer = [stated, ...formats].find((format = 0) => format > FORMAT_VERSION);
  const problems = [
    newer &&
      `it has format ${newer}, and this release reads format ${FORMAT_VERSION}; upgrade cfg-gc to read all of it`,
    stored.folder !== undefined &&
      (!cluster || formats.includes(undefined)) &&
      `its ${FILES.manifest} is missing or damaged, so its cluster and its list of objects are unknown`,
    formats.includes(undefined) &&
      `a ${FILES.manifest} of it is missing or damaged, because a Secret was changed or the run was killed while writing it`,
    own.length < objects.length && FOREIGN_OBJECTS,
  ];
  const problem = problems.find((each) => typeof each === 'string');
  return { ...stored, cluster, objects: own, notDeleted, inDoubt, problem };
}

const FOREIGN_OBJECTS = 'it has objects of another namespace, which are never restored; it was forged or copied here';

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

/** Of one run that is in both stores, the one that was given first stays first. */
export function newestFirst(runs: readonly Run[]): Run[] {
  return runs.toSorted((a, b) => compareText(b.name, a.name));
}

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
        if ((allowance -= unpackedCost(line)) < 0) break;
        if (line.trim() === '') continue;
        const entry = decodeEntry(line.trim());
        if (typeof entry === 'string') onProblem(`line ${number} of its ${name} ${DAMAGE[entry]}`);
        else if (entry.namespace !== (namespace ?? entry.namespace)) onProblem(FOREIGN_OBJECTS);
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

const DAMAGE = { edited: 'was edited: the checksum does not match', 'cut off': 'is cut off or garbled' };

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
