import { expect, test } from 'vitest';
import { toYaml } from '../../src/util/documents.ts';

test.for(['1_000', '-1_0.5', '0X1F', '0123', '089', '1e3', 'yes', 'N', '2024-01-01', '1:30', '~'])(
  '%j is written in quotes, so that kubectl reads it as a string',
  (value) => expect(toYaml({ value })).toBe(`value: '${value}'\n`),
);

test('a value that is used twice is written twice, and an absent one is left out', () => {
  const shared = { name: '1a' };
  expect(toYaml({ a: shared, b: shared, c: undefined })).toBe('a:\n  name: 1a\nb:\n  name: 1a\n');
});
