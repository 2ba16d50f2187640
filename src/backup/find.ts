// The one way to find backups, in a folder and in the cluster. Their entries are fetched only when somebody reads them.
import { join } from 'node:path';
import type { Client } from '../cluster/http/client.ts';
import { idOf, includesNamespace, namespacesOf, type ConfigName, type Namespaces } from '../model/names.ts';
import { compareText, groupBy, unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { arrayAt, at, parseJson } from '../util/json.ts';
import { readRun, runNames } from './folder.ts';
import { FILES, FORMAT_VERSION, timeOfRun } from './format.ts';
import { withOrigins } from './origin.ts';
import { contentsOf, runFrom, type DeletedObject, type Run } from './reader.ts';
import { filesIn, MOST_PART_BYTES, PACKED_ENTRIES, parseKey, unpack } from './secret-layout.ts';
import type { BackupSecret, StoredFile } from './secret-layout.ts';
import { fetchFile, listBackupSecrets } from './secret-store.ts';

/** How far the clocks of two API servers may be apart. */
const CLOCK_SKEW = 5 * 60_000;

export const FORBIDDEN = 'listing Secrets is forbidden';

/** The server's time. Backups are shared, so one machine's wrong clock must not date or expire them. */
export function serverTime(client: Client): number {
  // The server tells only whole seconds, so our clock puts the runs of one second in order where it agrees.
  return Math.abs(Date.now() - client.now()) < 2000 ? Date.now() : client.now();
}

export interface Search {
  /** Without it, no folder is searched. */
  dir?: string;
  /** Without it, the cluster is not searched, and no folder is known to be this cluster's. */
  client?: Client;
  /** Whose Secrets to search. */
  namespaces: Namespaces;
  /** Runs that are older than this are left out. */
  since?: number;
  signal: AbortSignal;
}

export interface Backups {
  /** Newest first, and of one run its folder first. */
  runs: Run[];
  /** The backup Secrets that they were found in. */
  secrets: BackupSecret[];
  /** Why Secrets could not be listed, by namespace. The key `undefined` stands for all that were not tried. */
  unsearched: Map<string | undefined, string>;
  /** What was passed over. */
  warnings: string[];
  now: number;
}

export async function findBackups({ dir, client, namespaces, since = Infinity, signal }: Search): Promise<Backups> {
  const found: Backups = { runs: [], secrets: [], unsearched: new Map(), warnings: [], now: Date.now() };
  try {
    found.runs = dir === undefined ? [] : runNames(dir).map((name) => readRun(join(dir, name)));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    found.warnings.push(error.message);
  }
  const isRecent = (run: string): boolean =>
    (client ? serverTime(client) : Date.now()) - (timeOfRun(run) ?? 0) <= since;
  if (client) {
    await searchCluster(found, client, namespaces, isRecent, signal);
    found.now = serverTime(client);
  }
  const runs = found.runs.filter(({ name }) => isRecent(name)).sort((a, b) => compareText(b.name, a.name));
  return { ...found, runs };
}

async function searchCluster(
  found: Backups,
  client: Client,
  namespaces: Namespaces,
  isRecent: (run: string) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const isAboutRun = (text: string): boolean => {
    const key = parseKey(text);
    return key !== undefined && key.name !== PACKED_ENTRIES && isRecent(key.run);
  };
  try {
    found.runs = await withOrigins(found.runs, client, signal);
    // A user who may not list all namespaces still gets the context's, and those that their own runs deleted in.
    const ownRuns = found.runs.filter(({ origin }) => origin === 'this-cluster');
    const fallback = unique([client.target.namespace, ...ownRuns.flatMap(({ objects }) => namespacesOf(objects))]);
    const { results, forbidden, refusal } = await listBackupSecrets(
      client,
      { namespaces, fallback, signal },
      isAboutRun,
    );
    found.secrets = results;
    if (refusal && namespaces === 'all') found.unsearched.set(undefined, FORBIDDEN);
    for (const namespace of forbidden) found.unsearched.set(namespace, FORBIDDEN);
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof Failure)) throw error;
    found.unsearched.set(undefined, error.message);
  }

  found.warnings.push(...found.secrets.flatMap((secret) => strangenessOf(secret) ?? []));
  for (const [namespace, secrets] of groupBy(found.secrets, (secret) => secret.namespace)) {
    const recent = filesIn(secrets).filter(({ run }) => isRecent(run));
    for (const [name, files] of groupBy(recent, ({ run }) => run)) {
      // Such a run would be the last one for as long as its author likes.
      if ((timeOfRun(name) ?? 0) > client.now() + CLOCK_SKEW)
        found.warnings.push(`passed over backup ${name} in namespace ${namespace}: it is dated in the future`);
      else found.runs.push(runIn(namespace, name, files, (file) => fetchFile(file, client, signal)));
    }
  }
}

