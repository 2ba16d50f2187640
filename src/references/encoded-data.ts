import { createContext, Script } from 'node:vm';
import { gunzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import type { ConfigKind } from '../model/names.ts';
import { objectAt, type JsonObject } from '../util/json.ts';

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
let sandbox: object | undefined;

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
  sandbox = Object.assign(sandbox ?? createContext(), { run: () => void stream.push(packed, true) });
  new Script('run()').runInContext(sandbox, { timeout: MILLISECONDS_PER_OBJECT + 100 });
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

/** A ConfigMap or Secret with its encoded values in a form that can be searched. `unpacked` replaces some of its data. */
export function decodeData(kind: ConfigKind, object: JsonObject, unpacked: JsonObject | undefined): JsonObject {
  const encodedField = kind === 'Secret' ? 'data' : 'binaryData';
  // The search unpacks a packed value when it gets there, so that only one is in memory at a time.
  const decode = (base64: string): string =>
    isPacked(base64) ? base64 : Buffer.from(base64, 'base64').toString('latin1');
  const values = Object.entries(objectAt(object, encodedField))
    .filter(([key]) => !(unpacked && kind === 'Secret' && key in unpacked))
    .map(([key, value]): [string, unknown] => [key, typeof value === 'string' ? decode(value) : value]);
  const decoded = encodedField in object ? { ...object, [encodedField]: Object.fromEntries(values) } : object;
  return unpacked ? { ...decoded, data: { ...objectAt(decoded, 'data'), ...unpacked } } : decoded;
}
