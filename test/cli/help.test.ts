import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../harness/programs.js';
import { PAGES } from '../../src/cli/flags/help.ts';
import { COMMANDS, FLAGS } from '../../src/cli/flags/table.ts';
import { optionsOf } from '../support/in-memory.ts';
import { cfgGc } from '../support/plugin.ts';

const wordsFor = (command) => (command === 'prune' ? [] : [command]);
async function printed(...args: string[]) {
  const { code, stdout, stderr } = await cfgGc(args);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.split('\n').filter((line) => line.length > 80 && !line.includes('\t'))).toEqual([]);
  return stdout;
}
const flagsIn = (text: string) => [...text.matchAll(/^ {2}(?:-\w, )?--([\w-]+)/gm)].map(([, name]) => name);

test.for(COMMANDS)('the help of %s has at most 70 lines, and points to the other flags', async (command) => {
  const help = await printed(...wordsFor(command), '--help');
  expect(help.trimEnd().split('\n').length).toBeLessThanOrEqual(70);
  expect(help).toContain(`Use "${['kubectl cfg-gc options', ...wordsFor(command)].join(' ')}"`);
});

test.for(COMMANDS)('each example of %s is a command line that works', (command) => {
  for (const [, line] of PAGES[command].examples) {
    const words = line.split(' |')[0].split(' ').filter(Boolean);
    expect(optionsOf([...wordsFor(command), ...words]).args.command).toBe(command);
  }
});

test('options has every flag once', async () => {
  expect(flagsIn(await printed('options'))).toEqual(FLAGS.map(({ name }) => name));
});

test('options has every flag of 0.3, under each of its commands', async () => {
  const lines = readFileSync(join(ROOT, 'test/fixtures/released-0.3/flags.jsonl'), 'utf8').trim().split('\n');
  const released = lines.map((line) => JSON.parse(line));
  for (const command of new Set(released.flatMap(({ commands }) => commands))) {
    const names = released.filter(({ commands }) => commands.includes(command)).map(({ name }) => name);
    expect(names).toContain('namespace');
    expect(flagsIn(await printed('options', command))).toEqual(expect.arrayContaining(names));
  }
});

test.for([
  [['options', 'restor'], /options takes one of prune, /],
  [['option'], /did you mean kubectl cfg-gc options\?/],
  [['check', '--yes'], /see kubectl cfg-gc options check/],
])('%j is refused', async ([args, message]) => {
  expect(await cfgGc(args)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});

test.for([
  [['o'], ['options']],
  [['options', 're'], ['restore']],
  [['--delete-r'], ['--delete-retired']],
  [['restore', '--si'], ['--since']],
  [['--backup-retention', ''], ['forever']],
  [['--trim=s'], ['selected']],
])('%j completes to %j', async ([words, expected]) => {
  const lines = (await printed('__complete', ...words)).trimEnd().split('\n');
  expect(lines.map((line) => line.split('\t')[0])).toEqual([...expected, ':4']);
});
