// Deploying tools list what they would remove. Each function gives an object without those records.
import { arrayAt, at, objectAt, type JsonObject } from '../util/json.ts';

export function withoutArgoSurplus(application: JsonObject): JsonObject {
  // While Argo CD cannot render an app, it marks all of it for pruning, with the status Unknown.
  const isSurplus = (resource: unknown): boolean =>
    at(resource, 'requiresPruning') === true && at(resource, 'status') !== 'Unknown';
  const resources = arrayAt(application, 'status', 'resources').map((resource) =>
    isSurplus(resource) ? null : resource,
  );
  return { spec: application.spec, status: { resources } };
}

/**
 * Fleet repeats `modifiedStatus` in the summaries of bundles and clusters, in messages as `ns/name extra`, and in a
 * GitRepo's resources as `Orphaned`.
 */
export function withoutFleetSurplus(object: JsonObject): JsonObject {
  const cleaned = (value: unknown, key: string, depth: number): unknown => {
    if (typeof value === 'string') return key === 'message' ? value.replace(/\/[a-z0-9.-]{1,253} extra\b/g, '') : value;
    if (typeof value !== 'object' || value === null || depth > 20) return value;
    if (key === 'modifiedStatus' && at(value, 'delete') === true) return null;
    if (key === 'resources' && at(value, 'state') === 'Orphaned') return null;
    if (Array.isArray(value)) return value.map((item) => cleaned(item, key, depth + 1));
    return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, cleaned(child, name, depth + 1)]));
  };
  return { ...object, status: cleaned(object.status, 'status', 0) };
}

/** `status.inspect` lists all that has the app's label, old versions too. */
export function withoutKappSurplus(app: JsonObject): JsonObject {
  return { ...app, status: { ...objectAt(app, 'status'), inspect: undefined } };
}
