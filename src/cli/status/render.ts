// What `status` prints. Each problem comes with the command to run next.
import type { CronJobState } from '../../cluster/api/cron-jobs.ts';
import { namespacesOf, type ConfigName } from '../../model/names.ts';
import type { Breakage } from '../../plan/broken.ts';
import { unique } from '../../util/collections.ts';
import { count, formatAge, formatBytes, formatDuration, formatTime, plain, someOf } from '../../util/text.ts';
import { commandIn, kubectlCommand, OF_THIS_RUN } from '../flags/command-line.ts';
import type { Arguments } from '../flags/parse.ts';
import { tableLines } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';

interface Problem {
  message: string;
  /** What the command does, as in `To see which`. */
  advice: string;
  command: string;
}

interface NamespaceItem {
  namespace: string;
  versions: number;
  marked: number;
  /** These two are absent for a user who may not read the backups. */
  deleted?: number;
  backupBytes?: number;
  problems: Problem[];
}

export interface NamespaceState extends Omit<NamespaceItem, 'problems'> {
  breakages: readonly Breakage[];
  isNearLimit: boolean;
  lacksRoom: boolean;
}

export function namespaceItem(
  { breakages, isNearLimit, lacksRoom, ...figures }: NamespaceState,
  args: Arguments,
): NamespaceItem {
  const { namespace } = figures;
  const problems: Problem[] = [];
  for (const impact of ['live', 'rollback']) {
    const some = breakages.filter((breakage) => breakage.impact === impact);
    const { length } = unique(some.map(({ reference }) => reference.referrer.id));
    if (length === 0) continue;
    const who =
      impact === 'live'
        ? count(length, 'pod or workload needs', 'pods or workloads need')
        : count(length, 'rollback needs', 'rollbacks need');
    problems.push({
      message: `${who} a missing ${unique(some.map(({ missing }) => missing.kind))
        .sort()
        .join(' or ')}`,
      advice: 'To see which, and how to get it back',
      command: commandIn(namespace, args, 'check', OF_THIS_RUN, []),
    });
  }
  if (isNearLimit)
    problems.push({
      message: 'backups are near their limit of 32 MiB',
      advice: 'To remove those that are older than a week',
      command: commandIn(
        namespace,
        args,
        'prune',
        [...OF_THIS_RUN, 'backup-dir'],
        ['--backup-in-cluster', '--backup-retention=7d', '--namespace-limit=0'],
      ),
    });
  if (lacksRoom)
    problems.push({
      message: 'a quota on Secrets leaves no room for backups',
      advice: 'To see the quota that has to be raised',
      command: kubectlCommand(args, ['describe', 'resourcequota', '-n', namespace]),
    });
  return { ...figures, problems };
}

interface CronJobItem {
  namespace: string;
  name: string;
  suspended: boolean;
  /** These three are absent until a run has ended. */
  lastRun?: string;
  succeeded?: boolean;
  message?: string;
  problems: Problem[];
}

const LONGEST_SILENCE = 2 * 24 * 3600_000;

export function cronJobItem(cronJob: CronJobState, now: number, args: Arguments): CronJobItem {
  const { namespace, name, isSuspended, createdAt, lastSuccessAt, lastRun } = cronJob;
  const describe = kubectlCommand(args, ['describe', 'cronjob', '-n', namespace, name]);
  const problems: Problem[] = [];
  if (lastRun?.succeeded === false) {
    const command = lastRun.job ? kubectlCommand(args, ['logs', '-n', namespace, `job/${lastRun.job}`]) : describe;
    problems.push({ message: 'its last run failed', advice: 'To see the details', command });
  } else if (!isSuspended && now - (lastSuccessAt ?? createdAt) > LONGEST_SILENCE) {
    const message = `no run has succeeded for ${formatAge(lastSuccessAt ?? createdAt, now)}`;
    problems.push({ message, advice: 'To see its schedule and events', command: describe });
  }
  const { at, succeeded, message } = lastRun ?? {};
  return {
    namespace,
    name,
    suspended: isSuspended,
    lastRun: at === undefined ? undefined : formatTime(at),
    succeeded,
    message,
    problems,
  };
}

