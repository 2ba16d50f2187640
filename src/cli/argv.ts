import { Parser } from 'yargs/helpers';
import { Failure } from '../util/failure.ts';
import { stringsAt } from '../util/json.ts';
import { COMMANDS, FLAGS, flagsOf, invocation, needsValue, type Command, type Flag } from './flags.ts';
import { nearest } from './suggest.ts';

export interface Arguments {
  command: Command;
  operands: string[];
  /** The flags that were given, by long name. A switch has `true` or `false`. */
  given: Map<string, string[]>;
}

/** Goes before each value, or yargs would strip its quotes and turn `""` into an empty one. */
const GUARD = ':';

/** Checks the shape of a command line: known flags, each for this command, none empty or wrongly repeated. */
export function parseArguments(argv: readonly string[]): Arguments {
  const { flags, words } = spellOut(argv);
  const parsed: unknown = Parser(flags, {
    string: FLAGS.map(({ name }) => name),
    array: FLAGS.map(({ name }) => name),
    configuration: { 'boolean-negation': false, 'camel-case-expansion': false, 'parse-numbers': false },
  });
  const given = new Map(
    FLAGS.map(({ name }) => [name, stringsAt(parsed, name).map((value) => value.slice(GUARD.length))] as const).filter(
      ([, values]) => values.length > 0,
    ),
  );
  if (words[0] === 'help' || words[0] === 'version') given.set(words.shift() ?? '', ['true']);
  const named = COMMANDS.find((command) => command !== 'prune' && command === words[0]);
  const command = named ?? 'prune';

  for (const [name, values] of given) {
    const flag = flagsOf(command).find((each) => each.name === name);
    if (!flag)
      throw new Failure(`--${name} does not apply to ${invocation(command)}; see ${invocation(command)} --help`);
    if (values.length > 1 && !flag.repeat) throw new Failure(`--${name} is given more than once; give it once`);
    for (const value of values) checkChoice(flag, value);
  }
  return { command, operands: named ? words.slice(1) : words, given };
}

/** Writes every flag as `--name=value`, by kubectl's rules. yargs would read `-nprod` as five letters. */
function spellOut(argv: readonly string[]): { flags: string[]; words: string[] } {
  const flags: string[] = [];
  const words: string[] = [];
  const rest = [...argv];
  const add = (flag: Flag, attached: string | undefined): void => {
    // After an unset shell variable, the next flag would become the value, and that may be --dry-run.
    const takesNext = needsValue(flag)
      ? !/^-./.test(rest[0] ?? '--')
      : flag.name === 'verbose' && /^\d+$/.test(rest[0] ?? '');
    const value = attached ?? (takesNext ? rest.shift() : needsValue(flag) ? undefined : (flag.bare ?? 'true'));
    if (value === undefined) throw new Failure(`--${flag.name} needs a value; write --${flag.name}=${flag.value}`);
    if (value.trim() === '')
      throw new Failure(`--${flag.name} is empty; is a shell variable unset? Give a value, or leave the flag out`);
    flags.push(`--${flag.name}=${GUARD}${flag.value ? value : readSwitch(flag, value)}`);
  };

  for (let argument = rest.shift(); argument !== undefined; argument = rest.shift()) {
    const long = /^--([^=]+)(?:=(.*))?$/s.exec(argument);
    if (argument === '--') words.push(...rest.splice(0));
    else if (long) add(longFlag(long[1] ?? ''), long[2]);
    else if (!/^-./.test(argument)) words.push(argument);
    else {
      for (let index = 1; index < argument.length; index++) {
        const flag = shortFlag(argument, index);
        const tail = argument.slice(index + 1);
        const attached = tail !== '' && (tail.startsWith('=') || needsValue(flag) || /^\d+$/.test(tail));
        add(flag, attached ? tail.replace(/^=/, '') : undefined);
        if (attached) break;
      }
    }
  }
  return { flags, words };
}

function longFlag(name: string): Flag {
  const flag = FLAGS.find((each) => each.name === (name === 'v' ? 'verbose' : name));
  if (!flag) throw unknownFlag(`--${name}`, name);
  return flag;
}

function shortFlag(argument: string, index: number): Flag {
  const flag = FLAGS.find(({ short }) => short === argument[index]);
  if (!flag) throw unknownFlag(`-${argument.charAt(index)}`, argument.slice(1).split('=')[0] ?? '');
  return flag;
}

function unknownFlag(shown: string, typed: string): Failure {
  const meant = nearest(
    typed,
    FLAGS.map(({ name }) => name),
  );
  return new Failure(`unknown flag ${shown}; ${meant ? `did you mean --${meant}?` : 'see kubectl cfg-gc --help'}`);
}

function readSwitch({ name }: Flag, value: string): string {
  if (/^(1|t|true)$/i.test(value)) return 'true';
  if (/^(0|f|false)$/i.test(value)) return 'false';
  throw new Failure(`--${name} takes true or false, not "${value}"`);
}

function checkChoice({ name, choices }: Flag, value: string): void {
  if (!choices || choices.includes(value)) return;
  const meant = nearest(value, choices);
  throw new Failure(
    `--${name} cannot be "${value}"; ${meant ? `did you mean --${name}=${meant}?` : `it takes ${choices.join(', ')}`}`,
  );
}
