// Every origin of objects becomes a snapshot in the same three steps: `configReader` learns the names of the
// ConfigMaps and Secrets, `searcherFor` looks for these names in every object, and `buildSnapshot` joins the results.
import { BACKUP_TYPE } from '../model/metadata-keys.ts';
import {
  configNameOf,
  idOf,
  qualifiedKind,
  type ConfigKind,
  type ConfigName,
  type GroupKind,
  type ObjectName,
} from '../model/names.ts';
import { hasRequiredLabel, type Labels } from '../model/selector.ts';
import {
  isSameVersion,
  type Generated,
  type LabelConsumer,
  type Reference,
  type Referrer,
  type Snapshot,
  type Unchecked,
} from '../model/snapshot.ts';
import { endingsOf } from '../plan/schemes.ts';
import type { Release } from '../tools/helm.ts';
import { NameIndex } from '../references/name-index.ts';
import { danglingReferencesIn, referencesIn } from '../references/resolve.ts';
import { summarize, type Details, type Summary } from '../references/summary.ts';
import { append, compareText, groupBy, sharing } from '../util/collections.ts';
import { objectAt, stringMapAt, type JsonObject } from '../util/json.ts';
import { asGenerated } from './generated.ts';
import type { Scope } from './scope.ts';

/** A ConfigMap or Secret after the first step. */
export interface Config {
  id: string;
  generated?: Generated;
  /** It has the label that opts in, but its name fits no scheme. */
  isLabeledOnly: boolean;
  /** What it may mention, which has to wait until all names are known. */
  summary?: Summary;
}

/** An object after the second step. */
export interface Searched {
  details: Details;
  references: readonly Reference[];
}

/** What has not changed since `earlier` is shared with it, since a real run holds three snapshots at once. */
export function configReader(
  scope: Scope,
  earlier?: Snapshot,
): (kind: ConfigKind, object: JsonObject, release?: Release) => Config {
  const endings = endingsOf(scope.schemes);
  const sharedLabels = sharing<Labels>();
  return (kind, object, release) => {
    if (object.type === BACKUP_TYPE) {
      // It names all that it holds, and needs none of it.
      const { namespace = '', name = '' } = stringMapAt(object, 'metadata');
      return { id: idOf({ kind, namespace, name }), isLabeledOnly: false };
    }
    const summary = summarize({ group: '', kind }, object, endings, release);
    const known = earlier?.generated.get(summary.details.referrer.id);
    const isUnchanged = known && isSameVersion(known, objectAt(object, 'metadata'));
    const generated = isUnchanged ? known : asGenerated(kind, object, scope);
    if (generated) generated.labels = sharedLabels(JSON.stringify(generated.labels), generated.labels);
    const isLabeledOnly =
      !generated && hasRequiredLabel(scope.vouchingLabels, stringMapAt(object, 'metadata', 'labels'));
    const mayMatter = summary.mentions.length > 0 || summary.isPushedCopy || summary.details.problem !== undefined;
    return {
      id: generated?.id ?? summary.details.referrer.id,
      generated,
      isLabeledOnly,
      summary: mayMatter ? summary : undefined,
    };
  };
}

/** A search gives undefined for an object that has no bearing on a plan. */
export interface Searcher {
  search: (type: GroupKind, object: JsonObject) => Searched | undefined;
  searchConfig: (config: Config) => Searched | undefined;
  /** What the scope's declared manifests name. */
  declared: Searched[];
}

/** `present` has the ids of all ConfigMaps and Secrets. */
export function searcherFor(
  generated: readonly Generated[],
  present: ReadonlySet<string>,
  isNamespaced: ReadonlyMap<string, boolean>,
  scope: Scope,
): Searcher {
  const targets = (scope.alsoSearched ?? []).filter(({ id }) => !present.has(id)).concat(generated);
  const inventory = { index: new NameIndex(targets), present, isNamespaced };
  const schemesInUse = new Set(targets.map(({ scheme }) => scheme));
  const endings = endingsOf(scope.schemes.filter(({ name }) => schemesInUse.has(name) || schemesInUse.has(undefined)));
  const sharedField = sharing<string>();
  const sharedPod = sharing<Searched>();
  const sharedOwner = sharing<ObjectName>();

  const resolve = (summary: Summary): Searched | undefined => {
    const { details } = summary;
    const { referrer } = details;
    const references = referencesIn(summary, inventory).concat(
      scope.isDetailed && referrer.role !== 'declared' ? danglingReferencesIn(summary, inventory) : [],
    );
    const matters =
      references.length > 0 ||
      details.labelConsumers.length > 0 ||
      referrer.role === 'history' ||
      (details.historyLimit ?? details.paramKind ?? details.problem) !== undefined;
    if (!matters) return undefined;
    for (const reference of references) reference.field = sharedField(reference.field, reference.field);
    if (referrer.owner && isNamespaced.get(qualifiedKind(referrer.owner)) === false) referrer.owner.namespace = '';
    referrer.owner &&= sharedOwner(idOf(referrer.owner), referrer.owner);
    const searched = { details, references };
    if (scope.isDetailed || referrer.role !== 'pod' || !referrer.owner) return searched;
    // One pod stands for all of its controller's that name the same objects (the benchmark `pods`).
    const consumed = details.labelConsumers.map(({ selector, namespaces }) => [selector, namespaces]);
    const named = references.map(({ target, via, far }) => [target, via, far]);
    return sharedPod(
      JSON.stringify([idOf(referrer.owner), details.runsOn, details.problem, named, consumed]),
      searched,
    );
  };
  return {
    search: (type, object) => resolve(summarize(type, object, endings)),
    searchConfig: ({ summary }) => summary && resolve(summary),
    declared: scope.declared?.flatMap((summary) => resolve(summary) ?? []) ?? [],
  };
}

