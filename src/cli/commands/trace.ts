import { originsOf, type Origin } from '../../backup/origin.ts';
import { readRuns, type Run } from '../../backup/reader.ts';
import { findDeletions } from '../../backup/search.ts';
import { traceOf, type Searched, type Trace } from '../../backup/trace.ts';
import { readPrunedEvents } from '../../cluster/api/pruned-events.ts';
import { idOf, namespacesOf, type ConfigName } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { messageOf } from '../../util/failure.ts';
import { backupDirOf } from '../flags/options.ts';
import type { Invocation } from './invocation.ts';

/** Looks in the backups and the Events for what became of objects that do not exist. */
export async function traceMissing(objects: readonly ConfigName[], invocation: Invocation): Promise<Trace[]> {
  if (objects.length === 0) return [];
  const { client, signal } = invocation;
  const wanted = new Map(objects.map((object) => [idOf(object), object]));
  const namespaces = namespacesOf(objects);
  const { runs, backups } = readBackups(invocation);
  const [deletions, events] = await Promise.all([
    findDeletions(
      runs,
      (object) => wanted.has(idOf(object)),
      async (likely) => (client ? originsOf(likely, client, namespaces, signal) : (): Origin => 'unknown'),
    ),
    client && readPrunedEvents(client, namespaces, signal),
  ]);
  const deletionsById = groupBy(deletions, ({ object }) => idOf(object));
  const eventsById = groupBy(events?.records ?? [], ({ object }) => idOf(object));
  return [...wanted].map(([id, object]) =>
    traceOf(object, deletionsById.get(id) ?? [], eventsById.get(id)?.[0], {
      backups,
      events: !events ? 'not-searched' : events.unread.has(object.namespace) ? 'unreadable' : 'searched',
    }),
  );
}

function readBackups({ flags, client, host, terminal }: Invocation): { runs: Run[]; backups: Searched['backups'] } {
  // Saved output may be of anybody's cluster, so the user's own backups say nothing about it.
  if (!client && flags['backup-dir'] === undefined) return { runs: [], backups: undefined };
  const dir = backupDirOf(flags, host.platform);
  try {
    const runs = readRuns(dir);
    return { runs, backups: { dir, runs: runs.length, damaged: runs.filter(({ problem }) => problem).length } };
  } catch (error) {
    terminal.warn(`${messageOf(error)}.`);
    return { runs: [], backups: undefined };
  }
}
