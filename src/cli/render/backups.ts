// What is said about whole backups: their list, where they were looked for, and why one was passed over.
import { FORBIDDEN } from '../../backup/in-cluster/runs.ts';
import type { Origin } from '../../backup/origin.ts';
import { deletedBy, type Run } from '../../backup/reader.ts';
import { timeOfRun } from '../../backup/run-name.ts';
import { kindAndName } from '../../model/names.ts';
import { groupBy, sum } from '../../util/collections.ts';
import { someOf } from '../../util/text.ts';
import { count, formatAge, formatDuration } from '../../util/units.ts';
import type { Arguments } from '../flags/argv.ts';
import { commandLine, OF_THIS_RUN } from '../flags/command-line.ts';
import type { NamedObject } from '../flags/operands.ts';
import type { Flags } from '../flags/table.ts';
import { tableLines } from './table.ts';
import { Terminal } from './terminal.ts';

export interface RunItem {
  run: string;
  folder?: string;
  /** In place of a folder: those whose Secrets hold it. */
  namespaces?: string[];
  server?: string;
  caSha256?: string;
  context?: string;
  deleted: number;
  saved: number;
  problem?: string;
}

/** One for each run in each store. */
export function runItems(runs: readonly Run[]): RunItem[] {
  return [...groupBy(runs, ({ name, folder }) => folder ?? name).values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const { server, caSha256, context } = first.cluster ?? {};
    const deleted = group.map(deletedBy);
    return {
      run: first.name,
      folder: first.folder,
      namespaces: first.folder === undefined ? group.flatMap(({ namespace }) => namespace ?? []).sort() : undefined,
      server,
      caSha256,
      context,
      deleted: sum(deleted.map(({ length }) => length)),
      saved: deleted.flat().filter(({ saved }) => saved).length,
      problem: group.find(({ problem }) => problem)?.problem,
    };
  });
}

export function showRuns(
  runs: readonly Run[],
  backupDir: string,
  searchedCluster: boolean,
  flags: Flags,
  terminal: Terminal,
): void {
  const items = runItems(runs);
  const hasFolders = items.some(({ folder }) => folder);
  terminal.results(
    tableLines<RunItem>(
      [
        { header: 'RUN', text: ({ run }) => run },
        { header: 'AGE', text: ({ run }) => formatAge(timeOfRun(run), Date.now()) },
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
  if (runs.length === 0)
    terminal.note(
      `No backups${forNamespace(flags.namespace)}${period} found in ${backupDir}${searchedCluster ? ' or in the cluster' : ''}.`,
    );
  for (const run of runs) if (run.problem) terminal.warn(`backup ${run.name}${placeOfRun(run)}: ${run.problem}`);
}

function keptIn({ namespaces }: RunItem): string {
  if (!namespaces) return 'folder';
  return namespaces.length === 1 ? `namespace ${namespaces[0]}` : count(namespaces.length, 'namespace');
}

/** Follows the name of a backup. */
export function placeOfRun({ namespace }: Run): string {
  return inNamespace(namespace);
}

/** Follows the name of a backup. */
export function describeOrigin({ cluster, problem }: Run, origin: Exclude<Origin, 'this-cluster'>): string {
  if (!cluster) return `may be from another cluster: ${problem}`;
  return origin === 'unknown'
    ? `may be from another cluster: it was made through ${cluster.server}, with another URL or certificate authority, and no namespace uid could be compared`
    : `is from another cluster (through ${cluster.server}), or its namespaces were created again since`;
}

/** For a backup that is not known to be this cluster's. */
export function passedOver(
  run: Run,
  origin: Exclude<Origin, 'this-cluster'>,
  args: Arguments,
  objects: readonly NamedObject[],
): string {
  const command = sameCommandFor(args, [run.folder ?? run.name, ...objects.map(kindAndName)]);
  return `backup ${run.name} ${describeOrigin(run, origin)}; to use it anyway, give its path: ${command}`;
}

/** For a backup in the cluster, where the user gave neither its namespace nor its name. */
export function onlyByName(run: Run, args: Arguments, objects: readonly NamedObject[]): string {
  const command = sameCommandFor(args, ['-n', run.namespace ?? '', run.name, ...objects.map(kindAndName)]);
  return `backup ${run.name} is in the Secrets of namespace ${run.namespace}, and such a backup is used only with -n or its name; to use it, run: ${command}`;
}

/** It asks again before it changes anything. */
function sameCommandFor(args: Arguments, words: readonly string[]): string {
  const dropped = OF_THIS_RUN.filter((name) => name !== 'print' && name !== 'dry-run');
  return commandLine(args, 'restore', dropped, words);
}

export function noBackup(
  what: string,
  backupDir: string,
  namespace: string | undefined,
  unsearched: string | undefined,
): string {
  const found = `found no ${what}${forNamespace(namespace)} in ${backupDir}`;
  return unsearched
    ? `${found}; ${unsearched}`
    : `${found} or in the cluster; check the names, --context and --backup-dir, or see the runs with kubectl cfg-gc restore --list`;
}

export function couldBeInCluster(cause: string): string {
  return `a backup could be in the cluster, which was not searched (${cause})`;
}

/** `unread` has the causes by namespace, where undefined stands for all that were not tried. */
export function couldBeInSecrets(unread: ReadonlyMap<string | undefined, string>): string | undefined {
  const [cause] = unread.values();
  if (cause === undefined) return undefined;
  const names = [...unread.keys()].filter((name) => name !== undefined).sort();
  if (names.length === 0)
    return cause === FORBIDDEN
      ? "searched only the context's namespace, since you may not list Secrets in all; a backup could be in another, which -n would search"
      : couldBeInCluster(cause);
  const place = `${names.length === 1 ? 'namespace' : 'the namespaces'} ${someOf(names, 3)}`;
  const doubt = `a backup could be in the Secrets of ${place}, which were not searched (${cause})`;
  if (cause !== FORBIDDEN) return doubt;
  const nameYourOwn = unread.has(undefined) ? 'name your own namespace with -n, or ' : '';
  return `${doubt}; ${nameYourOwn}ask someone who may list them`;
}

export function inNamespace(namespace: string | undefined): string {
  return namespace === undefined ? '' : ` in namespace ${namespace}`;
}

function forNamespace(namespace: string | undefined): string {
  return namespace === undefined ? '' : ` for namespace ${namespace}`;
}
