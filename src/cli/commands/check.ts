import { idOf } from '../../model/names.ts';
import { findBreakages, generatedFrom, kindsRead, wasGenerated, type Breakage } from '../../plan/broken.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { scanCluster } from '../../scan/live/cluster-scan.ts';
import { breakageItems, nothingBroken, showBreakages, unreadKindWarnings } from '../render/breakages.ts';
import type { Invocation, Report } from './invocation.ts';
import { placeOf, readFirst, traceMissing, spansNamespaces, type FirstScan } from './read.ts';

/** Finds the pods, workloads and rollbacks that need an object which does not exist, and how to get it back. */
export async function check(invocation: Invocation): Promise<Report> {
  const { args, flags, terminal } = invocation;
  const first = await readFirst(invocation, { depth: 'pod-specs', isDetailed: true });
  const { snapshot, selection } = first;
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

async function breakagesIn(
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
  // A rollout during the scan names an object that was created after its kind was listed.
  const { present } = (await scanCluster(client, scope, { signal, podSpecsOnly: true })).snapshot;
  return breakages.filter(({ missing }) => !present.has(idOf(missing)));
}
