import { configKindOf, configNameOf, idOf, kindAndName, type ConfigName } from '../model/names.ts';
import type { DeclaredBuild, Generated, Reference, Referrer, Snapshot } from '../model/snapshot.ts';
import { baseIdOf } from '../plan/families.ts';
import { endingsOf, type Scheme } from '../plan/schemes.ts';
import type { TypedName } from '../references/known-kinds.ts';
import { NameIndex } from '../references/resolve.ts';
import { summarize, type Summary } from '../references/summary.ts';
import { unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import { asGenerated } from './generated.ts';
import { isSurelyNamespaced, placed } from './sources.ts';

/** Manifests that are meant to be in the cluster, cut down like any other object. */
export interface Declared {
  /** The generated ones. They need not exist. */
  generated: readonly Generated[];
  summaries: readonly Summary[];
}

interface Placement {
  /** For an object that has none. */
  namespace: string;
  /** It is from `-n`, so an object may not have another. */
  isExplicit: boolean;
}

export function declare(
  objects: readonly JsonObject[],
  { namespace: fallback, isExplicit }: Placement,
  schemes: readonly Scheme[],
): Declared {
  const endings = endingsOf(schemes);
  const generated = new Map<string, Generated>();
  const summaries = objects.map((manifest) => {
    const { type, namespace, object } = placed(manifest, fallback);
    const summary = summarize(type, object, endings);
    const { referrer } = summary.details;
    if (isExplicit && isSurelyNamespaced(type) && namespace !== fallback)
      throw new Failure(
        `${kindAndName(referrer)} is declared for namespace "${namespace}", which does not match -n ${fallback}; leave out -n, or pass -n ${namespace}`,
      );
    const kind = configKindOf(type);
    const own = kind && asGenerated(kind, object, { schemes, vouchingLabels: [], namespaces: [] });
    if (own) generated.set(own.id, own);
    return asDeclared(referrer, summary, own ? [itself(own)] : []);
  });
  return { generated: [...generated.values()], summaries };
}

export function buildOf({ generated, summaries }: Declared): DeclaredBuild {
  const ids = generated.map(({ id }) => id);
  const generatedIds = new Set(ids);
  const index = new NameIndex(generated);
  const others = summaries.filter(({ details }) => !generatedIds.has(idOf(details.referrer)));
  const namesGenerated = ({ typedNames, mentions }: Summary): boolean =>
    typedNames.some(({ name }) => index.objectsNamed(name).length > 0) ||
    mentions.some(({ text }) => index.namesIn(text).length > 0);
  const idsOf = (some: readonly Summary[]): string[] => unique(some.map(({ details }) => idOf(details.referrer)));
  return {
    generated: ids,
    families: unique(generated.map(baseIdOf)),
    others: idsOf(others),
    users: idsOf(others.filter(namesGenerated)),
  };
}

/** What a saved plan remembers of the manifests, by id. */
export interface DeclaredNames {
  objects: string[];
  named: string[];
}

export function declaredNamesIn({ references }: Snapshot): DeclaredNames {
  const targets = (counts: (reference: Reference) => boolean): string[] =>
    [...references].flatMap(([id, found]) => (found.some(counts) ? [id] : [])).sort();
  return {
    objects: targets(({ via }) => via === 'declared'),
    named: targets(({ via, referrer }) => via !== 'declared' && referrer.role === 'declared'),
  };
}

export function summariesFrom({ objects, named }: DeclaredNames): Summary[] {
  const summaryOf = (id: string, via: TypedName['via']): Summary => {
    const name = configNameOf(id);
    const metadata = { namespace: name.namespace, name: 'declared' };
    const empty = summarize({ group: '', kind: 'plan' }, { metadata }, endingsOf([]));
    return asDeclared(empty.details.referrer, empty, [{ ...itself(name), via }]);
  };
  return [...objects.map((id) => summaryOf(id, 'declared')), ...named.map((id) => summaryOf(id, 'pod-spec'))];
}

function itself({ kind, name }: ConfigName): TypedName {
  return { kind, name, field: 'metadata.name', via: 'declared' };
}

/** An id of its own keeps a manifest apart from the live object of the same name. */
function asDeclared({ id, group, kind, namespace, name }: Referrer, summary: Summary, more: TypedName[]): Summary {
  const referrer: Referrer = { id: `declared ${id}`, group, kind, namespace, name, role: 'declared' };
  return {
    ...summary,
    details: { referrer, labelConsumers: summary.details.labelConsumers },
    typedNames: [...summary.typedNames, ...more],
  };
}
