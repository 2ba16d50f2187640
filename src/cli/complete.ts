import { runNames } from '../backup/folder.ts';
import { coreResource, list } from '../cluster/api/list.ts';
import { loadKubeconfig } from '../cluster/config/kubeconfig-files.ts';
import { Client } from '../cluster/http/client.ts';
import type { Host } from '../util/host.ts';
import { stringAt } from '../util/json.ts';
import { plain } from '../util/text.ts';
import { SUBCOMMANDS } from './flags/help.ts';
import { parseArguments } from './flags/parse.ts';
import { backupDirOf, connectionOf } from './flags/settings.ts';
import { COMMANDS, FLAGS, flagsOf, needsValue, type Flag, type Flags } from './flags/table.ts';

/** The last line tells the shell whether it may offer file names as well. */
const FILES_TOO = ':0';
const NO_FILES = ':4';
const PATIENCE = 3000;

const FIXED_VALUES: Record<string, string[]> = {
  kinds: ['configmaps', 'secrets', 'configmaps,secrets'],
  settle: ['none'],
  trim: ['orphaned', 'selected', 'orphaned,selected'],
  'backup-retention': ['forever'],
};

/** What kubectl's shell completion expects: a candidate a line, then a directive. The last word is being typed. */
export async function complete(argv: readonly string[], host: Host): Promise<string> {
  const before = argv.slice(0, -1);
  const typed = argv.at(-1) ?? '';
  const words = before.filter((word, index) => !word.startsWith('-') && !awaitsValue(before[index - 1], FLAGS));
  const command = COMMANDS.find((name) => name === words[0]) ?? 'prune';
  const flags = flagsOf(command);

  const [, spelled, attached] = /^(-[^=]+)=(.*)$/.exec(typed) ?? [];
  const flag = spelled ? find(spelled, flags) : awaitsValue(before.at(-1), flags);
  if (flag?.value === 'FILE' || flag?.value === 'DIR') return FILES_TOO;

  // A flag that still waits for its value, or a line that is wrong so far, only means fewer candidates.
  const flagsSoFar = (): Flags => parseArguments(flag && !spelled ? before.slice(0, -1) : before).flags;
  const candidates = await (async () => {
    if (flag) return valuesOf(flag, flagsSoFar, host);
    if (typed.startsWith('-')) return flags.map(({ name, help }) => `--${name}\t${help}`);
    return operandsOf(words, () => backupDirOf(flagsSoFar(), host.platform));
  })().catch(() => []);
  const offered = candidates.filter((candidate) => candidate.startsWith(attached ?? typed));
  return [...offered.map((candidate) => candidate.split('\t').map(plain).join('\t')), NO_FILES].join('\n');
}

function find(spelled: string | undefined, flags: readonly Flag[]): Flag | undefined {
  return flags.find(({ name, short }) => spelled === `--${name}` || (short && spelled === `-${short}`));
}

function awaitsValue(word: string | undefined, flags: readonly Flag[]): Flag | undefined {
  const flag = find(word, flags);
  return flag && needsValue(flag) ? flag : undefined;
}

function operandsOf([command, ...operands]: readonly string[], backupDir: () => string): readonly string[] {
  if (command === undefined) return SUBCOMMANDS.map((entry) => entry.join('\t'));
  if (operands.length > 0) return [];
  if (command === 'options') return COMMANDS;
  return command === 'restore' ? runNames(backupDir()) : command === 'explain' ? ['configmap', 'secret'] : [];
}

async function valuesOf(
  { name, value, choices }: Flag,
  flagsSoFar: () => Flags,
  host: Host,
): Promise<readonly string[]> {
  if (name === 'context' || name === 'cluster' || name === 'user') {
    return [...loadKubeconfig(flagsSoFar().kubeconfig, host)[name].keys()].sort();
  }
  if (name !== 'namespace' && name !== 'exclude-namespace')
    return choices ?? FIXED_VALUES[name] ?? (value ? [] : ['true', 'false']);

  const client = new Client(connectionOf(flagsSoFar()), { ...host, stdinIsTerminal: false }, () => {});
  try {
    return await list(client, coreResource('Namespace'), { signal: AbortSignal.timeout(PATIENCE) }, (object) =>
      stringAt(object, 'metadata', 'name'),
    );
  } finally {
    client.close();
  }
}
