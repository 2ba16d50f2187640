import { KEEP_KEY, KEEP_VERSIONS_KEY, MANAGED_LABEL } from '../../model/metadata.ts';
import { kindAndName } from '../../model/names.ts';
import type { DeleteReason, KeepCode, KeepReason, Limit, Unread, Verdict } from '../../model/plan.ts';
import type { Ownership, Referrer } from '../../model/snapshot.ts';
import { formatAge, formatDuration, formatTime } from '../../util/text.ts';

interface Wording<Code extends KeepCode> {
  /** `namespace` is that of the object which is kept. */
  message: (reason: Extract<KeepReason, { code: Code }>, namespace: string) => string;
  /** Follows a number in the summary. */
  tally: string;
  /** What would have to change for the object to go. */
  remedy: string;
}

export const WORDING: { [Code in KeepCode]: Wording<Code> } = {
  'in-use': {
    message: ({ reference }, namespace) => `in use by ${describeReferrer(reference.referrer, namespace)}`,
    tally: 'in use',
    remedy: 'its users move to another version, and their pods are gone',
  },
  rollback: {
    message: ({ reference }, namespace) => `rollback to ${describeReferrer(reference.referrer, namespace)}`,
    tally: 'for rollback',
    remedy: 'the history that names it is trimmed, by newer rollouts or a lower revisionHistoryLimit',
  },
  mentioned: {
    message: ({ reference: { referrer, field, inventory } }, namespace) =>
      inventory?.wording ?? `mentioned by ${describeReferrer(referrer, namespace)} at ${field}`,
    tally: 'mentioned',
    remedy: 'no other object mentions its name',
  },
  declared: {
    message: ({ reference: { via, referrer } }) =>
      via === 'declared' ? 'declared in the manifests' : `named by the declared ${kindAndName(referrer)}`,
    tally: 'declared',
    remedy: 'the manifests given with -k or --declared no longer have it or name it',
  },
  selected: {
    message: ({ by }, namespace) =>
      'label' in by
        ? `${by.isGuess ? 'may be loaded' : 'consumed'} by its label ${by.label}`
        : `selected by ${describeReferrer(by.consumer, namespace)}`,
    tally: 'selected by label',
    remedy:
      'it loses the label that selects it, or you pass --trim selected, or it is retired and you pass --delete-retired',
  },
  pinned: {
    message: ({ pin }) => {
      if (pin?.mistyped !== undefined)
        return `pinned: ${KEEP_VERSIONS_KEY} on ${kindAndName(pin.on)} is not a whole number`;
      return `pinned with ${KEEP_KEY}${pin ? ` on ${kindAndName(pin.on)}` : ''}`;
    },
    tally: 'pinned',
    remedy: `neither it nor its namespace has ${KEEP_KEY}, and no ${KEEP_VERSIONS_KEY} that applies to it is mistyped`,
  },
  owned: {
    message: ({ ownership }) => describeOwnership(ownership),
    tally: 'owned',
    remedy: 'it has no ownerReference and no finalizer; until then its owner decides',
  },
  'protected-type': {
    message: ({ type }) => `protected: ${type}`,
    tally: 'protected',
    remedy: 'you delete it yourself; cfg-gc never deletes this type',
  },
  orphaned: {
    message: () => 'orphaned: no version has a known user',
    tally: 'orphaned',
    remedy:
      'something refers to one of its versions, or nothing uses its base name and you pass --trim orphaned or --delete-orphaned, or it is retired and you pass --delete-retired',
  },
  newest: {
    message: () => 'newest of its family',
    tally: 'newest',
    remedy: 'a newer version is created, or it is retired and you pass --delete-retired',
  },
  'history-limit': {
    message: ({ limit }) =>
      limit.from === '--all' ? 'outside the build, and not retired' : `within ${describeLimit(limit)}`,
    tally: 'within the limit',
    remedy: 'newer versions push it beyond the limit, or the limit is lowered with --keep or cfg-gc/keep-versions',
  },
  unverified: {
    message: () => 'unverified: no label, and no proof that it was generated',
    tally: 'unverified',
    remedy: `you label it ${MANAGED_LABEL}`,
  },
  'too-young': {
    message: ({ minAge, ageIsKnown }) =>
      ageIsKnown ? `younger than ${formatDuration(minAge)}` : 'has no creation time',
    tally: 'too young',
    remedy: 'it is known to be older than --min-age',
  },
  unchecked: {
    message: ({ unread }, namespace) => `unchecked: ${describeUnread(unread, namespace)}`,
    tally: 'unchecked',
    remedy: 'a run can read that source, and finds no use there',
  },
  grace: {
    message: ({ grace, cause, dueAt, remaining }) => {
      const why = cause ? `, because ${cause}` : '';
      if (dueAt === undefined) return `unused; due ${formatDuration(grace)} after it is marked${why}`;
      if (!remaining) return 'unused and due, but mentioned by an object that is not due yet';
      return `unused since ${formatTime(dueAt - grace)}; due in ${formatAge(0, remaining)}, at ${formatTime(dueAt)}${why}`;
    },
    tally: 'in the grace period',
    remedy:
      'it is still unused, and a run marked it at least as long ago as --grace (by default --min-age), or you pass --grace none',
  },
  deferred: {
    message: ({ namespaceLimit }) => `unused, but left for a later run by --namespace-limit ${namespaceLimit}`,
    tally: 'left for a later run',
    remedy: 'earlier runs have deleted the older objects of its namespace',
  },
};

