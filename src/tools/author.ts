import type { Claim } from '../model/deployment.ts';
import { FIELD_MANAGER, LAST_APPLIED_ANNOTATION } from '../model/metadata-keys.ts';
import { arrayAt, at, objectAt, type JsonObject } from '../util/json.ts';
import { parseTime } from '../util/units.ts';

/** Whether one of a tool's field managers wrote the object, and no other has applied it since. */
export function authorOf(metadata: JsonObject, managers: readonly string[]): Pick<Claim, 'author' | 'isCertain'> {
  const entries = arrayAt(metadata, 'managedFields');
  if (entries.length === 0) return { author: 'unknown', isCertain: false };
  const times = entries
    .filter((entry) => managers.some((name) => at(entry, 'manager') === name))
    .map((entry) => parseTime(at(entry, 'time')) ?? 0);
  const others = entries.filter((entry) => ![...managers, FIELD_MANAGER].some((name) => at(entry, 'manager') === name));
  // Times are whole seconds, so one that is equal or missing may be later.
  const isLater = (entry: unknown): boolean => (parseTime(at(entry, 'time')) ?? Infinity) >= Math.max(...times);
  const isCertain = times.length > 0;
  return { author: isCertain && !others.filter(isApplier).some(isLater) ? 'the tool' : 'another', isCertain };
}

/** As opposed to `kubectl annotate` and controllers, which write a few labels or annotations. */
function isApplier(entry: unknown): boolean {
  const fields = objectAt(entry, 'fieldsV1');
  return (
    at(entry, 'operation') === 'Apply' ||
    'f:data' in fields ||
    'f:binaryData' in fields ||
    `f:${LAST_APPLIED_ANNOTATION}` in objectAt(fields, 'f:metadata', 'f:annotations')
  );
}
