import { serverName, type Target } from '../../cluster/config/target.ts';
import { OUTCOME_CODES, type Outcome, type SweepResult } from '../../model/outcome.ts';
import { toDelete, type Plan } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { KEEP_CODES } from '../../plan/rules.ts';
import { compareText, groupBy, sum } from '../../util/collections.ts';
import { count, formatBytes } from '../../util/units.ts';
import { dryRunOf } from '../flags/options.ts';
import type { Flags } from '../flags/table.ts';
import { withOutcome } from './outcomes.ts';
import { WORDING } from './reasons.ts';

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
