// Helm keeps each release as gzipped JSON under base64, in a Secret or, with the ConfigMap driver, in a ConfigMap.
import { promisify } from 'node:util';
import { gunzip, gunzipSync, type ZlibOptions } from 'node:zlib';
import type { ConfigKind } from '../model/names.ts';
import { stringAt, type JsonObject } from '../util/json.ts';
import { ANY_VALUE, type Tool, type Unpacked } from './tool.ts';

const MOST_MIB = 32;
const MOST_BYTES = MOST_MIB * 2 ** 20;
const SMALLEST_CHUNK = 64 * 1024;

export const helm: Tool = {
  addedLabels: ['helm.sh/*'],
  tracksBy: {
    'meta.helm.sh/release-name': ANY_VALUE,
    'helm.sh/hook': ANY_VALUE,
    'app.kubernetes.io/managed-by': /^helm$/i,
  },
  keepsBy: { 'helm.sh/resource-policy': /^keep$/ },
  protectedTypeOf: (object) => (isRelease(object) ? 'a Helm release' : undefined),
  // A release is searched and never parsed: that is several times faster, costs no more for odd shapes, and keeps
  // the keys inside a Secret out of field paths.
  packing: {
    appliesTo: isRelease,
    key: 'release',
    unpack,
    unpackAside,
    problem: `the Helm release cannot be decoded, or is over ${MOST_MIB} MiB`,
  },
};

function isRelease(object: JsonObject): boolean {
  return (
    object.type === 'helm.sh/release.v1' ||
    (stringAt(object, 'metadata', 'labels', 'owner') === 'helm' &&
      (stringAt(object, 'metadata', 'name') ?? '').startsWith('sh.helm.release.v1.'))
  );
}

function unpack(kind: ConfigKind, object: JsonObject): Unpacked {
  const packed = packedBytes(kind, object);
  try {
    return asRelease(isGzip(packed) ? gunzipSync(packed, limitsFor(packed)) : packed);
  } catch {
    return { json: undefined };
  }
}

async function unpackAside(kind: ConfigKind, object: JsonObject): Promise<Unpacked> {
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

function asRelease(json: Buffer): Unpacked {
  const isVisible = (byte: number): boolean => byte > 0x20;
  const ends = String.fromCharCode(json.find(isVisible) ?? 0, json.findLast(isVisible) ?? 0);
  return { json: ends === '{}' ? json : undefined };
}
