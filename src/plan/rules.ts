import { isIdleHistory } from '../model/history.ts';
import { idOf, includesNamespace } from '../model/names.ts';
import type { DeleteReason, Family, KeepCode, KeepReason, Policy, Verdict } from '../model/plan.ts';
import { matches } from '../model/selector.ts';
import { isDeclared, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';

/** What a rule may look at. */
export interface Candidate {
  object: Generated;
  family: Family;
  /** From the objects that stay. */
  references: readonly Reference[];
  /** A generated object that stays, or a declared manifest, mentions a member of the family. */
  hasMentionedMember: boolean;
  snapshot: Snapshot;
  policy: Policy;
}

/** `grace` is no rule: it holds back what no rule keeps. */
type RuleCode = Exclude<KeepCode, 'grace'>;

/** Gives its evidence if it keeps the candidate. */
type Rule<Code extends KeepCode> = (
  candidate: Candidate,
) => Omit<Extract<KeepReason, { code: Code }>, 'code'> | undefined | false;

/** Well-known programs load whatever has one of these labels. */
const CONSUMED_LABELS = [
  'grafana_dashboard',
  'grafana_datasource',
  'grafana_alert',
  'loki_rule',
  'argocd.argoproj.io/secret-type',
  'openpolicyagent.io/policy',
];

/** Rules only keep. Their order is the order of the reasons, of which the table shows the first. */
const RULES: { [Code in RuleCode]: Rule<Code> } = {
  'in-use': ({ references }) =>
    first(
      references,
      (reference) => reference.via !== 'mention' && !isIdleHistory(reference.referrer) && !isDeclared(reference),
    ),
  rollback: ({ references }) =>
    first(references, (reference) => isIdleHistory(reference.referrer) && !repeatsLiveMention(reference, references)),
  mentioned: ({ references }) =>
    first(references, (reference) => reference.via === 'mention' && !isDeclared(reference)),
  declared: ({ references }) => first(references, ({ via }) => via === 'declared') ?? first(references, isDeclared),
  selected: ({ object, snapshot, policy }) => !policy.trim.includes('selected') && consumerOf(object, snapshot),
  pinned: ({ object }) => object.pinned && {},
  owned: ({ object: { ownership } }) => ownership && { ownership },
  'protected-type': ({ object: { protectedType } }) => protectedType && { type: protectedType },
  orphaned: (candidate) =>
    candidate.family.orphaned && !candidate.policy.trim.includes('orphaned') && !isAbandoned(candidate) && {},
  newest: (candidate) => candidate.family.members[0] === candidate.object && !isAbandoned(candidate) && {},
  'history-limit': (candidate) =>
    candidate.family.withinLimit.has(candidate.object) && !isAbandoned(candidate) && { limit: candidate.family.limit },
  unverified: ({ object }) => !object.verified && {},
  'too-young': ({ object: { createdAt }, policy: { minAge }, snapshot }) => {
    // The server's clock is read to the second, so an age can come out below zero.
    const isOldEnough = createdAt !== undefined && Math.max(0, snapshot.now - createdAt) >= minAge;
    return !isOldEnough && { minAge, ageIsKnown: createdAt !== undefined };
  },
};

const RULE_CODES = Object.keys(RULES) as RuleCode[];
export const KEEP_CODES: readonly KeepCode[] = [...RULE_CODES, 'grace'];

export function verdictOn(candidate: Candidate): Verdict {
  const { object, family } = candidate;
  const [first, ...others] = reasonsToKeep(candidate);
  if (first) return { object, family, action: 'keep', reasons: [first, ...others] };
  const reason: DeleteReason = isAbandoned(candidate)
    ? { code: 'orphaned' }
    : { code: 'superseded', limit: family.limit };
  return { object, family, action: 'delete', reasons: [reason] };
}

/** Somebody wants the object, as opposed to a rule keeping it out of caution. */
export function showsUse({ code }: KeepReason | DeleteReason): boolean {
  return ['in-use', 'rollback', 'mentioned', 'declared', 'selected', 'pinned'].includes(code);
}

function reasonsToKeep(candidate: Candidate): KeepReason[] {
  const reasons: KeepReason[] = [];
  for (const code of RULE_CODES) {
    const evidence = RULES[code](candidate);
    if (evidence) reasons.push({ code, ...evidence } as KeepReason);
  }
  return reasons;
}

function first(
  references: readonly Reference[],
  counts: (reference: Reference) => boolean,
): { reference: Reference } | undefined {
  const reference = references.find(counts);
  return reference && { reference };
}

/** Whether `--delete-orphaned` takes the whole family. */
function isAbandoned({ family, policy, hasMentionedMember }: Candidate): boolean {
  return family.orphaned && policy.deleteOrphaned && !hasMentionedMember;
}

/** History repeats what its workload's template mentions, and the template is then the better explanation. */
function repeatsLiveMention({ via, referrer: { owner } }: Reference, all: readonly Reference[]): boolean {
  return via === 'mention' && owner !== undefined && all.some(({ referrer }) => referrer.id === idOf(owner));
}

function consumerOf({ kind, namespace, labels }: Generated, snapshot: Snapshot): ReturnType<Rule<'selected'>> {
  const label = CONSUMED_LABELS.find((key) => Object.hasOwn(labels, key));
  if (label) return { by: { label } };
  const consumer = snapshot.labelConsumers.find(
    ({ kinds, namespaces, selector }) =>
      includesNamespace(namespaces, namespace) && kinds.includes(kind) && matches(selector, labels),
  );
  return consumer && { by: { consumer: consumer.referrer } };
}
