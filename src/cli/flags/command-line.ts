// The commands that we suggest. Each has the user's own flags, so that it works as printed.
import { kindAndName, type ConfigName } from '../../model/names.ts';
import { shellWord } from '../../util/text.ts';
import type { Given } from './parse.ts';
import { commandName, CONNECTION_GROUP, FLAGS, flagsOf, type Command, type Flag } from './table.ts';

/** The flags that say how a run ends. Another command inherits neither these nor those that say how it prints. */
const OF_THIS_RUN = ['dry-run', 'yes', 'max-delete', 'namespace-limit', 'timeout', 'list', 'since', 'print'];
export const NAMESPACE_FLAGS = ['namespace', 'all-namespaces', 'namespace-selector', 'exclude-namespace'];

/** A flag among the `added` words replaces the user's. */
export function commandLine(given: Given, command: Command, added: string[], dropped: string[] = []): string {
  const isReplaced = (name: string): boolean => added.some((word) => word.split('=')[0] === `--${name}`);
  const inherited = flagsOf(command).filter(({ name, group }) => group !== 'Output' && !OF_THIS_RUN.includes(name));
  const flags = inherited.filter(({ name }) => !dropped.includes(name) && !isReplaced(name));
  return [commandName(command), ...[...givenAmong(flags, given), ...added].map(shellWord)].join(' ');
}

/** The same for one namespace. A build or a saved plan says for itself where it goes, and refuses another `-n`. */
export function commandIn(
  namespace: string,
  given: Given,
  command: Command,
  added: string[] = [],
  dropped: string[] = [],
): string {
  const hasOwnNamespaces = given.has('kustomize') || given.has('declared') || given.has('plan');
  if (command === 'prune' && hasOwnNamespaces) return commandLine(given, command, added, dropped);
  return commandLine(given, command, ['-n', namespace, ...added], [...dropped, ...NAMESPACE_FLAGS]);
}

/** `run` is a run's name or path. The objects are in one namespace. */
export function restoreCommand(given: Given, run: string, objects: readonly ConfigName[], needsKey: boolean): string {
  const words = [run, ...objects.map(kindAndName), ...(needsKey ? KEY_FILE : [])];
  return commandIn(objects[0]?.namespace ?? '', given, 'restore', words);
}

export const KEY_FILE = ['--identity', 'KEYFILE'];

/** A command of kubectl itself, for the same cluster and user. */
export function kubectlCommand(given: Given, words: readonly string[]): string {
  const flags = FLAGS.filter(({ group }) => group === CONNECTION_GROUP);
  return ['kubectl', ...[...words, ...givenAmong(flags, given)].map(shellWord)].join(' ');
}

export function givenAmong(flags: readonly Flag[], given: Given): string[] {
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
