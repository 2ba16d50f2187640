import { createHash } from 'node:crypto';
import type { ClusterIdentity } from '../cluster/http/client.ts';
import type { NamespaceUids } from '../cluster/api/namespace-uids.ts';
import { CONFIG_KINDS, type ConfigName } from '../model/names.ts';
import { at, isObject, objectAt, parseJson, stringAt, type JsonObject } from '../util/json.ts';
import type { Encrypt } from './encryption.ts';

/** Every version that was ever released must stay readable; each has a fixture among the tests. */
export const FORMAT_VERSION = 1;

export const FILES = {
  manifest: 'run.json',
  nextManifest: 'run.json.new',
  entries: 'objects.jsonl',
  outcomes: 'outcomes.json',
};

/** A folder has this ending until all of it is on disk. Nothing has been deleted by then. */
export const UNFINISHED = '.partial';

export interface Manifest {
  format: number;
  /** Only in a folder. `namespaces` has those whose uids could be read. Release 0.1 wrote none. */
  cluster?: ClusterIdentity & { context?: string; namespaces: NamespaceUids[] };
  /** All that the run was about to delete. */
  objects: (ConfigName & { saved: boolean })[];
}

/** An object as it was, or an encrypted Secret as base64 of an age file. */
export type Entry = ConfigName & ({ object: JsonObject } | { age: string });

/** The line for an object's JSON. A Secret is encrypted if there is a key. */
export async function entryLine(name: ConfigName, json: Buffer, encrypt: Encrypt | undefined): Promise<string> {
  const text = json.toString();
  const content =
    name.kind === 'Secret' && encrypt ? { age: await encrypt(text) } : { object: objectAt(parseJson(text)) };
  return encodeEntry({ kind: name.kind, namespace: name.namespace, name: name.name, ...content });
}

export function encodeEntry(entry: Entry): string {
  const { kind, namespace, name } = entry;
  const content = 'age' in entry ? { age: entry.age } : { object: entry.object };
  return `${JSON.stringify({ kind, namespace, name, sha256: checksumOf(entry), ...content })}\n`;
}

export function decodeEntry(line: string): Entry | 'cut off' | 'edited' {
  const parsed = parseJson(line);
  if (!isObject(parsed)) return 'cut off';
  const name = configNameIn(parsed);
  const { age, object } = parsed;
  const entry =
    name && (typeof age === 'string' ? { ...name, age } : isObject(object) ? { ...name, object } : undefined);
  try {
    return entry && checksumOf(entry) === parsed.sha256 ? entry : 'edited';
  } catch {
    // It is nested too deeply to be written again, as no ConfigMap or Secret is.
    return 'edited';
  }
}

export function configNameIn(value: unknown): ConfigName | undefined {
  const kind = CONFIG_KINDS.find((each) => each === at(value, 'kind'));
  const namespace = stringAt(value, 'namespace');
  const name = stringAt(value, 'name');
  return kind && namespace && name ? { kind, namespace, name } : undefined;
}

/** Of a Secret's ciphertext: a checksum of its plain text would let a weak password be guessed. */
function checksumOf(entry: Entry): string {
  const content = 'age' in entry ? entry.age : entry.object;
  return createHash('sha256')
    .update(JSON.stringify([entry.kind, entry.namespace, entry.name, content]))
    .digest('hex');
}
