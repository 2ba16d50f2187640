import { workloadOf } from '../model/history.ts';
import { idOf } from '../model/names.ts';
import type { Family, Limit, Policy } from '../model/plan.ts';
import type { Generated, Reference, Snapshot } from '../model/snapshot.ts';
import { compareText } from '../util/collections.ts';
import { guessLoadingLabel } from './loaded.ts';

const DEFAULT_LIMIT: Limit = { revisions: 10, from: 'default' };

/** The space sorts before every character of a name, so `web` comes before `web-2`. */
export function familyIdOf({
  namespace,
  kind,
  family,
  scheme,
}: Pick<Generated, 'namespace' | 'kind' | 'family' | 'scheme'>): string {
  return `${namespace} ${kind} ${family} ${scheme}`;
}

/** The families of these objects. `usesOf` gives the references that make an object "referenced". */
export function familiesOf(
  objects: readonly Generated[],
  snapshot: Snapshot,
  policy: Policy,
  usesOf: (object: Generated) => Reference[],
): Family[] {
  const groups = new Map<string, Generated[]>();
  for (const object of objects) groups.set(familyIdOf(object), []);
  for (const object of snapshot.generated.values()) groups.get(familyIdOf(object))?.push(object);
  return [...groups]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, group]) => {
      const members = group.sort(newestFirst);
      const uses = members.map(usesOf);
      const limit: Limit =
        policy.keep === undefined ? limitFrom(uses.flat(), snapshot) : { revisions: policy.keep, from: '--keep' };
      const unreferenced = members.filter((_, index) => uses[index]?.length === 0);
      const oldReferenced = uses.filter(
        (references) => references.some(({ far }) => !far) && !references.some(makesCurrent),
      );
      const placesLeft = Math.max(0, limit.revisions - oldReferenced.length);
      return {
        members,
        limit,
        withinLimit: new Set(unreferenced.slice(0, placesLeft)),
        orphaned: unreferenced.length === members.length,
        loadedBy: guessLoadingLabel(members, uses.flat(), snapshot),
      };
    });
}

function makesCurrent({ referrer }: Reference): boolean {
  return referrer.role !== 'pod' && referrer.role !== 'history';
}

/** The largest `revisionHistoryLimit` among the workloads that name a member. */
function limitFrom(references: readonly Reference[], snapshot: Snapshot): Limit {
  const limits = references.flatMap(({ referrer, far }) => {
    const workload = workloadOf(snapshot, referrer);
    if (!workload) return [];
    const id = idOf(workload);
    const revisions = snapshot.historyLimits.get(id) ?? DEFAULT_LIMIT.revisions;
    return [{ id, far, limit: { revisions: revisions < 0 ? Infinity : revisions, from: workload } }];
  });
  const [largest] = limits.sort((a, b) => b.limit.revisions - a.limit.revisions || compareText(a.id, b.id));
  // A workload that only may mean this family can raise its limit, but not lower it.
  const isSure = limits.some(({ far }) => !far);
  return largest && (isSure || largest.limit.revisions > DEFAULT_LIMIT.revisions) ? largest.limit : DEFAULT_LIMIT;
}

/** An object without a creation time comes last, so that it takes no other's place; a rule keeps it. */
function newestFirst(a: Generated, b: Generated): number {
  return (
    (b.firstCreatedAt ?? 0) - (a.firstCreatedAt ?? 0) ||
    compareNumerals(b.firstVersion, a.firstVersion) ||
    compareText(b.name, a.name)
  );
}

/** Exact also beyond 2^53. */
function compareNumerals(a: string, b: string): number {
  return a.length - b.length || compareText(a, b);
}