export function generatedIn(configs: readonly Config[]): Generated[] {
  return configs.flatMap(({ generated }) => generated ?? []);
}

export function labeledIn(configs: readonly Config[]): ConfigName[] {
  return configs.filter(({ isLabeledOnly }) => isLabeledOnly).map(({ id }) => configNameOf(id));
}

export interface SnapshotParts {
  now: number;
  generated: readonly Generated[];
  present: ReadonlySet<string>;
  labeledButNotGenerated?: readonly ConfigName[];
  searched: readonly Searched[];
  unchecked: readonly Unchecked[];
}

export function buildSnapshot({
  now,
  generated,
  present,
  labeledButNotGenerated = [],
  searched,
  unchecked,
}: SnapshotParts): Snapshot {
  const references = new Map<string, Reference[]>();
  const historyLimits = new Map<string, number>();
  const latestRevisions = new Map<string, number>();
  const historyOwners = new Map<string, ObjectName>();
  const unsearched: Unchecked[] = [];
  const revisionsWithPods = new Set(searched.map(({ details }) => details.runsOn));
  for (const { details, references: found } of new Set(searched)) {
    const { referrer, historyLimit, problem } = details;
    const { id, kind, namespace, name, role, owner, revision = 0 } = referrer;
    for (const reference of found) append(references, reference.target, reference);
    if (historyLimit !== undefined) historyLimits.set(id, historyLimit);
    if (problem) unsearched.push({ source: `${kind.toLowerCase()}s/${namespace}/${name}`, message: problem });
    if (revisionsWithPods.has(id)) referrer.live = true;
    if (role === 'history' && owner) {
      historyOwners.set(id, owner);
      latestRevisions.set(idOf(owner), Math.max(latestRevisions.get(idOf(owner)) ?? 0, revision));
    }
  }
  // The copy drops the spare room that an array gets as it grows.
  for (const [target, found] of references) references.set(target, found.toSorted(compareReferences));
  return {
    now,
    generated: new Map(generated.map((object) => [object.id, object])),
    present,
    labeledButNotGenerated,
    references,
    labelConsumers: labelConsumersOf(searched),
    historyLimits,
    latestRevisions,
    historyOwners,
    unchecked: [...unchecked, ...unsearched].sort((a, b) => compareText(a.source, b.source)),
  };
}

const ROLE_ORDER: Record<Referrer['role'], number> = { workload: 0, other: 1, pod: 2, history: 3, declared: 4 };

/** The most telling first, and in the same order whatever order the sources were read in. */
function compareReferrers(a: Referrer, b: Referrer): number {
  return ROLE_ORDER[a.role] - ROLE_ORDER[b.role] || (b.revision ?? 0) - (a.revision ?? 0) || compareText(a.id, b.id);
}

function compareReferences(a: Reference, b: Reference): number {
  return (
    Number(a.far ?? false) - Number(b.far ?? false) ||
    compareReferrers(a.referrer, b.referrer) ||
    compareText(a.field, b.field)
  );
}

function labelConsumersOf(searched: readonly Searched[]): LabelConsumer[] {
  const paramKinds = new Map(
    searched.flatMap(({ details: { referrer, paramKind } }) => (paramKind ? [[referrer.id, paramKind]] : [])),
  );
  const consumers = searched
    .flatMap(({ details }) => details.labelConsumers)
    .map(({ policy = '', ...consumer }) => ({
      ...consumer,
      kinds: consumer.kinds.filter((kind) => (paramKinds.get(policy) ?? kind) === kind),
    }))
    .sort((a, b) => compareReferrers(a.referrer, b.referrer));
  // A workload's pods and history all repeat its sidecar.
  const alike = groupBy(consumers, ({ selector, kinds, namespaces }) => JSON.stringify([selector, kinds, namespaces]));
  return [...alike.values()].flatMap((group) => group.slice(0, 1));
}
