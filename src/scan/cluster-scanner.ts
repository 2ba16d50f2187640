import pMap from 'p-map';
import type { Client } from '../cluster/client.ts';
import type { Reducer } from '../cluster/list.ts';
import { explained, hasStatus } from '../cluster/request-error.ts';
import { configResource, isBuiltIn, resourceName, type Resource } from '../cluster/resources.ts';
import { MAX_IN_FLIGHT } from '../cluster/transport.ts';
import type { Generated } from '../plan/generated.ts';
import type { Facts } from '../references/clues.ts';
import { ReferenceGraph } from '../references/graph.ts';
import { knownKind } from '../references/known-kinds.ts';
import { configKindOf, CONFIG_KINDS, qualifiedKind, type ConfigKind } from '../references/model.ts';
import { Failure } from '../util/failure.ts';
import { count } from '../util/units.ts';
import { cancelling } from '../util/waiting.ts';
import { findAdditionalSources, type AdditionalSources } from './additional-sources.ts';
import {
  assemble,
  configReader,
  generatedIn,
  heldFacts,
  searcherFor,
  skippedSecrets,
  type ConfigRecord,
  type Inventory,
  type Scope,
} from './inventory.ts';
import { readAdditional, readRequired, type SourceRead } from './read-source.ts';
import { isRequired, lostSource, REQUIRED_SOURCES } from './sources.ts';

export interface ScanOptions {
  signal?: AbortSignal;
  /** Objects that no longer exist, and whose names are searched for all the same. */
  deleted?: readonly Generated[];
  /** Read only the required kinds that have a pod spec. */
  podSpecsOnly?: boolean;
}

/** Past this many bytes of possible mentions, reading ConfigMaps and Secrets twice is better than holding them. */
const CLUE_BUDGET = 32 * 2 ** 20;
const BYTES_PER_WORD = 120;

const POD_SPEC_SOURCES = REQUIRED_SOURCES.filter((source) => knownKind(source).podSpec);

/** Reads one scope of a cluster, as often as a run needs. */
export class ClusterScanner {
  readonly client: Client;
  readonly scope: Scope;
  private readonly onProgress: (text: string) => void;
  private customWorkloads: Resource[] = [];
  private objectsRead = 0;

  constructor(client: Client, scope: Scope, onProgress: (text: string) => void) {
    this.client = client;
    this.scope = scope;
    this.onProgress = onProgress;
  }

  /** A mistyped namespace lists as empty, and a mistyped exclusion would protect nothing. */
  async checkNamespaces(signal: AbortSignal): Promise<void> {
    const { namespace, excludedNamespaces } = this.scope;
    for (const name of namespace === undefined ? excludedNamespaces : [namespace]) {
      const path = `/api/v1/namespaces/${encodeURIComponent(name)}`;
      await this.client.json({ path, signal }, 'Namespace').catch((error: unknown) => {
        if (hasStatus(error, 403)) return;
        if (!hasStatus(error, 404) || !error.fromApiServer)
          throw explained(error, `cannot read namespace ${name}`, 'check --context, and try again');
        throw new Failure(`namespace "${name}" does not exist; kubectl get namespaces lists those that do`);
      });
    }
  }

