import { idOf, kindAndName, namespacesOf, resourceOf, type ConfigKind, type ConfigName } from '../../model/names.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { findBreakages, generatedFrom, kindsRead, wasGenerated, type Breakage } from '../../plan/broken.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { CONFIG_SOURCES, scanCluster } from '../../scan/cluster-scan.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { count, someOf } from '../../util/text.ts';
import { placeOf, readFirst, spansNamespaces, traceMissing, type FirstScan } from '../first-scan.ts';
import type { Arguments } from '../flags/parse.ts';
import type { Invocation, Report } from '../invocation.ts';
import { referenceItem, type ReferenceItem } from '../output/document.ts';
import { adviceLines, adviceOn, commandFor, missingFields } from '../output/missing.ts';
import type { Missing, MissingFields } from '../output/missing.ts';
import { describeReferrer } from '../output/reasons.ts';
import { tableLines } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';

/** Finds the pods, workloads and rollbacks that need an object which does not exist, and how to get it back. */
export async function check(invocation: Invocation): Promise<Report> {
  const { args, flags, terminal } = invocation;
  const first = await readFirst(invocation, { depth: 'pod-specs', isDetailed: true });
  const { snapshot, selection } = first;
  const unverifiable = unverifiableSecrets(first);
  if (unverifiable) terminal.fail(unverifiable);
  else
    for (const warning of unreadKindWarnings(selection.kinds, snapshot, invocation.client !== undefined))
      terminal.warn(warning);

  const breakages = await breakagesIn(first, invocation);
  const objects = breakages.map(({ missing }) => missing);
  const generatedAs = generatedFrom(snapshot);
  const missing = (await traceMissing(objects, invocation)).map((trace) => ({
    ...trace,
    generatedAs: generatedAs(trace.object),
  }));

  const findings = { breakages, missing, snapshot };
  if (breakages.length === 0)
    terminal.summary(nothingBroken(kindsRead(snapshot, selection), flags['all-names'], placeOf(selection, invocation)));
  else if (!terminal.wantsDocument) showBreakages(findings, spansNamespaces(flags, objects), args, terminal);
  return { items: breakageItems(findings, args), findings: breakages.length > 0 };
}

export async function breakagesIn(
  { snapshot, scope, selection }: FirstScan,
  { flags, client, signal }: Invocation,
): Promise<Breakage[]> {
  const kinds = kindsRead(snapshot, selection);
  const isGenerated = wasGenerated(snapshot, scope.schemes);
  const generatedAs = generatedFrom(snapshot);
  const breakages = findBreakages(
    snapshot,
    (missing) =>
      kinds.includes(missing.kind) &&
      selectsNamespace(selection, missing.namespace) &&
      (flags['all-names'] || isGenerated(missing) || generatedAs(missing) !== undefined),
  );
  if (breakages.length === 0 || !client) return breakages;
  const namespaces = namespacesOf(breakages.map(({ missing }) => missing));
  // A rollout during the scan names an object that was created after its kind was listed.
  const { present } = (await scanCluster(client, scope, { sources: CONFIG_SOURCES, namespaces, signal })).snapshot;
  return breakages.filter(({ missing }) => !present.has(idOf(missing)));
}

/** "Nothing is missing" would be a guess while a pod spec names a generated Secret, and Secrets cannot be read. */
function unverifiableSecrets({ snapshot, scope, selection }: FirstScan): Failure | undefined {
  const unread = snapshot.unchecked.find(({ source, skipped }) => source === 'secrets' && !skipped);
  if (!unread || scope.strict === 'never') return undefined;
  const isGenerated = wasGenerated(snapshot, scope.schemes);
  const named = findBreakages(
    snapshot,
    (missing) => missing.kind === 'Secret' && selectsNamespace(selection, missing.namespace) && isGenerated(missing),
  );
  if (named.length === 0) return undefined;
  const names = someOf([...new Set(named.map(({ missing }) => kindAndName(missing)))], 1);
  return new Failure(
    `cannot tell whether ${names} is there, because Secrets cannot be read (${unread.message}); ask someone who may list them, or pass --kinds configmaps to check only ConfigMaps`,
  );
}

// The findings of `check`.

interface Findings {
  breakages: readonly Breakage[];
  missing: readonly Missing[];
  snapshot: Snapshot;
}

type BreakageItem = ConfigName & Pick<Breakage, 'impact'> & ReferenceItem & Partial<MissingFields>;

function breakageItems({ breakages, missing, snapshot }: Findings, args: Arguments): BreakageItem[] {
  const fields = new Map(missing.map((each) => [idOf(each.object), missingFields(each, args, snapshot.now)]));
  return breakages.map(({ missing: object, impact, reference }) => ({
    ...object,
    impact,
    ...referenceItem(reference, snapshot),
    ...fields.get(idOf(object)),
  }));
}

function showBreakages(findings: Findings, withNamespace: boolean, args: Arguments, terminal: Terminal): void {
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

function nothingBroken(kinds: readonly ConfigKind[], allNames: boolean, place: string): string {
  if (kinds.length === 0) return 'Nothing could be checked.';
  const found = `No pod, workload or rollback ${place} needs a ${allNames ? '' : 'generated '}${kinds.join(' or ')} that is missing.`;
  return allNames ? found : `${found} To check other names too, add --all-names.`;
}

/** For each kind that was asked for but not read: no object of it counts as missing. */
function unreadKindWarnings(kinds: readonly ConfigKind[], { unchecked }: Snapshot, isLive: boolean): string[] {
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
