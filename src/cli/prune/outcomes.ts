import { serverName, type Target } from '../../cluster/config/target.ts';
import { TOUCHED_ANNOTATION } from '../../model/metadata.ts';
import { configNameOf, kindAndName, type ConfigName } from '../../model/names.ts';
import { NO_CHANGES, OUTCOME_CODES } from '../../model/outcome.ts';
import type { BackupObstacle, Loss, Outcome, SweepResult } from '../../model/outcome.ts';
import { toDelete, type KeepReason, type Plan, type Verdict } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { KEEP_CODES } from '../../plan/rules.ts';
import { compareText, groupBy, sum } from '../../util/collections.ts';
import { count, formatBytes, formatTime, someOf } from '../../util/text.ts';
import { kubectlCommand } from '../flags/command-line.ts';
import type { Arguments } from '../flags/parse.ts';
import { dryRunOf } from '../flags/settings.ts';
import type { Flags } from '../flags/table.ts';
import { verdictItem, type Document } from '../output/document.ts';
import { describeReason, WORDING } from '../output/reasons.ts';
import { objectColumns, tableLines } from '../output/table.ts';
import type { Layout } from './plan-table.ts';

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

export function bytesOf(objects: readonly Generated[]): number {
  return sum(objects.map(({ bytes }) => bytes));
}

/** As in `Would delete 1 of 3 objects (4.1 KiB); keeping 1 in use, 1 for rollback.` */
export function describeTotals(
  verb: string,
  going: readonly Generated[],
  { verdicts }: Plan,
  others: string[] = [],
): string {
  const kept = groupBy(
    verdicts.filter(({ action }) => action === 'keep'),
    ({ reasons }) => reasons[0].code,
  );
  const tallies = KEEP_CODES.flatMap((code) =>
    kept.has(code) ? [`${kept.get(code)?.length} ${WORDING[code].tally}`] : [],
  );
  const size = going.length > 0 ? ` (${formatBytes(bytesOf(going))})` : '';
  const parts = [
    `${verb} ${going.length} of ${count(verdicts.length, 'object')}${size}`,
    others.join(', '),
    tallies.length > 0 && `keeping ${tallies.join(', ')}`,
  ];
  return `${parts.filter(Boolean).join('; ')}.`;
}

const OUTCOME_TALLIES: Partial<Record<Outcome['code'], string>> = { gone: 'already gone', restored: 'put back' };

export function describeSweep(plan: Plan, result: SweepResult): string {
  const tallies = OUTCOME_CODES.flatMap((code) => {
    const { length } = [...result.outcomes.values()].filter((outcome) => outcome.code === code);
    return code === 'deleted' || length === 0 ? [] : [`${length} ${OUTCOME_TALLIES[code] ?? code}`];
  });
  return describeTotals('Deleted', withOutcome(plan, result, 'deleted'), plan, tallies);
}

/** As in `deleted 103, marked 12`. */
export function describeBriefly(
  plan: Plan,
  result: SweepResult | undefined,
  repaired: ReadonlyMap<string, { code: string }> | undefined,
  dryRun: boolean,
): string {
  if (dryRun) return `dry run, would delete ${toDelete(plan).length}`;
  const outcomes = groupBy(result?.outcomes.values() ?? [], ({ code }) => code);
  const repairs = [...(repaired?.values() ?? [])].filter(({ code }) => code === 'restored').length;
  const tallies = OUTCOME_CODES.filter((code) => code === 'deleted' || outcomes.has(code)).map(
    (code) => `${OUTCOME_TALLIES[code] ?? code} ${outcomes.get(code)?.length ?? 0}`,
  );
  return [...tallies, ...(repairs > 0 ? [`repaired ${repairs}`] : [])].join(', ');
}

/** As in `33 ConfigMaps and 1 Secret`. */
export function countByKind(objects: readonly { kind: string }[]): string {
  return [...groupBy(objects, ({ kind }) => kind)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([kind, group]) => count(group.length, kind))
    .join(' and ');
}

export function unrestorableNotes({ length }: readonly Generated[], flags: Flags): string[] {
  if (length === 0 || !flags['no-backup']) return [];
  const cannot = dryRunOf(flags) === 'none' ? 'cannot be restored' : 'could not be restored afterward';
  return [`${count(length, 'object')} ${cannot}, because of --no-backup.`];
}

export function describeCluster({ context, server }: Target): string {
  return `Context: ${context ?? '(none)'}, at ${serverName(server)}`;
}

/** `result` has the answers of a server dry run too. It is absent for any other preview, and for a run that did not get as far as the sweep. */
export function pruneDocument(
  plan: Plan,
  result: SweepResult | undefined,
  flags: Flags,
): Pick<Document, 'items' | 'summary' | 'backup'> {
  const isReal = dryRunOf(flags) === 'none';
  const marking = new Set(plan.markChanges.map(({ object }) => object));
  const outcomeOf = ({ object, action }: Verdict): Outcome | undefined =>
    result?.outcomes.get(object.id) ??
    (isReal && (action === 'delete' || marking.has(object)) ? { code: 'skipped', why: 'stopped' } : undefined);
  const planned = toDelete(plan);
  const deleted = withOutcome(plan, result ?? NO_CHANGES, 'deleted');
  const lostForGood = result?.losses.filter(({ backedUp }) => !backedUp) ?? [];
  return {
    items: itemsOf(plan, outcomeOf, isReal),
    summary: {
      keep: plan.verdicts.length - planned.length,
      delete: planned.length,
      deleteBytes: bytesOf(planned),
      unrestorable: flags['no-backup'] ? (isReal ? deleted : planned).length : lostForGood.length,
      ...(isReal && {
        deleted: deleted.length,
        freedBytes: bytesOf(deleted),
      }),
    },
    backup: result?.backup && { run: result.backup.run, folder: result.backup.folder },
  };
}

/** What a saved plan deletes, and is now gone or another object, has no verdict. */
function* itemsOf(
  { verdicts, dropped }: Plan,
  outcomeOf: (verdict: Verdict) => Outcome | undefined,
  isReal: boolean,
): Generator<object> {
  for (const verdict of verdicts) {
    const item = verdictItem(verdict, outcomeOf(verdict));
    // A dry run has no outcomes, but says what the server refused.
    yield isReal ? item : { ...item, outcome: undefined };
  }
  for (const [id, outcome] of dropped) {
    if ('reason' in outcome) continue;
    const object = configNameOf(id);
    const message = describeOutcome(outcome, object);
    yield { ...object, action: 'keep', reasons: [], outcome: isReal ? outcome.code : undefined, message };
  }
}
