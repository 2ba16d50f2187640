import yargs, { type Argv, type Options } from 'yargs';
import type { ConfigKind } from '../../model/names.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { nearest } from '../../util/text.ts';
import { optionsCommand } from './help.ts';
import { commandName, COMMANDS, FLAGS, flagsOf, needsValue } from './table.ts';
import type { Command, Flag, FlagName, Flags } from './table.ts';
import { parseKind } from './values.ts';

/** The text of the flags that were given, by long name, without values that a later one replaced. A switch has `true` or `false`. */
type Given = ReadonlyMap<FlagName, readonly string[]>;

export interface Arguments {
  command: Command;
  operands: string[];
  given: Given;
  flags: Flags;
}

// Every value stays the text that was typed: `007` is a namespace, and `--no-backup` a flag of its own.
const PARSER_CONFIGURATION = {
  'boolean-negation': false,
  'camel-case-expansion': false,
  'dot-notation': false,
  'nargs-eats-options': true,
  'parse-numbers': false,
  'parse-positional-numbers': false,
};

/** yargs picks the command, and refuses a flag that it does not have or a value that is not among the choices. */
export function parseArguments(argv: readonly string[]): Arguments {
  let command: Command = 'prune';
  const parser = yargs(spellOut(argv))
    .parserConfiguration(PARSER_CONFIGURATION)
    .locale('en')
    .help(false)
    .version(false)
    .exitProcess(false)
    .strictOptions()
    .middleware(checkRepeatsAndEmptyValues, true)
    .fail((message: string, error: Error | undefined) => {
      throw error ? new Failure(error.message) : reworded(message, command);
    });
  for (const name of COMMANDS) {
    parser.command(name === 'prune' ? '$0' : name, false, (builder: Argv) => {
      command = name;
      return builder.options(Object.fromEntries(flagsOf(name).map((flag) => [flag.name, optionFor(flag)])));
    });
  }
  const parsed = parser.parseSync();

  const operands = parsed._.slice(command === 'prune' ? 0 : 1).map(String);
  const given = new Map(
    flagsOf(command)
      .filter(({ name }) => name in parsed)
      .map(({ name, repeat }) => [
        name,
        [parsed[name]]
          .flat()
          .map(String)
          .slice(repeat === 'adds' ? 0 : -1),
      ]),
  );
  const [word] = operands;
  if (command === 'prune' && (word === 'help' || word === 'version'))
    return parseArguments([...argv.toSpliced(argv.indexOf(word), 1), `--${word}`]);
  return { command, operands, given, flags: readFlags(command, given) };
}

function optionFor(flag: Flag): Options {
  return { type: 'string', nargs: 1, ...(choicesOf(flag) && { choices: choicesOf(flag) }) };
}

function checkRepeatsAndEmptyValues(parsed: JsonObject): void {
  for (const { name, repeat, value: takesValue } of FLAGS.filter((flag) => flag.name in parsed)) {
    // Of a repeated switch the last one wins, so that patches on a CronJob's arguments combine.
    if (Array.isArray(parsed[name]) && takesValue && !repeat)
      throw new Failure(`--${name} is given more than once; give it once`);
    if ([parsed[name]].flat().some((value) => String(value).trim() === ''))
      throw new Failure(`--${name} is empty; is a shell variable unset? Give a value, or leave the flag out`);
  }
}

function choicesOf({ value, choices }: Flag): readonly string[] | undefined {
  return value === undefined ? ['true', 'false'] : choices;
}

export function readFlags(command: Command, given: Given): Flags {
  const own = flagsOf(command);
  const values = FLAGS.map(({ name, read, default: usual }) => {
    const fallback = own.find((flag) => flag.name === name)?.default ?? usual;
    return [name, read(given.get(name) ?? (fallback === undefined ? [] : [fallback]), name)];
  });
  return Object.fromEntries(values) as Flags;
}

/** yargs' refusals in kubectl's words, with a suggestion. */
function reworded(message: string, command: Command): Failure {
  const [, unknown] = /^Unknown arguments?: ([^,]+)/.exec(message) ?? [];
  if (FLAGS.some(({ name }) => name === unknown))
    return new Failure(`--${unknown} does not apply to ${commandName(command)}; see ${optionsCommand(command)}`);
  if (unknown !== undefined) return unknownFlag(`--${unknown}`, unknown);

  const [, name, value = ''] = /Argument: (\S+), Given: "(.*?)", /.exec(message) ?? [];
  const flag = flagsOf(command).find((each) => each.name === name);
  if (!flag) return new Failure(message);
  if (!flag.choices) return new Failure(`--${name} takes true or false, not "${value}"`);
  const meant = nearest(value, flag.choices);
  return new Failure(
    `--${name} cannot be "${value}"; ${meant ? `did you mean --${name}=${meant}?` : `it takes ${flag.choices.join(', ')}`}`,
  );
}

/**
 * Rewrites kubectl's spellings of a flag as the one word `--name=value`, and leaves all else as it is.
 * yargs would read `-nprod` as five letters, and `--dry-run=client` as false.
 */
