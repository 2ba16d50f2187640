// The words for what became of an object.
import type { RestoreOutcome } from '../../backup/restore.ts';
import { serverName, type Target } from '../../cluster/config/target.ts';
import { configNameOf, kindAndName, type ConfigName } from '../../model/names.ts';
import type { BackupObstacle, Outcome } from '../../model/outcome.ts';
import type { KeepReason } from '../../model/plan.ts';
import { compareText, groupBy } from '../../util/collections.ts';
import { count } from '../../util/text.ts';
import { describeReason } from './reasons.ts';

const SKIPPED = {
  changed: 'it changed after the plan was made',
  stopped: 'the run stopped first',
  'no-room': 'its annotations have no room for a mark; a run with --grace none deletes it',
};

/** Undefined where the code says it all. */
export function describeOutcome(outcome: Outcome, { namespace }: ConfigName): string | undefined {
  switch (outcome.code) {
    case 'deleted':
    case 'marked':
    case 'unmarked':
      return undefined;
    case 'gone':
      return 'something else deleted it first';
    case 'failed':
    case 'unknown':
      return outcome.error;
    case 'restored':
      return whyNeeded(outcome.reason, namespace);
    case 'skipped':
      if (outcome.why === 'needed') return whyNeeded(outcome.reason, namespace);
      if (outcome.why === 'not-saved') return `not backed up: ${describeObstacle(outcome.obstacle)}`;
      if (outcome.why !== 'cannot-come-back') return SKIPPED[outcome.why];
      return `it has no backup, and could not be put back (${outcome.by === 'quota' ? 'a ResourceQuota would still be full' : outcome.error}); to delete it anyway, leave out --no-backup, or pass --settle none`;
  }
}

export function whyNeeded(reason: KeepReason | undefined, namespace: string): string {
  if (reason) return `needed now: ${describeReason(reason, namespace)}`;
  return 'it has no backup, and one could not be written or the check after deleting failed';
}

const OBSTACLES = {
  quota: 'a ResourceQuota on Secrets leaves no room for the backup',
  limit: 'the backups there have reached their limit of 32 MiB',
  'no-store':
    'a folder holds Secrets only with --backup-recipient, and --backup-in-cluster=false rules out the cluster',
  terminating: 'the namespace is being deleted',
};

export function describeObstacle(obstacle: BackupObstacle): string {
  if (obstacle.by !== 'failure') return OBSTACLES[obstacle.by];
  return `the backup cannot be written into a Secret (${obstacle.error})`;
}

/** For the objects that are back, by id. */
export function ownershipWarnings(outcomes: ReadonlyMap<string, Outcome | RestoreOutcome>): string[] {
  return [...outcomes].flatMap(([id, outcome]) => {
    if (outcome.code !== 'restored' || !outcome.ownershipError) return [];
    const object = configNameOf(id);
    return `${kindAndName(object)} in ${object.namespace} is back, but its field ownership was not restored (${outcome.ownershipError}), so a server-side apply may need --force-conflicts`;
  });
}

/** As in `33 ConfigMaps and 1 Secret`. */
export function countByKind(objects: readonly { kind: string }[]): string {
  return [...groupBy(objects, ({ kind }) => kind)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([kind, group]) => count(group.length, kind))
    .join(' and ');
}

export function describeCluster({ context, server }: Target): string {
  return `Context: ${context ?? '(none)'}, at ${serverName(server)}`;
}
