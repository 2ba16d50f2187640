import { idOf, namespacesOf, type ConfigName } from '../../model/names.ts';
import type { Policy, Selection } from '../../model/plan.ts';
import { needsOtherNamespaces } from '../../plan/plan.ts';
import { scanObjects } from '../../scan/files/file-scan.ts';
import type { ClusterScan } from '../../scan/live/cluster-scan.ts';
import type { Client } from '../../cluster/http/client.ts';
import { readClusterFirst, type FirstRead, type ReadRequest } from '../../scan/live/first-scan.ts';
import { namespacesAmong, withNamespaceFlags } from '../../scan/live/namespaces.ts';
import { readSavedOutput } from '../../scan/files/saved-output.ts';
import type { Scope } from '../../scan/scope.ts';
import { checkStrict, inputWarnings, uncheckedWarnings } from '../../scan/unchecked.ts';
import { unique } from '../../util/collections.ts';
import { stringAt } from '../../util/json.ts';
import { someOf } from '../../util/text.ts';
import { count } from '../../util/units.ts';
import type { Flags } from '../flags/table.ts';
import { declaredWarnings, selectionWarnings, UNLABELED_BESIDE_BUILD } from '../render/mismatches.ts';
import { traceObjects, type Trace } from '../../backup/trace.ts';
import { backupDirOf, skipsSecrets } from '../flags/options.ts';
import { searchBackups, type Invocation } from './invocation.ts';
import { requestOf, type RunRequest } from './request.ts';
import type { SavedPlan } from './saved-plan.ts';

/** The first scan of a command, and what it was made for. Saved output has no sources to read again. */
export interface FirstScan extends ClusterScan {
  selection: Selection;
  policy: Policy;
}

export interface ReadSettings {
  depth: ReadRequest['depth'];
  isDetailed?: boolean;
  /** A name to search for even if no object has it. */
  alsoSearched?: Omit<ConfigName, 'namespace'>;
  saved?: SavedPlan;
}

type Found = RunRequest & FirstRead;

/** Reads the cluster or the files, and says what stayed unchecked or does not fit the flags. */
export async function readFirst(invocation: Invocation, settings: ReadSettings): Promise<FirstScan> {
  const { flags, client, terminal } = invocation;
  const started = performance.now();
  const found = client ? await readCluster(client, invocation, settings) : await readFiles(invocation, settings);
  const { scan, policy, declared } = found;
  const { snapshot } = scan;
  terminal.debug(
    `Found ${count(snapshot.generated.size, 'generated object')} in ${Math.round(performance.now() - started)}ms`,
  );
  const selection = withNamespaceFlags(found.selection, flags['namespace-selector'], found.namespaces, snapshot);

  terminal.listUnchecked(snapshot.unchecked);
  checkStrict(snapshot, scan.scope, client ? 'cluster' : 'files');
  for (const warning of [
    ...(client ? uncheckedWarnings(snapshot.unchecked) : inputWarnings(snapshot, scan.scope)),
    ...(declared && flags['include-unlabeled'] ? [UNLABELED_BESIDE_BUILD] : []),
    ...selectionWarnings(snapshot, selection),
    ...declaredWarnings(snapshot, declared?.generated ?? []),
  ])
    terminal.warn(warning);
  return { ...scan, selection, policy };
}

async function readCluster(client: Client, invocation: Invocation, settings: ReadSettings): Promise<Found> {
  const { depth, saved } = settings;
  const { flags, terminal, signal } = invocation;
  const request = await requestOf(invocation, client.target.namespace, saved);
  const { selection, policy } = request;
  // Manifests may be ahead of the cluster, and a plan behind it.
  const typed = request.declared || saved ? [flags.namespace ?? []].flat() : request.scope.namespaces;
  const excluded = selection.excludedNamespaces;
  const read = await readClusterFirst(client, {
    scope: withSettings(request.scope, settings),
    // Whether a build is applied may depend on any namespace.
    depth: policy.deleteRetired ? 'everything' : depth,
    needsOtherNamespaces: (snapshot) => needsOtherNamespaces(snapshot, selection, policy),
    mustExist: [...(typed === 'all' ? [] : typed), ...excluded.filter((name) => !name.includes('*'))],
    needsNamespaceList: flags['namespace-selector'] !== undefined || excluded.some((name) => name.includes('*')),
    signal,
    onProgress: (source, objects) => terminal.progress(`Reading ${source}, ${count(objects, 'object')} so far`),
  });
  return { ...request, ...read };
}

async function readFiles(invocation: Invocation, settings: ReadSettings): Promise<Found> {
  const { objects, ...gaps } = await readSavedOutput(invocation.flags.filename, invocation.host);
  const [only = 'default', ...others] = unique(
    objects.flatMap((object) => stringAt(object, 'metadata', 'namespace') ?? []),
  );
  const request = await requestOf(invocation, others.length === 0 ? only : 'default', undefined);
  const scope = withSettings(request.scope, settings);
  const scan = {
    snapshot: scanObjects(objects, scope, Date.now(), gaps),
    scope,
    reads: [],
    brokenGroups: [],
    large: new Map(),
    pods: [],
    unreadNamespaces: [],
  };
  return { ...request, scan, namespaces: namespacesAmong(objects) };
}

function withSettings(scope: Scope, { isDetailed, alsoSearched }: ReadSettings): Scope {
  // In a second namespace, the name would take mentions away from an object that does exist.
  const [only] = scope.namespaces !== 'all' && scope.namespaces.length === 1 ? scope.namespaces : [];
  const absent = alsoSearched && only ? [{ ...alsoSearched, namespace: only }] : [];
  return {
    ...scope,
    isDetailed,
    findsMissing: true,
    alsoSearched: absent.map((name) => ({ ...name, id: idOf(name) })),
  };
}

/** As in `in namespace shop`. */
export function placeOf({ namespaces }: Selection, { client }: Pick<Invocation, 'client'>): string {
  if (namespaces === 'all') return client ? 'in any namespace' : 'in the input';
  if (namespaces.length === 0) return 'in the selected namespaces';
  return `in ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${someOf(namespaces, 3)}`;
}

/** Whether a row must say its namespace. */
export function spansNamespaces(flags: Flags, objects: readonly { namespace: string }[]): boolean {
  return flags['all-namespaces'] || namespacesOf(objects).length > 1;
}

/** Looks in the backups and the Events for what became of objects that do not exist. */
export async function traceMissing(objects: readonly ConfigName[], invocation: Invocation): Promise<Trace[]> {
  if (objects.length === 0) return [];
  const { flags, client, host, terminal, signal } = invocation;
  // Saved output may be of anybody's cluster, so the user's own backups say nothing about it.
  const dir = client || flags['backup-dir'] !== undefined ? backupDirOf(flags, host.platform) : undefined;
  const namespaces = skipsSecrets(flags) ? [] : namespacesOf(objects);
  const backups = await searchBackups({ dir, client, namespaces, signal }, terminal);
  if (!client) backups.unsearched.set(undefined, '-f reads only files');
  else if (skipsSecrets(flags)) backups.unsearched.set(undefined, '--kinds or --skip-source leaves Secrets out');
  return traceObjects(objects, backups, client, signal);
}
