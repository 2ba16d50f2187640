// The one scan of a cluster. A run's first read and every later one are this function, with other sources or namespaces.
import pMap from 'p-map';
import { coreResource, resourceName, type Reducer, type Resource } from '../cluster/api/list.ts';
import { NAMESPACE_RESOURCE } from '../cluster/api/namespaces.ts';
import { MAX_IN_FLIGHT } from '../cluster/http/agent.ts';
import type { Client } from '../cluster/http/client.ts';
import {
  CONFIG_KINDS,
  configKindOf,
  includesNamespace,
  isBuiltIn,
  namespacesOf,
  qualifiedKind,
} from '../model/names.ts';
import type { ConfigKind, Namespaces } from '../model/names.ts';
import type { Labels } from '../model/selector.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { isHelmRelease } from '../tools/markers.ts';
import type { SidecarSettings } from '../tools/sidecar.ts';
import { unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { at, stringAt, stringMapAt, type JsonObject } from '../util/json.ts';
import { cancelling } from '../util/waiting.ts';
import { isInFocus, unlessBareHistory, type Focus } from './focus.ts';
import { lengthOf } from './generated.ts';
import { discoverSources, readSource, uncheckedIn, type DiscoveredSources, type SourceRead } from './read-source.ts';
import { skippedBy, skippedSecrets, type Scope } from './scope.ts';
import { buildSnapshot, type ResolvedObject } from './snapshot.ts';
import { configReader, generatedIn, labeledIn, searcherFor, settingsAmong, type Config } from './snapshot-builder.ts';
import { isRequired, REQUIRED_SOURCES } from './sources.ts';

export const CONFIG_SOURCES = CONFIG_KINDS.map(coreResource);

interface ScanRequest {
  /** By default, every source that the cluster has. */
  sources?: readonly Resource[];
  /** Where the built-in kinds are read. Custom resources reach into other namespaces so often that they are read in all. */
  namespaces: Namespaces;
  /** Namespaces to ask for by name, beside the run's own, if they may not be listed. */
  namespaceNames?: readonly string[];
  /** What this scan has cut down already is used again, unless it has changed. */
  earlier?: ClusterScan;
  /** Makes this a re-check of `earlier`. It goes on past a source that fails, since the others still show what is needed. */
  focus?: Focus;
  signal: AbortSignal;
  onProgress?: (source: string, objectsRead: number) => void;
}

export interface NamespaceInfo {
  labels: Labels;
  isTerminating: boolean;
}

export interface Scan {
  snapshot: Snapshot;
  scope: Scope;
  /** The Namespaces that were read, by name. */
  namespaces: ReadonlyMap<string, NamespaceInfo>;
}

/** With what a later scan in the same run needs to know of this one. */
export interface ClusterScan extends Scan {
  reads: readonly SourceRead[];
  /** What a re-check could not read. The rest still counts. */
  failures: readonly Error[];
  /** The large ConfigMaps and Secrets, cut down, by uid and resourceVersion. */
  large: ReadonlyMap<string, Config>;
  settings: SidecarSettings;
}

/**
 * The plan's scan has no `focus`, and a re-check has one. A re-check of only the workloads also has `sources`.
 * ConfigMaps and Secrets come first: one that is created later, with its workload, is then not seen at all.
 */
export function scanCluster(client: Client, runScope: Scope, request: ScanRequest): Promise<ClusterScan> {
  const { earlier, focus } = request;
  const scope = focus ? { ...runScope, alsoSearched: focus.objects, findsMissing: false } : runScope;
  return cancelling(request.signal, async (signal) => {
    const reads: SourceRead[] = [];
    const read = sourceReader(client, scope, { ...request, signal }, reads);

    const configSources = (request.sources ?? CONFIG_SOURCES).filter(
      (source) => configKindOf(source) && !(source.kind === 'Secret' && skippedSecrets(scope)),
    );
    const configs = new ConfigPass(scope, request);
    const [lists, discovered] = await Promise.all([
      Promise.all(configSources.map((source) => read(source, (object) => configs.hold(kindOf(source), object)))),
      request.sources ? undefined : discoverSources(client, scope.skipSources, signal, focus && earlier?.reads),
    ]);
    const held = lists.flat();
    const generated = generatedIn(held);
    const present = new Set(held.map(({ id }) => id));

    // A scan that lists no ConfigMaps takes their names and settings from the earlier one.
    const known = configSources.length === 0 ? earlier : undefined;
    const settings = known?.settings ?? settingsAmong(held);
    const allKinds = [...(earlier?.reads.map(({ source }) => source) ?? []), ...(discovered?.resources ?? [])];
    const isNamespaced = new Map(allKinds.map((source) => [qualifiedKind(source), source.namespaced]));
    const targets = known && focus ? focus.objects : generated;
    const existing = known?.snapshot.present ?? present;
    const { search, searchConfig, declared } = searcherFor(targets, existing, isNamespaced, scope, settings);

    const namespaces = new Map<string, NamespaceInfo>();
    const ownNamespaces =
      focus?.namespaces ?? (scope.namespaces === 'all' ? namespacesOf(generated) : scope.namespaces);
    const searchIn = (source: Resource): Promise<ResolvedObject[]> => {
      if (configKindOf(source)) return read(source, (object) => searchConfig(configs.read(kindOf(source), object)));
      if (source !== NAMESPACE_RESOURCE)
        return read(source, (object) => (focus ? unlessBareHistory(search(source, object)) : search(source, object)));

      // A Namespace may pin all that is in it, so the run's own are read even if the others may not be, or are skipped.
      const isSkipped = scope.skipSources.includes(source.resource);
      const searchNamespace: Reducer<ResolvedObject> = (object) => {
        const name = stringAt(object, 'metadata', 'name') ?? '';
        const isTerminating = at(object, 'metadata', 'deletionTimestamp') !== undefined;
        namespaces.set(name, { labels: stringMapAt(object, 'metadata', 'labels'), isTerminating });
        return isSkipped && !ownNamespaces.includes(name) ? undefined : search(source, object);
      };
      return read(source, searchNamespace, unique([...ownNamespaces, ...(request.namespaceNames ?? [])]));
    };
    const others = request.sources ?? [...REQUIRED_SOURCES, NAMESPACE_RESOURCE, ...(discovered?.resources ?? [])];
    const sources = [...(configs.isOverBudget ? configSources : []), ...others.filter((each) => !configKindOf(each))];
    const found = await pMap(sources, searchIn, { concurrency: listsAtOnce(sources) });

    const inConfigs = configs.isOverBudget ? [] : held.flatMap((config) => searchConfig(config) ?? []);
    const snapshot = buildSnapshot(generated, [...declared, ...inConfigs, ...found.flat()], {
      now: client.startedAt(),
      present,
      labeledButNotGenerated: labeledIn(held),
      kindsRead: new Map(reads.filter(isReadForRun).map(({ source, covered }) => [qualifiedKind(source), covered])),
      unchecked: [...uncheckedIn(reads, scope), ...(discovered?.unchecked ?? []), ...skippedBy(scope)],
      refusedNamespaces: refusedNamespacesIn(reads, scope),
    });
    const failures = focus && earlier ? lossesSince(earlier, reads, discovered) : [];
    return { snapshot, failures, scope: runScope, reads, namespaces, large: configs.large, settings };
  });
}

function kindOf(source: Resource): ConfigKind {
  return source.kind === 'Secret' ? 'Secret' : 'ConfigMap';
}

function isReadForRun({ covered, forbidden }: SourceRead): boolean {
  return covered === 'all' || (covered.length > 0 && forbidden.length === 0);
}

/** A connection's handshake pays only if several lists share it. */
function listsAtOnce(sources: readonly Resource[]): number {
  return Math.min(MAX_IN_FLIGHT, Math.max(6, Math.ceil(sources.length / 10)));
}

type SourceReader = <T>(source: Resource, reduce: Reducer<T>, fallback?: readonly string[]) => Promise<T[]>;

/** Reads each source as far as that is allowed, and notes in `reads` how far that was. */
function sourceReader(client: Client, scope: Scope, request: ScanRequest, reads: SourceRead[]): SourceReader {
  const { earlier, focus, signal, onProgress } = request;
  let objectsRead = 0;
  return async (source, reduce, fallback) => {
    const isPerNamespace = source.namespaced || source === NAMESPACE_RESOURCE;
    const namespaces = isPerNamespace && isBuiltIn(source) ? request.namespaces : 'all';
    const before = earlier?.reads.find((each) => resourceName(each.source) === resourceName(source));
    const options = {
      namespaces,
      fallback: fallback ?? (source.namespaced && scope.namespaces !== 'all' ? scope.namespaces : []),
      total: before?.covered === 'all' ? before.size : Infinity,
      isRequired: isRequired(source) || (scope.needsSecrets && configKindOf(source) !== undefined),
      chunkSize: scope.chunkSize,
      signal,
    };
    let size = 0;
    try {
      const { results, ...coverage } = await readSource(client, source, options, (object) => {
        if (objectsRead++ % 100 === 0) onProgress?.(source.resource, objectsRead);
        size++;
        return reduce(object);
      });
      reads.push({ ...coverage, source, wanted: namespaces, size });
      return results;
    } catch (error) {
      if (!focus || !(error instanceof Error)) throw error;
      reads.push({ source, wanted: namespaces, covered: [], forbidden: [], size, error });
      return [];
    }
  };
}

function refusedNamespacesIn(reads: readonly SourceRead[], { skipSources }: Scope): Set<string> {
  const read = reads.find(({ source }) => source === NAMESPACE_RESOURCE);
  return new Set(skipSources.includes(NAMESPACE_RESOURCE.resource) ? [] : read?.forbidden);
}

/** To see less than before would look like "unreferenced". A kind that is new, or was uninstalled, is no loss. */
function lossesSince(earlier: ClusterScan, reads: readonly SourceRead[], discovered?: DiscoveredSources): Error[] {
  const losses = discovered?.error ? [discovered.error] : [];
  for (const { source, covered: before } of earlier.reads) {
    const now = reads.filter((read) => resourceName(read.source) === resourceName(source));
    const isGroupDown = before.length > 0 && now.length === 0 && discovered?.brokenGroups.includes(source.group);
    const worse = now.find((read) => hasLost(read, before));
    if (!worse && !isGroupDown) continue;
    const message = `cannot list ${resourceName(source)} any more, although that worked earlier in this run; try again`;
    losses.push(worse?.error ?? new Failure(message));
  }
  return losses;
}

function hasLost({ wanted, covered, forbidden, error }: SourceRead, before: Namespaces): boolean {
  if (before === 'all' && wanted === 'all') return covered !== 'all';
  if (error || covered.length === 0) return before.length > 0;
  return forbidden.some((namespace) => includesNamespace(before, namespace));
}

/** Past this many bytes of possible mentions, reading ConfigMaps and Secrets twice is better than holding them. */
const MENTION_BUDGET = 32 * 2 ** 20;
const BYTES_PER_MENTION = 120;
const LARGE_DATA = 32 * 1024;

/** One scan's pass over the ConfigMaps and Secrets, within bounds on time and memory. */
class ConfigPass {
  /** For a later scan, which need not unpack or search again what has not changed (the benchmark `helm`). */
  readonly large = new Map<string, Config>();
  private readonly readConfig: ReturnType<typeof configReader>;
  private budget = MENTION_BUDGET;

  constructor(
    scope: Scope,
    private readonly request: ScanRequest,
  ) {
    this.readConfig = configReader(scope, request.earlier?.snapshot);
  }

  /** Possible mentions were dropped, so the objects have to be listed again once all names are known. */
  get isOverBudget(): boolean {
    return this.budget < 0;
  }

  /** Gives what to hold on to until the list ends. */
  hold(kind: ConfigKind, object: JsonObject): Config | undefined {
    const { focus } = this.request;
    const config = this.read(kind, object);
    for (const { text, field } of config.summary?.mentions ?? [])
      this.budget -= text.length + field.length + BYTES_PER_MENTION;
    if (this.isOverBudget) return { ...config, summary: undefined };
    return !focus || isInFocus(config, focus) ? config : undefined;
  }

  read(kind: ConfigKind, object: JsonObject): Config {
    if (!isHelmRelease(object) && lengthOf(object.data) < LARGE_DATA) return this.readConfig(kind, object);
    const version = ['uid', 'resourceVersion'].map((field) => stringAt(object, 'metadata', field)).join();
    const config = this.request.earlier?.large.get(version) ?? this.readConfig(kind, object);
    if (!this.isOverBudget) this.large.set(version, config);
    return config;
  }
}
