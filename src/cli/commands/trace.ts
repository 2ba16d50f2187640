import { readRuns } from '../../backup/folder.ts';
import { originsOf, type Origin } from '../../backup/origin.ts';
import { newestFirst, type Run } from '../../backup/reader.ts';
import { findDeletions } from '../../backup/search.ts';
import { traceOf, type Searched, type Trace } from '../../backup/trace.ts';
import { readPrunedEvents } from '../../cluster/api/pruned-events.ts';
import { idOf, namespacesOf, type ConfigName } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { messageOf } from '../../util/failure.ts';
import { backupDirOf } from '../flags/options.ts';
import { runsInCluster } from './find-backups.ts';
import type { Invocation } from './invocation.ts';

/** Looks in the backups and the Events for what became of objects that do not exist. */
export async function traceMissing(objects: readonly ConfigName[], invocation: Invocation): Promise<Trace[]> {
  if (objects.length === 0) return [];
  const { client, signal } = invocation;
  const wanted = new Map(objects.map((object) => [idOf(object), object]));
  const namespaces = namespacesOf(objects);
  const inFolder = readFolder(invocation);
  const [inCluster, events] = await Promise.all([
    readCluster(namespaces, invocation),
    client && readPrunedEvents(client, namespaces, signal),
  ]);
  const deletions = await findDeletions(
    newestFirst([...inFolder.runs, ...inCluster.runs]),
    (object) => wanted.has(idOf(object)),
    async (likely) => (client ? originsOf(likely, client, namespaces, signal) : (): Origin => 'unknown'),
  );
  const deletionsById = groupBy(deletions, ({ object }) => idOf(object));
  const eventsById = groupBy(events?.records ?? [], ({ object }) => idOf(object));
  return [...wanted].map(([id, object]) =>
    traceOf(object, deletionsById.get(id) ?? [], eventsById.get(id)?.[0], {
      backups: inFolder.searched,
      inCluster: inCluster.searchedIn(object.namespace),
      events: !events ? 'not-searched' : events.unread.has(object.namespace) ? 'unreadable' : 'searched',
    }),
  );
}

function readFolder({ flags, client, host, terminal }: Invocation): { runs: Run[]; searched?: Searched['backups'] } {
  // Saved output may be of anybody's cluster, so the user's own backups say nothing about it.
  if (!client && flags['backup-dir'] === undefined) return { runs: [] };
  const dir = backupDirOf(flags, host.platform);
  try {
    const runs = readRuns(dir);
    return { runs, searched: { dir, ...tally(runs) } };
  } catch (error) {
    terminal.warn(`${messageOf(error)}.`);
    return { runs: [] };
  }
}

async function readCluster(
  namespaces: readonly string[],
  invocation: Invocation,
): Promise<{ runs: Run[]; searchedIn: (namespace: string) => Searched['inCluster'] }> {
  const { client, flags } = invocation;
  if (!client) return { runs: [], searchedIn: () => undefined };
  if (!flags.kinds.includes('Secret') || flags['skip-source'].includes('secrets'))
    return { runs: [], searchedIn: () => ({ unread: '--kinds or --skip-source leaves Secrets out' }) };
  const { runs, unread } = await runsInCluster(namespaces, client, invocation);
  const byNamespace = groupBy(runs, ({ namespace }) => namespace);
  return {
    runs,
    searchedIn: (namespace) => {
      const cause = unread.get(namespace) ?? unread.get(undefined);
      return cause === undefined ? tally(byNamespace.get(namespace) ?? []) : { unread: cause };
    },
  };
}

function tally(runs: readonly Run[]): { runs: number; damaged: number } {
  return { runs: runs.length, damaged: runs.filter(({ problem }) => problem).length };
}
