import { namespacesOf, type ConfigName } from '../../model/names.ts';
import { toDelete, type Plan, type Verdict } from '../../model/plan.ts';
import { groupBy, unique, type NonEmpty } from '../../util/collections.ts';
import { formatAge, formatBytes } from '../../util/text.ts';
import { spansNamespaces } from '../first-scan.ts';
import type { Flags } from '../flags/table.ts';
import { describeReasons, firstReason, paintAction, WORDING } from '../output/reasons.ts';
import { objectColumns } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';
import { bytesOf } from './totals.ts';

interface Layout {
  format: string;
  withNamespace: boolean;
  /** Under `-A`, the table has only what goes, and a second one counts it by namespace. */
  isForAll: boolean;
  /** Rows may be folded for a person, and never for a script. */
  mayFold: boolean;
}

export function layoutOf({ verdicts }: Plan, flags: Flags): Layout {
  const objects = verdicts.map(({ object }) => object);
  const [format, isForAll] = [flags.output, flags['all-namespaces']];
  return { format, withNamespace: spansNamespaces(flags, objects), isForAll, mayFold: !flags['no-headers'] };
}

export function showPlan(plan: Plan, layout: Layout, terminal: Terminal): void {
  const lines = terminal.wantsTable ? planLines(plan, layout, terminal) : [];
  if (lines.length === 0) return;
  terminal.results(lines);
  terminal.gap();
  if (!layout.isForAll || layout.format === 'summary') return;
  const losing = new Set(namespacesOf(toDelete(plan)));
  const verdicts = plan.verdicts.filter(({ object }) => losing.has(object.namespace));
  terminal.summaryTable(summaryTable(verdicts, true, terminal));
}

const MOST_UNFOLDED_ROWS = 40;

/** One version, or the newest of several that a family keeps for the same reason. */
type Row = ConfigName & Verdict & { verdicts: NonEmpty<Verdict> };

export function planLines({ verdicts: all, now }: Plan, layout: Layout, terminal: Terminal): string[] {
  if (layout.format === 'summary') return summaryTable(all, layout.withNamespace, terminal);
  const wide = layout.format === 'wide';
  const isGoing = ({ action, reasons }: Verdict): boolean => action === 'delete' || reasons[0].code === 'grace';
  const verdicts = layout.isForAll && !wide ? all.filter(isGoing) : all;
  const folds = layout.mayFold && terminal.resultsAreOnScreen && !wide && verdicts.length > MOST_UNFOLDED_ROWS;
  const rows = (folds ? folded(verdicts) : verdicts.map((verdict): NonEmpty<Verdict> => [verdict])).map(rowOf);
  const lines = terminal.table(rows, [
    ...objectColumns(layout.withNamespace),
    wide && { header: 'FAMILY', text: ({ object }) => object.baseName },
    wide && { header: 'SIZE', text: ({ object }) => formatBytes(object.bytes, '') },
    { header: 'AGE', text: ({ verdicts: own }) => ageOf(own, now) },
    { header: 'ACTION', text: ({ action }) => action, paint: (_, { action }) => paintAction(terminal.color, action) },
    { header: 'REASON', text: (row) => (wide ? describeReasons(row).join('; ') : reasonOf(row.verdicts)) },
  ]);
  return rows.length < verdicts.length ? [...lines, '', 'Kept versions are folded; -o wide lists each one.'] : lines;
}

/** Each row stands where its newest version would. */
function folded(verdicts: readonly Verdict[]): NonEmpty<Verdict>[] {
  return [...groupBy(verdicts, ({ family }) => family).values()].flatMap((members) => [
    ...groupBy(members, (each) => (each.action === 'keep' ? each.reasons[0].code : each)).values(),
  ]);
}

function rowOf(verdicts: NonEmpty<Verdict>): Row {
  const [{ object }] = verdicts;
  const name = verdicts.length === 1 ? object.name : `${object.baseName} (${verdicts.length} kept)`;
  return { ...verdicts[0], kind: object.kind, namespace: object.namespace, name, verdicts };
}

/** As in `3d`, or `3d-20d`. */
function ageOf(row: readonly Verdict[], now: number): string {
  return unique([row[0], row.at(-1)].map((verdict) => formatAge(verdict?.object.createdAt, now))).join('-');
}

function reasonOf([first, ...others]: NonEmpty<Verdict>): string {
  const reason = firstReason(first);
  const isShared = others.every((other) => firstReason(other) === reason);
  return isShared || first.action !== 'keep' ? reason : WORDING[first.reasons[0].code].tally;
}

/** One row for each namespace, or else for each family. */
function summaryTable(verdicts: readonly Verdict[], byNamespace: boolean, terminal: Terminal): string[] {
  const groups = groupBy(verdicts, ({ object, family }): unknown => (byNamespace ? object.namespace : family));
  const rows = [...groups.values()].map((all) => ({ ...all[0].object, all, going: toDelete({ verdicts: all }) }));
  return terminal.table(rows, [
    byNamespace && { header: 'NAMESPACE', text: ({ namespace }) => namespace },
    !byNamespace && { header: 'KIND', text: ({ kind }) => kind },
    !byNamespace && { header: 'FAMILY', text: ({ baseName }) => baseName },
    { header: 'KEEP', text: ({ all, going }) => String(all.length - going.length) },
    { header: 'DELETE', text: ({ going }) => String(going.length) },
    { header: 'SECRETS', text: ({ going }) => String(going.filter(({ kind }) => kind === 'Secret').length) },
    { header: 'SIZE', text: ({ going }) => formatBytes(bytesOf(going), '') },
  ]);
}
