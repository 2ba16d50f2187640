import { groupBy } from '../../util/collections.ts';
import { wrapWords } from '../../util/text.ts';
import { commandName, COMMANDS, FLAGS, flagsOf, type Command, type Flag } from './table.ts';

interface Page {
  about: string;
  operands?: string;
  examples: [comment: string, flags: string][];
}

export const PAGES: Record<Command, Page> = {
  prune: {
    about:
      'Delete old generated ConfigMaps and Secrets that no workload, rollback or other object needs. It shows what it will delete, asks, and backs everything up first.',
    examples: [
      ['After kubectl apply -k, see which old versions can be deleted', '-k overlays/prod --dry-run'],
      ['Delete all that neither the build nor a rollback needs, after a prompt', '-k overlays/prod --delete-retired'],
      ['Without the kustomization: preview one namespace', '-n shop --include-unlabeled --dry-run'],
      ['Under Flux or Argo CD: preview the labeled objects of all namespaces', '-A --delete-retired --dry-run'],
    ],
  },
  explain: {
    about: 'Show why an object is kept or deleted, or why it is missing.',
    operands: 'KIND/NAME',
    examples: [
      ['See what refers to a ConfigMap, and when it can be deleted', 'cm/web-config-fhm9f7tdt5'],
      ['See what a run with other flags would do with a Secret', 'secret web-tls-9c2fbg2gdc --keep 0'],
    ],
  },
  graph: {
    about: 'Show workloads, their revisions and the config that each uses.',
    operands: '[KIND/NAME]',
    examples: [
      ['Show a tree of one namespace', '-n shop'],
      ['Show one workload', 'deployment/web -n shop'],
      ['Draw it with Graphviz', '-n shop -o dot | dot -Tsvg > shop.svg'],
    ],
  },
  check: {
    about: 'Find pods and rollbacks whose config is missing.',
    examples: [
      ['Check the whole cluster; the exit code is 2 if something is broken', '-A'],
      ["Also look in a CronJob's backups, copied to ./backups", '-n shop --backup-dir ./backups'],
    ],
  },
  status: {
    about: 'Show whether the clean-up is healthy, what it did, and what is left.',
    examples: [
      ['See the CronJob and all namespaces; the exit code is 2 if there is a problem', '-A'],
      ['See what was deleted from your namespace in the last 30 days', '-n shop --since 30d'],
    ],
  },
  restore: {
    about: 'Restore what a run deleted. Existing objects are not changed.',
    operands: '[RUN] [KIND NAME... | KIND/NAME...]',
    examples: [
      ['See what was deleted from your namespace in the last week', '-n shop --list --since 7d'],
      ['Restore one object from the newest run that has it', '-n shop secret/web-tls-9c2fbg2gdc'],
      ['Look at a deleted ConfigMap without restoring it', '-n shop cm/web-config-9c2fbg2gdc --print'],
      ['Undo the last run that you made from this computer', ''],
    ],
  },
};

const WIDTH = 80;

/** The examples, and the flags that most runs use. */
export function helpFor(command: Command): string {
  const { about, operands, examples } = PAGES[command];
  const common = flagsOf(command).filter(({ commonIn }) => commonIn?.includes(command));
  return [
    wrap(about, 0),
    `Examples:\n${examples.map(([comment, flags]) => `  # ${comment}\n  ${commandName(command)} ${flags}`.trimEnd()).join('\n\n')}`,
    ...(command === 'prune'
      ? [`Commands:\n${SUBCOMMANDS.map(([name, job]) => `  ${name.padEnd(10)}${job}`).join('\n')}`]
      : []),
    `Common flags:\n${common.map((flag) => describe(flag)).join('\n')}`,
    `Usage:\n  ${[commandName(command), command === 'prune' ? '[COMMAND]' : operands, '[flags]'].filter(Boolean).join(' ')}`,
    `Use "${optionsCommand(command)}" for all flags.`,
  ].join('\n\n');
}

/** The words that can follow `kubectl cfg-gc`, each with its job. */
export const SUBCOMMANDS: readonly (readonly [name: string, job: string])[] = [
  ...COMMANDS.filter((name) => name !== 'prune').map((name) => [name, PAGES[name].about] as const),
  ['options', 'List all flags, or those of one command.'],
];

export function optionsCommand(command: Command): string {
  return command === 'prune' ? 'kubectl cfg-gc options' : `kubectl cfg-gc options ${command}`;
}

/** Every flag of one command, or of all. */
export function optionsFor(command: Command | undefined): string {
  const describeOne = (flag: Flag): string =>
    describe(flag, command || flag.commands.length === COMMANDS.length ? '' : `For: ${flag.commands.join(', ')}.`);
  const groups = groupBy(command ? flagsOf(command) : FLAGS, ({ group }) => group);
  return [
    command
      ? `The flags of ${commandName(command)}.`
      : wrap(
          'The flags of all commands. "prune" is kubectl cfg-gc with no command. For one command\'s flags and output formats, add its name, as in "kubectl cfg-gc options restore".',
          0,
        ),
    ...[...groups].map(([title, flags]) => `${title}:\n${flags.map(describeOne).join('\n')}`),
  ].join('\n\n');
}

export function synopsis({ name, short, value, bare }: Flag): string {
  return `${short ? `-${short}, ` : ''}--${name}${value === undefined ? '' : bare ? `[=${value}]` : `=${value}`}`;
}

function describe(flag: Flag, remark = ''): string {
  const sentences = [flag.help, flag.default && `Default: ${flag.default}.`, remark];
  return `  ${synopsis(flag)}\n${wrap(sentences.filter(Boolean).join(' '), 6)}`;
}

function wrap(text: string, indent: number): string {
  return wrapWords(text, WIDTH - indent)
    .map((line) => ' '.repeat(indent) + line)
    .join('\n');
}
