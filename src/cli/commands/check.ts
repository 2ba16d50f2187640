import { idOf, kindAndName, namespacesOf } from '../../model/names.ts';
import { findBreakages, generatedFrom, kindsRead, wasGenerated, type Breakage } from '../../plan/broken.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { CONFIG_SOURCES, scanCluster } from '../../scan/cluster-scan.ts';
import { Failure } from '../../util/failure.ts';
import { someOf } from '../../util/text.ts';
import { breakageItems, nothingBroken, showBreakages, unreadKindWarnings } from '../render/breakages.ts';
import type { Invocation, Report } from './invocation.ts';
import { placeOf, readFirst, spansNamespaces, traceMissing, type FirstScan } from './read.ts';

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
