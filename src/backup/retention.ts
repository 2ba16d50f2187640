// Removes the backups that have expired, by one rule for both stores.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../cluster/http/client.ts';
import { idOf, type ConfigName } from '../model/names.ts';
import { unique } from '../util/collections.ts';
import { codeOf, Failure, messageOf } from '../util/failure.ts';
import { someOf } from '../util/text.ts';
import { sideBySide } from '../util/waiting.ts';
import { findBackups } from './find.ts';
import { foldersIn, readRun, UNFINISHED } from './folder.ts';
import { FILES, timeOfRun } from './format.ts';
import { withOrigins } from './origin.ts';
import type { Run } from './reader.ts';
import type { BackupSettings } from './save.ts';
import { filesIn, parseKey } from './secret-layout.ts';
import type { SecretStore } from './secret-store.ts';

/** A run that has not ended is still going, or was killed. After this long it is taken to have been killed. */
const LONGEST_RUN = 24 * 3600_000;

interface Retention {
  settings: BackupSettings;
  client: Client;
  /** By the server's clock. */
  now: number;
  signal: AbortSignal;
}

/** Whether the run's own retention counts for other runs' backups in a store. Elsewhere only their records do. */
function governs({ stores }: BackupSettings, store: 'folder' | 'cluster'): boolean {
  if (store === 'cluster') return stores === 'cluster' || stores === 'both';
  return stores !== 'cluster' && stores !== 'none';
}

function ageOf(run: string, now: number): number {
  return now - (timeOfRun(run.replace(UNFINISHED, '')) ?? Infinity);
}

function hasExpired(
  { name, expires }: Pick<Run, 'name' | 'expires'>,
  store: 'folder' | 'cluster',
  { settings, now }: Retention,
): boolean {
  const isTooOld = ageOf(name, now) > settings.retention;
  if (governs(settings, store) && (settings.overridesRetention || expires === undefined)) return isTooOld;
  return expires !== undefined && now > expires;
}

/** Removes those that have ended and are known to be this cluster's, and only if all that is in their folder is ours. */
export async function removeExpiredFolders(retention: Retention): Promise<void> {
  const { settings, client, now, signal } = retention;
  const expired = foldersIn(settings.dir).flatMap((name) => {
    const folder = join(settings.dir, name);
    const hasEnded = existsSync(join(folder, FILES.outcomes)) || ageOf(name, now) > LONGEST_RUN;
    const run = hasEnded && ageOf(name, now) >= 0 ? readRun(folder) : undefined;
    return run && hasExpired(run, 'folder', retention) ? [run] : [];
  });
  const ours: string[] = Object.values(FILES);
  for (const { name, folder = '', cluster, origin } of await withOrigins(expired, client, signal)) {
    // A run that was killed before its manifest was written has deleted nothing, so this is nobody's backup.
    const isLeftover = name.endsWith(UNFINISHED) && !cluster;
    if (!isLeftover && origin !== 'this-cluster') continue;
    try {
      if (readdirSync(folder).every((file) => ours.includes(file))) rmSync(folder, { recursive: true, force: true });
    } catch (error) {
      if (codeOf(error) !== 'ENOENT')
        throw new Failure(`cannot remove the old backup ${folder} (${codeOf(error)}); remove it yourself`);
    }
  }
}

/** What the run saw in the cluster when it began. */
interface ClusterState {
  /** The ids of all ConfigMaps and Secrets. */
  present: ReadonlySet<string>;
  /** What a pod or a rollback needs, and does not exist. */
  missing: readonly ConfigName[];
}

export async function removeExpiredSecrets(
  stores: readonly SecretStore[],
  state: ClusterState,
  retention: Retention,
): Promise<void> {
  const problems: string[] = [];
  await sideBySide(stores, (store) =>
    removeFromStore(store, state, retention).catch((error: unknown) => {
      retention.signal.throwIfAborted();
      problems.push(`${store.namespace} (${messageOf(error)})`);
    }),
  );
  if (problems.length > 0) throw new Failure(`cannot remove old backups in namespace ${someOf(problems.sort(), 3)}`);
}

async function removeFromStore(store: SecretStore, state: ClusterState, retention: Retention): Promise<void> {
  const expiries = new Map(store.secrets.flatMap((secret) => [...secret.expiries]));
  const names = unique(filesIn(store.secrets).map(({ run }) => run));
  const expired = new Set(
    names.filter((name) => hasExpired({ name, expires: expiries.get(name) }, 'cluster', retention)),
  );
  for (const name of await stillNeededAmong(expired, store.namespace, state, retention)) expired.delete(name);

  const isExpired = (key: string): boolean => expired.has(parseKey(key)?.run ?? '');
  await store.remove(isExpired, retention.signal);
  const left = store.secrets.find(({ isPinned, sizes }) => !isPinned && [...sizes.keys()].some(isExpired));
  if (left)
    throw new Failure(
      `Secret/${left.name} was changed by something else or has a newer format; delete it yourself when it is not needed`,
    );
}

/** The runs that may still be deleting, and those that have an object which is missing and needed. */
async function stillNeededAmong(
  expired: ReadonlySet<string>,
  namespace: string,
  { present, missing }: ClusterState,
  { settings, client, now, signal }: Retention,
): Promise<string[]> {
  const isOverridden = settings.overridesRetention && governs(settings, 'cluster');
  const needed = isOverridden ? [] : missing.filter((object) => object.namespace === namespace);
  const isRecent = (name: string): boolean => ageOf(name, now) <= LONGEST_RUN;
  if (expired.size === 0 || (needed.length === 0 && ![...expired].some(isRecent))) return [];

  const { runs, unsearched } = await findBackups({ client, namespaces: [namespace], signal });
  for (const cause of unsearched.values()) throw new Failure(cause);
  const neededIds = new Set(needed.map(idOf));
  // A run does not note that it has ended, which would be one more write in each namespace. What it deleted is gone.
  const mayBeGoing = ({ name, problem, objects }: Run): boolean =>
    isRecent(name) && (problem !== undefined || objects.some((object) => present.has(idOf(object))));
  const mayHaveNeeded = ({ problem, objects }: Run): boolean =>
    neededIds.size > 0 && (problem !== undefined || objects.some((object) => neededIds.has(idOf(object))));
  return runs.filter((run) => mayBeGoing(run) || mayHaveNeeded(run)).map(({ name }) => name);
}
