import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readPage } from '../../src/cluster/api/page.ts';

async function read(bytes, partSize) {
  const streamed = [];
  const parts = Array.from({ length: Math.ceil(bytes.length / partSize) }, (_, index) =>
    bytes.subarray(index * partSize, (index + 1) * partSize),
  );
  const { page } = await readPage(parts, (item) => streamed.push(item));
  return page && { ...page, items: [...streamed, ...page.items] };
}

test.for([
  ['small', 10, 7],
  ['oversized', 1_000_000, 65_537],
])('a %s page is read whole across split characters, or not at all', async ([, length, partSize]) => {
  const items = Array.from({ length: 18 }, (_, index) => ({
    index,
    text: `\uFEFF${'x'.repeat(length)}${'é😀\uFEFF\u2028'.repeat(length / 10)}`,
  }));
  const page = { apiVersion: 'v1', items, kind: 'List', metadata: { continue: 'next' } };
  const bytes = Buffer.from(JSON.stringify(page));
  expect(
    JSON.stringify(await read(bytes, partSize), [
      'apiVersion',
      'items',
      'index',
      'text',
      'kind',
      'metadata',
      'continue',
    ]) === bytes.toString(),
  ).toBe(true);
  expect(await read(bytes.subarray(0, -1), partSize)).toBeUndefined();
  expect(await read(Buffer.concat([bytes, Buffer.from('<html>')]), partSize)).toBeUndefined();
});

test('items are cut out exactly, wherever the text is split', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],a\uFEFF') });
  const items = fc.array(fc.dictionary(text, fc.oneof(text, fc.array(fc.dictionary(text, text)))));
  const splitsBack = async (expected, size, indent) => {
    const page = { metadata: { a: [{}], items: [1] }, items: expected, kind: '{[{' };
    expect(await read(Buffer.from(JSON.stringify(page, null, indent)), size)).toEqual(page);
  };
  await fc.assert(fc.asyncProperty(items, fc.integer({ min: 1, max: 9 }), fc.nat(1), splitsBack), {
    seed: 5,
    numRuns: 200,
  });
});

test('items are taken off exactly, also where something inside them looks like the start of one', async () => {
  const lookAlike = fc.constantFrom({ metadata: { name: 'inner' } }, '},{"metadata":{"name":', 'é');
  const item = fc.array(lookAlike, { maxLength: 3 }).map((list) => ({ metadata: { name: 'outer' }, list }));
  const readsBack = async (items, partSize) => {
    const page = {
      kind: 'List',
      metadata: {},
      items,
      after: [{ metadata: { name: 'a' } }, { metadata: { name: 'b' } }],
    };
    const bytes = Buffer.from(JSON.stringify(page));
    expect([await read(bytes, partSize), await read(bytes.subarray(0, -1), partSize)]).toEqual([page, undefined]);
  };
  await fc.assert(fc.asyncProperty(fc.array(item), fc.integer({ min: 1, max: 150 }), readsBack), {
    seed: 7,
    numRuns: 300,
  });
});
