// The labels and annotations that cfg-gc reads or writes. Scripts and manifests depend on them.
import { stringMapAt, type JsonObject } from '../util/json.ts';

/** Opts a generated object in. */
export const MANAGED_LABEL = 'cfg-gc/managed=true';
/** A label or an annotation that pins an object, or all in a Namespace. */
export const KEEP_KEY = 'cfg-gc/keep';
/** A label or an annotation, in the same places, that sets how many old versions are kept. */
export const KEEP_VERSIONS_KEY = 'cfg-gc/keep-versions';
/** The first creation time of an object that was put back or restored. */
export const CREATED_ANNOTATION = 'cfg-gc/created';
/** The mark of `--grace`: when a run first found the object unused. */
export const UNUSED_SINCE_ANNOTATION = 'cfg-gc/unused-since';
/** When a run last changed an object so that a sidecar would load it again. */
export const TOUCHED_ANNOTATION = 'cfg-gc/touched';

/** The resourceVersion before the first mark or restore, which orders objects which were created in one second. */
export const FIRST_VERSION_ANNOTATION = 'cfg-gc/first-version';
/** The label of the Secrets of `--backup-in-cluster`. Its value is their format. */
export const BACKUP_LABEL = 'cfg-gc/backup';
/** Their type, which unlike a label is never added to an existing Secret. */
export const BACKUP_TYPE = 'cfg-gc/backup';

export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';

/** Our name in `managedFields`. */
export const FIELD_MANAGER = 'cfg-gc';

/** What the owner of a generated object or a Namespace asks of cfg-gc. */
export interface KeepSettings {
  pinned: boolean;
  keepVersions?: number;
  /** The value of `cfg-gc/keep-versions`, where that is no whole number. */
  mistyped?: string;
  /** The value of `cfg-gc/keep`, where that is a number and so may be meant as a limit. */
  numberInPin?: string;
}

const isWholeNumber = (text: string): boolean => /^\d{1,9}$/.test(text);

/** Where a label and an annotation disagree, the one that keeps more counts. */
export function keepSettingsIn(metadata: JsonObject): KeepSettings | undefined {
  const places = [stringMapAt(metadata.labels), stringMapAt(metadata.annotations)];
  if (!places.some((place) => KEEP_KEY in place || KEEP_VERSIONS_KEY in place)) return undefined;
  const valuesOf = (key: string): string[] => places.flatMap((place) => place[key] ?? []);
  const pins = valuesOf(KEEP_KEY).filter((value) => value !== 'false');
  const limits = valuesOf(KEEP_VERSIONS_KEY);
  if (pins.length + limits.length === 0) return undefined;
  const numbers = limits.filter(isWholeNumber).map(Number);
  return {
    pinned: pins.length > 0,
    keepVersions: numbers.length > 0 ? Math.max(...numbers) : undefined,
    mistyped: limits.find((value) => !isWholeNumber(value)),
    numberInPin: pins.find(isWholeNumber),
  };
}

/** For several copies of one object. */
export function strongestOf(all: readonly (KeepSettings | undefined)[]): KeepSettings | undefined {
  const given = all.filter((keepSettings) => keepSettings !== undefined);
  if (given.length < 2) return given[0];
  const numbers = given.flatMap(({ keepVersions }) => keepVersions ?? []);
  return {
    pinned: given.some(({ pinned }) => pinned),
    keepVersions: numbers.length > 0 ? Math.max(...numbers) : undefined,
    mistyped: given.find(({ mistyped }) => mistyped !== undefined)?.mistyped,
    numberInPin: given.find(({ numberInPin }) => numberInPin)?.numberInPin,
  };
}
