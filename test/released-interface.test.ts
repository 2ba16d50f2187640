// The fixture was written by release 0.3, commit 32a8e49. Never regenerate it: scripts rely on what it shows.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../harness/programs.js';
import { flagsOf } from '../src/cli/flags/table.ts';
import { cfgGc } from './support/plugin.ts';

const PROSE = ['message', 'command', 'noCandidate', 'goesWhen', 'warnings'];
/** Of these there may be more. */
const OPEN_LISTS = ['warnings', 'unchecked'];

/** Fields may be added, and messages reworded. */
function expected(value: unknown, key = ''): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => expected(item, key));
    return OPEN_LISTS.includes(key) ? expect.arrayContaining(items) : items;
  }
  // Objects have been backed up by default since then.
  if (key === 'unrestorable') return expect.any(Number);
  if (typeof value !== 'object' || value === null) return PROSE.includes(key) ? expect.any(String) : value;
  return expect.objectContaining(
    Object.fromEntries(Object.entries(value).map(([name, child]) => [name, expected(child, name)])),
  );
}

describe('since 0.3', () => {
  const fixture = (name: string) => join(ROOT, 'test/fixtures/released-0.3', name);
  const linesOf = (name: string) =>
    readFileSync(fixture(name), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  test.for(linesOf('flags.jsonl'))(
    '--$name is still spelled the same, with the same default',
    ({ commands, choices, value, ...same }) => {
      for (const command of commands) {
        const flag = flagsOf(command).find(({ name }) => name === same.name);
        expect(flag).toMatchObject(same);
        expect(flag?.value === undefined).toBe(value === undefined);
        expect(flag?.choices ?? []).toEqual(expect.arrayContaining(choices ?? []));
      }
    },
  );

  test.for(linesOf('runs.jsonl'))('$args gives the same document and exit code', async (released) => {
    const { args, exitCode } = released;
    const { code, stdout } = await cfgGc(args.map((arg: string) => (arg.endsWith('.yaml') ? fixture(arg) : arg)));
    const document = JSON.parse(stdout);
    const { hints, ...same } = released.document;
    expect([code, document]).toEqual([exitCode, expected(same)]);

    // Which hints a run gives is advice, and may change. Their fields may not.
    if (!hints) return;
    for (const { message, command = '', count = 0 } of document.hints)
      expect([typeof message, typeof command, typeof count]).toEqual(['string', 'string', 'number']);
  });
});
