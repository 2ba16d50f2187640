// `restore --list`, and what is said of where backups were looked for.
import { FORBIDDEN, type Backups } from '../../backup/find.ts';
import { timeOfRun } from '../../backup/format.ts';
import { deletedBy } from '../../backup/reader.ts';
import { idOf } from '../../model/names.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { count, formatAge, formatDuration, namespaceList } from '../../util/text.ts';
import { commandLine } from '../flags/command-line.ts';
import type { Given } from '../flags/parse.ts';
import type { Invocation, Report } from '../invocation.ts';

export function listRuns({ runs: all, unsearched, now }: Backups, { flags, backup, terminal }: Invocation): Report {
  const { namespace, since } = flags;
  const inScope = (object: { namespace: string }): boolean => namespace === undefined || object.namespace === namespace;
  const runs = all
    .map((run) => ({ ...run, objects: run.objects.filter(inScope) }))
    // What a damaged run deleted is not known.
    .filter(({ objects, problem }) => namespace === undefined || objects.length > 0 || problem !== undefined);
  const items = [...groupBy(runs, ({ name }) => name)].map(([run, stores]) => {
    const { folder, cluster } = stores.find((each) => each.folder !== undefined) ?? {};
    const namespaces = stores.flatMap((each) => each.namespace ?? []).sort();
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

  const hasOthers = runs.some(({ origin }) => origin !== 'this-cluster');
  const lines = terminal.table(items, [
    { header: 'RUN', text: ({ run }) => run },
    { header: 'AGE', text: ({ run }) => formatAge(timeOfRun(run), now) },
    { header: 'DELETED', text: ({ deleted }) => String(deleted) },
    { header: 'SAVED', text: ({ saved }) => String(saved) },
    hasOthers && { header: 'CONTEXT', text: ({ context }) => context ?? '<none>' },
    hasOthers && { header: 'SERVER', text: ({ server, folder }) => server ?? (folder ? '<unknown>' : '<none>') },
    { header: 'KEPT IN', text: ({ folder, namespaces }) => keptIn(folder, namespaces) },
  ]);
  terminal.results(lines);
  const period = since === undefined ? '' : ` from the last ${formatDuration(since)}`;
  const places = unsearched.size === 0 ? `${backup.dir} or in the cluster` : backup.dir;
  if (runs.length === 0) terminal.note(`No backups${inNamespace(namespace, 'for')}${period} found in ${places}.`);
  for (const run of runs)
    if (run.problem) terminal.warn(`backup ${run.name}${inNamespace(run.namespace)}: ${run.problem}`);
  const doubt = couldBeInSecrets(unsearched);
  if (doubt) terminal.warn(`${doubt}.`);
  return { items };
}

function keptIn(folder: string | undefined, namespaces: readonly string[] = []): string {
  const inCluster = namespaces.length === 1 ? `namespace ${namespaces[0]}` : count(namespaces.length, 'namespace');
  if (namespaces.length === 0) return 'folder';
  return folder === undefined ? inCluster : `folder and ${inCluster}`;
}

export function listCommand(given: Given): string {
  return commandLine(given, 'restore', ['--list'], ['pin', 'identity']);
}

/** `unsearched` has the causes by namespace, where undefined stands for all that were not tried. */
export function couldBeInSecrets(unsearched: Backups['unsearched']): string | undefined {
  const [cause] = unsearched.values();
  if (cause === undefined) return undefined;
  if (cause !== FORBIDDEN) return `a backup could be in the cluster, which was not searched (${cause})`;

  const names = [...unsearched.keys()].filter((name) => name !== undefined).sort();
  if (names.length === 0)
    return 'you may not list Secrets in all namespaces, so a backup could be in one that was not searched; name it with -n';
  const nameYourOwn = unsearched.has(undefined) ? 'name your own namespace with -n, or ' : '';
  return `a backup could be in the Secrets of ${namespaceList(names)}, which were not searched (${cause}); ${nameYourOwn}ask someone who may list them`;
}

export function inNamespace(namespace: string | undefined, preposition = 'in'): string {
  return namespace === undefined ? '' : ` ${preposition} namespace ${namespace}`;
}
