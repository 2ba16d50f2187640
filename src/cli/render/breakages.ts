// The findings of `check`.
import { idOf, kindAndName, resourceOf, type ConfigKind, type ConfigName } from '../../model/names.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Breakage } from '../../plan/broken.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { someOf } from '../../util/text.ts';
import { count } from '../../util/units.ts';
import type { Arguments } from '../flags/argv.ts';
import { referenceItem, type ReferenceItem } from './items.ts';
import { adviceLines, adviceOn, commandFor, missingFields, type Missing, type MissingFields } from './missing.ts';
import { describeReferrer } from './reasons.ts';
import { tableLines } from './table.ts';
import type { Terminal } from './terminal.ts';

interface Findings {
  breakages: readonly Breakage[];
  missing: readonly Missing[];
  snapshot: Snapshot;
}

type BreakageItem = ConfigName & Pick<Breakage, 'impact'> & ReferenceItem & Partial<MissingFields>;

export function breakageItems({ breakages, missing, snapshot }: Findings, args: Arguments): BreakageItem[] {
  const fields = new Map(missing.map((each) => [idOf(each.object), missingFields(each, args, snapshot.now)]));
  return breakages.map(({ missing: object, impact, reference }) => ({
    ...object,
    impact,
    ...referenceItem(reference, snapshot),
    ...fields.get(idOf(object)),
  }));
}

export function showBreakages(findings: Findings, withNamespace: boolean, args: Arguments, terminal: Terminal): void {
  const { breakages } = findings;
  const paint = (text: string): string => (text === 'live' ? terminal.color.red(text) : terminal.color.yellow(text));
  terminal.results(
    tableLines<Breakage>(
      [
        withNamespace && { header: 'NAMESPACE', text: ({ missing }) => missing.namespace },
        { header: 'BROKEN', text: ({ impact }) => impact, paint },
        { header: 'WHAT', text: ({ reference, missing }) => describeReferrer(reference.referrer, missing.namespace) },
        { header: 'MISSING', text: ({ missing }) => kindAndName(missing) },
      ],
      breakages,
      !args.flags['no-headers'],
      terminal.screenWidth,
    ),
  );
  const amount = (wanted: Breakage['impact']): number =>
    unique(breakages.filter(({ impact }) => impact === wanted).map(({ reference }) => reference.referrer.id)).length;
  const parts = [
    amount('live') > 0 && `${count(amount('live'), 'pod or workload', 'pods or workloads')} cannot start`,
    amount('rollback') > 0 && `${count(amount('rollback'), 'rollback')} would fail`,
  ];
  terminal.gap();
  terminal.summary(`${parts.filter(Boolean).join(', and ')}.`);
  showAdvice(findings, withNamespace, args, terminal);
}

/** Objects with the same story share one paragraph, and one command. */
function showAdvice(
  { missing, snapshot }: Findings,
  withNamespace: boolean,
  args: Arguments,
  terminal: Terminal,
): void {
  const advised = missing.map((each) => ({ object: each.object, advice: adviceOn(each, snapshot.now) }));
  const groups = groupBy(advised, ({ object, advice }) => JSON.stringify([advice, advice.restore && object.namespace]));
  for (const [first, ...others] of groups.values()) {
    if (!first) continue;
    const { happened, remedy, restore } = first.advice;
    const objects = [first, ...others].map(({ object }) => object);
    const names = objects.map((object) => kindAndName(object) + (withNamespace ? ` in ${object.namespace}` : ''));
    terminal.note('');
    terminal.note(`${someOf(names, 3)}:`);
    for (const line of adviceLines([happened, remedy], terminal.screenWidth)) terminal.note(`  ${line}`);
    if (restore) terminal.command(`  ${commandFor(restore, objects, args)}`);
  }
}

export function nothingBroken(kinds: readonly ConfigKind[], allNames: boolean, place: string): string {
  if (kinds.length === 0) return 'Nothing could be checked.';
  const found = `No pod, workload or rollback ${place} needs a ${allNames ? '' : 'generated '}${kinds.join(' or ')} that is missing.`;
  return allNames ? found : `${found} To check other names too, add --all-names.`;
}

/** For each kind that was asked for but not read: no object of it counts as missing. */
export function unreadKindWarnings(kinds: readonly ConfigKind[], { unchecked }: Snapshot, isLive: boolean): string[] {
  const more = (kind: ConfigKind): string => (kind === 'Secret' && isLive ? ' A backup could be in them too.' : '');
  return kinds.flatMap((kind) =>
    unchecked
      .filter(({ source, skipped }) => source === resourceOf(kind) && !skipped)
      .map(
        ({ message }) =>
          `cannot tell whether any ${kind} is missing, because ${kind}s were not read (${message}).${more(kind)}`,
      ),
  );
}
