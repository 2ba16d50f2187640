import type { ReferenceGraph, Workload } from '../references/graph.ts';
import { idOf, kindAndName, type Reference } from '../references/model.ts';
import { compareText, groupBy } from '../util/collections.ts';
import type { Generated } from './generated.ts';

const DEFAULT_LIMIT = 10;

export interface Member {
  object: Generated;
  /** Without the mentions inside candidates, which come last. */
  references: readonly Reference[];
  /** Unreferenced, and given one of the places that the limit leaves. */
  withinLimit: boolean;
}

export interface Family {
  /** Newest first, opted in or not. */
  members: Member[];
  /** `Infinity` for no limit. */
  limit: number;
  /** A workload, `--keep` or `default`. */
  limitFrom: string;
  orphaned: boolean;
}

export function familiesOf(
  objects: readonly Generated[],
  graph: ReferenceGraph,
  candidateIds: ReadonlySet<string>,
  keep: number | undefined,
): Family[] {
  // The space sorts before every character of a name, so `web` comes before `web-2`.
  const groups = groupBy(objects, ({ namespace, kind, family, scheme }) => [namespace, kind, family, scheme].join(' '));
  return [...groups]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, group]) => {
      const members = group.sort(newestFirst).map((object) => ({
        object,
        // The copy drops the spare room that a filter leaves.
        references: graph
          .referencesTo(object)
          .filter(({ referrer }) => !candidateIds.has(referrer.id))
          .slice(),
        withinLimit: false,
      }));
      const { limit, limitFrom } = keep === undefined ? limitOf(members, graph) : { limit: keep, limitFrom: '--keep' };
      const unreferenced = members.filter(({ references }) => references.length === 0);
      const oldReferenced = members.filter(({ references }) => references.length > 0 && !references.some(makesCurrent));
      for (const member of unreferenced.slice(0, Math.max(0, limit - oldReferenced.length))) member.withinLimit = true;
      return { members, limit, limitFrom, orphaned: unreferenced.length === members.length };
    });
}

function makesCurrent({ referrer }: Reference): boolean {
  return referrer.role !== 'pod' && referrer.role !== 'history';
}

function limitOf(members: Member[], graph: ReferenceGraph): Pick<Family, 'limit' | 'limitFrom'> {
  const limitIn = ({ historyLimit = DEFAULT_LIMIT }: Workload): number => (historyLimit < 0 ? Infinity : historyLimit);
  const [widest] = members
    .flatMap(({ references }) => references.flatMap(({ referrer }) => graph.workloadOf(referrer) ?? []))
    .sort((a, b) => limitIn(b) - limitIn(a) || compareText(idOf(a), idOf(b)));
  return widest
    ? { limit: limitIn(widest), limitFrom: kindAndName(widest) }
    : { limit: DEFAULT_LIMIT, limitFrom: 'default' };
}

/** An object without a creation time comes last, so that it takes no other's place; a rule keeps it. */
function newestFirst(a: Generated, b: Generated): number {
  return (
    (b.firstCreatedAt ?? 0) - (a.firstCreatedAt ?? 0) ||
    compareNumerals(b.resourceVersion, a.resourceVersion) ||
    compareText(b.name, a.name)
  );
}

/** Exact also beyond 2^53. */
function compareNumerals(a: string, b: string): number {
  return a.length - b.length || compareText(a, b);
}
