import type { Backups } from '../../backup/find.ts';
import { deletedBy } from '../../backup/reader.ts';
import { MOST_NAMESPACE_BYTES, SecretStore } from '../../backup/secret-store.ts';
import { isAllowed, readFreePlaces } from '../../cluster/api/access.ts';
import { readCronJobs } from '../../cluster/api/cron-jobs.ts';
import { idOf } from '../../model/names.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { breakagesIn } from '../check.ts';
import { readFirst, type FirstScan } from '../first-scan.ts';
import { searchBackups, type Invocation, type Report } from '../invocation.ts';
import { cronJobItem, namespaceItem, showStatus, type NamespaceState } from './render.ts';

const WEEK = 7 * 24 * 3600_000;
const NEAR_LIMIT = 0.8 * MOST_NAMESPACE_BYTES;

/** Whether the clean-up is healthy, what it did, and what is left. It changes nothing, and stores nothing. */
export async function status(asked: Invocation): Promise<Report> {
  const { given, client, terminal, signal } = asked;
  if (!client) throw new Error('status has no cluster');
  // A user who may not see all namespaces still gets their own.
  const lacksOthers =
    asked.flags['all-namespaces'] && !(await isAllowed(client, 'list', 'ConfigMap', undefined, signal));
  const flags = lacksOthers ? { ...asked.flags, 'all-namespaces': false } : asked.flags;
  const invocation = { ...asked, flags };
  const { since = WEEK } = flags;

  const first = await readFirst(invocation, { depth: 'pod-specs', isQuiet: true });
  const { snapshot, selection } = first;
  const { namespaces } = selection;
  const [breakages, backups, freePlaces, { cronJobs, isWhole }] = await Promise.all([
    breakagesIn(first, invocation),
    searchBackups({ namespaces, since }, invocation),
    readFreePlaces(client, 'Secret', namespaces, signal),
    readCronJobs(client, namespaces, signal),
  ]);

  const versions = groupBy(snapshot.generated.values(), ({ namespace }) => namespace);
  const secrets = groupBy(backups.secrets, ({ namespace }) => namespace);
  const broken = groupBy(breakages, ({ missing }) => missing.namespace);
  const deleted = countDeleted(backups);
  const stateOf = (namespace: string): NamespaceState => {
    const own = versions.get(namespace) ?? [];
    const store = new SecretStore(client, namespace, secrets.get(namespace) ?? []);
    const knowsBackups = !backups.unsearched.has(namespace) && !backups.unsearched.has(undefined);
    // A backup never takes a quota's last place.
    const lacksPlace = (freePlaces.get(namespace) ?? Infinity) < 2 && !store.hasSecretWithRoom;
    return {
      namespace,
      versions: own.length,
      marked: own.filter(({ mark }) => mark?.since !== undefined).length,
      deleted: knowsBackups ? (deleted.get(namespace) ?? 0) : undefined,
      backupBytes: knowsBackups ? store.bytes : undefined,
      breakages: broken.get(namespace) ?? [],
      isNearLimit: store.bytes >= NEAR_LIMIT,
      lacksRoom: knowsBackups && own.length > 0 && lacksPlace,
    };
  };
  const shown = flags['all-namespaces']
    ? [...versions.keys(), ...secrets.keys(), ...broken.keys(), ...deleted.keys()]
    : namespaces;
  const names = unique(shown === 'all' ? [] : shown).filter((name) => isLookedAt(name, first));

  const items = names.sort().map((name) => namespaceItem(stateOf(name), given));
  const jobItems = cronJobs.map((cronJob) => cronJobItem(cronJob, backups.now, given));
  const leftOut = [
    lacksOthers && 'other namespaces',
    backups.unsearched.size > 0 && 'Secrets, and the backups in them',
    !isWhole && !lacksOthers && 'CronJobs in other namespaces',
  ].filter((what) => what !== false);
  const ignored = snapshot.labeledButNotGenerated.filter(({ namespace }) => selectsNamespace(selection, namespace));
  showStatus({ items, cronJobs: jobItems, leftOut, ignored, since, now: backups.now }, terminal);

  const findings = [...items, ...jobItems].some(({ problems }) => problems.length > 0);
  return { items, cronJobs: jobItems, findings };
}

/** What a terminating namespace has is on its way out. */
function isLookedAt(namespace: string, { selection, namespaces }: FirstScan): boolean {
  return selectsNamespace(selection, namespace) && !namespaces.get(namespace)?.isTerminating;
}

/** By namespace. A run that is in both stores counts once. */
function countDeleted({ runs }: Backups): Map<string, number> {
  const counts = new Map<string, number>();
  const own = runs.filter(({ origin }) => origin === 'this-cluster');
  for (const stores of groupBy(own, ({ name }) => name).values()) {
    const objects = new Map(stores.flatMap(deletedBy).map((object) => [idOf(object), object]));
    for (const { namespace } of objects.values()) counts.set(namespace, (counts.get(namespace) ?? 0) + 1);
  }
  return counts;
}
