// What the readers of deploying tools have in common.
import { FIELD_MANAGER, LAST_APPLIED_ANNOTATION } from '../model/metadata.ts';
import type { Claim, Deployer } from '../model/snapshot.ts';
import { arrayAt, at, objectAt, type FieldPath, type JsonObject } from '../util/json.ts';
import { parseTime } from '../util/text.ts';

/** How to read an object in which a tool lists others. */
export interface Inventory {
  /** The part that is searched like any other object's. By default, all of it. */
  searched?: JsonObject;
  /** The start of the fields there that only list what was deployed. */
  listedAt?: string;
  /** The entries that the tool wants. They are left out of `searched`. */
  wanted?: readonly InventoryEntry[];
  deployer?: Omit<Deployer, 'id' | 'type'>;
}

export interface InventoryEntry {
  path: FieldPath;
  content: unknown;
  /** The only namespace that it counts in. Without one, it is a mention like any other. */
  namespace?: string;
  /** Why the object stays, as in `wanted by Argo CD app shop`. */
  wording: string;
  /** The tool may still want it, which does not show that its family is in use. */
  onlyKeeps?: boolean;
}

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
