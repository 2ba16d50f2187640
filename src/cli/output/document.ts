import type { ConfigName, ObjectName } from '../../model/names.ts';
import type { Outcome } from '../../model/outcome.ts';
import type { Verdict } from '../../model/plan.ts';
import { rootOf, type DeclaredBuild, type Reference, type Snapshot, type Unchecked } from '../../model/snapshot.ts';
import { chunks } from '../../util/collections.ts';
import { toYaml } from '../../util/documents.ts';
import { formatTime, plainLines } from '../../util/text.ts';
import { describeOutcome } from '../prune/outcomes.ts';
import { describeReasons } from './reasons.ts';

/** What `-o json` and `-o yaml` print. Items may be a generator, so that a long list never exists as a whole. */
export interface Document {
  version: 1;
  dryRun: boolean;
  items: Iterable<object>;
  context?: string;
  server?: string;
  summary?: {
    keep: number;
    delete: number;
    deleteBytes: number;
    deleted?: number;
    freedBytes?: number;
    unrestorable?: number;
  };
  /** What `--plan` needs to judge the items again. */
  settings?: {
    flags: Record<string, readonly string[]>;
    declared?: { objects: string[]; named: string[] };
    build?: DeclaredBuild;
  };
  /** Of `status`. */
  cronJobs?: readonly object[];
  /** What a run restores, because pods need it again. */
  repairs?: readonly object[];
  backup?: { run: string; folder?: string };
  hints?: readonly { message: string; command: string; count: number }[];
  unchecked?: readonly Unchecked[];
  warnings?: readonly string[];
  errors?: readonly { message: string }[];
}

const ITEMS_AT_ONCE = 200;

/** The text of one document, in pieces. */
export function* documentText(document: Document, format: 'json' | 'one-line json' | 'yaml'): Generator<string> {
  const render = (value: object): string =>
    plainLines(format === 'yaml' ? toYaml(value) : `${JSON.stringify(value, null, format === 'json' ? 2 : 0)}\n`);
  const [opening, separator, closing] =
    format === 'yaml'
      ? ['items:\n', '', '']
      : format === 'json'
        ? ['"items": [', ',', '\n  ]']
        : ['"items":[', ',', ']'];
  const envelope = render({ ...document, items: [] });
  // No string has this match: JSON escapes its quotes, and YAML indents its lines.
  const { index, 0: placeholder } = (format === 'yaml' ? /^items: \[\]\n/m : /"items": ?\[\]/).exec(envelope) ?? {
    index: 0,
    0: '',
  };

  let started = false;
  for (const items of chunks(document.items, ITEMS_AT_ONCE)) {
    const text = render({ items });
    yield started ? separator : envelope.slice(0, index) + opening;
    yield text.slice(text.indexOf(opening) + opening.length, text.lastIndexOf(closing));
    started = true;
  }
  yield started ? closing + envelope.slice(index + placeholder.length) : envelope;
}

// The items of the JSON document. Scripts depend on these fields: add to them, and never rename one.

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
