import { includesNamespace } from '../model/names.ts';
import { isUnused, sharesItsSecond, toDelete } from '../model/plan.ts';
import type { Dropped, MarkChange, MentionGraph, Plan, Policy, Selection, Verdict } from '../model/plan.ts';
import { matches } from '../model/selector.ts';
import { unreadKind, type Generated, type Snapshot } from '../model/snapshot.ts';
import { groupBy } from '../util/collections.ts';
import { matchesWildcard } from '../util/text.ts';
import { baseIdOf, newestFirst, splitByGenerator } from './families.ts';
import { groupsOf, mentionGraphOf, type Group } from './mention-graph.ts';
import { gracePeriods, judge } from './needed.ts';
import { LEFT_OUT_BY_ALL, showsUse } from './rules.ts';

export function makePlan(snapshot: Snapshot, selection: Selection, policy: Policy): Plan {
  const candidates = candidatesIn(snapshot, selection, policy);
  const mentions = mentionGraphOf(snapshot);
  const judged = judge(snapshot, policy, candidates, mentions);
  const shown =
    policy.all && !selection.reviewed
      ? judged.filter((verdict) => !isLeftOutByAll(verdict) || hasStaleMark(verdict))
      : judged;
  const { namespaceLimit } = policy;
  const verdicts = namespaceLimit === undefined ? shown : withinNamespaceLimit(shown, mentions, namespaceLimit);
  const graceOf = gracePeriods(snapshot, policy);
  // Under a saved plan, nothing changes that was not reviewed.
  const markChanges = selection.reviewed ? [] : verdicts.filter(({ object }) => graceOf(object)).flatMap(markChangeFor);
  const dropped = droppedFrom(selection.reviewed, shown, snapshot);
  return { now: snapshot.now, verdicts, mentions, markChanges, dropped };
}

function candidatesIn(snapshot: Snapshot, selection: Selection, policy: Policy): Generated[] {
  const all = [...snapshot.generated.values()];
  const widened = policy.all ? { ...selection, declared: undefined } : selection;
  const selected = all.filter((object) => !leftOutBy(object, widened));
  if (!selection.declared) return selected;

  // A build opts in only the families of its own objects. One that is not applied yet shows its family by its manifest.
  const byBaseId = groupBy(all, baseIdOf);
  const ofOtherGenerators = [...selection.declared].flatMap(([baseId, declared]) => {
    const ids = new Set(declared.map(({ id }) => id));
    const namesakes = [...(byBaseId.get(baseId) ?? []), ...declared.filter(({ id }) => !snapshot.generated.has(id))];
    return splitByGenerator(namesakes, snapshot, policy).filter((members) => !members.some(({ id }) => ids.has(id)));
  });
  const leftOut = new Set(ofOtherGenerators.flat());
  return selected.filter((object) => !leftOut.has(object));
}

/** What is unused gets a mark, and what another rule keeps loses its mark. */
function markChangeFor(verdict: Verdict): MarkChange[] {
  const { object, family } = verdict;
  const isRight = isUnused(verdict) ? object.mark?.since !== undefined : object.mark === undefined;
  if (isRight) return [];
  return [{ object, change: isUnused(verdict) ? 'mark' : 'unmark', keepsOrder: sharesItsSecond(object, family) }];
}

function isLeftOutByAll({ reasons }: Verdict): boolean {
  return reasons.some((reason) => 'limit' in reason && reason.limit === LEFT_OUT_BY_ALL);
}

function hasStaleMark({ object, reasons }: Verdict): boolean {
  return object.mark !== undefined && reasons.some(showsUse);
}

function droppedFrom(
  reviewed: Selection['reviewed'],
  verdicts: readonly Verdict[],
  snapshot: Snapshot,
): Plan['dropped'] {
  const dropped = new Map<string, Dropped>();
  if (!reviewed) return dropped;
  for (const { id, kind } of reviewed.values()) {
    const wasRead = !unreadKind(snapshot, kind);
    dropped.set(id, wasRead && !snapshot.present.has(id) ? { code: 'gone' } : { code: 'skipped', why: 'changed' });
  }
  for (const { object, action, reasons } of verdicts) {
    if (action === 'delete') dropped.delete(object.id);
    else dropped.set(object.id, { code: 'skipped', why: 'needed', reason: reasons[0] });
  }
  return dropped;
}

/** The first part of the selection that leaves an object out. A candidate has none, and under `-k` is in the build's own family. */
export function leftOutBy(
  object: Generated,
  selection: Selection,
): 'namespace' | 'kinds' | 'declared' | 'plan' | 'family' | 'selector' | undefined {
  const { id, uid, namespace, kind, baseName, labels } = object;
  const { families, declared, reviewed } = selection;
  if (!selectsNamespace(selection, namespace)) return 'namespace';
  if (!selection.kinds.includes(kind)) return 'kinds';
  if (declared && !declared.has(baseIdOf(object))) return 'declared';
  if (reviewed && reviewed.get(id)?.uid !== uid) return 'plan';
  if (families.length > 0 && !families.some((pattern) => matchesWildcard(pattern, baseName))) return 'family';
  return matches(selection.selector, labels) ? undefined : 'selector';
}

export function selectsNamespace({ namespaces, excludedNamespaces }: Selection, namespace: string): boolean {
  return (
    includesNamespace(namespaces, namespace) &&
    !excludedNamespaces.some((pattern) => matchesWildcard(pattern, namespace))
  );
}

/**
 * Lets the oldest go in each namespace, each after all that names it, and defers the rest. A cycle that is larger
 * than the limit goes whole where nothing else has, or no run would ever take it.
 */
function withinNamespaceLimit(verdicts: readonly Verdict[], graph: MentionGraph, namespaceLimit: number): Verdict[] {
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
