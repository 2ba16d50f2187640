import type { Family, Policy } from '../model/plan.ts';
import type { Generated, Reference, Snapshot } from '../model/snapshot.ts';
import { compareText, groupBy } from '../util/collections.ts';
import { limitOf } from './limits.ts';
import { guessLoadingLabel } from './loaded.ts';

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
  const wanted = new Set(objects.map(({ id }) => id));
  const groups = groupBy(snapshot.generated.values(), familyIdOf);
  return [...groups]
    .filter(([, group]) => group.some(({ id }) => wanted.has(id)))
    .sort(([a], [b]) => compareText(a, b))
    .map(([, group]) => {
      const members = group.sort(newestFirst);
      const uses = members.map(usesOf);
      const current = members.filter((_, index) => uses[index]?.some(makesCurrent));
      const allUses = uses.flat();
      const { limit, pin } = limitOf({ all: members, current, uses: allUses }, snapshot, policy);
      const unreferenced = members.filter((_, index) => uses[index]?.length === 0);
      const oldReferenced = uses.filter(
        (references) => references.some(({ far }) => !far) && !references.some(makesCurrent),
      );
      const placesLeft = Math.max(0, limit.revisions - oldReferenced.length);
      return {
        members,
        limit,
        pin,
        withinLimit: new Set(unreferenced.slice(0, placesLeft)),
        orphaned: unreferenced.length === members.length,
        loadedBy: guessLoadingLabel(members, allUses, snapshot),
      };
    });
}

function makesCurrent({ referrer }: Reference): boolean {
  return referrer.role !== 'pod' && referrer.role !== 'history';
}

/** An object without a creation time comes last, so that it takes no other's place; a rule keeps it. */
export function newestFirst(a: Generated, b: Generated): number {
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
