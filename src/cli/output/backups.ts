// What is said about whole backups: their list, where they were looked for, and why one was passed over.
import { FORBIDDEN, type Backups } from '../../backup/find.ts';
import { timeOfRun } from '../../backup/format.ts';
import { deletedBy, type Run } from '../../backup/reader.ts';
import { idOf, kindAndName } from '../../model/names.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { count, formatAge, formatDuration, someOf } from '../../util/text.ts';
import { commandLine, OF_THIS_RUN } from '../flags/command-line.ts';
import type { Arguments, NamedObject } from '../flags/parse.ts';
import type { Flags } from '../flags/table.ts';
import { run } from '../run.ts';
import { tableLines } from './table.ts';
import type { Terminal } from './terminal.ts';

interface RunItem {
  run: string;
  folder?: string;
  /** The namespaces whose Secrets hold it. */
  namespaces?: string[];
  server?: string;
  caSha256?: string;
  context?: string;
  deleted: number;
  saved: number;
  problem?: string;
}

/** One for each run, whichever stores it is in. */
export function runItems(runs: readonly Run[]): RunItem[] {
  return [...groupBy(runs, ({ name }) => name)].map(([run, stores]) => {
    const { folder, cluster } = stores.find((each) => each.folder !== undefined) ?? {};
    const namespaces = stores.flatMap(({ namespace }) => namespace ?? []).sort();
    const deleted = stores.flatMap(deletedBy);
    return {
      run,
      folder,
      namespaces: namespaces.length > 0 ? namespaces : undefined,
      server: cluster?.server,
      caSha256: cluster?.caSha256,
      context: cluster?.context,
      deleted: unique(deleted.map(idOf)).length,
      saved: unique(deleted.filter(({ saved }) => saved).map(idOf)).length,
      problem: stores.find(({ problem }) => problem)?.problem,
    };
  });
}

export function showRuns(
  { runs, unsearched, now }: Backups,
  dir: string,
  flags: Pick<Flags, 'no-headers' | 'since' | 'namespace'>,
  terminal: Terminal,
): void {
  const items = runItems(runs);
  const hasFolders = items.some(({ folder }) => folder);
  terminal.results(
    tableLines<RunItem>(
      [
        { header: 'RUN', text: ({ run }) => run },
        { header: 'AGE', text: ({ run }) => formatAge(timeOfRun(run), now) },
        { header: 'DELETED', text: ({ deleted }) => String(deleted) },
        { header: 'SAVED', text: ({ saved }) => String(saved) },
        hasFolders && { header: 'CONTEXT', text: ({ context }) => context ?? '<none>' },
        hasFolders && { header: 'SERVER', text: ({ server, folder }) => server ?? (folder ? '<unknown>' : '<none>') },
        items.some(({ namespaces }) => namespaces) && { header: 'KEPT IN', text: keptIn },
      ],
      items,
      !flags['no-headers'],
      terminal.screenWidth,
    ),
  );
  const period = flags.since === undefined ? '' : ` from the last ${formatDuration(flags.since)}`;
  const places = unsearched.size === 0 ? `${dir} or in the cluster` : dir;
  if (runs.length === 0) terminal.note(`No backups${forNamespace(flags.namespace)}${period} found in ${places}.`);
  for (const { name, namespace, problem } of runs)
    if (problem) terminal.warn(`backup ${name}${inNamespace(namespace)}: ${problem}`);
}

function keptIn({ folder, namespaces = [] }: RunItem): string {
  const inCluster = namespaces.length === 1 ? `namespace ${namespaces[0]}` : count(namespaces.length, 'namespace');
  if (namespaces.length === 0) return 'folder';
  return folder === undefined ? inCluster : `folder and ${inCluster}`;
}

/** Follows the name of a backup that is not known to be this cluster's. */
export function describeOrigin({ cluster, problem, origin }: Run): string {
  if (!cluster) return `may be from another cluster: ${problem}`;
  return origin === 'unknown'
    ? `may be from another cluster: it was made through ${cluster.server}, with another URL or certificate authority, and no namespace uid could be compared`
    : `is from another cluster (through ${cluster.server}), or its namespaces were created again since`;
}

export function passedOver(run: Run, args: Arguments, objects: readonly NamedObject[]): string {
  const command = sameCommandFor(args, [run.folder ?? run.name, ...objects.map(kindAndName)]);
  return `backup ${run.name} ${describeOrigin(run)}; to use it anyway, give its path: ${command}`;
}

/** For a backup in the cluster, where the user gave neither its namespace nor its name. */
export function onlyByName(run: Run, args: Arguments, objects: readonly NamedObject[]): string {
  const command = sameCommandFor(args, ['-n', run.namespace ?? '', run.name, ...objects.map(kindAndName)]);
  return `backup ${run.name} is in the Secrets of namespace ${run.namespace}, and such a backup is used only with -n or its name; to use it, run: ${command}`;
}

/** The command asks again before it changes anything. */
function sameCommandFor(args: Arguments, words: readonly string[]): string {
  const dropped = OF_THIS_RUN.filter((name) => name !== 'print' && name !== 'dry-run');
  return commandLine(args, 'restore', [...dropped, 'all-namespaces'], words);
}

export function listCommand(args: Arguments): string {
  return commandLine(args, 'restore', [...OF_THIS_RUN, 'pin', 'identity'], ['--list']);
}

export function noBackup(
  what: string,
  { args, namespace, backups, dir }: { args: Arguments; namespace?: string; backups: Backups; dir: string },
): string {
  const found = `found no ${what}${forNamespace(namespace)} in ${dir}`;
  const doubt = couldBeInSecrets(backups.unsearched);
  if (doubt) return `${found}; ${doubt}`;
  return `${found} or in the cluster; check the names, --context and --backup-dir, or see the runs with: ${listCommand(args)}`;
}

/** `unsearched` has the causes by namespace, where undefined stands for all that were not tried. */
export function couldBeInSecrets(unsearched: Backups['unsearched']): string | undefined {
  const [cause] = unsearched.values();
  if (cause === undefined) return undefined;
  if (cause !== FORBIDDEN) return `a backup could be in the cluster, which was not searched (${cause})`;

  const names = [...unsearched.keys()].filter((name) => name !== undefined).sort();
  if (names.length === 0)
    return 'you may not list Secrets in all namespaces, so a backup could be in one that was not searched; name it with -n';
  const place = `${names.length === 1 ? 'namespace' : 'the namespaces'} ${someOf(names, 3)}`;
  const nameYourOwn = unsearched.has(undefined) ? 'name your own namespace with -n, or ' : '';
  return `a backup could be in the Secrets of ${place}, which were not searched (${cause}); ${nameYourOwn}ask someone who may list them`;
}

export function inNamespace(namespace: string | undefined): string {
  return namespace === undefined ? '' : ` in namespace ${namespace}`;
}

function forNamespace(namespace: string | undefined): string {
  return namespace === undefined ? '' : ` for namespace ${namespace}`;
}
