// The items of the JSON document. Scripts depend on these fields: add to them, and never rename one.
import { rootOf } from '../../model/history.ts';
import type { ConfigName, ObjectName } from '../../model/names.ts';
import type { Outcome } from '../../model/outcome.ts';
import type { Verdict } from '../../model/plan.ts';
import type { Reference, Snapshot } from '../../model/snapshot.ts';
import { formatTime } from '../../util/units.ts';
import { describeOutcome } from './outcomes.ts';
import { describeReasons } from './reasons.ts';

export interface VerdictItem extends ConfigName {
  uid?: string;
  family: string;
  scheme: string;
  bytes: number;
  created?: string;
  /** When a run marked it as unused, if that mark still counts. */
  marked?: string;
  /** Under `--grace`, once it is marked. */
  due?: string;
  action: Verdict['action'];
  reasons: { code: string; message?: string }[];
  outcome?: Outcome['code'];
  message?: string;
}

interface NameItem {
  kind: string;
  namespace?: string;
  name: string;
}

export interface ReferenceItem extends Pick<Reference, 'field' | 'via'> {
  workload: NameItem;
  revision?: number;
  referrer: NameItem;
}

export function verdictItem(verdict: Verdict, outcome?: Outcome): VerdictItem {
  const { kind, namespace, name, uid, family, scheme, bytes, createdAt, mark } = verdict.object;
  const [reason] = verdict.reasons;
  const messages = describeReasons(verdict);
  return {
    kind,
    namespace,
    name,
    uid: uid || undefined,
    family,
    scheme,
    bytes,
    created: createdAt === undefined ? undefined : formatTime(createdAt),
    marked: mark?.since === undefined ? undefined : formatTime(mark.since),
    due: reason.code === 'grace' && reason.dueAt !== undefined ? formatTime(reason.dueAt) : undefined,
    action: verdict.action,
    reasons: verdict.reasons.map(({ code }, index) => ({ code, message: messages[index] })),
    outcome: outcome?.code,
    message: outcome && describeOutcome(outcome, verdict.object),
  };
}

export function referenceItem({ referrer, field, via }: Reference, snapshot: Snapshot): ReferenceItem {
  const nameOf = ({ kind, namespace, name }: ObjectName): NameItem => ({
    kind,
    namespace: namespace || undefined,
    name,
  });
  return {
    workload: nameOf(rootOf(snapshot, referrer)),
    revision: referrer.revision,
    referrer: nameOf(referrer),
    field,
    via,
  };
}
