import { describeReferrer, type ReferenceGraph } from '../references/graph.ts';
import { kindAndName, type Reference } from '../references/model.ts';
import { formatDuration } from '../util/units.ts';
import type { Family, Member } from './families.ts';
import { KEEP_MARK, type Generated } from './generated.ts';

export interface Policy {
  keep?: number;
  minAge: number;
  deleteOrphaned: boolean;
}

/** What a rule may look at. */
export interface Situation extends Member {
  family: Family;
  graph: ReferenceGraph;
  policy: Policy;
  now: number;
}

interface Rule {
  /** Why the object is kept, or nothing if the rule does not apply. */
  keeps: (situation: Situation) => string | undefined | false;
  /** Follows a number in the summary. */
  tally: string;
  /** What would have to change for the object to go. */
  remedy: string;
}

const CONSUMER_LABELS = [
  'grafana_dashboard',
  'grafana_datasource',
  'grafana_alert',
  'loki_rule',
  'argocd.argoproj.io/secret-type',
  'openpolicyagent.io/policy',
];

/** Rules only keep. Their order is the order of the reasons, of which the table shows the first. */
export const RULES = {
  'in-use': {
    keeps: ({ references }) => {
      const use = references.find(({ via, referrer }) => via !== 'mention' && referrer.role !== 'history');
      return use && `in use by ${describeReferrer(use)}`;
    },
    tally: 'in use',
    remedy: 'what uses it moves to another revision, and the pods that name it are gone',
  },
  rollback: {
    keeps: ({ references }) => {
      const revision = references.find(({ referrer }) => referrer.role === 'history');
      return revision && `rollback to ${describeReferrer(revision)}`;
    },
    tally: 'for rollback',
    remedy: 'the history that names it is trimmed, by newer rollouts or a lower revisionHistoryLimit',
  },
  mentioned: {
    keeps: ({ references }) => {
      const mention = references.find(({ via }) => via === 'mention');
      return mention && describeMention(mention);
    },
    tally: 'mentioned',
    remedy: 'its name is taken out of the fields that mention it, or their objects are deleted',
  },
  selected: {
    keeps: ({ object, graph }) => selectionOf(object, graph),
    tally: 'selected by label',
    remedy: 'it loses the label by which it is consumed',
  },
  pinned: {
    keeps: ({ object }) => object.pinned && `pinned with ${KEEP_MARK}`,
    tally: 'pinned',
    remedy: `its label or annotation ${KEEP_MARK} is removed`,
  },
  owned: {
    keeps: ({ object }) => object.ownership,
    tally: 'owned',
    remedy: 'it has no ownerReference and no finalizer; until then its owner decides',
  },
  'protected-type': {
    keeps: ({ object }) => object.protectedType && `protected: ${object.protectedType}`,
    tally: 'protected',
    remedy: 'you delete it yourself; cfg-gc never deletes this type',
  },
  orphaned: {
    keeps: ({ family, policy }) =>
      family.orphaned && !policy.deleteOrphaned && 'orphaned: nothing seen names its family',
    tally: 'orphaned',
    remedy: 'something names a member of its family, or you pass --delete-orphaned',
  },
  newest: {
    keeps: (situation) =>
      !isLifted(situation) && situation.family.members[0]?.object === situation.object && 'newest of its family',
    tally: 'newest',
    remedy: 'a newer revision is created',
  },
  'history-limit': {
    keeps: (situation) => !isLifted(situation) && situation.withinLimit && `within ${describeLimit(situation.family)}`,
    tally: 'within the limit',
    remedy: 'newer revisions push it beyond the limit, or you pass a lower --keep',
  },
  unverified: {
    keeps: ({ object }) => object.unverified && 'unverified: no label, and no proof that it was generated',
    tally: 'unverified',
    remedy: 'it gets a label that the selector requires',
  },
  'too-young': {
    keeps: ({ object, policy, now }) => {
      if (object.createdAt === undefined) return 'has no creation time';
      // The server's clock is read to the second, so an age can come out below zero.
      return Math.max(0, now - object.createdAt) < policy.minAge && `younger than ${formatDuration(policy.minAge)}`;
    },
    tally: 'too young',
    remedy: 'it is older than --min-age',
  },
} satisfies Record<string, Rule>;

export type KeepCode = keyof typeof RULES;
export const KEEP_CODES = Object.keys(RULES) as KeepCode[];

function isLifted({ family, policy }: Situation): boolean {
  return family.orphaned && policy.deleteOrphaned;
}

function describeMention(mention: Reference): string {
  return `mentioned by ${describeReferrer(mention)} at ${mention.field}`;
}

export function selectionOf(object: Generated, graph: ReferenceGraph): string | undefined {
  const label = CONSUMER_LABELS.find((key) => key in object.labels);
  if (label) return `consumed by its label ${label}`;
  const binding = graph.bindingThatSelects(object);
  return binding && `selected by ${kindAndName(binding)}`;
}

export function describeLimit({ limit, limitFrom }: Family): string {
  return limit === Infinity ? `the unlimited history (${limitFrom})` : `the limit of ${limit} (${limitFrom})`;
}