  /** ConfigMaps and Secrets come first: one that is created later, with its workload, is then not seen at all. */
  scan({ signal: parent, deleted = [], podSpecsOnly = false }: ScanOptions = {}): Promise<Inventory> {
    return cancelling(parent, async (signal) => {
      const { client, scope } = this;
      this.objectsRead = 0;
      const skipped = skippedSecrets(scope);
      const kinds = CONFIG_KINDS.filter((kind) => kind !== 'Secret' || !skipped);
      const none: AdditionalSources = { resources: [], unchecked: [] };
      const [{ reads: configs, overBudget }, additional] = await Promise.all([
        this.readConfigs(kinds, signal),
        podSpecsOnly ? none : findAdditionalSources(client, scope.skipSources, signal),
      ]);
      const records = configs.flatMap(({ results }) => results);
      const searcher = searcherFor([...generatedIn(records), ...deleted], scope);

      const readAgain = overBudget ? kinds.filter((_, index) => !configs[index]?.unchecked).map(configResource) : [];
      const sources = podSpecsOnly
        ? POD_SPEC_SOURCES
        : [...readAgain, ...REQUIRED_SOURCES.filter((source) => !configKindOf(source)), ...additional.resources];
      const reads = await pMap(
        sources,
        (source) => this.read(source, signal, (object) => searcher.search(source, object)),
        {
          concurrency: listsAtOnce(sources),
        },
      );

      const facts = [...(overBudget ? [] : heldFacts(records, searcher)), ...reads.flatMap(({ results }) => results)];
      const unchecked = [...configs, ...reads, { unchecked: skipped }].flatMap((read) => read.unchecked ?? []);
      const inventory = assemble(records, facts, [...unchecked, ...additional.unchecked], client.startedAt());
      const controllers = new Set(inventory.graph.controllersOfHistory().map(qualifiedKind));
      this.customWorkloads = additional.resources.filter(
        (source) =>
          (controllers.has(qualifiedKind(source)) || knownKind(source).role === 'workload') &&
          source.namespaced &&
          !unchecked.some((each) => each.source === resourceName(source) && !each.partly),
      );
      return inventory;
    });
  }

  /**
   * What one namespace's workloads, history and pods say of these objects right now. A source that cannot be read is
   * an error, unless `onFailure` takes it.
   */
  scanWorkloads(
    namespace: string,
    objects: readonly Generated[],
    { signal: parent, onFailure }: { signal?: AbortSignal; onFailure?: (source: Resource) => void },
  ): Promise<ReferenceGraph> {
    return cancelling(parent, async (signal) => {
      const { search } = searcherFor(objects, this.scope);
      const options = { namespace, chunkSize: this.scope.chunkSize, signal };
      const read = async (source: Resource): Promise<Facts[]> => {
        try {
          const reader = isRequired(source) ? readRequired : readAdditional;
          const { results, unchecked } = await reader(this.client, source, options, (object) => search(source, object));
          if (unchecked) throw lostSource(unchecked);
          return results;
        } catch (error) {
          if (!onFailure) throw error;
          onFailure(source);
          return [];
        }
      };
      const facts = await pMap([...POD_SPEC_SOURCES, ...this.customWorkloads], read, { concurrency: MAX_IN_FLIGHT });
      return new ReferenceGraph(facts.flat());
    });
  }

  private async readConfigs(
    kinds: ConfigKind[],
    signal: AbortSignal,
  ): Promise<{ reads: SourceRead<ConfigRecord>[]; overBudget: boolean }> {
    const readConfig = configReader(this.scope);
    let budget = CLUE_BUDGET;
    const read = (kind: ConfigKind): Promise<SourceRead<ConfigRecord>> =>
      this.read(configResource(kind), signal, (object) => {
        const record = readConfig(kind, object);
        for (const { text } of record.clues?.words ?? []) budget -= text.length + BYTES_PER_WORD;
        return budget < 0 ? { ...record, clues: undefined } : record;
      });
    const reads = await Promise.all(kinds.map(read));
    return { reads, overBudget: budget < 0 };
  }

  private read<T>(source: Resource, signal: AbortSignal, reduce: Reducer<T>): Promise<SourceRead<T>> {
    const { client, scope } = this;
    const counting: Reducer<T> = (object) => {
      if (this.objectsRead++ % 100 === 0)
        this.onProgress(`Reading ${source.resource}, ${count(this.objectsRead, 'object')} so far`);
      return reduce(object);
    };
    // A custom resource often reaches into other namespaces; a built-in one does not.
    const own = source.namespaced && !scope.strict ? scope.namespace : undefined;
    const options = { namespace: isBuiltIn(source) ? own : undefined, chunkSize: scope.chunkSize, signal };
    return isRequired(source) || (scope.needsSecrets && configKindOf(source))
      ? readRequired(client, source, options, counting)
      : readAdditional(client, source, options, counting, isBuiltIn(source) ? undefined : own);
  }
}

/** A connection's handshake pays only if several lists share it. */
function listsAtOnce(sources: readonly Resource[]): number {
  return Math.min(MAX_IN_FLIGHT, Math.max(6, Math.ceil(sources.length / 10)));
}
