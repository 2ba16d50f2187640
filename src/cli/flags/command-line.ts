import { kindAndName, type ConfigName } from '../../model/names.ts';
import { shellWord } from '../../util/text.ts';
import type { Arguments } from './argv.ts';
import { commandName, flagsOf, type Command } from './table.ts';

/** A command to suggest: the user's own flags, as far as they apply and are not dropped, and then more words. */
export function commandLine(
  args: Arguments,
  command: Command,
  dropped: readonly string[],
  added: readonly string[],
): string {
  const kept = [...args.given].flatMap(([name, values]) => {
    const flag = flagsOf(command).find((each) => each.name === name);
    if (!flag || dropped.includes(name)) return [];
    const spelling = flag.short && !flag.bare ? `-${flag.short}` : `--${name}`;
    return values.flatMap((value) => {
      if (flag.secret) return [`--${name}=...`];
      if (name === 'server') return [spelling, value.replace(/^(\w+:\/\/)?.*@/s, '$1')];
      if (!flag.value) return [value === 'true' ? spelling : `--${name}=false`];
      return flag.bare || /^-./.test(value) ? [`--${name}=${value}`] : [spelling, value];
    });
  });
  return [commandName(command), ...[...kept, ...added].map(shellWord)].join(' ');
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

export const WITH_KEY = ['--identity', 'KEYFILE'];

/** A run's name or path, and whether what it has of a Secret is encrypted. */
export interface RestoreFrom {
  run: string;
  needsKey: boolean;
}

/** The objects are in one namespace. */
export function restoreCommand(args: Arguments, { run, needsKey }: RestoreFrom, ...objects: ConfigName[]): string {
  const words = ['-n', objects[0]?.namespace ?? '', run, ...objects.map(kindAndName), ...(needsKey ? WITH_KEY : [])];
  return commandLine(args, 'restore', [...OF_THIS_RUN, 'namespace'], words);
}
