import { LAST_APPLIED_ANNOTATION } from '../../model/metadata.ts';
import { idOf, kindAndName, type ConfigName, type ObjectName } from '../../model/names.ts';
import type { Plan, Selection, Verdict } from '../../model/plan.ts';
import { isLatestRevision, referencesTo, rootOf } from '../../model/snapshot.ts';
import type { Generated, Reference, Referrer, Snapshot } from '../../model/snapshot.ts';
import { isNeed, type MissingObject } from '../../plan/broken.ts';
import { baseIdOf } from '../../plan/families.ts';
import { leftOutBy } from '../../plan/plan.ts';
import { compareText, groupBy, unique, type NonEmpty } from '../../util/collections.ts';
import { count } from '../../util/text.ts';

export const DECLARED = 'declared in the manifests';

/** A generated or missing object. One that is no candidate has no verdict. */
export interface Leaf {
  object: ConfigName & { id: string };
  /** A missing object has several that it may have been in. */
  baseIds: readonly string[];
  verdict?: Verdict;
  isMissing?: true;
}

/** A workload's template, one of its revisions, or its pods. */
interface Branch {
  label: string;
  leaves: Leaf[];
}

export interface GraphView {
  roots: { root: ObjectName; branches: Branch[] }[];
  unreferenced: Leaf[];
}

interface Edge extends Reference {
  leaf: Leaf;
}

export function leavesOf(snapshot: Snapshot, selection: Selection, plan: Plan, missing: MissingObject[]): Leaf[] {
  const unlabeled = [...snapshot.generated.values()].filter((object) => leftOutBy(object, selection) === 'selector');
  const leafOf = (object: Generated, verdict?: Verdict): Leaf => ({ object, baseIds: [baseIdOf(object)], verdict });
  return [
    ...plan.verdicts.map((verdict) => leafOf(verdict.object, verdict)),
    ...unlabeled.map((object) => leafOf(object)),
    ...missing.map((object): Leaf => ({ object, baseIds: object.baseIds, isMissing: true })),
  ];
}

export function referrersOf(leaves: readonly Leaf[], snapshot: Snapshot): Referrer[] {
  return unique(edgesTo(leaves, snapshot).map(({ referrer }) => referrer));
}

/** With `only`, the view has these referrers, and the unreferenced members of the families that they use. */
export function viewOf(snapshot: Snapshot, leaves: readonly Leaf[], only?: ReadonlySet<Referrer>): GraphView {
  const all = edgesTo(leaves, snapshot);
  const edges = all
    .filter(({ referrer }) => only?.has(referrer) ?? true)
    .sort((a, b) => rankOf(a) - rankOf(b) || (b.referrer.revision ?? 0) - (a.referrer.revision ?? 0));
  const roots = [...groupBy(edges, ({ referrer }) => idOf(rootOf(snapshot, referrer)))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, group]) => ({ root: rootOf(snapshot, group[0].referrer), branches: branchesOf(group, snapshot) }));
  const referenced = new Set(all.map(({ leaf }) => leaf));
  const families = only && new Set(edges.flatMap(({ leaf }) => leaf.baseIds));
  const unreferenced = leaves.filter(
    (leaf) => !referenced.has(leaf) && leaf.baseIds.some((id) => families?.has(id) ?? true),
  );
  return { roots, unreferenced };
}

/** A declared object names itself, which is no edge: its verdict says so. */
function edgesTo(leaves: readonly Leaf[], snapshot: Snapshot): Edge[] {
  return leaves.flatMap((leaf) =>
    referencesTo(snapshot, leaf.object)
      .filter((reference) => (leaf.isMissing ? isNeed(reference) : reference.via !== 'declared'))
      .map((reference) => ({ ...reference, leaf })),
  );
}

const RANKS: Record<Referrer['role'], number> = { declared: 0, workload: 1, other: 1, pod: 3, history: 4 };

function rankOf(edge: Edge): number {
  return RANKS[edge.referrer.role] + (asideOf(edge) ? 1 : 0);
}

/** Where a name stands that the object does not run with. After `kubectl edit`, last-applied still has the old one. */
function asideOf({ referrer, via, field }: Edge): string | undefined {
  if (referrer.owner || referrer.role === 'declared' || via !== 'mention') return undefined;
  if (field.includes(LAST_APPLIED_ANNOTATION)) return 'last-applied annotation';
  return referrer.role === 'workload' && !field.startsWith('spec.template') ? 'other fields' : undefined;
}

function branchesOf(edges: readonly Edge[], snapshot: Snapshot): Branch[] {
  const isOwnUse = (edge: Edge): boolean => !edge.referrer.owner && edge.referrer.role !== 'declared' && !asideOf(edge);
  const usedByRoot = new Set(edges.filter(isOwnUse).map(({ leaf }) => leaf));
  const shown = edges.filter((edge) => !asideOf(edge) || !usedByRoot.has(edge.leaf));
  const branches = groupBy(
    shown,
    (edge) => asideOf(edge) ?? (edge.referrer.role === 'pod' ? 'pods' : edge.referrer.id),
  );
  return [...branches.values()].map((branch) => ({
    label: branchLabel(branch, snapshot),
    leaves: unique(branch.map(({ leaf }) => leaf)),
  }));
}

/** Empty for what the root itself names, unless it is a workload and so has a template. */
function branchLabel(branch: NonEmpty<Edge>, snapshot: Snapshot): string {
  const [edge] = branch;
  const { referrer } = edge;
  if (referrer.role === 'declared') return DECLARED;
  if (!referrer.owner) return asideOf(edge) ?? (referrer.role === 'workload' ? 'template' : '');
  if (referrer.role === 'pod') return count(unique(branch.map((each) => each.referrer)).length, 'pod');
  return revisionLabel(referrer, snapshot);
}

export function revisionLabel(history: Referrer, snapshot: Snapshot): string {
  if (history.revision === undefined) return kindAndName(history);
  return `revision ${history.revision}${isLatestRevision(snapshot, history) ? ' (latest)' : ''}`;
}
