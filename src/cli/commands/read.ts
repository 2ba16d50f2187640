import { Client } from '../../cluster/http/client.ts';
import { idOf, namespacesOf, type ConfigName } from '../../model/names.ts';
import type { Policy, Selection } from '../../model/plan.ts';
import { needsOtherNamespaces } from '../../plan/plan.ts';
import { scanCluster, type ClusterScan } from '../../scan/live/cluster-scan.ts';
import { scanObjects } from '../../scan/files/file-scan.ts';
import { scanAsFarAsNeeded } from '../../scan/live/first-scan.ts';
import {
  checkNamespacesExist,
  listNamespaces,
  namespacesAmong,
  withNamespaceFlags,
  type NamespaceLabels,
} from '../../scan/live/namespaces.ts';
import { readSavedOutput } from '../../scan/files/saved-output.ts';
import type { Scope } from '../../scan/scope.ts';
import { unique } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { stringAt } from '../../util/json.ts';
import { someOf } from '../../util/text.ts';
import { count } from '../../util/units.ts';
import { cancelling } from '../../util/waiting.ts';
import type { Flags } from '../flags/table.ts';
import { declaredWarnings, selectionWarnings } from '../render/mismatches.ts';
import { inputWarnings, strictRefusal, strictRefusalOfInput, uncheckedWarnings } from '../render/unchecked.ts';
import type { Invocation } from './invocation.ts';
import { requestOf, type RunRequest } from './request.ts';
import type { SavedPlan } from './saved-plan.ts';

/** The first scan of a command, and what it was made for. Saved output has no sources to read again. */
export interface FirstScan extends ClusterScan {
  selection: Selection;
  policy: Policy;
}

export interface ReadSettings {
  /** `as-needed` reads the other namespaces only if they could change the plan. */
  depth: 'pod-specs' | 'as-needed' | 'everything';
  isDetailed?: boolean;
  /** A name to search for even if no object has it. */
  alsoSearched?: Omit<ConfigName, 'namespace'>;
  saved?: SavedPlan;
}

type Found = RunRequest & { scan: ClusterScan; namespaces?: NamespaceLabels };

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
  if (scan.scope.strict && snapshot.unchecked.some(({ skipped }) => !skipped))
    throw new Failure(client ? strictRefusal(snapshot.unchecked) : strictRefusalOfInput(snapshot, scan.scope));
  for (const warning of [
    ...(client ? uncheckedWarnings(snapshot.unchecked) : inputWarnings(snapshot, scan.scope)),
    ...selectionWarnings(snapshot, selection),
    ...declaredWarnings(snapshot, declared?.generated ?? []),
  ])
    terminal.warn(warning);
  return { ...scan, selection, policy };
}

async function readCluster(client: Client, invocation: Invocation, settings: ReadSettings): Promise<Found> {
  const { depth, saved } = settings;
  const { flags, terminal } = invocation;
  const request = await requestOf(invocation, client.target.namespace, saved);
  const { selection, policy } = request;
  const scope = withSettings(request.scope, settings);
  return cancelling(invocation.signal, async (signal) => {
    const onProgress = (source: string, objects: number): void =>
      terminal.progress(`Reading ${source}, ${count(objects, 'object')} so far`);
    const options = { signal, onProgress };
    const scanning = {
      'pod-specs': () => scanCluster(client, { ...scope, reach: 'nearby' }, { ...options, podSpecsOnly: true }),
      'as-needed': () =>
        scanAsFarAsNeeded(client, scope, options, (snapshot) => needsOtherNamespaces(snapshot, selection, policy)),
      everything: () => scanCluster(client, scope, options),
    }[depth]();
    // A wrong namespace is the better explanation of a failed scan, so that is awaited first.
    scanning.catch(() => {});
    // Manifests may be ahead of the cluster, and a plan behind it.
    const typed = request.declared || saved ? [flags.namespace ?? []].flat() : scope.namespaces;
    const excluded = selection.excludedNamespaces;
    await checkNamespacesExist(
      client,
      [...(typed === 'all' ? [] : typed), ...excluded.filter((name) => !name.includes('*'))],
      signal,
    );
    const needsList = flags['namespace-selector'] !== undefined || excluded.some((name) => name.includes('*'));
    const namespaces = needsList ? await listNamespaces(client, signal) : undefined;
    return { ...request, scan: await scanning, namespaces };
  });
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
  };
  return { ...request, scan, namespaces: namespacesAmong(objects) };
}

function withSettings(scope: Scope, { isDetailed, alsoSearched }: ReadSettings): Scope {
  // In a second namespace, the name would take mentions away from an object that does exist.
  const [only] = scope.namespaces !== 'all' && scope.namespaces.length === 1 ? scope.namespaces : [];
  const absent = alsoSearched && only ? [{ ...alsoSearched, namespace: only }] : [];
  return { ...scope, isDetailed, alsoSearched: absent.map((name) => ({ ...name, id: idOf(name) })) };
}

/** As in `in namespace shop`. */
export function placeOf({ namespaces }: Selection, { client }: Invocation): string {
  if (namespaces === 'all') return client ? 'in any namespace' : 'in the input';
  if (namespaces.length === 0) return 'in the selected namespaces';
  return `in ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${someOf(namespaces, 3)}`;
}

/** Whether a row must say its namespace. */
export function spansNamespaces(flags: Flags, objects: readonly { namespace: string }[]): boolean {
  return flags['all-namespaces'] || namespacesOf(objects).length > 1;
}
