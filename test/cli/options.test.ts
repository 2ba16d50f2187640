import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandLine, OF_THIS_RUN } from '../../src/cli/flags/command-line.ts';
import { parseArguments } from '../../src/cli/flags/parse.ts';
import { FLAGS, flagsOf } from '../../src/cli/flags/table.ts';
import { Failure } from '../../src/util/failure.ts';
import { config } from '../../harness/objects.ts';
import { optionsOf } from '../support/in-memory.ts';
import { cfgGc, previewOf } from '../support/plugin.ts';

const parse = (line) => optionsOf(line.split(' ').filter(Boolean));

// prettier-ignore
test.for([
  ['', { dryRun: 'none', flags: { yes: false, settle: 5000, 'no-backup': false, 'backup-retention': 30 * 864e5 }, policy: { minAge: 3600_000 } }],
  ['-nprod -ojson', { scope: { namespaces: ['prod'] }, flags: { output: 'json' } }],
  ['-n=prod -o=yaml', { scope: { namespaces: ['prod'] }, flags: { output: 'yaml' } }],
  ['-n a --namespace b', { scope: { namespaces: ['b'] } }],
  ['-ny', { scope: { namespaces: ['y'] }, flags: { yes: false } }],
  ['-Ayowide', { scope: { namespaces: 'all' }, flags: { yes: true, output: 'wide' } }],
  ['-n 007 --family 1e3', { selection: { namespaces: ['007'], families: ['1e3'] } }],
  ['--yes=false --no-headers --no-backup', { flags: { yes: false, 'no-headers': true, 'no-backup': true } }],
  ['help', { flags: { help: true } }],
  ['-v 6 --dry-run', { flags: { verbose: 6 }, dryRun: 'client' }],
  ['--kubeconfig=""', { connection: { kubeconfig: '""' } }],
  ['--token=-abc check', { connection: { user: { token: '-abc' } } }],
  ['--v=0', { flags: { verbose: 0 } }],
  ['-f - --yes', { flags: { filename: ['-'] }, dryRun: 'client' }],
  ['--min-age 1h30m --settle none --request-timeout 7', { policy: { minAge: 5400_000 }, flags: { settle: 'none' }, connection: { requestTimeout: 7000 } }],
  ['--min-age=2w --request-timeout=0', { policy: { minAge: 14 * 864e5 }, connection: { requestTimeout: 60_000 } }],
  ['--delete-orphaned', { scope: { strict: 'always' } }],
  ['--delete-orphaned --strict=false', { scope: { strict: 'never' } }],
  ['--as-group a,b --as-group c --token=a=b', { connection: { user: { 'as-groups': ['a,b', 'c'], token: 'a=b' } } }],
  ...['cm/x', 'configmap/x', 'configmaps x', 'ConfigMap/x'].map((name) => [`-n shop explain ${name}`, { objects: [{ kind: 'ConfigMap', name: 'x' }] }]),
  ['restore ./run secret/x', { run: './run', objects: [{ kind: 'Secret', name: 'x' }] }],
])('%j is read', ([line, expected]) => {
  expect(parse(line)).toMatchObject(expected);
});

// prettier-ignore
test.for([
  ['--keep abc', /whole number/], ['--keep=-1', /whole number/], ['-l a -l b', /more than once/], ['--max-delete 1.5', /whole number/],
  ['--min-age 5', /with a unit/], ['--min-age 1H', /with a unit/], ['--settle 5', /with a unit/], ['--dry-run=', /is empty/], ['--dry-run=true', /takes client, server, none/],
  ['-dry-run', /did you mean --dry-run/], ['—dry-run', /unexpected argument/], ['-- --dry-run', /unexpected argument/], ['--no-dry-run', /unknown flag/],
  ['--yes no', /unexpected argument/], ['--yes=no', /true or false/], ['--namspace a', /did you mean --namespace/], ['explian cm/x', /did you mean kubectl cfg-gc explain/],
  ['-n a -A', /contradict/], ['--plan p --keep 0', /cannot be used with --keep/], ['--plan p -A', /cannot be used with --all/], ['--trim newest', /takes orphaned, selected/], ['-f - --declared -', /only once/], ['--namespace-selector a', /with -A/], ['-n a/b', /cannot be a namespace/], ['--exclude-namespace a', /with -A/],
  ['-A --exclude-namespace a,', /empty item/], ['-A -o name', /-o name cannot/], ['-f x -o name', /-o name cannot/], ['-f x --dry-run=none', /only previews/],
  ['--detailed-exitcode', /add --dry-run/], ['--kinds pods', /configmaps, secrets or both/], ['--skip-source pods', /required source/], ['--skip-source apps', /required source/],
  ['--name-pattern a-.*', /needs a group/], ['--name-pattern a)(b', /--name-pattern: /], ['graph -o json', /takes tree, dot/], ['check --yes', /does not apply/],
  ['explain pod/x', /one ConfigMap or Secret/], ['explain', /one ConfigMap or Secret/], ['--pushgateway host:9091', /takes a URL/],
])('%j is refused', ([line, message]) => {
  expect(() => parse(line)).toThrow(message);
});

