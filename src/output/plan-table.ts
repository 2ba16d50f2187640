import type { ChalkInstance } from 'chalk';
import type { Generated } from '../plan/generated.ts';
import type { Verdict } from '../plan/plan.ts';
import { KEEP_CODES, RULES } from '../plan/rules.ts';
import { OUTCOMES, type Ledger, type Outcome } from '../sweep/ledger.ts';
import { groupBy, sum } from '../util/collections.ts';
import { count, formatAge, formatBytes } from '../util/units.ts';
import { objectColumns, tableLines } from './table.ts';

export interface Layout {
  wide: boolean;
  withNamespace: boolean;
  headers: boolean;
  color: ChalkInstance;
  screenWidth?: number;
}

export function paintAction(color: ChalkInstance, action: Verdict['action'], text: string = action): string {
  return action === 'delete' ? color.red(text) : color.green(text);
}

export function planTable(
  verdicts: readonly Verdict[],
  now: number,
  { wide, withNamespace, headers, color, screenWidth }: Layout,
): string[] {
  return tableLines<Verdict>(
    [
      ...objectColumns<Verdict>(({ object }) => object, withNamespace),
      wide && { header: 'FAMILY', text: ({ object }) => object.family },
      wide && { header: 'SIZE', text: ({ object }) => formatBytes(object.bytes).replace(' ', '') },
      { header: 'AGE', text: ({ object }) => formatAge(object.createdAt, now) },
      { header: 'ACTION', text: ({ action }) => action, paint: (_, { action }) => paintAction(color, action) },
      {
        header: 'REASON',
        text: ({ reasons }) => (wide ? reasons.map(({ message }) => message).join('; ') : reasons[0].message),
      },
    ],
    verdicts,
    headers,
    screenWidth,
  );
}

/** The objects that did not simply go. */
export function exceptionsTable(
  doomed: readonly Generated[],
  ledger: Ledger,
  { withNamespace, headers }: Layout,
): string[] {
  return tableLines<Generated>(
    [
      ...objectColumns<Generated>((object) => object, withNamespace),
      { header: 'OUTCOME', text: (object) => ledger.resultOf(object).outcome },
      { header: 'DETAIL', text: (object) => ledger.resultOf(object).message ?? 'something else deleted it first' },
    ],
    doomed.filter(
      (object) =>
        !ledger.isOpen(object) && (ledger.resultOf(object).outcome !== 'deleted' || ledger.resultOf(object).message),
    ),
    headers,
  );
}

export function bytesOf(objects: readonly Generated[]): number {
  return sum(objects.map(({ bytes }) => bytes));
}

/** As in `Would delete 1 of 3 objects (4.1 KiB); keeping 1 in use, 1 for rollback.` */
export function summarize(
  verb: string,
  going: readonly Generated[],
  verdicts: readonly Verdict[],
  others: string[] = [],
): string {
  const kept = groupBy(
    verdicts.filter(({ action }) => action === 'keep'),
    ({ reasons }) => reasons[0].code,
  );
  const tallies = KEEP_CODES.flatMap((code) =>
    kept.has(code) ? [`${kept.get(code)?.length} ${RULES[code].tally}`] : [],
  );
  const size = going.length > 0 ? ` (${formatBytes(bytesOf(going))})` : '';
  const parts = [
    `${verb} ${going.length} of ${count(verdicts.length, 'object')}${size}`,
    others.join(', '),
    tallies.length > 0 && `keeping ${tallies.join(', ')}`,
  ];
  return `${parts.filter(Boolean).join('; ')}.`;
}

const OUTCOME_TALLIES: Record<Outcome, string> = {
  deleted: 'deleted',
  gone: 'already gone',
  skipped: 'skipped',
  restored: 'put back',
  failed: 'failed',
  unknown: 'unknown',
};

export function summarizeSweep(doomed: readonly Generated[], verdicts: readonly Verdict[], ledger: Ledger): string {
  const byOutcome = groupBy(doomed, (object) => ledger.resultOf(object).outcome);
  const others = OUTCOMES.filter((outcome) => outcome !== 'deleted' && byOutcome.has(outcome));
  const tallies = others.map((outcome) => `${byOutcome.get(outcome)?.length} ${OUTCOME_TALLIES[outcome]}`);
  return summarize('Deleted', byOutcome.get('deleted') ?? [], verdicts, tallies);
}

/** As in `33 ConfigMaps and 1 Secret`. */
export function countByKind(objects: readonly { kind: string }[]): string {
  return [...groupBy(objects, ({ kind }) => kind)]
    .map(([kind, group]) => count(group.length, kind))
    .sort((a, b) => Number(a.includes('Secret')) - Number(b.includes('Secret')))
    .join(' and ');
}
