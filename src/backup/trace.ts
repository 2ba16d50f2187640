import type { PrunedRecord } from '../cluster/api/pruned-events.ts';
import type { ConfigName } from '../model/names.ts';
import { timeOfRun } from './run-name.ts';
import { bestOf, type Deletion } from './search.ts';

/** Where a record of the deletion was looked for. Finding none proves nothing. */
export interface Searched {
  /** Those in a folder. Absent if they were not searched. */
  backups?: { dir: string; runs: number; damaged: number };
  /** Those in the object's namespace, or why they could not be read. Absent for saved output. */
  inCluster?: { runs: number; damaged: number } | { unread: string };
  events: 'searched' | 'unreadable' | 'not-searched';
}

/** What the backups and the Events tell of an object that does not exist. */
export interface Trace {
  object: ConfigName;
  /** The last time that we are known to have deleted it in this cluster. */
  deleted?: { at?: number; run?: string; source: 'backup' | 'event'; isInCluster?: boolean };
  /** The backup at hand to restore it from. It may be another cluster's. */
  copy?: Deletion;
  searched: Searched;
}

/** `deletions` are newest first. */
export function traceOf(
  object: ConfigName,
  deletions: readonly Deletion[],
  event: PrunedRecord | undefined,
  searched: Searched,
): Trace {
  const last = deletions.find(({ origin }) => origin === 'this-cluster')?.run;
  const byBackup = last && {
    at: timeOfRun(last.name),
    run: last.name,
    source: 'backup' as const,
    isInCluster: last.namespace !== undefined,
  };
  // Anybody who may create Events can write one, and its run goes into a command.
  const eventRun = event?.run !== undefined && timeOfRun(event.run) !== undefined ? event.run : undefined;
  const byEvent = event && { at: event.at, run: eventRun, source: 'event' as const, isInCluster: event.isInCluster };
  const isLaterRun = eventRun !== undefined && eventRun > (last?.name ?? '');
  const best = bestOf(deletions);
  return {
    object,
    deleted: isLaterRun ? byEvent : (byBackup ?? byEvent),
    copy: best?.hasCopy ? best : undefined,
    searched,
  };
}
