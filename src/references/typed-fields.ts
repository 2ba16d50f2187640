import type { ConfigKind } from '../model/names.ts';
import type { Reference } from '../model/snapshot.ts';
import { at, isObject, type JsonObject } from '../util/json.ts';
import { formatPath, type FieldPath } from '../model/field-path.ts';
import { POD_SPEC_FIELDS, type FieldPattern } from './field-patterns.ts';
import type { KnownKind } from './known-kinds.ts';

/** A name in a field that is known to hold one. */
export interface TypedName extends Pick<Reference, 'field' | 'via' | 'optional'> {
  name: string;
  /** Absent where the field may name either kind. */
  kind?: ConfigKind;
  /** Given only by a value that reads `namespace/name`. */
  namespace?: string;
}

export function typedNamesIn(object: JsonObject, known: KnownKind): TypedName[] {
  const names: TypedName[] = [];
  const collect = (root: readonly string[], patterns: readonly FieldPattern[], via: Reference['via']): void => {
    const start = at(object, ...root);
    const path: FieldPath = [...root];
    for (const [pattern, kind] of patterns) {
      if (pattern[0] !== '*' && at(start, pattern[0] ?? '') === undefined) continue;
      visit(start, undefined, pattern, 0, path, (text, holder) => {
        // Annotations may read `namespace/name`; a pod spec never leaves its namespace.
        const slash = via === 'field' ? text.indexOf('/') : -1;
        const namespace = slash > 0 ? text.slice(0, slash) : undefined;
        const optional = at(holder, 'optional') === true;
        names.push({ kind, namespace, name: text.slice(slash + 1), field: formatPath(path), via, optional });
      });
    }
  };
  if (known.podSpec) collect(known.podSpec, POD_SPEC_FIELDS, 'pod-spec');
  if (known.fields) collect([], known.fields, 'field');
  return names;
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
