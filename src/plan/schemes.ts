import { createHash } from 'node:crypto';
import { LAST_APPLIED_ANNOTATION } from '../model/metadata.ts';
import type { ConfigKind } from '../model/names.ts';
import { compareText, unique } from '../util/collections.ts';
import { at, objectAt, parseJson, stringAt, stringMapAt, type JsonObject } from '../util/json.ts';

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

export const ANY_ENDING = /[a-z0-9](?![A-Za-z0-9])/g;

/** The places in a text where a name of these schemes may end: a sticky pattern from a dash on, or else a global one. */
export function endingsOf(schemes: readonly Scheme[]): RegExp {
  const suffixes = unique(schemes.map(({ suffix }) => suffix));
  if (suffixes.includes(undefined)) return ANY_ENDING;
  return new RegExp(`-(?:${suffixes.join('|') || '(?!)'})(?![A-Za-z0-9])`, 'y');
}

type Values = Record<string, string>;

/** Whether kustomize, of any version, or `kubectl create --append-hash` gives this content this suffix. */
export function hashesTo(suffix: string, kind: ConfigKind, base: string, object: JsonObject): boolean {
  for (const text of hashedTexts(kind, base, object)) {
    if (suffixOf(text) === suffix) return true;
    const olderText = withLongEscapes(text);
    if (olderText !== text && suffixOf(olderText) === suffix) return true;
  }
  return false;
}

function* hashedTexts(kind: ConfigKind, base: string, object: JsonObject): Generator<string> {
  const data = stringMapAt(object, 'data');
  const binaryData = stringMapAt(object, 'binaryData');
  const type = stringAt(object, 'type') ?? 'Opaque';
  // Today's kustomize hashes no name and wrapped base64; the others hash the base name and plain base64.
  for (const [name, base64] of [
    ['', wrapped],
    ['', unchanged],
    [base, unchanged],
  ] as const) {
    const head = Object.keys(binaryData).length > 0 ? `"binaryData":${goMap(base64(binaryData))},` : '';
    const forms =
      Object.keys(data).length > 0 ? [goMap(kind === 'Secret' ? base64(data) : data)] : ['""', '{}', 'null'];
    const tails = kind === 'Secret' ? typesHashedFor(type).map((each) => `,"type":${goString(each)}`) : [''];
    for (const form of forms) {
      for (const tail of tails) yield `{${head}"data":${form},"kind":"${kind}","name":${goString(name)}${tail}}`;
    }
  }
  if (kind === 'Secret') yield* withStringData(data, type, object);
}

/** Generator plugins such as KSOPS write `stringData`, which is hashed as it is, and which the server moves to `data`. */
function* withStringData(data: Values, type: string, object: JsonObject): Generator<string> {
  const applied = parseJson(stringAt(object, 'metadata', 'annotations', LAST_APPLIED_ANNOTATION) ?? '');
  for (const plainKeys of [data, objectAt(applied, 'stringData')]) {
    const entries = Object.entries(data);
    const plain = entries
      .filter(([key]) => Object.hasOwn(plainKeys, key))
      .map(([key, value]): [string, string] => [key, Buffer.from(value, 'base64').toString()]);
    const encoded = entries.filter(([key]) => !Object.hasOwn(plainKeys, key));
    if (plain.length === 0) continue;
    const stringData = goMap(Object.fromEntries(plain));
    for (const form of encoded.length > 0 ? [goMap(Object.fromEntries(encoded))] : ['""', '{}']) {
      for (const each of typesHashedFor(type))
        yield `{"data":${form},"kind":"Secret","name":"","stringData":${stringData},"type":${goString(each)}}`;
    }
  }
}

/** The server fills in `Opaque` where the manifest had no type. */
function typesHashedFor(type: string): string[] {
  return type === 'Opaque' ? [type, ''] : [type];
}

function unchanged(values: Values): Values {
  return values;
}

function wrapped(values: Values): Values {
  const wrap = (base64: string): string => (base64.length < 70 ? base64 : base64.replace(/.{1,70}/g, '$&\n'));
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, wrap(value)]));
}

/** Built by hand, since JavaScript puts keys that look like numbers first. */
function goMap(values: Values): string {
  const entries = Object.entries(values).sort(([a], [b]) => compareText(a, b));
  return `{${entries.map(([key, value]) => `${goString(key)}:${goString(value)}`).join(',')}}`;
}

function goString(text: string): string {
  return JSON.stringify(text).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Go before 1.22 has no short escapes for backspace and form feed. */
function withLongEscapes(json: string): string {
  return json.replace(/\\[\\bf]/g, (escape) => ({ '\\b': '\\u0008', '\\f': '\\u000c' })[escape] ?? escape);
}

function suffixOf(text: string): string {
  const hex = createHash('sha256').update(text).digest('hex').slice(0, 10);
  return hex.replace(/[013ae]/g, (digit) => 'ghkmt'.charAt('013ae'.indexOf(digit)));
}
