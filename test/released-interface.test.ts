// Each fixture was written by its release: 0.1 is commit 9dc3b0e, and 0.2 is 0474e7f.
// Never regenerate them: scripts rely on what they show.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../harness/programs.js';
import { flagsOf } from '../src/cli/flags/table.ts';
import { cfgGc } from './support/plugin.ts';
import { scratchFolders } from './support/saved-files.ts';

const folderOf = scratchFolders();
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

/** Up to 0.2, a command line that was refused claimed to be a dry run. */
const isRefusedLine = (args: string[]) => /--kep |--trim newest |--plan /.test(args.join(' '));

describe.for(['0.1', '0.2'])('since %s', (release) => {
  const fixture = (name: string) => join(ROOT, `test/fixtures/released-${release}`, name);
  // A version that shares no key with the others is another generator's, so the one in this input gets their key.
  const text = readFileSync(fixture('input.yaml'), 'utf8').replace(
    /(name: web-config-2222222224[^]*?)key:/,
    '$1VERSION:',
  );
  const input = join(folderOf({ 'input.yaml': text }), 'input.yaml');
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
    const pathOf = (name: string) => (name === 'input.yaml' ? input : fixture(name));
    const { code, stdout } = await cfgGc(args.map((arg: string) => (arg.endsWith('.yaml') ? pathOf(arg) : arg)));
    const document = JSON.parse(stdout);
    const { hints, dryRun, ...same } = released.document;
    expect([code, document]).toEqual([exitCode, expected(same)]);
    if (!isRefusedLine(args)) expect(document.dryRun).toBe(dryRun);

    // Which hints a run gives is advice, and may change. Their fields may not.
    if (!hints) return;
    for (const { message, command = '', count = 0 } of document.hints)
      expect([typeof message, typeof command, typeof count]).toEqual(['string', 'string', 'number']);
  });
});
