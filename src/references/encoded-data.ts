// The forms in which an object holds text that cannot be searched as it is.
import { gunzipSync, type ZlibOptions } from 'node:zlib';
import { Decompress } from 'fzstd';
import type { ConfigKind } from '../model/names.ts';
import { objectAt, stringAt, type JsonObject } from '../util/json.ts';
import { withTimeLimit } from '../util/waiting.ts';

const MOST_BYTES = 32 * 2 ** 20;
/** An object may hold hundreds of strings that each unpack to the limit. */
const MILLISECONDS_PER_OBJECT = 5000;
/** How gzip and zstd start in base64. */
const [GZIP, ZSTD] = ['H4sI', 'KLUv/'];

/** Unpacks the strings of one object that are base64 of gzip or zstd. One that cannot be unpacked is only text. */
export class Unpacker {
  /** Running out of time depends on the machine, so it must not go unsaid. */
  problem: string | undefined;
  private deadline: number | undefined;

  unpack(text: string): Buffer | undefined {
    if (!isPacked(text) || this.problem) return undefined;
    const deadline = (this.deadline ??= performance.now() + MILLISECONDS_PER_OBJECT);
    const packed = Buffer.from(text, 'base64');
    try {
      return text.startsWith(GZIP) ? gunzipSync(packed, { maxOutputLength: MOST_BYTES }) : unzstd(packed);
    } catch {
      return undefined;
    } finally {
      if (performance.now() >= deadline) this.problem = 'its compressed data takes too long to unpack';
    }
  }
}

function isPacked(text: string): boolean {
  return text.startsWith(GZIP) || text.startsWith(ZSTD);
}

const ZSTD_MAGIC = Buffer.from('28b52ffd', 'hex');

/** fzstd trusts its input: it allocates any window that a frame asks for, and a few forged bytes keep it busy for minutes. */
function unzstd(packed: Buffer): Buffer {
  for (let frame = 0; frame >= 0; frame = packed.indexOf(ZSTD_MAGIC, frame + 1))
    if (windowSizeOf(packed.subarray(frame)) > MOST_BYTES) throw new RangeError('the window is too large');
  const blocks: Uint8Array[] = [];
  let size = 0;
  const stream = new Decompress((block) => {
    blocks.push(block.slice());
    size += block.length;
    if (size > MOST_BYTES) throw new RangeError('the content is too large');
  });
  withTimeLimit(MILLISECONDS_PER_OBJECT + 100, () => void stream.push(packed, true));
  return Buffer.concat(blocks);
}

/** From a frame's header (RFC 8878, 3.1.1.1). The window of a single segment is its whole content. */
function windowSizeOf(frame: Buffer): number {
  const [flags, window] = [frame.readUInt8(4), frame.readUInt8(5)];
  const isSingleSegment = (flags & 0x20) !== 0;
  if (!isSingleSegment) return 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
  const dictionaryBytes = [0, 1, 2, 4][flags & 3] ?? 0;
  const sizeBytes = 2 ** (flags >> 6);
  return frame.readUIntLE(5 + dictionaryBytes, Math.min(sizeBytes, 6));
}

/** A Helm release's JSON, or undefined if it cannot be had. */
interface HelmRelease {
  json: Buffer | undefined;
}

export const UNDECODED_RELEASE = `the Helm release cannot be decoded, or is over ${MOST_BYTES / 2 ** 20} MiB`;

/**
 * A release is gzipped JSON under base64. It is searched and never parsed: that is several times faster, costs no
 * more for odd shapes, and keeps the keys inside a Secret out of field paths.
 */
export function unpackRelease(kind: ConfigKind, object: JsonObject): HelmRelease {
  const packed = releaseBytes(kind, object);
  try {
    return asRelease(isGzip(packed) ? gunzipSync(packed, limitsFor(packed)) : packed);
  } catch {
    return { json: undefined };
  }
}

function releaseBytes(kind: ConfigKind, object: JsonObject): Buffer {
  const value = stringAt(object, 'data', 'release') ?? '';
  return Buffer.from(kind === 'Secret' ? Buffer.from(value, 'base64').toString('latin1') : value, 'base64');
}

function isGzip(bytes: Buffer): boolean {
  return bytes.length > 4 && bytes[0] === 0x1f;
}

/** gzip ends with the unpacked size. A chunk that holds it all spares copying. */
function limitsFor(packed: Buffer): ZlibOptions {
  const statedSize = Math.min(packed.readUInt32LE(packed.length - 4), MOST_BYTES);
  return { maxOutputLength: MOST_BYTES, chunkSize: Math.max(statedSize + 1, 64 * 1024) };
}

function asRelease(json: Buffer): HelmRelease {
  const isVisible = (byte: number): boolean => byte > 0x20;
  const ends = String.fromCharCode(json.find(isVisible) ?? 0, json.findLast(isVisible) ?? 0);
  return { json: ends === '{}' ? json : undefined };
}

/** A ConfigMap or Secret with its encoded values in a form that can be searched. */
export function decodeData(kind: ConfigKind, object: JsonObject, release: HelmRelease | undefined): JsonObject {
  const field = kind === 'Secret' ? 'data' : 'binaryData';
  const values = Object.entries(objectAt(object, field)).map(([key, value]): [string, unknown] => {
    // The search unpacks a value when it gets there, so that only one is in memory at a time.
    const isLeft = typeof value !== 'string' || isPacked(value) || (release && key === 'release');
    return [key, isLeft ? value : Buffer.from(value, 'base64').toString('latin1')];
  });
  const decoded = field in object ? { ...object, [field]: Object.fromEntries(values) } : object;
  return release ? { ...decoded, data: { ...objectAt(decoded, 'data'), release: release.json } } : decoded;
}
