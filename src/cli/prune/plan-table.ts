import type { ChalkInstance } from 'chalk';
import { toDelete, type Verdict } from '../../model/plan.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { formatAge, formatBytes } from '../../util/text.ts';
import { describeReasons, firstReason, WORDING } from '../output/reasons.ts';
import { objectColumns, tableLines } from '../output/table.ts';
import { bytesOf } from './outcomes.ts';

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

const MOST_UNFOLDED_ROWS = 40;

/** One version, or several that a family keeps for the same reason. */
type Row = readonly [Verdict, ...Verdict[]];

export function planTable(
  verdicts: readonly Verdict[],
  now: number,
  { wide, withNamespace, headers, color, screenWidth }: Layout,
): string[] {
  const folds = screenWidth !== undefined && headers && !wide && verdicts.length > MOST_UNFOLDED_ROWS;
  const rows = folds ? folded(verdicts) : verdicts.map((verdict): Row => [verdict]);
  const lines = tableLines<Row>(
    [
      ...objectColumns<Row>(objectOf, withNamespace),
      wide && { header: 'FAMILY', text: ([{ object }]) => object.family },
      wide && { header: 'SIZE', text: ([{ object }]) => formatBytes(object.bytes).replace(' ', '') },
      { header: 'AGE', text: (row) => ageOf(row, now) },
      { header: 'ACTION', text: ([{ action }]) => action, paint: (_, [{ action }]) => paintAction(color, action) },
      { header: 'REASON', text: (row) => (wide ? describeReasons(row[0]).join('; ') : reasonOf(row)) },
    ],
    rows,
    headers,
    screenWidth,
  );
  return rows.length < verdicts.length ? [...lines, '', 'Kept versions are folded; -o wide lists each one.'] : lines;
}

/** Each row stands where its newest version would. */
function folded(verdicts: readonly Verdict[]): Row[] {
  return [...groupBy(verdicts, ({ family }) => family).values()]
    .flatMap((members) => [
      ...groupBy(members, (each) => (each.action === 'keep' ? each.reasons[0].code : each)).values(),
    ])
    .flatMap(([first, ...others]): Row[] => (first ? [[first, ...others]] : []));
}

/** No wider than a name with its hash, to leave room for the reason. */
function objectOf([{ object }, ...others]: Row): Verdict['object'] {
  return others.length === 0 ? object : { ...object, name: `${object.family} (${others.length + 1} kept)` };
}

/** As in `3d`, or `3d-20d`. */
function ageOf(row: Row, now: number): string {
  return unique([row[0], row.at(-1)].map((verdict) => formatAge(verdict?.object.createdAt, now))).join('-');
}

function reasonOf([first, ...others]: Row): string {
  const reason = firstReason(first);
  const isShared = others.every((other) => firstReason(other) === reason);
  return isShared || first.action !== 'keep' ? reason : WORDING[first.reasons[0].code].tally;
}

/** One row for each namespace, or for each family. */
export function summaryTable(verdicts: readonly Verdict[], by: 'namespace' | 'family', headers: boolean): string[] {
  const groups = groupBy(verdicts, ({ object, family }): unknown => (by === 'namespace' ? object.namespace : family));
  const rows = [...groups.values()].map((group) => ({
    first: group[0]?.object,
    size: group.length,
    going: toDelete({ verdicts: group }),
  }));
  return tableLines<(typeof rows)[number]>(
    [
      by === 'namespace' && { header: 'NAMESPACE', text: ({ first }) => first?.namespace ?? '' },
      by === 'family' && { header: 'KIND', text: ({ first }) => first?.kind ?? '' },
      by === 'family' && { header: 'FAMILY', text: ({ first }) => first?.family ?? '' },
      { header: 'KEEP', text: ({ size, going }) => String(size - going.length) },
      { header: 'DELETE', text: ({ going }) => String(going.length) },
      { header: 'SECRETS', text: ({ going }) => String(going.filter(({ kind }) => kind === 'Secret').length) },
      { header: 'SIZE', text: ({ going }) => formatBytes(bytesOf(going)).replace(' ', '') },
    ],
    rows,
    headers,
  );
}