interface Status {
  items: readonly NamespaceItem[];
  cronJobs: readonly CronJobItem[];
  /** What the user may not read. */
  leftOut: readonly string[];
  /** The labeled objects that fit no naming scheme. */
  ignored: readonly ConfigName[];
  since: number;
  now: number;
}

export function showStatus(
  { items, cronJobs, leftOut, ignored, since, now }: Status,
  headers: boolean,
  terminal: Terminal,
): void {
  if (!terminal.wantsDocument) {
    for (const cronJob of cronJobs) for (const line of cronJobLines(cronJob, now)) terminal.summary(line);
    if (cronJobs.length === 0)
      terminal.summary(`No CronJob of cfg-gc was found${leftOut.length > 0 ? ' in what you may read' : ''}.`);
    terminal.gap();
    terminal.results(namespaceTable(items, since, headers, terminal.screenWidth));
    if (items.length === 0) terminal.summary('No namespace has a generated ConfigMap or Secret.');
    showProblems(
      [...cronJobs.map((each) => ({ ...each, subject: `CronJob ${each.namespace}/${each.name}` })), ...items],
      terminal,
    );
  }
  if (ignored.length > 0) {
    const what = count(ignored.length, 'labeled object has a name', 'labeled objects have names');
    terminal.note(
      `Note: ${what} of no known scheme, in ${someOf(namespacesOf(ignored).sort(), 3)}. Only a run with --name-pattern cleans such objects up.`,
    );
  }
  if (leftOut.length > 0) terminal.warn(`left out what you may not read: ${leftOut.join('; ')}.`);
}

function cronJobLines({ namespace, name, suspended, lastRun, succeeded, message }: CronJobItem, now: number): string[] {
  const subject = `CronJob ${namespace}/${name}${suspended ? ' (suspended)' : ''}`;
  if (lastRun === undefined) return [`${subject}: no run has ended yet.`];
  const [summary, ...errors] = message?.split('\n') ?? [];
  const outcome = `${succeeded ? 'succeeded' : 'failed'}${summary ? `: ${summary}` : ''}`;
  return [
    `${subject}: last run ${formatAge(Date.parse(lastRun), now)} ago, ${outcome}.`,
    ...errors.map((line) => `  ${plain(line)}`),
  ];
}

function namespaceTable(
  items: readonly NamespaceItem[],
  since: number,
  headers: boolean,
  screenWidth?: number,
): string[] {
  const UNKNOWN = '<unknown>';
  return tableLines<NamespaceItem>(
    [
      { header: 'NAMESPACE', text: ({ namespace }) => namespace },
      { header: 'VERSIONS', text: ({ versions }) => String(versions) },
      { header: 'MARKED', text: ({ marked }) => String(marked) },
      { header: `DELETED (${formatDuration(since).toUpperCase()})`, text: ({ deleted }) => String(deleted ?? UNKNOWN) },
      {
        header: 'BACKUPS',
        text: ({ backupBytes: bytes }) => (bytes === undefined ? UNKNOWN : formatBytes(bytes).replace(' ', '')),
      },
      { header: 'PROBLEM', text: ({ problems }) => problems.map(({ message }) => message).join('; ') },
    ],
    items,
    headers,
    screenWidth,
  );
}

function showProblems(
  owners: readonly { subject?: string; namespace: string; problems: Problem[] }[],
  terminal: Terminal,
): void {
  for (const { namespace, subject = `Namespace ${namespace}`, problems } of owners) {
    for (const { message, advice, command } of problems) {
      terminal.note('');
      terminal.note(`${subject}: ${message}. ${advice}, run:`);
      terminal.command(command);
    }
  }
}

/** The kubelet keeps no more of a container's termination message. */
const MOST_MESSAGE_BYTES = 4096;
const MOST_ERROR_CHARACTERS = 600;

/** What a run in the CronJob leaves for `status` and `kubectl describe pod`: a summary, and a line for each first error. */
export function terminationMessage(summary: string | undefined, errors: readonly string[]): string {
  let message = summary ?? 'no plan was made';
  for (const [index, error] of errors.entries()) {
    const line = `\nerror: ${plain(error).slice(0, MOST_ERROR_CHARACTERS)}`;
    const more = `\nand ${count(errors.length - index, 'more error')}`;
    if (Buffer.byteLength(message + line + more) >= MOST_MESSAGE_BYTES) return message + more;
    message += line;
  }
  return message;
}