export function describeReason(reason: KeepReason, namespace: string): string {
  return (WORDING[reason.code] as Wording<KeepCode>).message(reason, namespace);
}

/** A sentence for each reason of a verdict. */
export function describeReasons({ action, reasons, object }: Verdict): string[] {
  if (action === 'keep') return reasons.map((reason) => describeReason(reason, object.namespace));
  return reasons.map(describeDeletion);
}

function describeDeletion(reason: DeleteReason): string {
  if (reason.code === 'orphaned') return 'orphaned: nothing refers to any version';
  if (reason.code === 'superseded') return `superseded, beyond ${describeLimit(reason.limit)}`;
  const { evidence } = reason;
  if (evidence.by === 'tool') return `retired: no longer in ${evidence.deployer}`;
  return evidence.by === 'build'
    ? 'retired: the build has another version'
    : 'retired: the build has no version of it (--all)';
}

export function firstReason(verdict: Verdict): string {
  return describeReasons(verdict)[0] ?? '';
}

export function describeLimit({ revisions, from, isKeepVersions }: Limit): string {
  const source =
    typeof from === 'string' ? from : `${isKeepVersions ? `${KEEP_VERSIONS_KEY} on ` : ''}${kindAndName(from)}`;
  return revisions === Infinity ? `the unlimited history (${source})` : `the limit of ${revisions} (${source})`;
}

/** As in `Deployment/web revision 14`, with its namespace where that is not the one it points into. */
export function describeReferrer(referrer: Referrer, namespace: string): string {
  const { role, owner, revision } = referrer;
  const what =
    role === 'history' && owner && revision !== undefined
      ? `${kindAndName(owner)} revision ${revision}`
      : kindAndName(referrer);
  return referrer.namespace && referrer.namespace !== namespace ? `${what} in ${referrer.namespace}` : what;
}

export function describeUnread(unread: Unread, namespace: string): string {
  switch (unread.what) {
    case 'its-namespace':
      return `Namespace/${namespace} may not be read, and could have ${KEEP_KEY}`;
    case 'its-copies':
      return 'annotations allow copies in other namespaces, which were not read';
    case 'helm-releases':
      return `Helm manages ${describeReferrer(unread.workload, namespace)}, and the Secrets with its releases were not read`;
    case 'one-object':
      return `${unread.source} could not be searched`;
  }
}

function describeOwnership(ownership: Ownership): string {
  if (ownership.by === 'owner') return `owned by ${kindAndName(ownership)}`;
  return ownership.by === 'finalizer' ? `has the finalizer ${ownership.finalizer}` : 'already being deleted';
}
