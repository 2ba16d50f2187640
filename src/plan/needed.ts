import { toDelete } from '../model/plan.ts';
import type { Family, GracePeriod, KeepReason, MentionGraph, Policy, Verdict } from '../model/plan.ts';
import { isDeclared, referencesTo, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { unique } from '../util/collections.ts';
import { familiesOf } from './families.ts';
import { findUses, mentionGraphOf } from './mention-graph.ts';
import { Retirement } from './retired.ts';
import { showsUse, verdictOn } from './rules.ts';

/**
 * The one definition of "needed". The plan, every re-check and the put-back ask it, each about its own candidates.
 * An object that is no candidate stays. Gives the verdicts by family, newest first.
 */
export function judge(
  snapshot: Snapshot,
  policy: Policy,
  candidates: readonly Generated[],
  graph = mentionGraphOf(snapshot),
): Verdict[] {
  const families = findFamilies(snapshot, policy, graph, candidates);
  const verdicts = applyRules(snapshot, policy, graph, families, candidates);
  const graceOf = gracePeriods(snapshot, policy);
  const unused = toDelete({ verdicts });
  const due = unused.filter((object) => isDue(object, graceOf(object), snapshot.now));
  if (due.length === unused.length) return verdicts;

  // All that is unused waits at the same time, and what still waits keeps what it mentions.
  const ofDue = new Map(applyRules(snapshot, policy, graph, families, due).map((verdict) => [verdict.object, verdict]));
  return verdicts.map((verdict) => {
    const { object, action } = verdict;
    const now = ofDue.get(object);
    if (action === 'keep' || now?.action === 'delete') return verdict;
    const period = graceOf(object);
    return period
      ? { ...verdict, action: 'keep', reasons: [graceReason(object, period, snapshot.now)] }
      : (now ?? verdict);
  });
}

/**
 * What is referenced, and from that each family's limit. A family is always taken whole, so a narrower run sees the
 * same limits. Only the families that have a candidate, or a member that names something, can bear on a verdict.
 */
function findFamilies(
  snapshot: Snapshot,
  policy: Policy,
  graph: MentionGraph,
  candidates: readonly Generated[],
): Family[] {
  const namers = [...graph.from.keys()].flatMap((id) => snapshot.generated.get(id) ?? []);
  return familiesOf([...candidates, ...namers], snapshot, policy, findUses(snapshot, graph));
}

/** The keep rules. Whatever stays, for any reason, keeps what it mentions, at any depth. */
function applyRules(
  snapshot: Snapshot,
  policy: Policy,
  graph: MentionGraph,
  families: readonly Family[],
  candidates: readonly Generated[],
): Verdict[] {
  const candidateIds = new Set(candidates.map(({ id }) => id));
  const familyOf = new Map<string, Family>();
  for (const family of families)
    for (const { id } of family.members) if (graph.from.has(id) || graph.to.has(id)) familyOf.set(id, family);
  const retirement = new Retirement(snapshot, policy);
  const isFromGenerated = ({ referrer }: Reference): boolean => snapshot.generated.has(referrer.id);
  const mayBeWanted = (object: Generated): boolean =>
    retirement.isUndecided(object) ||
    referencesTo(snapshot, object).some((each) => isDeclared(each) || (each.onlyKeeps && !isFromGenerated(each)));

  // These two only grow: the mentions by generated objects that stay, and the base names that have a mentioned version.
  const standingMentions = new Set<Reference>();
  const mentionedBases = new Set(
    unique(families.map(({ namesakes }) => namesakes)).filter((all) => all.some(mayBeWanted)),
  );
  const verdictFor = (object: Generated, family: Family): Verdict => {
    const references = referencesTo(snapshot, object).filter(
      (each) => !isFromGenerated(each) || standingMentions.has(each),
    );
    const isBaseNameMentioned = mentionedBases.has(family.namesakes);
    const finding = candidateIds.has(object.id) && retirement.findingOn(object, family, isBaseNameMentioned);
    const retired = finding && 'evidence' in finding ? finding.evidence : undefined;
    const isOutsideBuild = retirement.isOutsideBuild(object);
    return verdictOn({ object, family, references, isBaseNameMentioned, retired, isOutsideBuild, snapshot, policy });
  };
  const mentionsThatStand = (id: string): readonly Reference[] => {
    const [object, family, mentions] = [snapshot.generated.get(id), familyOf.get(id), graph.from.get(id)];
    if (!object || !family || !mentions) return [];
    const { action, reasons } = verdictFor(object, family);
    const stays = action === 'keep' || !candidateIds.has(id);
    // A copy is deleted with its source, so it keeps that source only if somebody wants the copy.
    const isWanted = reasons.some(showsUse);
    return mentions.filter(({ whileUsed: isFromCopyToSource }) => (isFromCopyToSource ? isWanted : stays));
  };

  // An object is judged again when something that stays first mentions it, or first mentions its base name.
  const toJudge = [...graph.from.keys()];
  const mentionedIds = new Set<string>();
  for (let id = toJudge.pop(); id !== undefined; id = toJudge.pop()) {
    for (const mention of mentionsThatStand(id)) {
      standingMentions.add(mention);
      if (!mentionedIds.has(mention.target)) toJudge.push(mention.target);
      mentionedIds.add(mention.target);
      const namesakes = familyOf.get(mention.target)?.namesakes;
      if (!namesakes || mentionedBases.has(namesakes)) continue;
      mentionedBases.add(namesakes);
      for (const namesake of namesakes) toJudge.push(namesake.id);
    }
  }

  return families.flatMap((family) =>
    family.members.filter(({ id }) => candidateIds.has(id)).map((object) => verdictFor(object, family)),
  );
}

/**
 * Gives how long an object must have been marked as unused, if at all. A revert applies an old object again, perhaps long
 * before its workload, and changes nothing by which `--min-age` could tell. It does take a mark off.
 */
export function gracePeriods(snapshot: Snapshot, policy: Policy): (object: Generated) => GracePeriod | undefined {
  const { grace, minAge, finalEvidence } = policy;
  if (typeof grace === 'number') return () => ({ grace });
  if (grace === 'none' || minAge === 0) return () => undefined;
  const retirement = new Retirement(snapshot, policy);
  return (object) => {
    const cause = retirement.whyNotFollowed(object);
    return cause === undefined || finalEvidence?.has(object.id) ? undefined : { grace: minAge, cause };
  };
}

function isDue({ mark }: Generated, period: GracePeriod | undefined, now: number): boolean {
  return !period || (mark?.since !== undefined && Math.max(0, now - mark.since) >= period.grace);
}

function graceReason({ mark }: Generated, period: GracePeriod, now: number): KeepReason {
  if (mark?.since === undefined) return { code: 'grace', ...period };
  const dueAt = mark.since + period.grace;
  return { code: 'grace', ...period, dueAt, remaining: Math.max(0, dueAt - now) };
}
