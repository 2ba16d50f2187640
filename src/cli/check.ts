import { idOf, kindAndName, namespacesOf, type ConfigKind, type ConfigName } from '../model/names.ts';
import { unreadKind } from '../model/snapshot.ts';
import { findBreakages, generatedFrom, kindsRead, wasGenerated, type Breakage } from '../plan/broken.ts';
import { selectsNamespace } from '../plan/plan.ts';
import { CONFIG_SOURCES, scanCluster } from '../scan/cluster-scan.ts';
import { groupBy, unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { count, indented, someOf } from '../util/text.ts';
import { placeOf, readFirst, spansNamespaces, traceMissing, type FirstScan } from './first-scan.ts';
import { restoreCommand } from './flags/command-line.ts';
import type { Invocation, Report } from './invocation.ts';
import { referenceItem } from './output/document.ts';
import { adviceOn, missingFields, type Missing } from './output/missing.ts';
import { describeReferrer } from './output/reasons.ts';
import type { Terminal } from './output/terminal.ts';

/** Finds the pods, workloads and rollbacks that need an object which does not exist, and how to get it back. */
export async function check(invocation: Invocation): Promise<Report> {
  const { flags, given, terminal } = invocation;
  const first = await readFirst(invocation, { depth: 'pod-specs', isDetailed: true });
  const { snapshot, selection } = first;
  tellOfUnreadKinds(first, terminal);

  const breakages = await breakagesIn(first, invocation);
  const objects = breakages.map(({ missing }) => missing);
  const generatedAs = generatedFrom(snapshot);
  const traces = await traceMissing(objects, invocation);
  const missing = traces.map((trace) => ({ ...trace, generatedAs: generatedAs(trace.object) }));
  if (breakages.length === 0) {
    terminal.summary(nothingBroken(kindsRead(snapshot, selection), flags['all-names'], placeOf(first)));
  } else if (!terminal.wantsDocument) {
    showBreakages(breakages, spansNamespaces(flags, objects), terminal);
    showAdvice(missing, spansNamespaces(flags, objects), snapshot.now, invocation);
  }

  const fields = new Map(missing.map((each) => [idOf(each.object), missingFields(each, given, snapshot.now)]));
  const items = breakages.map(({ missing: object, impact, reference }) => {
    return { ...object, impact, ...referenceItem(reference, snapshot), ...fields.get(idOf(object)) };
  });
  return { items, findings: breakages.length > 0 };
}

export async function breakagesIn(first: FirstScan, { flags, client, signal }: Invocation): Promise<Breakage[]> {
  const { snapshot, scope, selection } = first;
  const kinds = kindsRead(snapshot, selection);
  const isGenerated = wasGenerated(snapshot, scope.schemes);
  const generatedAs = generatedFrom(snapshot);
  const counts = (missing: ConfigName): boolean =>
    kinds.includes(missing.kind) &&
    selectsNamespace(selection, missing.namespace) &&
    (flags['all-names'] || isGenerated(missing) || generatedAs(missing) !== undefined);
  const breakages = findBreakages(snapshot, counts);
  if (breakages.length === 0 || !client) return breakages;
  const namespaces = namespacesOf(breakages.map(({ missing }) => missing));
  // A rollout during the scan names an object that was created after its kind was listed.
  const { present } = (await scanCluster(client, scope, { sources: CONFIG_SOURCES, namespaces, signal })).snapshot;
  return breakages.filter(({ missing }) => !present.has(idOf(missing)));
}

/** "Nothing is missing" would be a guess while a pod spec names a generated Secret, and Secrets cannot be read. */
function tellOfUnreadKinds({ snapshot, scope, selection, live }: FirstScan, terminal: Terminal): void {
  for (const kind of selection.kinds) {
    const unread = unreadKind(snapshot, kind);
    if (!unread || unread.skipped) continue;
    const isGenerated = wasGenerated(snapshot, scope.schemes);
    const counts = (missing: ConfigName): boolean =>
      missing.kind === 'Secret' && selectsNamespace(selection, missing.namespace) && isGenerated(missing);
    const named = kind === 'Secret' && scope.strict !== 'never' ? findBreakages(snapshot, counts) : [];
    const names = someOf(unique(named.map(({ missing }) => kindAndName(missing))), 1);
    const cause = `cannot tell whether ${names || `any ${kind}`} is missing, because ${kind}s were not read (${unread.message})`;
    const wayOut = 'ask someone who may list them, or pass --kinds configmaps to check only ConfigMaps';
    if (named.length > 0) terminal.fail(new Failure(`${cause}; ${wayOut}`));
    else terminal.warn(`${cause}.${kind === 'Secret' && live ? ' A backup could be in them too.' : ''}`);
  }
}

function showBreakages(breakages: readonly Breakage[], withNamespace: boolean, terminal: Terminal): void {
  const paint = (text: string): string => (text === 'live' ? terminal.color.red(text) : terminal.color.yellow(text));
  const lines = terminal.table(breakages, [
    withNamespace && { header: 'NAMESPACE', text: ({ missing }) => missing.namespace },
    { header: 'BROKEN', text: ({ impact }) => impact, paint },
    { header: 'WHAT', text: ({ reference, missing }) => describeReferrer(reference.referrer, missing.namespace) },
    { header: 'MISSING', text: ({ missing }) => kindAndName(missing) },
  ]);
  terminal.results(lines);
  const parts = [...groupBy(breakages, ({ impact }) => impact)].map(([impact, some]) =>
    impact === 'live'
      ? `${count(referrersAmong(some), 'pod or workload', 'pods or workloads')} cannot start`
      : `${count(referrersAmong(some), 'rollback')} would fail`,
  );
  terminal.gap();
  terminal.summary(`${parts.join(', and ')}.`);
}

export function referrersAmong(breakages: readonly Breakage[]): number {
  return unique(breakages.map(({ reference }) => reference.referrer.id)).length;
}

/** Objects with the same story share one paragraph, and one command. */
function showAdvice(missing: Missing[], withNamespace: boolean, now: number, { given, terminal }: Invocation): void {
  const advised = missing.map((each) => ({ ...each.object, advice: adviceOn(each, now) }));
  const groups = groupBy(advised, ({ namespace, advice }) => JSON.stringify([advice, advice.restore && namespace]));
  for (const objects of groups.values()) {
    const { happened, remedy, restore } = objects[0].advice;
    const names = objects.map((object) => kindAndName(object) + (withNamespace ? ` in ${object.namespace}` : ''));
    const lines = ['', `${someOf(names, 3)}:`, ...indented([happened, remedy], terminal.screenWidth)];
    const command = restore && `  ${restoreCommand(given, restore.run, objects, restore.needsKey)}`;
    lines.forEach((line, index) => terminal.note(line, index === lines.length - 1 ? command : undefined));
  }
}

function nothingBroken(kinds: readonly ConfigKind[], allNames: boolean, place: string): string {
  if (kinds.length === 0) return 'Nothing could be checked.';
  const found = `No pod, workload or rollback ${place} needs a ${allNames ? '' : 'generated '}${kinds.join(' or ')} that is missing.`;
  return allNames ? found : `${found} To check other names too, add --all-names.`;
}
