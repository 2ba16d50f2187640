// Helm keeps each release as gzipped JSON under base64, in a Secret or, with the ConfigMap driver, in a ConfigMap.
import { promisify } from 'node:util';
import { gunzip, gunzipSync, type ZlibOptions } from 'node:zlib';
import type { ConfigKind } from '../model/names.ts';
import { stringAt, type JsonObject } from '../util/json.ts';

const MOST_MIB = 32;
const MOST_BYTES = MOST_MIB * 2 ** 20;
const SMALLEST_CHUNK = 64 * 1024;

export const UNREADABLE_RELEASE = `the Helm release cannot be decoded, or is over ${MOST_MIB} MiB`;

/**
 * The release's JSON, or undefined if it cannot be had. It is searched and never parsed: that is several
 * times faster, costs no more for odd shapes, and keeps the keys inside a Secret out of field paths.
 */
export interface Release {
  json: Buffer | undefined;
}

export function isHelmRelease(object: JsonObject): boolean {
  return (
    object.type === 'helm.sh/release.v1' ||
    (stringAt(object, 'metadata', 'labels', 'owner') === 'helm' &&
      (stringAt(object, 'metadata', 'name') ?? '').startsWith('sh.helm.release.v1.'))
  );
}

export function unpackRelease(kind: ConfigKind, object: JsonObject): Release {
  const packed = packedBytes(kind, object);
  try {
    return asRelease(isGzip(packed) ? gunzipSync(packed, limitsFor(packed)) : packed);
  } catch {
    return { json: undefined };
  }
}

/** The same in the thread pool, while the next releases arrive (the benchmark `helm`). */
export async function unpackReleaseAside(kind: ConfigKind, object: JsonObject): Promise<Release> {
  const packed = packedBytes(kind, object);
  return isGzip(packed)
    ? promisify(gunzip)(packed, limitsFor(packed)).then(asRelease, () => ({ json: undefined }))
    : asRelease(packed);
}

function packedBytes(kind: ConfigKind, object: JsonObject): Buffer {
  const value = stringAt(object, 'data', 'release') ?? '';
  return Buffer.from(kind === 'Secret' ? Buffer.from(value, 'base64').toString('latin1') : value, 'base64');
}

function isGzip(bytes: Buffer): boolean {
  return bytes.length > 4 && bytes[0] === 0x1f;
}

/** gzip ends with the unpacked size. A chunk that holds it all spares copying, and trips to the thread pool. */
function limitsFor(packed: Buffer): ZlibOptions {
  const statedSize = Math.min(packed.readUInt32LE(packed.length - 4), MOST_BYTES);
  return { maxOutputLength: MOST_BYTES, chunkSize: Math.max(statedSize + 1, SMALLEST_CHUNK) };
}

function asRelease(json: Buffer): Release {
  const isVisible = (byte: number): boolean => byte > 0x20;
  const ends = String.fromCharCode(json.find(isVisible) ?? 0, json.findLast(isVisible) ?? 0);
  return { json: ends === '{}' ? json : undefined };
}
