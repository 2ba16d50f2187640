import type { ObjectName } from '../../model/names.ts';
import type { Verdict } from '../../model/plan.ts';
import { rootOf, type Reference, type Snapshot } from '../../model/snapshot.ts';
import { chunks } from '../../util/collections.ts';
import { toYaml } from '../../util/documents.ts';
import { formatTime, plainLines } from '../../util/text.ts';
import { describeReasons } from './reasons.ts';

/** What `-o json` and `-o yaml` print. Items may be a generator, so that a long list never exists as a whole. */
export interface Document {
  version: 1;
  dryRun: boolean;
  items: Iterable<object>;
  /** Each command's own fields, which docs/formats.md lists. Scripts depend on them: add some, and never rename one. */
  [field: string]: unknown;
}

const ITEMS_AT_ONCE = 200;
const AROUND_ITEMS = {
  yaml: ['items:\n', '', ''],
  json: ['"items": [', ',', '\n  ]'],
  'one-line json': ['"items":[', ',', ']'],
} as const;

/** The text of one document, in pieces. */
export function* documentText(document: Document, format: keyof typeof AROUND_ITEMS): Generator<string> {
  const render = (value: object): string =>
    plainLines(format === 'yaml' ? toYaml(value) : `${JSON.stringify(value, null, format === 'json' ? 2 : 0)}\n`);
  const [opening, separator, closing] = AROUND_ITEMS[format];
  const envelope = render({ ...document, items: [] });
  // No string has this match: JSON escapes its quotes, and YAML indents its lines.
  const [before = '', after = ''] = envelope.split(format === 'yaml' ? /^items: \[\]\n/m : /"items": ?\[\]/);
  let started = false;
  for (const items of chunks(document.items, ITEMS_AT_ONCE)) {
    const text = render({ items });
    yield started ? separator : before + opening;
    yield text.slice(text.indexOf(opening) + opening.length, text.lastIndexOf(closing));
    started = true;
  }
  yield started ? closing + after : envelope;
}

export function verdictItem(verdict: Verdict): object {
  const { kind, namespace, name, uid, baseName, scheme, bytes, createdAt, mark } = verdict.object;
  const [reason] = verdict.reasons;
  const messages = describeReasons(verdict);
  return {
    kind,
    namespace,
    name,
    uid: uid || undefined,
    family: baseName,
    scheme,
    bytes,
    created: createdAt === undefined ? undefined : formatTime(createdAt),
    marked: mark?.since === undefined ? undefined : formatTime(mark.since),
    due: reason.code === 'grace' && reason.dueAt !== undefined ? formatTime(reason.dueAt) : undefined,
    action: verdict.action,
    reasons: verdict.reasons.map(({ code }, index) => ({ code, message: messages[index] })),
  };
}

export function referenceItem({ referrer, field, via }: Reference, snapshot: Snapshot): object {
  const nameOf = ({ kind, namespace, name }: ObjectName): object => ({ kind, namespace: namespace || undefined, name });
  const workload = nameOf(rootOf(snapshot, referrer));
  return { workload, revision: referrer.revision, referrer: nameOf(referrer), field, via };
}
