import { discoverKindNames, spellsKind } from '../../cluster/api/kind-names.ts';
import { rootOf } from '../../model/history.ts';
import { kindAndName, type ObjectName } from '../../model/names.ts';
import { isUnused } from '../../model/plan.ts';
import type { Referrer } from '../../model/snapshot.ts';
import { missingObjects } from '../../plan/broken.ts';
import { makePlan, selectsNamespace } from '../../plan/plan.ts';
import { Failure } from '../../util/failure.ts';
import { nearest } from '../../util/suggest.ts';
import type { NamedWorkload } from '../flags/operands.ts';
import { graphDot, graphTree } from '../render/graph-tree.ts';
import { leavesOf, referrersOf, viewOf, type Leaf } from '../render/graph-view.ts';
import { planWarnings } from '../render/plan-warnings.ts';
import { describeForbidden } from '../render/unchecked.ts';
import type { Invocation, Report } from './invocation.ts';
import { placeOf, readFirst, spansNamespaces, type FirstScan } from './read.ts';

/** Workloads, their revisions and the generated or missing objects that these name. */
export async function graph(invocation: Invocation): Promise<Report> {
  const { flags, operands, terminal } = invocation;
  const first = await readFirst(invocation, { depth: 'as-needed', isDetailed: true });
  const { snapshot, scope, selection, policy } = first;
  const plan = makePlan(snapshot, selection, policy);
  for (const warning of planWarnings(plan, first)) terminal.warn(warning);
  const forbidden = plan.verdicts.some(isUnused) ? describeForbidden(snapshot, first.scope) : undefined;
  if (forbidden) terminal.warn(`${forbidden}.`);
  const leaves = leavesOf(snapshot, selection, plan, missingObjects(snapshot, selection, scope.schemes));
  const only = operands.workload && (await referrersIn(operands.workload, leaves, first, invocation));
  const view = viewOf(snapshot, leaves, only);

  const withNamespace = spansNamespaces(flags, [
    ...leaves.map(({ object }) => object),
    ...view.roots.map(({ root }) => root).filter(({ namespace }) => namespace),
  ]);
  terminal.results(
    flags.output === 'dot' ? graphDot(view, withNamespace) : graphTree(view, withNamespace, terminal.color),
  );
  if (leaves.length === 0) terminal.note(`No generated ConfigMaps or Secrets found ${placeOf(selection, invocation)}.`);
  return {};
}

/** The workload itself, its revisions and its pods. */
async function referrersIn(
  wanted: NamedWorkload,
  leaves: readonly Leaf[],
  { snapshot, selection }: FirstScan,
  invocation: Invocation,
): Promise<Set<Referrer>> {
  const { client, signal } = invocation;
  const discovered = client ? await discoverKindNames(client, signal) : [];
  const knownAs = (referrer: Referrer): ObjectName[] => [
    rootOf(snapshot, referrer),
    referrer.owner ?? referrer,
    referrer,
  ];
  const isOfKind = (object: ObjectName): boolean => spellsKind(wanted.kind, object, discovered);
  const referrers = referrersOf(leaves, snapshot).filter(
    ({ namespace }) => !namespace || selectsNamespace(selection, namespace),
  );
  const found = referrers.filter((referrer) =>
    knownAs(referrer).some((object) => object.name === wanted.name && isOfKind(object)),
  );
  if (found.length > 0) return new Set(found);

  const roots = referrers.map((referrer) => rootOf(snapshot, referrer));
  const name = nearest(
    wanted.name,
    roots.filter(isOfKind).map((root) => root.name),
  );
  const meant = roots.find((root) =>
    name === undefined ? root.name === wanted.name : root.name === name && isOfKind(root),
  );
  throw new Failure(
    `found no ${kindAndName(wanted)} ${placeOf(selection, invocation)} that refers to a generated ConfigMap or Secret; ${meant ? `did you mean ${kindAndName(meant)}?` : 'leave it out to see all that do'}`,
  );
}
