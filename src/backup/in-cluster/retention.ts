import { listBackupSecrets } from '../../cluster/api/backup-secrets.ts';
import { Client } from '../../cluster/http/client.ts';
import { idOf } from '../../model/names.ts';
import { unique } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { LONGEST_RUN } from '../retention.ts';
import { timeOfRun } from '../run-name.ts';
import { filesIn, parseKey } from './layout.ts';
import { isAboutRun, runsIn } from './runs.ts';
import { mayChange, type NamespaceStore } from './store.ts';

export interface Expiry {
  retention: number;
  now: number;
  /** The ids of the objects that existed when the run that asks began. */
  present: ReadonlySet<string>;
  /** The backup of that run. */
  ownRun?: string;
}

/** Removes single runs by their own time, and then throws if one is in a Secret that may not be changed. */
export async function removeExpired(
  store: NamespaceStore,
  expiry: Expiry,
  client: Client,
  signal: AbortSignal,
): Promise<void> {
  const ageOf = (run: string): number => expiry.now - (timeOfRun(run) ?? Infinity);
  const old = unique(filesIn(store.secrets).map(({ run }) => run)).filter(
    (run) => run !== expiry.ownRun && ageOf(run) > expiry.retention,
  );
  const recent = old.filter((run) => ageOf(run) <= LONGEST_RUN);
  const going = recent.length > 0 ? await runsWithWorkLeft(store.namespace, expiry.present, client, signal) : [];
  const expired = new Set(old.filter((run) => !(recent.includes(run) && going.includes(run))));
  const isExpired = (key: string): boolean => expired.has(parseKey(key)?.run ?? '');
  await store.remove(isExpired, signal);
  const left = store.secrets.find((secret) => !mayChange(secret) && [...secret.sizes.keys()].some(isExpired));
  if (left)
    throw new Failure(
      `Secret/${left.name} was changed by something else or has a newer format; delete it yourself when it is not needed`,
    );
}

/** A run does not note that it has ended, which would be one more write in each namespace. What it deleted is gone. */
async function runsWithWorkLeft(
  namespace: string,
  present: ReadonlySet<string>,
  client: Client,
  signal: AbortSignal,
): Promise<string[]> {
  const secrets = await listBackupSecrets(client, { namespace, signal }, isAboutRun);
  return runsIn(namespace, secrets, client, signal)
    .filter(({ problem, objects }) => problem !== undefined || objects.some((object) => present.has(idOf(object))))
    .map(({ name }) => name);
}
