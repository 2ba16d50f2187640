// What is said about whole backups: their list, and which cluster they are from.
import { timeOfRun } from '../../backup/folder.ts';
import type { Origin } from '../../backup/origin.ts';
import type { Run } from '../../backup/reader.ts';
import { serverName, type Target } from '../../cluster/config/target.ts';
import { formatAge } from '../../util/units.ts';
import type { Flags } from '../flags/table.ts';
import { tableLines } from './table.ts';
import { Terminal } from './terminal.ts';

export interface RunItem {
  run: string;
  folder: string;
  server?: string;
  caSha256?: string;
  context?: string;
  deleted: number;
  saved: number;
  problem?: string;
}

export function runItem({ name, folder, cluster, objects, problem }: Run): RunItem {
  const { server, caSha256, context } = cluster ?? {};
  const saved = objects.filter((object) => object.saved).length;
  return { run: name, folder, server, caSha256, context, deleted: objects.length, saved, problem };
}

export function showRuns(runs: readonly Run[], backupDir: string, flags: Flags, terminal: Terminal): void {
  terminal.results(
    tableLines<RunItem>(
      [
        { header: 'RUN', text: ({ run }) => run },
        { header: 'AGE', text: ({ run }) => formatAge(timeOfRun(run), Date.now()) },
        { header: 'DELETED', text: ({ deleted }) => String(deleted) },
        { header: 'SAVED', text: ({ saved }) => String(saved) },
        { header: 'CONTEXT', text: ({ context }) => context ?? '<none>' },
        { header: 'SERVER', text: ({ server }) => server ?? '<unknown>' },
      ],
      runs.map(runItem),
      !flags['no-headers'],
      terminal.screenWidth,
    ),
  );
  if (runs.length === 0) terminal.note(`No backups${forNamespace(flags.namespace)} found in ${backupDir}.`);
  for (const { name, problem } of runs) if (problem) terminal.warn(`backup ${name}: ${problem}`);
}

/** Follows the name of a backup. */
export function describeOrigin({ cluster, problem }: Run, origin: Exclude<Origin, 'this-cluster'>): string {
  if (!cluster) return `may be from another cluster: ${problem}`;
  return origin === 'unknown'
    ? `may be from another cluster: it was made through ${cluster.server}, with another URL or certificate authority, and no namespace uid could be compared`
    : `is from another cluster (${cluster.server}), or its namespaces were created again since`;
}

export function refusalOfOrigin(run: Run, origin: Exclude<Origin, 'this-cluster'>): string {
  return `backup ${run.name} ${describeOrigin(run, origin)}; to restore from it anyway, give its path as the run: ${run.folder}`;
}

export function noBackupOfCluster(backupDir: string, { server }: Target, namespace: string | undefined): string {
  return `${backupDir} has no backup of ${serverName(server)}${forNamespace(namespace)}; check --context and --backup-dir, or see the backups with kubectl cfg-gc restore --list`;
}

export function inNamespace(namespace: string | undefined): string {
  return namespace === undefined ? '' : ` in namespace ${namespace}`;
}

function forNamespace(namespace: string | undefined): string {
  return namespace === undefined ? '' : ` for namespace ${namespace}`;
}