function runIn(
  namespace: string,
  name: string,
  files: readonly StoredFile[],
  fetch: (file: StoredFile) => Promise<Buffer>,
): Run {
  const named = (wanted: string): StoredFile[] =>
    files.filter((file) => file.name === wanted).sort((a, b) => a.part - b.part);
  const manifests = new Map(named(FILES.manifest).map((file) => [file.part, jsonIn(file)]));
  const parts = unique(files.flatMap(({ part }) => (part > 0 ? [part] : []))).sort((a, b) => a - b);
  const [outcomes] = named(FILES.outcomes).map(jsonIn);
  const formats = files.flatMap(({ pieces }) => pieces.map(({ secret }) => Number(secret.format)));

  // A run that records its expiry also lists its parts, unless they are numbered from 1 without a gap.
  const listsItsParts = [...manifests.values()].some((manifest) => at(manifest, 'expires') !== undefined);
  const expectedParts = outcomes ? arrayAt(outcomes, 'parts') : parts.map((_, index) => index + 1);
  const wholeParts = named(PACKED_ENTRIES).flatMap(({ part, isWhole }) => (isWhole ? [part] : []));
  const neededParts = listsItsParts || parts.length === 0 ? [...expectedParts, ...parts] : parts;

  return runFrom({
    name,
    namespace,
    format: formats.find((format) => format > FORMAT_VERSION),
    isUnfinished: manifests.size === 0 && !outcomes,
    lacksPiece: neededParts.some((part) => !wholeParts.includes(Number(part))),
    manifests: parts.map((part) => manifests.get(part)),
    outcomes,
    entryFiles: named(PACKED_ENTRIES).map((file) => ({
      name: `${FILES.entries} (part ${file.part})`,
      mostBytes: MOST_PART_BYTES,
      async *read() {
        yield* unpack(await fetch(file));
      },
    })),
  });
}

function jsonIn({ pieces }: StoredFile): unknown {
  const values = pieces.map(({ key, secret }) => secret.values.get(key) ?? '');
  return parseJson(Buffer.concat(values.map((value) => Buffer.from(value, 'base64'))).toString());
}

function strangenessOf({ namespace, name, format, sizes }: BackupSecret): string | undefined {
  if ([...sizes.keys()].every(parseKey)) return undefined;
  return Number(format) > FORMAT_VERSION
    ? `Secret/${name} in namespace ${namespace} has backups of format ${format}, and this release reads format ${FORMAT_VERSION}; upgrade cfg-gc to read them`
    : `passed over keys of Secret/${name} in namespace ${namespace} that cfg-gc did not write`;
}

export function hasCopy({ availability }: DeletedObject): boolean {
  return availability === 'ready' || availability === 'encrypted';
}

/** Anybody who may create Secrets in a namespace can forge runs there, and each takes time to unpack. */
const MOST_RUNS_READ = 60;

/** Each time that a run deleted a wanted object, newest first. A run whose manifest is damaged is searched too. */
export async function findDeletions(
  runs: readonly Run[],
  isWanted: (object: ConfigName) => boolean,
): Promise<DeletedObject[]> {
  const likely = runs
    .filter(({ problem, objects }) => problem !== undefined || objects.some(isWanted))
    .sort((a, b) => Number(a.isUnfinished ?? false) - Number(b.isUnfinished ?? false));
  const runsRead = new Map<string | undefined, number>();
  const deletions: DeletedObject[] = [];
  for (const run of likely) {
    const readBefore = runsRead.get(run.namespace) ?? 0;
    if (run.namespace !== undefined && readBefore >= MOST_RUNS_READ) continue;
    runsRead.set(run.namespace, readBefore + 1);
    for (const object of (await contentsOf(run)).objects) if (isWanted(object)) deletions.push(object);
  }
  return deletions;
}

/** Of one object's deletions, newest first, the one to restore from or else to tell of. */
export function bestOf(deletions: readonly DeletedObject[]): DeletedObject | undefined {
  const from = (origin: Run['origin']): DeletedObject[] => deletions.filter(({ run }) => run.origin === origin);
  return (
    from('this-cluster').find(hasCopy) ??
    from('unknown').find(hasCopy) ??
    from('this-cluster')[0] ??
    from('other-cluster').find(hasCopy) ??
    deletions[0]
  );
}

/** The deletions of these objects, by id. */
export async function deletionsOf(
  objects: readonly ConfigName[],
  runs: readonly Run[],
): Promise<Map<string, DeletedObject[]>> {
  const wanted = new Set(objects.map(idOf));
  const namespaces = namespacesOf(objects);
  const nearby = runs.filter(({ namespace }) => namespace === undefined || includesNamespace(namespaces, namespace));
  return groupBy(await findDeletions(nearby, (object) => wanted.has(idOf(object))), idOf);
}
