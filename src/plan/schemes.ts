import type { ConfigKind } from '../model/names.ts';
import { unique } from '../util/collections.ts';
import { at, type JsonObject } from '../util/json.ts';
import { hashesTo } from './content-hash.ts';

export interface Scheme {
  name: string;
  /** Undefined for a name that does not fit. */
  baseNameOf: (name: string) => string | undefined;
  /** A pattern for what follows the base name and a dash, by which mentions are found. Absent if unknown. */
  suffix?: string;
  /** The annotation or label without which the name does not fit. */
  marker?: (object: JsonObject) => boolean;
  proves: (kind: ConfigKind, name: string, base: string, object: JsonObject) => boolean;
}

function suffixed(suffix: string): Pick<Scheme, 'baseNameOf' | 'suffix'> {
  const pattern = new RegExp(`^(.+)-${suffix}$`);
  return { baseNameOf: (name) => pattern.exec(name)?.[1], suffix };
}

function marked(name: string, suffix: string, marker: (object: JsonObject) => boolean): Scheme {
  return { name, ...suffixed(suffix), marker, proves: () => true };
}

function annotated(key: string): (object: JsonObject) => boolean {
  return (object) => at(object, 'metadata', 'annotations', key) !== undefined;
}

const GARDENER_LABEL = 'resources.gardener.cloud/garbage-collectable-reference';

/** The first that fits wins. */
const SCHEMES: readonly Scheme[] = [
  marked('kapp', 'ver-[0-9]+', annotated('kapp.k14s.io/versioned')),
  // Pulumi removes its own old versions, so one that it has left is probably another stack's.
  { ...marked('pulumi', '[0-9a-f]{8}', annotated('pulumi.com/autonamed')), proves: () => false },
  marked('gardener', '[0-9a-f]{8}', (object) => at(object, 'metadata', 'labels', GARDENER_LABEL) === 'true'),
  {
    name: 'kustomize',
    ...suffixed('[2456789bcdfghkmt]{10}'),
    proves: (kind, name, base, object) => hashesTo(name.slice(base.length + 1), kind, base, object),
  },
];

export function schemesWith(namePattern?: Scheme['baseNameOf']): readonly Scheme[] {
  if (!namePattern) return SCHEMES;
  return [...SCHEMES, { name: 'name-pattern', baseNameOf: namePattern, proves: () => false }];
}

/** The places in a text where a name of these schemes may end: a sticky pattern from a dash on, or else a global one. */
export function endingsOf(schemes: readonly Scheme[]): RegExp {
  const suffixes = unique(schemes.map(({ suffix }) => suffix));
  if (suffixes.includes(undefined)) return /[a-z0-9](?![A-Za-z0-9])/g;
  return new RegExp(`-(?:${suffixes.join('|') || '(?!)'})(?![A-Za-z0-9])`, 'y');
}
