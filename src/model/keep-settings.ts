import { stringMapAt, type JsonObject } from '../util/json.ts';
import { KEEP_KEY, KEEP_VERSIONS_KEY } from './metadata-keys.ts';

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