function spellOut(argv: readonly string[]): string[] {
  const words: string[] = [];
  const rest = [...argv];
  const add = (flag: Flag, attached: string | undefined): void => {
    // After an unset shell variable, the next flag would become the value, and that may be --dry-run.
    const takesNext = needsValue(flag)
      ? !/^-./.test(rest[0] ?? '--')
      : flag.name === 'verbose' && /^\d+$/.test(rest[0] ?? '');
    const value = attached ?? (takesNext ? rest.shift() : needsValue(flag) ? undefined : (flag.bare ?? 'true'));
    if (value === undefined) throw new Failure(`--${flag.name} needs a value; write --${flag.name}=${flag.value}`);
    const spelled = flag.value ? value : value.replace(/^(1|t|true)$/i, 'true').replace(/^(0|f|false)$/i, 'false');
    words.push(`--${flag.name}=${spelled}`);
  };

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, name, attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const long = FLAGS.find((flag) => flag.name === (name === 'v' ? 'verbose' : name));
    if (word === '--') words.push(word, ...rest.splice(0));
    else if (long) add(long, attached);
    else if (name !== undefined || !/^-./.test(word)) words.push(word);
    else {
      for (let index = 1; index < word.length; index++) {
        const flag = FLAGS.find(({ short }) => short === word[index]);
        if (!flag) throw unknownFlag(`-${word.charAt(index)}`, word.slice(1).split('=')[0] ?? '');
        const tail = word.slice(index + 1);
        const hasValue = tail !== '' && (tail.startsWith('=') || needsValue(flag) || /^\d+$/.test(tail));
        add(flag, hasValue ? tail.replace(/^=/, '') : undefined);
        if (hasValue) break;
      }
    }
  }
  return words;
}

function unknownFlag(shown: string, typed: string): Failure {
  const meant = nearest(
    typed,
    FLAGS.map(({ name }) => name),
  );
  return new Failure(`unknown flag ${shown}; ${meant ? `did you mean --${meant}?` : 'see kubectl cfg-gc options'}`);
}

export interface NamedObject {
  kind: ConfigKind;
  name: string;
}

/** The kind is as it was typed, since only the cluster knows the names of its custom kinds. */
export interface NamedWorkload {
  kind: string;
  name: string;
}

export interface Operands {
  workload?: NamedWorkload;
  objects: NamedObject[];
  /** A backup's name or folder. */
  run?: string;
}

const KIND_AND_NAME = /^([^/]+)\/([^/]+)$/;

export function parseOperands({ command, operands, flags }: Arguments): Operands {
  const [first] = operands;
  if (command === 'explain') {
    const object = parseObject(operands.join('/'));
    if (!object) throw new Failure('explain takes one ConfigMap or Secret, as in: kubectl cfg-gc explain cm/NAME');
    return { objects: [object] };
  }
  if (first === undefined) return { objects: [] };
  if (command === 'graph') {
    const [, kind, name] = KIND_AND_NAME.exec(operands.join('/')) ?? [];
    if (kind && name && !flagMeantBy(first)) return { objects: [], workload: { kind, name } };
    throw new Failure(
      `unexpected argument "${operands.join(' ')}"; ${flagMeantBy(first) ?? 'graph takes one workload, as in: kubectl cfg-gc graph deployment/web'}`,
    );
  }
  if (command !== 'restore')
    throw new Failure(
      `unexpected argument "${first}"; ${flagMeantBy(first) ?? commandMeantBy(first) ?? `see ${commandName(command)} --help`}`,
    );

  const isKind = (word = ''): boolean => parseKind(word) !== undefined;
  const run = parseObject(first) || isKind(first) ? undefined : first;
  const words = operands.slice(run === undefined ? 0 : 1);
  const [kind, ...names] = words;
  if (isKind(kind) && names.length === 0)
    throw new Failure(`"${kind}" needs a name; write ${kind} NAME, or leave it out to restore all of a run`);
  const objects = (isKind(kind) ? names.map((name) => `${kind}/${name}`) : words).map((operand) => {
    const object = parseObject(operand);
    if (!object)
      throw new Failure(`"${operand}" is not KIND/NAME; write cm/NAME or secret/NAME. If you name a run, put it first`);
    return object;
  });
  if (flags.list && objects.length > 0)
    throw new Failure('--list cannot be used with KIND/NAME; to see which run has an object, use --dry-run instead');
  return { run, objects };
}

function parseObject(text: string): NamedObject | undefined {
  const [, kindText = '', name] = KIND_AND_NAME.exec(text) ?? [];
  const kind = parseKind(kindText);
  return kind && name ? { kind, name } : undefined;
}

function flagMeantBy(word: string): string | undefined {
  const flag = FLAGS.find(({ bare, choices }) => bare && choices?.includes(word));
  return flag && `did you mean --${flag.name}=${word}?`;
}

function commandMeantBy(word: string): string | undefined {
  const command = nearest(word, [...COMMANDS, 'options']);
  return command === 'prune' ? 'kubectl cfg-gc alone prunes' : command && `did you mean kubectl cfg-gc ${command}?`;
}

/** What follows `options`. */
export function parseOptionsOperands(words: readonly string[]): Command | undefined {
  const command = COMMANDS.find((name) => name === words.join(' '));
  if (command || words.length === 0) return command;
  throw new Failure(`options takes one of ${COMMANDS.join(', ')}, not "${words.join(' ')}"`);
}
