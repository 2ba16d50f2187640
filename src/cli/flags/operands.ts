import type { ConfigKind } from '../../model/names.ts';
import { Failure } from '../../util/failure.ts';
import { nearest } from '../../util/suggest.ts';
import type { Arguments } from './argv.ts';
import { commandName, COMMANDS, FLAGS, type Command } from './table.ts';
import { parseKind } from './values.ts';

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
