import { idOf } from '../model/names.ts';
import type { DeleteReason, Evidence, Family, KeepCode, KeepReason, Limit, Policy, Verdict } from '../model/plan.ts';
import { isDeclared, isIdleHistory, OTHER_NAMESPACES } from '../model/snapshot.ts';
import type { Generated, Reference, Snapshot } from '../model/snapshot.ts';
import { isChosen } from './families.ts';
import { loaderOf } from './loaded.ts';

/** What a rule may look at. */
interface Candidate {
  object: Generated;
  family: Family;
  /** From the objects that stay. */
  references: readonly Reference[];
  /** A generated object that stays, a declared manifest, or a deploying tool that may still want it, names a namesake. */
  isBaseNameMentioned: boolean;
  retired?: Evidence;
  /** Only `--all` makes it a candidate. */
  isOutsideBuild: boolean;
  snapshot: Snapshot;
  policy: Policy;
}

/** `grace` and `deferred` are no rules: they hold back what no rule keeps. */
type RuleCode = Exclude<KeepCode, 'grace' | 'deferred'>;

/** Gives its evidence if it keeps the candidate. */
type Rule<Code extends KeepCode> = (
  candidate: Candidate,
) => Omit<Extract<KeepReason, { code: Code }>, 'code'> | undefined | false;

/** A family outside the build that is not retired stays whole. */
export const LEFT_OUT_BY_ALL: Limit = { revisions: Infinity, from: '--all' };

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
  selected: ({ object, family, retired, snapshot, policy }) => {
    const by = !retired && !policy.trim.includes('selected') && loaderOf(object, family, snapshot);
    return by && { by };
  },
  pinned: ({ object, family: { pin } }) => (object.keepSettings?.pinned ? {} : pin && { pin }),
  owned: ({ object: { ownership } }) => ownership && { ownership },
  'protected-type': ({ object: { protectedType } }) => protectedType !== undefined && { type: protectedType },
  orphaned: (candidate) => {
    const { family, policy } = candidate;
    const isTrimmed = policy.trim.includes('orphaned') && !family.isBaseNameInUse;
    return family.orphaned && !isTrimmed && !isUnwanted(candidate) && {};
  },
  newest: (candidate) => candidate.family.members[0] === candidate.object && !isUnwanted(candidate) && {},
  'history-limit': (candidate) => {
    const { object, family, retired, isOutsideBuild } = candidate;
    if (isOutsideBuild && !retired) return { limit: LEFT_OUT_BY_ALL };
    const isLifted = isAbandoned(candidate) || (retired && !isChosen(family.limit));
    return family.withinLimit.has(object) && !isLifted && { limit: family.limit };
  },
  // Where the build's own version fails its hash, all versions do, and the build vouches for them.
  unverified: ({ object, family }) => !object.verified && !family.declared.some((own) => own.changedAfterBuild) && {},
  'too-young': ({ object: { createdAt }, policy: { minAge }, snapshot }) => {
    // The server's clock is read to the second, so an age can come out below zero.
    const isOldEnough = createdAt !== undefined && Math.max(0, snapshot.now - createdAt) >= minAge;
    return !isOldEnough && { minAge, ageIsKnown: createdAt !== undefined };
  },
  unchecked: ({ object, family: { unread }, snapshot }) => {
    const hasUnreadCopies =
      object.mayHaveCopies && snapshot.unchecked.some(({ source }) => source === OTHER_NAMESPACES);
    return hasUnreadCopies ? { unread: { what: 'its-copies' } } : unread && { unread };
  },
};

const RULE_CODES = Object.keys(RULES) as RuleCode[];
export const KEEP_CODES: readonly KeepCode[] = [...RULE_CODES, 'grace', 'deferred'];

export function verdictOn(candidate: Candidate): Verdict {
  const { object, family, retired } = candidate;
  const [first, ...others] = reasonsToKeep(candidate);
  if (first) return { object, family, action: 'keep', reasons: [first, ...others] };
  const reason: DeleteReason = retired
    ? { code: 'retired', evidence: retired }
    : isAbandoned(candidate)
      ? { code: 'orphaned' }
      : { code: 'superseded', limit: family.limit };
  return { object, family, action: 'delete', reasons: [reason] };
}

/** Somebody wants the object, or may by a source that was not read, as opposed to a rule keeping it out of caution. */
export function showsUse({ code }: KeepReason | DeleteReason): boolean {
  return ['in-use', 'rollback', 'mentioned', 'declared', 'selected', 'pinned', 'unchecked'].includes(code);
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
function isAbandoned({ family, policy, isBaseNameMentioned }: Candidate): boolean {
  return policy.deleteOrphaned && !family.isBaseNameInUse && !isBaseNameMentioned;
}

function isUnwanted(candidate: Candidate): boolean {
  return candidate.retired !== undefined || isAbandoned(candidate);
}

/** History repeats what its workload's template mentions, and the template is then the better explanation. */
function repeatsLiveMention({ via, referrer: { owner } }: Reference, all: readonly Reference[]): boolean {
  return via === 'mention' && owner !== undefined && all.some(({ referrer }) => referrer.id === idOf(owner));
}
