import { toDelete, type Family, type MentionGraph, type Policy, type Verdict } from '../model/plan.ts';
import { isDeclared, referencesTo, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { unique } from '../util/collections.ts';
import { familiesOf } from './families.ts';
import { graceReason, isDue } from './grace.ts';
import { mentionGraphOf } from './mention-graph.ts';
import { findUses } from './referenced.ts';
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
  const families = firstPass(snapshot, policy, graph, candidates);
  const verdicts = secondPass(snapshot, policy, graph, families, candidates);
  const { grace } = policy;
  if (grace === undefined) return verdicts;

  // All that is unused waits at the same time, and what still waits keeps what it mentions.
  const due = toDelete({ verdicts }).filter((object) => isDue(object, grace, snapshot.now));
  const going = new Set(toDelete({ verdicts: secondPass(snapshot, policy, graph, families, due) }));
  return verdicts.map((verdict) =>
    verdict.action === 'keep' || going.has(verdict.object)
      ? verdict
      : { ...verdict, action: 'keep', reasons: [graceReason(verdict.object, grace, snapshot.now)] },
  );
}

/**
 * What is referenced, and from that each family's limit. A family is always taken whole, so a narrower run sees the
 * same limits. Only the families that have a candidate, or a member that names something, can bear on a verdict.
 */
function firstPass(
  snapshot: Snapshot,
  policy: Policy,
  graph: MentionGraph,
  candidates: readonly Generated[],
): Family[] {
  const namers = [...graph.from.keys()].flatMap((id) => snapshot.generated.get(id) ?? []);
  return familiesOf([...candidates, ...namers], snapshot, policy, findUses(snapshot, graph));
}

/** The keep rules. Whatever stays, for any reason, keeps what it mentions, at any depth. */
function secondPass(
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
  /** The mentions by generated objects that stay. */
  const standing = new Set<Reference>();
  const retirement = new Retirement(snapshot, policy);
  const keepsWithoutUse = (reference: Reference): boolean =>
    isDeclared(reference) || (reference.onlyKeeps === true && !snapshot.generated.has(reference.referrer.id));
  const isSpokenFor = (object: Generated): boolean =>
    referencesTo(snapshot, object).some(keepsWithoutUse) || retirement.isUndecided(object);
  const mentionedFamilies = new Set(
    unique(families.map(({ namesakes }) => namesakes)).filter((all) => all.some(isSpokenFor)),
  );
  const verdictFor = (object: Generated, family: Family): Verdict => {
    const references = referencesTo(snapshot, object).filter(
      (reference) => standing.has(reference) || !snapshot.generated.has(reference.referrer.id),
    );
    const hasMentionedMember = mentionedFamilies.has(family.namesakes);
    const finding = candidateIds.has(object.id) && retirement.findingOn(object, family, hasMentionedMember);
    const retired = finding && 'evidence' in finding ? finding.evidence : undefined;
    const isOutsideBuild = retirement.isOutsideBuild(object);
    return verdictOn({ object, family, references, hasMentionedMember, retired, isOutsideBuild, snapshot, policy });
  };

  // An object is looked at again when something that stays comes to mention it, or one of its family.
  const toLookAt = new Set(graph.from.keys());
  const mentioned = new Set<string>();
  for (const id of toLookAt) {
    toLookAt.delete(id);
    const [object, family, mentions] = [snapshot.generated.get(id), familyOf.get(id), graph.from.get(id)];
    if (!object || !family || !mentions) continue;
    const { action, reasons } = verdictFor(object, family);
    const stays = action === 'keep' || !candidateIds.has(id);
    for (const mention of mentions.filter(({ whileUsed }) => (whileUsed ? reasons.some(showsUse) : stays))) {
      standing.add(mention);
      const { target } = mention;
      if (!mentioned.has(target)) toLookAt.add(target);
      mentioned.add(target);
      const relatives = familyOf.get(target)?.namesakes;
      if (!relatives || mentionedFamilies.has(relatives)) continue;
      mentionedFamilies.add(relatives);
      for (const member of relatives) toLookAt.add(member.id);
    }
  }

  return families.flatMap((family) =>
    family.members.filter(({ id }) => candidateIds.has(id)).map((object) => verdictFor(object, family)),
  );
}
