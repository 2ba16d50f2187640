import { TOUCHED_ANNOTATION } from '../../model/metadata-keys.ts';
import { configNameOf, kindAndName, type ConfigName } from '../../model/names.ts';
import type { BackupObstacle, Loss, Outcome, SweepResult } from '../../model/outcome.ts';
import type { KeepReason, Plan } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { compareText, groupBy } from '../../util/collections.ts';
import { someOf } from '../../util/text.ts';
import { formatTime } from '../../util/units.ts';
import type { Arguments } from '../flags/argv.ts';
import { kubectlCommand } from '../flags/command-line.ts';
import type { Layout } from './plan-table.ts';
import { describeReason } from './reasons.ts';
import { objectColumns, tableLines } from './table.ts';

const UNCHECKED_PUT_BACK = 'it has no backup, and one could not be written or the check after deleting failed';

const SKIPPED = {
  changed: 'it changed after the plan was made',
  stopped: 'the run stopped first',
  'no-room': 'its annotations have no room for a mark; a run with --grace none deletes it',
};

export function describeObstacle(obstacle: BackupObstacle): string {
  switch (obstacle.by) {
    case 'quota':
      return 'a ResourceQuota on Secrets leaves no room for the backup';
    case 'limit':
      return 'the backups there have reached their limit of 32 MiB';
    case 'no-store':
      return 'a folder holds Secrets only with --backup-recipient, and --backup-in-cluster=false rules out the cluster';
    case 'terminating':
      return 'the namespace is being deleted';
    case 'failure':
      return `the backup cannot be written into a Secret (${obstacle.error})`;
  }
}

/** One warning for each cause, since a run that skips these would otherwise look like a success for ever. */
export function skipWarnings({ outcomes }: SweepResult): string[] {
  const stuck = [...outcomes].flatMap(([id, outcome]) => {
    const object = configNameOf(id);
    const isStuck = outcome.code === 'skipped' && ['cannot-come-back', 'no-room'].includes(outcome.why);
    return isStuck
      ? [
          {
            cause: `${object.kind} ${outcome.why}`,
            name: kindAndName(object),
            detail: describeOutcome(outcome, object),
          },
        ]
      : [];
  });
  return [...groupBy(stuck, ({ cause }) => cause).values()].map(
    (group) =>
      `skipped ${someOf(
        group.map(({ name }) => name),
        1,
      )}: ${group[0]?.detail}.`,
  );
}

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

function whyNeeded(reason: KeepReason | undefined, namespace: string): string {
  return reason ? `needed now: ${describeReason(reason, namespace)}` : UNCHECKED_PUT_BACK;
}

export function describeLoss({ object, reason, error }: Loss, restoreCommand: string | undefined): string {
  const wayOut = restoreCommand ? `to restore it, run: ${restoreCommand}` : 'apply it again now';
  return `${kindAndName(object)} in ${object.namespace} could not be put back (${whyNeeded(reason, object.namespace)}): ${error}; ${wayOut}`;
}

export function ownershipWarning(object: ConfigName, error: string): string {
  return `${kindAndName(object)} in ${object.namespace} is back, but its field ownership was not restored (${error}), so a server-side apply may need --force-conflicts`;
}

export function untouchedWarning({ kind, namespace, name }: ConfigName, error: string, args: Arguments): string {
  const annotation = `${TOUCHED_ANNOTATION}=${formatTime(Date.now())}`;
  const command = kubectlCommand(args, [
    'annotate',
    '--overwrite',
    '-n',
    namespace,
    `${kind.toLowerCase()}/${name}`,
    annotation,
  ]);
  return `cannot annotate ${kind}/${name} in ${namespace} (${error}). Until it changes, a sidecar that loads it by label may serve an older version, or none. To make it load this one, run: ${command}`;
}

/** The objects that did not simply go. */
export function exceptionsTable({ outcomes }: SweepResult, { withNamespace, headers, screenWidth }: Layout): string[] {
  const rows = [...outcomes]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([id, outcome]) => {
      const object = configNameOf(id);
      if (outcome.code === 'skipped' && ['stopped', 'not-saved'].includes(outcome.why)) return [];
      const detail = describeOutcome(outcome, object);
      return detail ? [{ ...object, code: outcome.code, detail }] : [];
    });
  return tableLines<(typeof rows)[number]>(
    [
      ...objectColumns<ConfigName>((row) => row, withNamespace),
      { header: 'OUTCOME', text: ({ code }) => code },
      { header: 'DETAIL', text: ({ detail }) => detail },
    ],
    rows,
    headers,
    screenWidth,
  );
}

export function withOutcome(plan: Plan, { outcomes }: SweepResult, ...codes: Outcome['code'][]): Generated[] {
  return plan.verdicts
    .map(({ object }) => object)
    .filter(({ id }) => codes.some((code) => code === outcomes.get(id)?.code));
}
