import { at, isObject, type JsonObject } from '../util/json.ts';
import { formatPath, type FieldPath } from './field-path.ts';
import { POD_SPEC_FIELDS, type FieldPattern, type KnownKind } from './known-kinds.ts';
import type { Reference, Referrer } from './model.ts';

/** The references in fields that are known to hold one. A cluster-scoped object's have no namespace, and count for all. */
export function typedReferences(object: JsonObject, known: KnownKind, referrer: Referrer): Reference[] {
  const references: Reference[] = [];
  const collect = (root: readonly string[], patterns: readonly FieldPattern[], via: Reference['via']): void => {
    const start = at(object, ...root);
    const path: FieldPath = [...root];
    for (const [pattern, kind] of patterns) {
      visit(start, undefined, pattern, 0, path, (text, holder) => {
        // Annotations may read `namespace/name`; a pod spec never leaves its namespace.
        const slash = via === 'field' ? text.indexOf('/') : -1;
        const namespace = referrer.namespace && (slash > 0 ? text.slice(0, slash) : referrer.namespace);
        const optional = at(holder, 'optional') === true;
        references.push({
          referrer,
          kind,
          namespace,
          name: text.slice(slash + 1),
          field: formatPath(path),
          via,
          optional,
        });
      });
    }
  };
  if (known.podSpec) collect(known.podSpec, POD_SPEC_FIELDS, 'pod-spec');
  if (known.fields) collect([], known.fields, 'field');
  return references;
}

function visit(
  value: unknown,
  holder: unknown,
  pattern: readonly string[],
  depth: number,
  path: FieldPath,
  found: (text: string, holder: unknown) => void,
): void {
  const step = pattern[depth];
  if (step === undefined) {
    if (typeof value === 'string' && value !== '') found(value, holder);
    return;
  }
  if (typeof value !== 'object' || value === null) return;
  const descend = (child: unknown, key: string | number): void => {
    if (child === undefined) return;
    path.push(key);
    visit(child, value, pattern, depth + 1, path, found);
    path.pop();
  };
  if (!isObject(value)) {
    if (step === '*' && Array.isArray(value)) value.forEach(descend);
  } else if (step === '*') {
    for (const key of Object.keys(value)) descend(value[key], key);
  } else {
    descend(value[step], step);
  }
}
