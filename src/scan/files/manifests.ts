import { groupKindOf, isNamespaceName, type GroupKind } from '../../model/names.ts';
import { MAX_DEPTH } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';
import { arrayAt, at, isObject, stringAt, type JsonObject } from '../../util/json.ts';
import { REQUIRED_SOURCES } from '../sources.ts';

/** One thing that a document holds. */
export type Entry =
  | { is: 'object'; object: JsonObject }
  /** A list such as `PodList` shows that its kind was read, even if it is empty. */
  | { is: 'list'; type: GroupKind }
  | { is: 'too-deep'; place: string }
  /** Something that never was a Kubernetes object. `error` is for a caller that cannot go on without it. */
  | { is: 'other'; error: string };

const CORE_KINDS = new Set([...REQUIRED_SOURCES.map(({ kind }) => kind), 'Secret', 'List']);

/** Throws for an object or list that is damaged, since a part of it is then missing without a trace. */
export function entriesIn(documents: readonly unknown[], file: string): Entry[] {
  return documents.flatMap((document, index) => {
    const place = documents.length > 1 ? `${file}, document ${index + 1}` : file;
    return entriesOf(document, place, undefined, 0);
  });
}

/** `inherited` is set inside a list: the items of a `PodList` may lack a kind of their own. */
function entriesOf(value: unknown, place: string, inherited: JsonObject | undefined, depth: number): Entry[] {
  if (depth > MAX_DEPTH) return [{ is: 'too-deep', place: place.replace(/, item .*/, '') }];
  if (Array.isArray(value))
    return value.flatMap((item, index) => entriesOf(item, `${place}, item ${index + 1}`, inherited, depth + 1));
  const object = isObject(value) ? { ...inherited, ...value } : {};
  const kind = stringAt(object, 'kind');
  const named = stringAt(object, 'metadata', 'name') !== undefined;
  if (kind?.endsWith('List') && !named && (object.items === null || Array.isArray(object.items))) {
    if (stringAt(object, 'metadata', 'continue'))
      throw new Failure(`${place} is one page of a longer list; save the whole list with kubectl get`);
    const ofItems = kind === 'List' ? {} : { apiVersion: object.apiVersion, kind: kind.slice(0, -4) };
    const items = entriesOf(arrayAt(object, 'items'), place, ofItems, depth + 1);
    return kind === 'List' ? items : [{ is: 'list', type: groupKindOf(ofItems) }, ...items];
  }
  if (kind === 'Kustomization' && !stringAt(object, 'apiVersion')?.includes('fluxcd.io'))
    return [{ is: 'other', error: `${place} is a kustomization, which must be built first; pass its folder to -k` }];
  if (kind && (named || stringAt(object, 'metadata', 'generateName')) && stringAt(object, 'apiVersion')) {
    checkNamespace(object, place);
    return [isDeeperThan(object, MAX_DEPTH) ? { is: 'too-deep', place } : { is: 'object', object }];
  }
  const error = `${place} is not a Kubernetes object: it needs an apiVersion, a kind and a metadata.name. If it was cut off, save it again`;
  if (inherited || looksCutOff(object)) throw new Failure(error);
  return [{ is: 'other', error }];
}

/** Read as absent, a namespace such as `2024` would put the object into another one. */
function checkNamespace(object: JsonObject, place: string): void {
  const namespace = at(object, 'metadata', 'namespace') ?? '';
  if (typeof namespace !== 'string')
    throw new Failure(`${place} has a metadata.namespace that is not a string; put the value in quotes`);
  if (namespace !== '' && !isNamespaceName(namespace))
    throw new Failure(`${place} has a metadata.namespace that is not a valid namespace name; correct it`);
}

/** kubectl sorts the keys, so `items` and `data` come before `kind`, and `kind` before the name. */
function looksCutOff(object: JsonObject): boolean {
  if (stringAt(object, 'apiVersion') === undefined) return false;
  return CORE_KINDS.has(stringAt(object, 'kind') ?? '') || ['items', 'data', 'binaryData'].some((key) => key in object);
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((child) => isDeeperThan(child, levels - 1));
}
