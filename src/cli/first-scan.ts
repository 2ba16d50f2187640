// The read of a cluster or of saved output with which every command but `restore` begins.
import { traceObjects, type Trace } from '../backup/trace.ts';
import { NAMESPACE_RESOURCE } from '../cluster/api/namespaces.ts';
import type { Client } from '../cluster/http/client.ts';
import { configNameOf, groupKindOf, idOf, includesNamespace, namespacesOf, qualifiedKind } from '../model/names.ts';
import type { ConfigName } from '../model/names.ts';
import { isUnused, type Plan, type Policy, type Selection, type Verdict } from '../model/plan.ts';
import { matches, type Selector } from '../model/selector.ts';
import { leftOutBy, makePlan } from '../plan/plan.ts';
import { CONFIG_SOURCES, scanCluster, type ClusterScan, type NamespaceInfo, type Scan } from '../scan/cluster-scan.ts';
import { scanObjects } from '../scan/files/file-scan.ts';
import { readSavedOutput } from '../scan/files/saved-output.ts';
import { reachOf, type Scope } from '../scan/scope.ts';
import { POD_SPEC_SOURCES } from '../scan/sources.ts';
import { unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { stringAt, stringMapAt } from '../util/json.ts';
import { count, matchesWildcard, namespaceList } from '../util/text.ts';
import type { NamedObject } from './flags/parse.ts';
import type { Flags } from './flags/table.ts';
import { searchBackups, type Invocation } from './invocation.ts';
import type { Terminal } from './output/terminal.ts';
import {
  describeForbidden,
  inputWarnings,
  strictRefusal,
  strictRefusalOfInput,
  uncheckedWarnings,
} from './output/unchecked.ts';
import { declaredWarnings, planWarnings, selectionWarnings, UNLABELED_BESIDE_BUILD } from './output/warnings.ts';
import { requestOf, type RunRequest } from './request.ts';
import type { SavedPlan } from './saved-plan.ts';

export interface FirstScan extends Scan {
  selection: Selection;
  policy: Policy;
  /** Absent for saved output, which has no sources to read again. */
  live?: ClusterScan;
}

interface Wanted extends Pick<Scope, 'isDetailed'> {
  /** `as-needed` reads everything too, unless there is no candidate at all. */
  depth: 'pod-specs' | 'as-needed' | 'everything';
  /** The command says for itself what was not read or does not fit. */
  isQuiet?: boolean;
  /** A name to search for even if no object has it. */
  alsoSearched?: NamedObject;
  saved?: SavedPlan;
}

interface Found extends FirstScan, Pick<RunRequest, 'declared'> {
  hasAllNamespaces: boolean;
}

/** Also says what stayed unchecked, or does not fit the flags. */
export async function readFirst(invocation: Invocation, wanted: Wanted): Promise<FirstScan> {
  const { flags, client, terminal } = invocation;
  const started = performance.now();
  const found = client ? await readCluster(client, invocation, wanted) : await readFiles(invocation, wanted);
  const { snapshot, scope, declared } = found;
  const duration = Math.round(performance.now() - started);
  terminal.debug(`Found ${count(snapshot.generated.size, 'generated object')} in ${duration}ms`);
  const selection = withNamespaceFlags(found, flags['namespace-selector']);

  terminal.unchecked = snapshot.unchecked;
  if (scope.strict === 'always' && snapshot.unchecked.some(({ skipped }) => !skipped))
    throw new Failure(client ? strictRefusal(snapshot.unchecked) : strictRefusalOfInput(snapshot, scope));
  const warnings = [
    ...(client ? uncheckedWarnings(snapshot.unchecked) : inputWarnings(snapshot, scope)),
    ...(declared && flags['include-unlabeled'] ? [UNLABELED_BESIDE_BUILD] : []),
    ...selectionWarnings(snapshot, selection),
    ...declaredWarnings(snapshot, declared?.generated ?? []),
  ];
  if (!wanted.isQuiet) warnings.forEach(terminal.warn);
  return { ...found, selection };
}

/** What shows whether a pod or a rollback lacks its config. */
const POD_SPEC_SCAN = [...CONFIG_SOURCES, ...POD_SPEC_SOURCES, NAMESPACE_RESOURCE];

async function readCluster(client: Client, invocation: Invocation, wanted: Wanted): Promise<Found> {
  const { depth, saved } = wanted;
  const { flags, terminal, signal } = invocation;
  const request = await requestOf(invocation, client.target.namespace, saved);
  const { selection, policy } = request;
  const scope = scopeFor(request.scope, wanted);
  const { namespaces } = scope;
  // Manifests may be ahead of the cluster, and a plan behind it, so only what the user typed has to exist.
  const typed = request.declared || saved || namespaces === 'all' ? [flags.namespace ?? []].flat() : namespaces;
  const namespaceNames = [...typed, ...selection.excludedNamespaces.filter((name) => !name.includes('*'))];
  const onProgress = (source: string, objects: number): void =>
    terminal.progress(`Reading ${source}, ${count(objects, 'object')} so far`);
  const options = { namespaceNames, signal, onProgress };

  // Without a candidate, nothing that the rest of the cluster has could change the plan (the benchmark `namespace`).
  const mayEndEarly = depth === 'as-needed' && !flags['all-namespaces'] && scope.strict !== 'always' && !policy.all;
  const hasCandidate = ({ snapshot }: Scan): boolean =>
    [...snapshot.generated.values()].some((object) => !leftOutBy(object, selection));
  let live: ClusterScan | undefined;
  if (depth === 'pod-specs' || mayEndEarly)
    live = await scanCluster(client, { ...scope, reach: 'nearby' }, { ...options, sources: POD_SPEC_SCAN, namespaces });
  if (!live || (mayEndEarly && hasCandidate(live)))
    live = await scanCluster(client, scope, { ...options, namespaces: reachOf(scope), earlier: live });

  // A mistyped namespace lists as empty, and a mistyped exclusion would protect nothing.
  const covered = live.reads.find(({ source }) => source === NAMESPACE_RESOURCE)?.covered ?? [];
  const absent = namespaceNames.find((name) => includesNamespace(covered, name) && !live.namespaces.has(name));
  if (absent) throw new Failure(`namespace "${absent}" does not exist; kubectl get namespaces lists those that do`);
  return { ...request, ...live, live, hasAllNamespaces: covered === 'all' };
}

async function readFiles(invocation: Invocation, wanted: Wanted): Promise<Found> {
  const { objects, ...gaps } = await readSavedOutput(invocation.flags.filename, invocation.host);
  const [only = 'default', ...others] = unique(objects.flatMap((each) => stringAt(each.metadata, 'namespace') ?? []));
  const request = await requestOf(invocation, others.length === 0 ? only : 'default', undefined);
  const scope = scopeFor(request.scope, wanted);
  const namespaces = new Map<string, NamespaceInfo>();
  for (const { metadata } of objects.filter((object) => qualifiedKind(groupKindOf(object)) === 'Namespace'))
    namespaces.set(stringAt(metadata, 'name') ?? '', { labels: stringMapAt(metadata, 'labels'), isTerminating: false });
  const snapshot = scanObjects(objects, scope, Date.now(), gaps);
  return { ...request, snapshot, scope, namespaces, hasAllNamespaces: namespaces.size > 0 };
}

/** Applies `--namespace-selector`, and refuses a wildcard in `--exclude-namespace` that would protect nothing. */
function withNamespaceFlags(found: Found, selector: Selector | undefined): Selection {
  const { snapshot, selection, namespaces } = found;
  for (const pattern of selection.excludedNamespaces.filter((each) => each.includes('*'))) {
    const names = [...namespaces.keys(), ...namespacesOf([...snapshot.present].map(configNameOf))];
    if (names.some((name) => matchesWildcard(pattern, name))) continue;
    throw new Failure(
      `--exclude-namespace ${pattern} matches no namespace; kubectl get namespaces lists those that exist`,
    );
  }
  if (!selector) return selection;
  if (!found.hasAllNamespaces)
    throw new Failure(
      "--namespace-selector needs the namespaces' labels; ask for permission to list namespaces, or with -f add them to the input",
    );
  const selected = [...namespaces].filter(
    ([name, { labels }]) => matches(selector, labels) && includesNamespace(selection.namespaces, name),
  );
  return { ...selection, namespaces: selected.map(([name]) => name) };
}

function scopeFor(scope: Scope, { isDetailed, alsoSearched }: Wanted): Scope {
  // In a second namespace, the name would take mentions away from an object that does exist.
  const [only] = scope.namespaces !== 'all' && scope.namespaces.length === 1 ? scope.namespaces : [];
  const absent = alsoSearched && only ? [{ ...alsoSearched, namespace: only }] : [];
  const named = absent.map((name) => ({ ...name, id: idOf(name) }));
  return { ...scope, isDetailed, findsMissing: true, alsoSearched: named };
}

/** As in `in namespace shop`. */
export function placeOf({ selection: { namespaces }, live }: FirstScan): string {
  if (namespaces === 'all') return live ? 'in any namespace' : 'in the input';
  return namespaces.length === 0 ? 'in the selected namespaces' : `in ${namespaceList(namespaces)}`;
}

/** Whether a row must say its namespace. */
export function spansNamespaces(flags: Flags, objects: readonly { namespace: string }[]): boolean {
  return flags['all-namespaces'] || namespacesOf(objects).length > 1;
}

/** Looks in the backups and the Events for what became of objects that do not exist. */
export async function traceMissing(objects: readonly ConfigName[], invocation: Invocation): Promise<Trace[]> {
  if (objects.length === 0) return [];
  const { given, backup, skipsSecrets, client, signal } = invocation;
  // Saved output may be of anybody's cluster, so the user's own backups say nothing about it.
  const dir = client || given.has('backup-dir') ? backup.dir : undefined;
  const backups = await searchBackups({ dir, namespaces: skipsSecrets ? [] : namespacesOf(objects) }, invocation);
  if (!client) backups.unsearched.set(undefined, '-f reads only files');
  else if (skipsSecrets) backups.unsearched.set(undefined, '--kinds or --skip-source leaves Secrets out');
  return traceObjects(objects, backups, client, signal);
}

/** Plans for a command that only shows the plan. `matters` picks the verdicts to warn about. */
export function planWithWarnings(first: FirstScan, terminal: Terminal, matters?: (verdict: Verdict) => boolean): Plan {
  const plan = makePlan(first.snapshot, first.selection, first.policy);
  const verdicts = matters ? plan.verdicts.filter(matters) : plan.verdicts;
  planWarnings(verdicts, first).forEach(terminal.warn);
  const forbidden = verdicts.some(isUnused) && describeForbidden(first.snapshot, first.scope);
  if (forbidden) terminal.warn(`${forbidden}.`);
  return plan;
}
