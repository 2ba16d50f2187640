import { groupKindOf, idOf, qualifiedKind, type GroupKind } from '../model/names.ts';
import { objectAt, stringAt, type JsonObject } from '../util/json.ts';
import { REQUIRED_SOURCES } from './sources.ts';

const NAMESPACED_KINDS = new Set([...REQUIRED_SOURCES.map(qualifiedKind), 'Secret']);

/** Of any other kind, only the cluster can tell. */
export function isSurelyNamespaced(type: GroupKind): boolean {
  return NAMESPACED_KINDS.has(qualifiedKind(type));
}

export interface Placed {
  id: string;
  type: GroupKind;
  namespace: string;
  object: JsonObject;
}

/** Any other kind without a namespace is taken for cluster-scoped, so that what it names counts everywhere. */
export function placed(object: JsonObject, defaultNamespace: string): Placed {
  const type = groupKindOf(object);
  const namespace = stringAt(object, 'metadata', 'namespace') ?? (isSurelyNamespaced(type) ? defaultNamespace : '');
  const id = idOf({ ...type, namespace, name: stringAt(object, 'metadata', 'name') ?? '' });
  return { id, type, namespace, object: { ...object, metadata: { ...objectAt(object, 'metadata'), namespace } } };
}
