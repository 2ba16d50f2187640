// Tools that copy an object into other namespaces delete the copies with it. Whatever the tool, a copy has its source's
// kind and name, and a label or annotation whose whole value is the source's namespace or uid.
import { formatPath } from '../model/field-path.ts';
import { configNameOf, isNamespaceName } from '../model/names.ts';
import type { Reference, Referrer } from '../model/snapshot.ts';
import { objectAt, type JsonObject } from '../util/json.ts';
import type { NameIndex } from './name-index.ts';

const FIELDS = ['labels', 'annotations'] as const;

/** A label or annotation whose value could be a namespace. Every uid could be one too. */
export type Origin = readonly [field: (typeof FIELDS)[number], key: string, value: string];

export function possibleOriginsOf({ metadata }: JsonObject): Origin[] {
  const origins: Origin[] = [];
  for (const field of FIELDS) {
    const values = objectAt(metadata, field);
    for (const key in values) {
      const value = values[key];
      if (typeof value === 'string' && !key.startsWith('cfg-gc/') && isNamespaceName(value))
        origins.push([field, key, value]);
    }
  }
  return origins;
}

/** `referrerOf` is asked only for an object that turns out to be a copy, which few are. */
export function sourcesOf(
  id: string,
  origins: readonly Origin[],
  index: NameIndex,
  referrerOf: () => Referrer,
): Reference[] {
  return origins.flatMap(([field, key, value]) => {
    // Many objects have their own namespace in a label.
    if (id.startsWith(`${value}/`)) return [];
    const { kind, name } = configNameOf(id);
    const target = index.objectAt(value, kind, name)?.id;
    if (target === undefined || target === id) return [];
    return {
      referrer: referrerOf(),
      target,
      field: formatPath(['metadata', field, key]),
      via: 'mention',
      whileUsed: true,
      onlyKeeps: true,
    };
  });
}
