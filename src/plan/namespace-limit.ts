import { toDelete, type MentionGraph, type Verdict } from '../model/plan.ts';
import { groupBy } from '../util/collections.ts';
import { newestFirst } from './families.ts';
import { groupsOf, type Group } from './mention-graph.ts';

/**
 * Lets the oldest go in each namespace, each after all that names it, and defers the rest. A cycle that is larger
 * than the limit goes whole where nothing else has, or no run would ever take it.
 */
export function withinNamespaceLimit(
  verdicts: readonly Verdict[],
  graph: MentionGraph,
  namespaceLimit: number,
): Verdict[] {
  const oldestFirst = toDelete({ verdicts }).sort((a, b) => newestFirst(b, a));
  const used = new Map<string, number>();
  const going = new Set<Group>();
  for (const group of namespaceLimit > 0 ? groupsOf(graph, oldestFirst) : []) {
    const shares = [...groupBy(group.objects, ({ namespace }) => namespace)];
    const fits = shares.every(
      ([namespace, { length }]) => !used.has(namespace) || (used.get(namespace) ?? 0) + length <= namespaceLimit,
    );
    if (!fits || !group.namers.every((namer) => going.has(namer))) continue;
    going.add(group);
    for (const [namespace, { length }] of shares) used.set(namespace, (used.get(namespace) ?? 0) + length);
  }
  const allowed = new Set([...going].flatMap(({ objects }) => objects));
  return verdicts.map((verdict) =>
    verdict.action === 'keep' || allowed.has(verdict.object)
      ? verdict
      : { ...verdict, action: 'keep', reasons: [{ code: 'deferred', namespaceLimit }] },
  );
}
