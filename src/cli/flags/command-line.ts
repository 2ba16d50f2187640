import { kindAndName, type ConfigName } from '../../model/names.ts';
import { shellWord } from '../../util/text.ts';
import type { Arguments } from './parse.ts';
import { commandName, CONNECTION_GROUP, FLAGS, flagsOf, type Command, type Flag, type FlagName } from './table.ts';

/** A command to suggest: the user's own flags, as far as they apply and are not dropped, and then more words. */
export function commandLine(
  args: Arguments,
  command: Command,
  dropped: readonly string[],
  added: readonly string[],
): string {
  const flags = flagsOf(command).filter(({ name }) => !dropped.includes(name));
  return [commandName(command), ...[...givenAmong(flags, args), ...added].map(shellWord)].join(' ');
}

/** A command of kubectl itself, for the same cluster and user. */
export function kubectlCommand(args: Arguments, words: readonly string[]): string {
  const flags = FLAGS.filter(({ group }) => group === CONNECTION_GROUP);
  return ['kubectl', ...[...words, ...givenAmong(flags, args)].map(shellWord)].join(' ');
}

function givenAmong(flags: readonly Flag[], { given }: Arguments): string[] {
  return [...given].flatMap(([name, values]) => {
    const flag = flags.find((each) => each.name === name);
    if (!flag) return [];
    const spelling = flag.short && !flag.bare ? `-${flag.short}` : `--${name}`;
    return values.flatMap((value) => {
      if (flag.secret) return [`--${name}=...`];
      if (name === 'server') return [spelling, value.replace(/^(\w+:\/\/)?.*@/s, '$1')];
      if (!flag.value) return [value === 'true' ? spelling : `--${name}=false`];
      return flag.bare || /^-./.test(value) ? [`--${name}=${value}`] : [spelling, value];
    });
  });
}

/** The flags that say how a run ends or prints, which a preview or another command should not inherit. */
export const OF_THIS_RUN = [
  'dry-run',
  'yes',
  'output',
  'no-headers',
  'quiet',
  'verbose',
  'detailed-exitcode',
  'max-delete',
  'namespace-limit',
  'pushgateway',
  'events',
  'timeout',
  'list',
  'since',
  'print',
];

/** The same for one namespace. A build says for itself where it goes, and refuses another `-n`. */
export function commandIn(
  namespace: string,
  args: Arguments,
  command: Command,
  dropped: readonly string[],
  added: readonly string[],
): string {
  const hasOwnNamespaces =
    command === 'prune' && ['kustomize', 'declared', 'plan'].some((name) => args.given.has(name as FlagName));
  if (hasOwnNamespaces) return commandLine(args, command, dropped, added);
  return commandLine(args, command, [...dropped, ...NAMESPACE_FLAGS], ['-n', namespace, ...added]);
}

const NAMESPACE_FLAGS = ['namespace', 'all-namespaces', 'namespace-selector', 'exclude-namespace'];

/** `run` is a run's name or path. Without objects, the command restores all of it. */
export function restoreCommand(
  args: Arguments,
  { run, needsKey, namespace }: { run: string; needsKey: boolean; namespace?: string },
  objects: readonly ConfigName[] = [],
): string {
  const words = [run, ...objects.map(kindAndName), ...(needsKey ? ['--identity', 'KEYFILE'] : [])];
  if (namespace !== undefined) return commandIn(namespace, args, 'restore', OF_THIS_RUN, words);
  return commandLine(args, 'restore', [...OF_THIS_RUN, ...NAMESPACE_FLAGS], words);
}
