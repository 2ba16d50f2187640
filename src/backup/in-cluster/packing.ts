// Brotli, since its window is large enough to find what the versions of one file have in common, and gzip's is not.
import { finished } from 'node:stream/promises';
import { StringDecoder } from 'node:string_decoder';
import { promisify } from 'node:util';
import { brotliCompress, constants, createBrotliDecompress } from 'node:zlib';
import { Failure } from '../../util/failure.ts';
import { formatBytes } from '../../util/units.ts';

/** The most that one part may unpack to. As JSON, the largest object that a server takes has about 9 MiB. */
export const MOST_PART_BYTES = 10 * 2 ** 20;

/** What is unpacked in one step is lost if that step meets damage. */
const STEPS = 64;

export function pack(text: Buffer): Promise<Buffer> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_SIZE_HINT]: text.length };
  return promisify(brotliCompress)(text, { params });
}

/** Gives the text up to any damage, and then throws. */
export async function* unpack(packed: Buffer): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  const texts: string[] = [];
  let size = 0;
  // Reading it as an iterator would drop the text that is waiting when the error comes.
  const unpacking = createBrotliDecompress({ chunkSize: 2 ** 20 }).on('data', (bytes: Buffer) => {
    if ((size += bytes.length) > MOST_PART_BYTES) unpacking.destroy(new Error('too large'));
    else texts.push(decoder.write(bytes));
  });
  const step = Math.ceil(packed.length / STEPS);
  for (let start = 0; start < packed.length; start += step) unpacking.write(packed.subarray(start, start + step));
  const isWhole = await finished(unpacking.end()).then(
    () => true,
    () => false,
  );
  if (size > MOST_PART_BYTES) throw new Failure(`it unpacks to more than the limit of ${formatBytes(MOST_PART_BYTES)}`);
  yield* texts;
  if (!isWhole) throw new Failure('it is damaged or cut off, or a Secret with a piece of it is missing');
}
