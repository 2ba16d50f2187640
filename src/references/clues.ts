import { at, isObject, numberAt, stringAt, type JsonObject } from '../util/json.ts';
import { decodeData } from './encoded-data.ts';
import { formatPath } from './field-path.ts';
import { knownKind } from './known-kinds.ts';
import { configKindOf, type GroupKind, type Reference, type Referrer } from './model.ts';
import type { NameIndex } from './name-index.ts';
import { referrerOf } from './referrer.ts';
import { fromLabelSelector, type Selector } from './selector.ts';
import { typedReferences } from './typed-fields.ts';
import { wordsIn, type Words } from './words.ts';

/** What the plan needs to know of one source object. */
export interface Facts {
  referrer: Referrer;
  references: Reference[];
  historyLimit?: number;
  /** Of an admission policy binding that picks its parameters by label. */
  paramSelector?: { policy: string; namespace?: string; selector: Selector };
  /** Of an admission policy. */
  paramKind?: string;
  /** Why a part of the object could not be searched. */
  problem?: string;
}

/** An object's facts before they are matched with the names of generated objects. */
export interface Clues extends Words {
  facts: Facts;
}

const LAST_APPLIED = formatPath(['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration']);

export function cluesIn(type: GroupKind, object: JsonObject, suffix: RegExp): Clues {
  const known = knownKind(type);
  const referrer = referrerOf(type, object, known.role ?? 'other');
  const references = typedReferences(object, known, referrer);
  const configKind = configKindOf(type);
  const decoded = configKind && decodeData(configKind, object);
  // Most objects of other kinds name nothing, which one pass over their JSON shows faster than a walk.
  const worthWalking = decoded || known.podSpec || JSON.stringify(object).search(suffix) >= 0;
  const { words, namespaces } = wordsIn(
    worthWalking ? (decoded?.object ?? known.searched?.(object) ?? object) : {},
    suffix,
  );

  // A typed field, and its echo in last-applied, says exactly what it names; as a mention it would name more.
  const typedFields = new Set(references.map(({ field, name }) => `${field} ${name}`));
  const typedNames = new Set(references.map(({ name }) => name));
  const mentioning = words.filter(
    ({ text, field, qualifier }) =>
      !typedFields.has(`${field} ${text}`) &&
      !(field === LAST_APPLIED && !qualifier && typedNames.has(text)) &&
      !(configKind && text === referrer.name && field.startsWith('metadata.annotations') && !qualifier),
  );
  const facts: Facts = {
    referrer,
    references,
    historyLimit: numberAt(object, 'spec', 'revisionHistoryLimit'),
    problem: decoded?.problem,
    ...(type.group === 'admissionregistration.k8s.io' && admissionFacts(object)),
  };
  return { facts, words: mentioning, namespaces };
}

function admissionFacts({ spec }: JsonObject): Pick<Facts, 'paramKind' | 'paramSelector'> {
  const selector = at(spec, 'paramRef', 'selector');
  if (!isObject(selector)) return { paramKind: stringAt(spec, 'paramKind', 'kind') };
  const policy = stringAt(spec, 'policyName') ?? '';
  const namespace = stringAt(spec, 'paramRef', 'namespace');
  return { paramSelector: { policy, namespace, selector: fromLabelSelector(selector) } };
}

/**
 * Matches clues with names. `keepsDangling` picks the typed references to keep although nothing has their name.
 * Gives undefined for an object that has no bearing on the plan.
 */
export function resolveClues(
  { facts, words, namespaces }: Clues,
  index: NameIndex,
  keepsDangling?: (name: string) => boolean,
): Facts | undefined {
  const { referrer } = facts;
  const references: Reference[] = [];
  for (const reference of facts.references) {
    const existing = index.namespacesOf(reference.name);
    if (reference.namespace === '') for (const namespace of existing) references.push({ ...reference, namespace });
    else if (existing.has(reference.namespace) || keepsDangling?.(reference.name)) references.push(reference);
  }

  const reach = new Set(namespaces).add(referrer.namespace);
  for (const { text, field, qualifier = '' } of words) {
    for (const name of index.namesIn(text)) {
      const existing = index.namespacesOf(name);
      const reached = new Set(referrer.namespace === '' ? existing : intersection(reach, existing));
      // Nothing marks where the namespace starts: `${CONFIG:-prod/name}`, `\nprod/name`.
      for (let start = 0; start < qualifier.length; start++) {
        if (existing.has(qualifier.slice(start))) reached.add(qualifier.slice(start));
      }
      for (const namespace of reached) references.push({ referrer, namespace, name, field, via: 'mention' });
    }
  }

  const bears = references.length > 0 || facts.historyLimit !== undefined || referrer.role === 'history';
  if (!bears && !facts.paramSelector && !facts.paramKind && !facts.problem) return undefined;
  return { ...facts, references: references.slice() };
}

function intersection(a: ReadonlySet<string>, b: ReadonlySet<string>): string[] {
  return a.size <= b.size ? [...a].filter((value) => b.has(value)) : intersection(b, a);
}