test("a flag's value is never taken for a flag or a command", () => {
  const values = ['-abc', '--', '-', '--dry-run', '-n', 'check', 'help', '"a"', "'a'", 'a=b', '=', 'a b', 'a\nb', '-1'];
  for (const token of values) {
    for (const argv of [
      [`--token=${token}`, 'graph'],
      ['graph', `--token=${token}`],
    ]) {
      expect(parseArguments(argv)).toMatchObject({ command: 'graph', operands: [], flags: { token } });
    }
  }
});

test('no mix of flags turns a dry run into a real one', () => {
  const spellings = flagsOf('prune').flatMap(({ name, short }) => [
    `--${name}`,
    `--${name}=false`,
    ...(short ? [`-${short}`] : []),
  ]);
  const words = fc.array(fc.constantFrom(...spellings, '--dry-run=none', 'none', '1', '--', '-', '', 'shop'), {
    maxLength: 2,
  });
  const dryRun = fc.constantFrom('--dry-run', '--dry-run=client', '--dry-run=server');
  const staysDry = (before, flag, after) => {
    let mode = 'refused';
    try {
      mode = optionsOf([...before, flag, ...after]).dryRun;
    } catch (error) {
      expect(error).toBeInstanceOf(Failure);
    }
    expect(mode).not.toBe('none');
  };
  fc.assert(fc.property(words, dryRun, words, staysDry), { seed: 4, numRuns: 800 });
});

test('a suggested command keeps the scope, quotes it, and shows no credential', () => {
  const { args } = optionsOf([
    '-n',
    'shop',
    '-l',
    'a in (b)',
    '--token',
    'hunter2',
    '--server=https://bob:hunter2@api.test',
    '--context',
    "it's",
    '--yes',
    '--dry-run=none',
    '-ojson',
  ]);
  expect(commandLine(args, 'prune', OF_THIS_RUN, ['--dry-run'])).toBe(
    String.raw`kubectl cfg-gc -n shop -l 'a in (b)' --context 'it'\''s' -s https://api.test --token=... --dry-run`,
  );
});

test.for(FLAGS.filter(({ value }) => /^(N$|DURATION)/.test(value ?? '')))(
  'a repeated --$name has its last value, also in a suggested command',
  ({ name, value, commands: [command] }) => {
    const [first, last, read] = value === 'N' ? ['9', '2', 2] : ['9s', '2s', 2000];
    const { args, flags } = parse(
      `${command === 'restore' ? 'restore --list' : ''} --${name}=${first} --${name} ${last}`,
    );
    expect(flags[name]).toBe(read);
    expect(commandLine(args, command, ['list'], []).replace(/^.*? --/, '--')).toBe(`--${name} ${last}`);
  },
);

test('a saved plan has only the last value of a repeated flag', async () => {
  const { settings } = await previewOf([config('ConfigMap', 'shop', 'a')], '--keep=0', '--keep=3');
  expect(settings.flags).toEqual({ keep: ['3'] });
});

test.for([
  ['--yes', false],
  ['--dry-run=none', false],
  ['restore --yes', false],
  ['--family f', false],
  ['--dry-run', true],
  ['--dry-run=server', true],
  ['-f saved.yaml', true],
  ['--filename=saved.yaml', true],
])('the document of a refused command line with %s has dryRun: %s', async ([flags, dryRun]) => {
  const { code, stdout } = await cfgGc([...flags.split(' '), '--timeout=x', '-o', 'json']);
  expect([code, JSON.parse(stdout).dryRun]).toEqual([1, dryRun]);
});
