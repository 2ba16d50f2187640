// Finds the runs whose backup is in the cluster. Their entries are fetched only when somebody reads them.
import { listBackupSecrets, type BackupSecret } from '../../cluster/api/backup-secrets.ts';
import { Client } from '../../cluster/http/client.ts';
import { hasStatus } from '../../cluster/http/request-error.ts';
import type { Namespaces } from '../../model/names.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { parseJson } from '../../util/json.ts';
import { sideBySide } from '../../util/waiting.ts';
import { FILES, FORMAT_VERSION } from '../format.ts';
import { runFrom, type Run } from '../reader.ts';
import { timeOfRun } from '../run-name.ts';
import { filesIn, PACKED_ENTRIES, parseKey, type StoredFile } from './layout.ts';
import { MOST_PART_BYTES, unpack } from './packing.ts';

/** With more namespaces than this, one list of all is cheaper. */
const ONE_BY_ONE = 3;
/** How far the clocks of two API servers may be apart. */
const CLOCK_SKEW = 5 * 60_000;

export const FORBIDDEN = 'listing Secrets is forbidden';

export interface ClusterRuns {
  runs: Run[];
  /** Why Secrets could not be listed, by namespace. The key `undefined` stands for all that were not tried. */
  unread: Map<string | undefined, string>;
  /** What was passed over. */
  warnings: string[];
}

/** A user who may not list all namespaces still gets the context's. */
export async function readClusterRuns(
  client: Client,
  namespaces: Namespaces,
  signal: AbortSignal,
): Promise<ClusterRuns> {
  const lists: BackupSecret[][] = [];
  const unread: ClusterRuns['unread'] = new Map();
  const read = async (namespace?: string): Promise<'read' | 'forbidden' | 'failed'> => {
    try {
      lists.push(await listBackupSecrets(client, { namespace, signal }, isAboutRun));
      return 'read';
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure)) throw error;
      const isForbidden = hasStatus(error, 403);
      if (namespace !== undefined || namespaces === 'all' || !isForbidden)
        unread.set(namespace, isForbidden ? FORBIDDEN : error.message);
      return isForbidden ? 'forbidden' : 'failed';
    }
  };
  const isWide = namespaces === 'all' || namespaces.length > ONE_BY_ONE;
  if (!isWide || (await read()) === 'forbidden')
    await sideBySide(namespaces === 'all' ? [client.target.namespace] : namespaces, async (namespace) => {
      await read(namespace);
    });

  const secrets = lists.flat().filter(({ namespace }) => namespaces === 'all' || namespaces.includes(namespace));
  const found = [...groupBy(secrets, ({ namespace }) => namespace)].flatMap(([namespace, group]) =>
    runsIn(namespace, group, client, signal),
  );
  // It would be the last run for as long as its author likes.
  const isFuture = ({ name }: Run): boolean => (timeOfRun(name) ?? 0) > client.now() + CLOCK_SKEW;
  const warnings = [
    ...secrets.flatMap((secret) => strangenessOf(secret) ?? []),
    ...found
      .filter(isFuture)
      .map(({ name, namespace }) => `passed over backup ${name} in namespace ${namespace}: it is dated in the future`),
  ];
  return { runs: found.filter((run) => !isFuture(run)), unread, warnings };
}

/** The keys of the manifests and the outcomes, which are small and not compressed. */
export function isAboutRun(key: string): boolean {
  return (parseKey(key)?.name ?? PACKED_ENTRIES) !== PACKED_ENTRIES;
}

/** `secrets` have the values of the keys that are about a run. */
export function runsIn(
  namespace: string,
  secrets: readonly BackupSecret[],
  client: Client,
  signal: AbortSignal,
): Run[] {
  return [...groupBy(filesIn(secrets), ({ run }) => run)].map(([name, files]) => {
    const named = (wanted: string): StoredFile[] =>
      files.filter((file) => file.name === wanted).sort((a, b) => a.part - b.part);
    const manifests = new Map(named(FILES.manifest).map((file) => [file.part, jsonIn(file)]));
    const parts = unique(files.filter((file) => file.name !== FILES.outcomes).map(({ part }) => part));
    const formats = files.flatMap(({ pieces }) => pieces.map(({ secret }) => Number(secret.format)));
    return runFrom({
      name,
      namespace,
      format: formats.find((format) => format > FORMAT_VERSION),
      isUnfinished: manifests.size === 0,
      manifests: parts.sort((a, b) => a - b).map((part) => manifests.get(part)),
      outcomes: named(FILES.outcomes).map(jsonIn)[0],
      entryFiles: named(PACKED_ENTRIES).map((file) => ({
        name: `${FILES.entries} (part ${file.part})`,
        mostBytes: MOST_PART_BYTES,
        async *read() {
          yield* unpack(await fetchFile(file, client, signal));
        },
      })),
    });
  });
}

function jsonIn({ pieces }: StoredFile): unknown {
  const values = pieces.map(({ key, secret }) => secret.values.get(key) ?? '');
  return parseJson(Buffer.concat(values.map((value) => Buffer.from(value, 'base64'))).toString());
}

/** Pieces that follow each other are mostly in one Secret. */
async function fetchFile({ pieces }: StoredFile, client: Client, signal: AbortSignal): Promise<Buffer> {
  const values: Buffer[] = [];
  let last: BackupSecret | undefined;
  for (const { key, secret } of pieces) {
    const { namespace, name } = secret;
    if (last?.name !== name) [last] = await listBackupSecrets(client, { namespace, name, signal }, () => true);
    const value = last?.values.get(key);
    if (value === undefined) break;
    values.push(Buffer.from(value, 'base64'));
  }
  return Buffer.concat(values);
}

function strangenessOf({ namespace, name, format, sizes }: BackupSecret): string | undefined {
  if ([...sizes.keys()].every(parseKey)) return undefined;
  return Number(format) > FORMAT_VERSION
    ? `Secret/${name} in namespace ${namespace} has backups of format ${format}, and this release reads format ${FORMAT_VERSION}; upgrade cfg-gc to read them`
    : `passed over keys of Secret/${name} in namespace ${namespace} that cfg-gc did not write`;
}
