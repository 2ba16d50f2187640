import { traceObjects, type Trace } from '../backup/trace.ts';
import { NAMESPACE_RESOURCE } from '../cluster/api/namespaces.ts';
import type { Client } from '../cluster/http/client.ts';
import { configNameOf, groupKindOf, idOf, includesNamespace, namespacesOf, qualifiedKind } from '../model/names.ts';
import type { ConfigName } from '../model/names.ts';
import type { Policy, Selection } from '../model/plan.ts';
import { matches, type Selector } from '../model/selector.ts';
import { leftOutBy } from '../plan/plan.ts';
import { CONFIG_SOURCES, scanCluster, type ClusterScan, type NamespaceInfo } from '../scan/cluster-scan.ts';
import { scanObjects } from '../scan/files/file-scan.ts';
import { readSavedOutput } from '../scan/files/saved-output.ts';
import { reachOf, type Scope } from '../scan/scope.ts';
import { POD_SPEC_SOURCES } from '../scan/sources.ts';
import { unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { stringAt, stringMapAt } from '../util/json.ts';
import { count, matchesWildcard, someOf } from '../util/text.ts';
import { backupDirOf, skipsSecrets } from './flags/settings.ts';
import type { Flags } from './flags/table.ts';
import { searchBackups, type Invocation } from './invocation.ts';
import { checkStrict, inputWarnings, uncheckedWarnings } from './output/unchecked.ts';
import { declaredWarnings, selectionWarnings, UNLABELED_BESIDE_BUILD } from './output/warnings.ts';
import { requestOf, type RunRequest } from './request.ts';
import type { SavedPlan } from './saved-plan.ts';

/** The first scan of a command, and what it was made for. Saved output has no sources to read again. */
export interface FirstScan extends ClusterScan {
  selection: Selection;
  policy: Policy;
}

interface ReadSettings {
  /** `as-needed` reads everything too, unless there is no candidate at all. */
  depth: 'pod-specs' | 'as-needed' | 'everything';
  isDetailed?: boolean;
  /** The command says for itself what was not read or does not fit. */
  isQuiet?: boolean;
  /** A name to search for even if no object has it. */
  alsoSearched?: Omit<ConfigName, 'namespace'>;
  saved?: SavedPlan;
}

interface Found extends RunRequest {
  scan: ClusterScan;
  /** All Namespaces there are have been read. */
  knowsNamespaces: boolean;
}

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
  const selection = withNamespaceFlags(found, flags['namespace-selector']);

  terminal.listUnchecked(snapshot.unchecked);
  checkStrict(snapshot, scan.scope, client ? 'cluster' : 'files');
  for (const warning of [
    ...(client ? uncheckedWarnings(snapshot.unchecked) : inputWarnings(snapshot, scan.scope)),
    ...(declared && flags['include-unlabeled'] ? [UNLABELED_BESIDE_BUILD] : []),
    ...selectionWarnings(snapshot, selection),
    ...declaredWarnings(snapshot, declared?.generated ?? []),
  ])
    if (!settings.isQuiet) terminal.warn(warning);
  return { ...scan, selection, policy };
}

/** What shows whether a pod or a rollback lacks its config. */
const POD_SPEC_SCAN = [...CONFIG_SOURCES, ...POD_SPEC_SOURCES, NAMESPACE_RESOURCE];

async function readCluster(client: Client, invocation: Invocation, settings: ReadSettings): Promise<Found> {
  const { depth, saved } = settings;
  const { flags, terminal, signal } = invocation;
  const request = await requestOf(invocation, client.target.namespace, saved);
  const { selection, policy } = request;
  const scope = withSettings(request.scope, settings);
  const { namespaces } = scope;
  // Manifests may be ahead of the cluster, and a plan behind it, so only what the user typed has to exist.
  const typed = request.declared || saved || namespaces === 'all' ? [flags.namespace ?? []].flat() : namespaces;
  const namespaceNames = [...typed, ...selection.excludedNamespaces.filter((name) => !name.includes('*'))];
  const onProgress = (source: string, objects: number): void =>
    terminal.progress(`Reading ${source}, ${count(objects, 'object')} so far`);
  const options = { namespaceNames, signal, onProgress };

  // Without a candidate, nothing that the rest of the cluster has could change the plan (the benchmark `namespace`).
  const mayEndEarly = depth === 'as-needed' && !flags['all-namespaces'] && scope.strict !== 'always' && !policy.all;
  const hasNoCandidate = ({ snapshot }: ClusterScan): boolean =>
    [...snapshot.generated.values()].every((object) => leftOutBy(object, selection));
  const own =
    depth === 'pod-specs' || mayEndEarly
      ? await scanCluster(client, { ...scope, reach: 'nearby' }, { ...options, sources: POD_SPEC_SCAN, namespaces })
      : undefined;
  const scan =
    own && (depth === 'pod-specs' || hasNoCandidate(own))
      ? own
      : await scanCluster(client, scope, { ...options, namespaces: reachOf(scope), earlier: own });

  // A mistyped namespace lists as empty, and a mistyped exclusion would protect nothing.
  const covered = scan.reads.find(({ source }) => source === NAMESPACE_RESOURCE)?.covered ?? [];
  const absent = namespaceNames.find((name) => includesNamespace(covered, name) && !scan.namespaces.has(name));
  if (absent) throw new Failure(`namespace "${absent}" does not exist; kubectl get namespaces lists those that do`);
  return { ...request, scan, knowsNamespaces: covered === 'all' };
}

async function readFiles(invocation: Invocation, settings: ReadSettings): Promise<Found> {
  const { objects, ...gaps } = await readSavedOutput(invocation.flags.filename, invocation.host);
  const [only = 'default', ...others] = unique(
    objects.flatMap((object) => stringAt(object, 'metadata', 'namespace') ?? []),
  );
  const request = await requestOf(invocation, others.length === 0 ? only : 'default', undefined);
  const scope = withSettings(request.scope, settings);
  const namespaces = new Map<string, NamespaceInfo>();
  for (const { metadata } of objects.filter((object) => qualifiedKind(groupKindOf(object)) === 'Namespace'))
    namespaces.set(stringAt(metadata, 'name') ?? '', { labels: stringMapAt(metadata, 'labels'), isTerminating: false });
  const snapshot = scanObjects(objects, scope, Date.now(), gaps);
  const scan = {
    snapshot,
    scope,
    namespaces,
    failures: [],
    isOutage: false,
    reads: [],
    large: new Map(),
    settings: new Map(),
  };
  return { ...request, scan, knowsNamespaces: namespaces.size > 0 };
}

/** Applies `--namespace-selector`, and refuses a wildcard in `--exclude-namespace` that would protect nothing. */
function withNamespaceFlags({ selection, scan, knowsNamespaces }: Found, selector: Selector | undefined): Selection {
  for (const pattern of selection.excludedNamespaces.filter((each) => each.includes('*'))) {
    const names = [...scan.namespaces.keys(), ...namespacesOf([...scan.snapshot.present].map(configNameOf))];
    if (!names.some((name) => matchesWildcard(pattern, name)))
      throw new Failure(
        `--exclude-namespace ${pattern} matches no namespace; kubectl get namespaces lists those that exist`,
      );
  }
  if (!selector) return selection;
  if (!knowsNamespaces)
    throw new Failure(
      "--namespace-selector needs the namespaces' labels; ask for permission to list namespaces, or with -f add them to the input",
    );
  const selected = [...scan.namespaces].filter(
    ([name, { labels }]) => matches(selector, labels) && includesNamespace(selection.namespaces, name),
  );
  return { ...selection, namespaces: selected.map(([name]) => name) };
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
