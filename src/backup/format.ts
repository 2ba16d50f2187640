// What a backup consists of, in either store. docs/formats.md describes it for people.
import { createHash, randomBytes } from 'node:crypto';
import type { ClusterIdentity } from '../cluster/http/client.ts';
import { CONFIG_KINDS, type ConfigName } from '../model/names.ts';
import { at, isObject, parseJson, stringAt, type JsonObject } from '../util/json.ts';
import { formatTime, parseTime } from '../util/text.ts';

/** Every version that was ever released must stay readable; each has a fixture among the tests. */
export const FORMAT_VERSION = 1;

export const FILES = {
  manifest: 'run.json',
  nextManifest: 'run.json.new',
  entries: 'objects.jsonl',
  outcomes: 'outcomes.json',
};

/** What no other cluster has, whichever URL leads to this one. Most users may read at least one of the two. */
export interface NamespaceUids {
  name: string;
  uid?: string;
  /** Of its ServiceAccount `default`. */
  serviceAccountUid?: string;
}

export interface Manifest {
  format: number;
  /** A time, or `never`. Releases before 0.4 wrote none. */
  expires?: string;
  /** Only in a folder. `namespaces` has those whose uids could be read. Release 0.1 wrote none. */
  cluster?: ClusterIdentity & { context?: string; namespaces: NamespaceUids[] };
  /** All that the run was about to delete. */
  objects: (ConfigName & { saved: boolean })[];
}

/** Beyond this, a time has no four-digit year. */
const END_OF_TIME = Date.UTC(9999, 0);

export function formatExpiry(time: number): string {
  return time > END_OF_TIME ? 'never' : formatTime(time);
}

/** A record that is no time keeps its backup, like `never`. */
export function parseExpiry(record: string | undefined): number | undefined {
  return record === undefined ? undefined : (parseTime(record) ?? Infinity);
}

const RUN_NAME = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z-[0-9a-f]{4}$/;

/** Sorts by time, and is valid as a file's name on every system, and as a key in a Secret. */
export function newRunName(now: number): string {
  return `${new Date(now).toISOString().replace(/[-:]/g, '')}-${randomBytes(2).toString('hex')}`;
}

/** Undefined for a text that is not a run's name. */
export function timeOfRun(name: string): number | undefined {
  const time = RUN_NAME.test(name) ? Date.parse(name.replace(RUN_NAME, '$1-$2-$3T$4:$5:$6Z')) : NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** An object as it was, or an encrypted Secret as base64 of an age file. */
export type Entry = ConfigName & ({ object: JsonObject } | { age: string });

/** One line. `json` is the value of the field as compact JSON, which spares parsing a large object again. */
export function encodeEntry({ kind, namespace, name }: ConfigName, field: 'object' | 'age', json: string): string {
  const head = JSON.stringify({ kind, namespace, name, sha256: checksumOf({ kind, namespace, name }, json) });
  return `${head.slice(0, -1)},"${field}":${json}}\n`;
}

export function decodeEntry(line: string): Entry | 'cut off' | 'edited' {
  const parsed = parseJson(line);
  if (!isObject(parsed)) return 'cut off';
  const name = configNameIn(parsed);
  const { age, object, sha256 } = parsed;
  try {
    if (!name || checksumOf(name, JSON.stringify(age ?? object)) !== sha256) return 'edited';
  } catch {
    // The line is nested too deeply to be written again, as no ConfigMap or Secret is.
    return 'edited';
  }
  if (typeof age === 'string') return { ...name, age };
  return isObject(object) ? { ...name, object } : 'edited';
}

export function configNameIn(value: unknown): ConfigName | undefined {
  const kind = CONFIG_KINDS.find((each) => each === at(value, 'kind'));
  const namespace = stringAt(value, 'namespace');
  const name = stringAt(value, 'name');
  return kind && namespace && name ? { kind, namespace, name } : undefined;
}

/** Over `[kind, namespace, name, content]`. For an encrypted Secret, a checksum of its plain text would let a weak password be guessed. */
function checksumOf({ kind, namespace, name }: ConfigName, json: string): string {
  const head = JSON.stringify([kind, namespace, name]).slice(0, -1);
  return createHash('sha256').update(`${head},`).update(json).update(']').digest('hex');
}
