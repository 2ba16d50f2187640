import pMap from 'p-map';
import { Client } from '../../cluster/http/client.ts';
import type { Reducer } from '../../cluster/api/reduction.ts';
import { coreResource, resourceName, type Resource } from '../../cluster/api/resources.ts';
import { MAX_IN_FLIGHT } from '../../cluster/http/transport.ts';
import {
  CONFIG_KINDS,
  configKindOf,
  includesNamespace,
  namespacesOf,
  qualifiedKind,
  type ConfigKind,
} from '../../model/names.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Settings } from '../../tools/sidecar.ts';
import { unique } from '../../util/collections.ts';
import type { JsonObject } from '../../util/json.ts';
import { cancelling, whenReady } from '../../util/waiting.ts';
import {
  findAdditionalSources,
  NO_ADDITIONAL_SOURCES,
  unlessBroken,
  type AdditionalSources,
} from './additional-sources.ts';
import { ConfigPass, type EarlierScan, type LargeConfigs } from './config-pass.ts';
import { isInFocus, unlessBareHistory } from './focus.ts';
import { afterReadingByName, NAMESPACE_SOURCE, readNamespacesByName } from './namespace-objects.ts';
import { isPods, readPodsAgain, type Recheck } from './pods.ts';
import { skippedBy, skippedSecrets, type Scope } from '../scope.ts';
import { generatedIn, labeledIn, searcherFor, settingsAmong, type Config } from '../snapshot-builder.ts';
import { buildSnapshot, type ResolvedObject } from '../snapshot.ts';
import { kindsReadIn, sourceReader, uncheckedIn, type Read, type ReaderOptions } from './source-reader.ts';
import { POD_SPEC_SOURCES, REQUIRED_SOURCES } from '../sources.ts';

/** A snapshot, with what a later scan in the same run needs to know of this one. */
export interface ClusterScan {
  snapshot: Snapshot;
  scope: Scope;
  /** Each source, and how much of it was read. */
  reads: readonly Pick<Read<unknown>, 'source' | 'extent' | 'namespacesRead' | 'size'>[];
  /** The API groups whose kinds discovery could not tell. */
  brokenGroups: readonly string[];
  large: LargeConfigs;
  settings?: Settings;
  /** What was found in the Pods, for a later scan that leaves most of them out. */
  pods: readonly ResolvedObject[];
  /** The namespaces whose own Namespace could be neither listed nor read. */
  unreadNamespaces: readonly string[];
}

export interface ScanOptions extends ReaderOptions {
  /** Read only ConfigMaps, Secrets and the required kinds that have a pod spec. */
  podSpecsOnly?: boolean;
  /** What it has cut down already is used again, unless it has changed. */
  earlier?: EarlierScan;
  recheck?: Recheck;
  /** In place of discovery. */
  additional?: Promise<AdditionalSources>;
}

/** ConfigMaps and Secrets come first: one that is created later, with its workload, is then not seen at all. */
export function scanCluster(client: Client, scope: Scope, options: ScanOptions = {}): Promise<ClusterScan> {
  const { podSpecsOnly = false, recheck } = options;
  return cancelling(options.signal, async (signal) => {
    const read = sourceReader(client, scope, { ...options, signal });
    const pass = new ConfigPass(scope, options.earlier);
    const hold = (kind: ConfigKind, object: JsonObject): ReturnType<Reducer<Config>> => {
      return whenReady(pass.hold(kind, object), (held) =>
        !recheck || pass.isOverBudget || isInFocus(held, recheck) ? held : undefined,
      );
    };
    const kinds = CONFIG_KINDS.filter((kind) => kind !== 'Secret' || !skippedSecrets(scope));
    const [configReads, additional] = await Promise.all([
      Promise.all(kinds.map((kind) => read(coreResource(kind), (object) => hold(kind, object)))),
      options.additional ??
        (podSpecsOnly
          ? NO_ADDITIONAL_SOURCES
          : findAdditionalSources(client, scope.skipSources, signal).then(unlessBroken)),
    ]);

    const configs = configReads.flatMap(({ results }) => results);
    const generated = generatedIn(configs);
    const present = new Set(configs.map(({ id }) => id));
    const settings = settingsAmong(configs);
    const { search, searchConfig, declared } = searcherFor(
      generated,
      present,
      scopesOf(additional.resources),
      scope,
      settings,
    );
    const readAgain = pass.isOverBudget
      ? configReads.filter(({ namespacesRead }) => namespacesRead > 0).map(({ source }) => source)
      : [];
    const sources = podSpecsOnly
      ? POD_SPEC_SOURCES
      : [...readAgain, ...REQUIRED_SOURCES.filter((source) => !configKindOf(source)), ...additional.resources];
    const searchIn = (source: Resource): Promise<Read<ResolvedObject>> => {
      const kind = configKindOf(source);
      if (recheck && isPods(source)) return readPodsAgain(read, source, recheck, (object) => search(source, object));
      if (kind) return read(source, (object) => whenReady(pass.read(kind, object), searchConfig));
      return read(source, (object) => (recheck ? unlessBareHistory(search(source, object)) : search(source, object)));
    };
    const otherReads = await pMap(sources, searchIn, { concurrency: listsAtOnce(sources) });

    const reads = [...configReads, ...otherReads];
    const listOfNamespaces = reads.find(({ source }) => resourceName(source) === NAMESPACE_SOURCE.resource);
    const names =
      recheck?.namespaces ?? namespacesOf(generated).filter((name) => includesNamespace(scope.namespaces, name));
    const isUnlisted = !podSpecsOnly && (!listOfNamespaces || listOfNamespaces.refusal !== undefined);
    const byName = await readNamespacesByName(client, isUnlisted ? names : [], signal, options.onFailure);
    const searched = [
      ...declared,
      ...(pass.isOverBudget ? [] : configs.flatMap((config) => searchConfig(config) ?? [])),
      ...otherReads.flatMap(({ results }) => results),
      ...byName.objects.flatMap((object) => search(NAMESPACE_SOURCE, object) ?? []),
    ];
    const unchecked = [...uncheckedIn(reads, scope), ...additional.unchecked, ...skippedBy(scope)].map((each) =>
      afterReadingByName(each, byName),
    );
    return {
      snapshot: buildSnapshot({
        now: client.startedAt(),
        generated,
        present,
        labeledButNotGenerated: labeledIn(configs),
        searched,
        kindsRead: kindsReadIn(reads, scope),
        unchecked,
      }),
      scope,
      large: pass.large,
      settings,
      pods: unique(otherReads.find(({ source }) => isPods(source))?.results ?? []),
      unreadNamespaces: byName.forbidden,
      reads: reads.map(({ source, extent, namespacesRead, size }) => ({ source, extent, namespacesRead, size })),
      brokenGroups: additional.broken.map(({ group }) => group),
    };
  });
}

export function scopesOf(sources: readonly Resource[]): Map<string, boolean> {
  return new Map(sources.map((source) => [qualifiedKind(source), source.namespaced]));
}

/** A connection's handshake pays only if several lists share it. */
function listsAtOnce(sources: readonly Resource[]): number {
  return Math.min(MAX_IN_FLIGHT, Math.max(6, Math.ceil(sources.length / 10)));
}
