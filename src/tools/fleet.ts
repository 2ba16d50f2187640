import { at, type JsonObject } from '../util/json.ts';
import { ANY_VALUE, type OwnObject, type Tool } from './tool.ts';

export const fleet: Tool = {
  addedLabels: ['objectset.rio.cattle.io/*', 'fleet.cattle.io/*'],
  tracksBy: { 'objectset.rio.cattle.io/hash': ANY_VALUE },
  kinds: { '*.fleet.cattle.io': withoutSurplus },
};

/**
 * Fleet lists what it would delete in `modifiedStatus`. It repeats that in the summaries of bundles and clusters, in
 * messages as `ns/name extra`, and in a GitRepo's resources as `Orphaned`.
 */
function withoutSurplus(object: JsonObject): OwnObject {
  const cleaned = (value: unknown, key: string, depth: number): unknown => {
    if (typeof value === 'string') return key === 'message' ? value.replace(/\/[a-z0-9.-]{1,253} extra\b/g, '') : value;
    if (typeof value !== 'object' || value === null || depth > 20) return value;
    if (key === 'modifiedStatus' && at(value, 'delete') === true) return null;
    if (key === 'resources' && at(value, 'state') === 'Orphaned') return null;
    if (Array.isArray(value)) return value.map((item) => cleaned(item, key, depth + 1));
    return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, cleaned(child, name, depth + 1)]));
  };
  return { searched: { ...object, status: cleaned(object.status, 'status', 0) }, inventoryAt: 'status' };
}
