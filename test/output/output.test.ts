import { Chalk } from 'chalk';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { documentText } from '../../src/cli/output/document.ts';
import { tableLines } from '../../src/cli/output/table.ts';
import { formatAge, formatBytes } from '../../src/util/text.ts';
import { range } from '../../harness/objects.ts';

const TRICKY = 'a\u001b[2J\u009b\u007f\u202e\u2028 "items": []\nitems: []\n  ]';

test.for(['json', 'one-line json', 'yaml'].flatMap((format) => [0, 1, 200, 401].map((size) => [format, size])))(
  '%s with %i items reads back the same',
  ([format, size]) => {
    const document = {
      version: 1,
      before: TRICKY,
      items: range(1, size).map((number) => ({ number, text: TRICKY, list: [] })),
      errors: [TRICKY],
    };
    const text = [...documentText({ ...document, items: document.items.values() }, format)].join('');
    expect(format === 'yaml' ? load(text) : JSON.parse(text)).toEqual(document);
    expect(text).toMatch(/^[\n -~]*\n$/);
    if (format === 'one-line json') expect(text.split('\n')).toHaveLength(2);
  },
);

test('a long table looks like a short one', () => {
  const { red } = new Chalk({ level: 1 });
  const columns = [
    { header: 'NAME', text: (row) => 'n'.repeat(row % 9) },
    false,
    { header: 'A', text: (row) => 'a'.repeat(1 + (row % 3)), paint: (text) => red(text) },
    { header: 'REASON', text: () => TRICKY },
  ];
  expect(tableLines(columns, range(1, 1000), true).slice(0, 21)).toEqual(tableLines(columns, range(1, 20), true));
});

test('wide characters are neither cut nor out of line', () => {
  const columns = [
    { header: 'A', text: (row) => row },
    { header: 'B', text: (row) => row },
  ];
  expect(tableLines(columns, ['設定', 'a'], false)).toEqual(['設定   設定', 'a      a']);
});

test('ages and sizes are short', () => {
  expect([-1, 119, 120, 7199, 7200, 172_800].map((seconds) => formatAge(0, seconds * 1000))).toEqual([
    '0s',
    '119s',
    '2m',
    '119m',
    '2h',
    '2d',
  ]);
  expect([0, 1023, 4200, 5 * 2 ** 20].map(formatBytes)).toEqual(['0 B', '1023 B', '4.1 KiB', '5.0 MiB']);
});

test('on a narrow screen the last column continues below itself, and a long word moves left to fit', () => {
  const columns = [
    { header: 'NAME', text: () => 'web-config' },
    { header: 'REASON', text: () => 'mentioned by Widget/w at spec.a.very.long.path.to.a.field' },
  ];
  expect(tableLines(columns, [1], true, 35)).toEqual([
    'NAME         REASON',
    'web-config   mentioned by Widget/w',
    '             at',
    '   spec.a.very.long.path.to.a.field',
  ]);
  expect(tableLines(columns, [1], true, 32)).toEqual([
    'NAME',
    '    REASON',
    'web-config',
    '    mentioned by Widget/w at',
    'spec.a.very.long.path.to.a.field',
  ]);
});
