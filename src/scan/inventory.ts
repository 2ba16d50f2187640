import { asGenerated, type Generated, type OptIn } from '../plan/generated.ts';
import type { World } from '../plan/plan.ts';
import { baseNameIn, endingsOf } from '../plan/schemes.ts';
import { cluesIn, resolveClues, type Clues, type Facts } from '../references/clues.ts';
import { ReferenceGraph } from '../references/graph.ts';
import { idOf, type ConfigKind, type GroupKind } from '../references/model.ts';
import { NameIndex } from '../references/name-index.ts';
import { compareText } from '../util/collections.ts';
import { stringAt, type JsonObject } from '../util/json.ts';
import { skippedSource, type Unchecked } from './sources.ts';

export interface Scope {
  /** All namespaces if absent. */
  namespace?: string;
  excludedNamespaces: readonly string[];
  optIn: OptIn;
  strict: boolean;
  skipSources: readonly string[];
  /** `--kinds` names Secrets, so it is an error if they cannot be listed. */
  needsSecrets: boolean;
  chunkSize?: number;
  /** Also keep typed references to generated names that nothing has. */
  keepDangling?: boolean;
}

export interface Inventory extends World {
  /** The ids of all ConfigMaps and Secrets in scope, generated or not. */
  present: ReadonlySet<string>;
  unchecked: Unchecked[];
}

export function isInScope(namespace: string, scope: Scope): boolean {
  return (scope.namespace ?? namespace) === namespace && !scope.excludedNamespaces.includes(namespace);
}

export function skippedSecrets({ optIn, skipSources }: Scope): Unchecked | undefined {
  if (!optIn.kinds.includes('Secret')) return skippedSource('secrets', '--kinds');
  return skipSources.includes('secrets') ? skippedSource('secrets') : undefined;
}

/** A ConfigMap or Secret after the first pass. Outside the scope it has no id, and is a source only. */
export interface ConfigRecord {
  id?: string;
  generated?: Generated;
  clues?: Clues;
}

/** The first pass learns the names, so it must hold on to what might be a mention until they are all known. */
export function configReader(scope: Scope): (kind: ConfigKind, object: JsonObject) => ConfigRecord {
  const endings = endingsOf(scope.optIn.schemes);
  return (kind, object) => {
    const found = cluesIn({ group: '', kind }, object, endings);
    const clues = found.words.length > 0 || found.facts.problem ? found : undefined;
    const namespace = stringAt(object, 'metadata', 'namespace') ?? '';
    if (!isInScope(namespace, scope)) return { clues };
    const generated = asGenerated(kind, object, scope.optIn);
    return { id: generated?.id ?? idOf({ kind, namespace, name: found.facts.referrer.name }), generated, clues };
  };
}

export interface Searcher {
  resolve: (clues: Clues) => Facts | undefined;
  search: (type: GroupKind, object: JsonObject) => Facts | undefined;
}

/** The second pass looks for the names of these objects. */
export function searcherFor(objects: readonly Generated[], { optIn, keepDangling }: Scope): Searcher {
  const index = new NameIndex(objects);
  const inUse = new Set(objects.map(({ scheme }) => scheme));
  const endings = endingsOf(optIn.schemes.filter(({ name }) => inUse.has(name)));
  const looksGenerated = (name: string): boolean =>
    optIn.schemes.some((scheme) => baseNameIn(scheme, name) !== undefined);
  const resolve = (clues: Clues): Facts | undefined =>
    resolveClues(clues, index, keepDangling ? looksGenerated : undefined);
  return { resolve, search: (type, object) => resolve(cluesIn(type, object, endings)) };
}

export function generatedIn(records: readonly ConfigRecord[]): Generated[] {
  return records.flatMap(({ generated }) => generated ?? []);
}

export function heldFacts(records: readonly ConfigRecord[], { resolve }: Searcher): Facts[] {
  return records.flatMap(({ clues }) => (clues && resolve(clues)) ?? []);
}

export function assemble(
  records: readonly ConfigRecord[],
  facts: readonly Facts[],
  unchecked: readonly Unchecked[],
  now: number,
): Inventory {
  const unsearched = facts.flatMap(({ referrer: { kind, namespace, name }, problem }) =>
    problem ? [{ source: `${kind.toLowerCase()}s/${namespace}/${name}`, message: problem }] : [],
  );
  return {
    generated: generatedIn(records),
    present: new Set(records.flatMap(({ id }) => id ?? [])),
    graph: new ReferenceGraph(facts),
    unchecked: [...unchecked, ...unsearched].sort((a, b) => compareText(a.source, b.source)),
    now,
  };
}
