import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { pack, unpack } from '../../src/backup/secret-layout.ts';

async function unpacked(packed: Buffer) {
  let text = '';
  try {
    for await (const piece of unpack(packed)) text += piece;
    return { text };
  } catch (error) {
    return { text, error: error.message };
  }
}

test.for([1, 500, 70_000, 1_500_000])(
  '%i random bytes come back whole, or as far as they were not cut',
  async (size) => {
    const text = `ö${randomBytes(size).toString('base64')}${'€'.repeat(size)}`;
    const packed = await pack(Buffer.from(text));
    expect((await unpacked(packed)).text === text).toBe(true);
    for (const share of [0, 0.3, 0.99]) {
      const cut = await unpacked(packed.subarray(0, Math.floor(share * packed.length)));
      expect([text.startsWith(cut.text), cut.error]).toEqual([true, expect.stringContaining('cut off')]);
    }
  },
);
