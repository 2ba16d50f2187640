// Removes the backups that have expired, by one rule for both stores.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { explained } from '../cluster/http/request-error.ts';
import { idOf, type ConfigName } from '../model/names.ts';
import type { Selection } from '../model/plan.ts';
import { readsSecrets, type Snapshot } from '../model/snapshot.ts';
import { findBreakages } from '../plan/broken.ts';
import { selectsNamespace } from '../plan/plan.ts';
import { unique } from '../util/collections.ts';
import { codeOf, Failure, messageOf } from '../util/failure.ts';
import { someOf } from '../util/text.ts';
import { sideBySide } from '../util/waiting.ts';
import { findBackups, serverTime } from './find.ts';
import { foldersIn, readRun, UNFINISHED } from './folder.ts';
import { FILES, timeOfRun } from './format.ts';
import { withOrigins } from './origin.ts';
import type { Run } from './reader.ts';
import type { BackupSettings } from './save.ts';
import { parseKey, type BackupSecret } from './secret-layout.ts';
import type { SecretStore, SecretStores } from './secret-store.ts';

/** A run that has not ended is still going, or was killed. After this long it is taken to have been killed. */
const LONGEST_RUN = 24 * 3600_000;

type Store = 'folder' | 'cluster';

interface Retention {
  settings: BackupSettings;
  stores: SecretStores;
  /** What the run saw in the cluster when it began. */
  snapshot: Snapshot;
  /** What a pod or a rollback needs, and the run did not see. That includes all of a kind that it could not read. */
  missing: readonly ConfigName[];
  /** By the server's clock. */
  now: number;
}

/** Gives warnings, since a failure here stops nothing. In the cluster, it keeps to the selected namespaces. */
export async function removeExpiredBackups(
  { snapshot, selection }: { snapshot: Snapshot; selection: Selection },
  settings: BackupSettings,
  stores: SecretStores,
): Promise<string[]> {
  const missing = findBreakages(snapshot, () => true).map((each) => each.missing);
  const retention = { settings, stores, snapshot, missing, now: serverTime(stores.client) };
  const warnings: string[] = [];
  const warn = (error: unknown): undefined =>
    void warnings.push(messageOf(explained(error, 'cannot look for old backups', 'try again')));
  await removeExpiredFolders(retention).catch(warn);

  const all = (readsSecrets(snapshot) && (await stores.all().catch(warn))) || [];
  const own = all.filter(({ namespace }) => selectsNamespace(selection, namespace));
  const problems: string[] = [];
  await sideBySide(own, (store) =>
    removeFrom(store, retention).catch((error) => problems.push(`${store.namespace} (${messageOf(error)})`)),
  );
  if (problems.length > 0) warnings.push(`cannot remove old backups in namespace ${someOf(problems.sort(), 3)}`);
  return stores.signal.aborted ? [] : warnings;
}

/** Whether the run's own retention counts for other runs' backups in a store. Elsewhere only their records do. */
function governs({ stores: chosen }: BackupSettings, store: Store): boolean {
  if (store === 'cluster') return chosen === 'cluster' || chosen === 'both';
  return chosen !== 'cluster' && chosen !== 'none';
}

function ageOf(run: string, now: number): number {
  return now - (timeOfRun(run.replace(UNFINISHED, '')) ?? Infinity);
}

function hasExpired(name: string, expires: number | undefined, store: Store, { settings, now }: Retention): boolean {
  const isTooOld = ageOf(name, now) > settings.retention;
  if (governs(settings, store) && (settings.overridesRetention || expires === undefined)) return isTooOld;
  return expires !== undefined && now > expires;
}

/** The objects whose backups do not expire, unless `--backup-retention` says otherwise. */
function neededIn(store: Store, { settings, missing }: Retention): readonly ConfigName[] {
  return settings.overridesRetention && governs(settings, store) ? [] : missing;
}

/** Removes those that have ended and are known to be this cluster's, and only if all that is in their folder is ours. */
async function removeExpiredFolders(retention: Retention): Promise<void> {
  const { settings, stores, now } = retention;
  const neededIds = new Set(neededIn('folder', retention).map(idOf));
  const expired = foldersIn(settings.dir).flatMap((name) => {
    const folder = join(settings.dir, name);
    const hasEnded = existsSync(join(folder, FILES.outcomes)) || ageOf(name, now) > LONGEST_RUN;
    const run = hasEnded && ageOf(name, now) >= 0 ? readRun(folder) : undefined;
    const isNeeded = run?.objects.some((object) => object.saved && neededIds.has(idOf(object)));
    return run && !isNeeded && hasExpired(name, run.expires, 'folder', retention) ? [run] : [];
  });
  const ours: string[] = Object.values(FILES);
  for (const { name, folder = '', cluster, origin } of await withOrigins(expired, stores.client, stores.signal)) {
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

async function removeFrom(store: SecretStore, retention: Retention): Promise<void> {
  const expiries = new Map(store.secrets.flatMap((secret) => [...secret.expiries]));
  const runsIn = (secrets: readonly BackupSecret[]): string[] =>
    unique(secrets.flatMap(({ sizes }) => [...sizes.keys()].flatMap((key) => parseKey(key)?.run ?? [])));
  const expired = new Set(
    runsIn(store.secrets).filter((run) => hasExpired(run, expiries.get(run), 'cluster', retention)),
  );
  // A run may span several Secrets, and a piece of it restores nothing.
  for (const run of runsIn(store.secrets.filter(({ isPinned }) => isPinned))) expired.delete(run);
  for (const run of await stillNeededAmong(expired, store.namespace, retention)) expired.delete(run);
  const isExpired = (key: string): boolean => expired.has(parseKey(key)?.run ?? '');
  await store.remove(isExpired, retention.stores.signal);
  const left = store.secrets.find(({ sizes }) => [...sizes.keys()].some(isExpired));
  if (left)
    throw new Failure(
      `Secret/${left.name} was changed by something else or has a newer format; delete it yourself when it is not needed`,
    );
}

/** The runs that may still be deleting, and those that have an object which is missing and needed. */
async function stillNeededAmong(expired: Set<string>, namespace: string, retention: Retention): Promise<string[]> {
  const { stores, snapshot, now } = retention;
  const { client, signal } = stores;
  const needed = neededIn('cluster', retention).filter((object) => object.namespace === namespace);
  const isRecent = (name: string): boolean => ageOf(name, now) <= LONGEST_RUN;
  if (expired.size === 0 || (needed.length === 0 && ![...expired].some(isRecent))) return [];

  const { runs, unsearched } = await findBackups({ client, namespaces: [namespace], signal });
  for (const cause of unsearched.values()) throw new Failure(cause);
  const neededIds = new Set(needed.map(idOf));
  // A run does not note that it has ended, which would be one more write in each namespace. What it deleted is gone.
  const mayBeGoing = ({ name, problem, objects }: Run): boolean =>
    isRecent(name) && (problem !== undefined || objects.some((object) => snapshot.present.has(idOf(object))));
  const mayHaveNeeded = ({ problem, objects }: Run): boolean =>
    neededIds.size > 0 && (problem !== undefined || objects.some((object) => neededIds.has(idOf(object))));
  return runs.filter((run) => mayBeGoing(run) || mayHaveNeeded(run)).map(({ name }) => name);
}
