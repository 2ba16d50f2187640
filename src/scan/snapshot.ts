// The last step of `snapshot-builder.ts`: joins what was found in each object.
import { strongestOf, type KeepSettings } from '../model/metadata.ts';
import { idOf, type ObjectName } from '../model/names.ts';
import { referencesTo, workloadOf } from '../model/snapshot.ts';
import type {
  Deployer,
  Generated,
  LabelConsumer,
  Reference,
  Referrer,
  Snapshot,
  Unchecked,
} from '../model/snapshot.ts';
import type { Details } from '../references/summary.ts';
import { append, compareText, groupBy, unique } from '../util/collections.ts';

/** An object whose names have been matched with the generated objects. */
export interface ResolvedObject {
  details: Details;
  references: readonly Reference[];
}

/** The parts of a snapshot that do not come from the search. */
type Listed = Pick<
  Snapshot,
  'now' | 'present' | 'labeledButNotGenerated' | 'kindsRead' | 'unchecked' | 'refusedNamespaces'
>;

export function buildSnapshot(
  generated: readonly Generated[],
  searched: readonly ResolvedObject[],
  listed: Listed,
): Snapshot {
  const references = new Map<string, Reference[]>();
  const widespread = new Map<readonly string[], Reference[]>();
  const historyLimits = new Map<string, number>();
  const latestRevisions = new Map<string, number>();
  const historyOwners = new Map<string, ObjectName>();
  const workloadLabels = new Map<string, Set<string>>();
  const namespaceKeepSettings = new Map<string, KeepSettings>();
  const deployers = new Map<string, Deployer>();
  const unsearched: Unchecked[] = [];
  const revisionsWithPods = new Set(searched.map(({ details }) => details.runsOn));
  for (const { details, references: found } of new Set(searched)) {
    const { referrer, historyLimit, labelKeys = [], deployer, keepSettings, problem } = details;
    const { id, kind, namespace, name, role, owner, revision = 0 } = referrer;
    for (const reference of found) {
      if (reference.allTargets) append(widespread, reference.allTargets, reference);
      else append(references, reference.target, reference);
    }
    if (historyLimit !== undefined) historyLimits.set(id, historyLimit);
    for (const key of labelKeys)
      workloadLabels.set(namespace, (workloadLabels.get(namespace) ?? new Set<string>()).add(key));
    // Saved output may have several copies of one deployer, and any that has not settled counts.
    if (deployer && !deployers.get(id)?.withheld) deployers.set(id, deployer);
    if (keepSettings)
      namespaceKeepSettings.set(name, strongestOf([namespaceKeepSettings.get(name), keepSettings]) ?? keepSettings);
    if (problem) unsearched.push({ source: `${kind.toLowerCase()}s/${namespace}/${name}`, message: problem });
    if (revisionsWithPods.has(id)) referrer.live = true;
    if (role === 'history' && owner) {
      historyOwners.set(id, owner);
      latestRevisions.set(idOf(owner), Math.max(latestRevisions.get(idOf(owner)) ?? 0, revision));
    }
  }
  const snapshot: Snapshot = {
    ...listed,
    generated: new Map(generated.map((object) => [object.id, object])),
    references,
    labelConsumers: labelConsumersOf(searched),
    historyLimits,
    latestRevisions,
    historyOwners,
    workloadLabels,
    namespaceKeepSettings,
    deployers,
    unchecked: [...listed.unchecked, ...unsearched].sort((a, b) => compareText(a.source, b.source)),
  };
  const few = [...widespread.values()].flatMap((found) => fewOfEachSort(found, snapshot));
  for (const { allTargets = [], ...reference } of few) {
    for (const target of allTargets)
      if (target !== reference.referrer.id) append(references, target, { ...reference, target });
  }
  // The copy drops the spare room that an array gets as it grows.
  for (const [target, found] of references) references.set(target, found.toSorted(compareReferences));
  return snapshot;
}

const REFERRERS_PER_SORT = 5;

/**
 * A thousand objects may each mention a name that a thousand namespaces have (the benchmark `overlays`). Those that
 * would keep an object in the same way add nothing. Generated objects all count, unless one mention is sure to stand.
 */
function fewOfEachSort(references: readonly Reference[], snapshot: Snapshot): Reference[] {
  const isFromOutside = ({ referrer, onlyKeeps }: Reference): boolean =>
    !onlyKeeps && referrer.role !== 'declared' && !snapshot.generated.has(referrer.id);
  const isSureToStand = (reference: Reference): boolean =>
    isFromOutside(reference) ||
    (!reference.onlyKeeps && referencesTo(snapshot, reference.referrer).some(isFromOutside));
  const isKeptAnyway = references.some(isSureToStand);
  const sortOf = (reference: Reference): string => {
    const { referrer, via, isGuess, onlyKeeps, inventory } = reference;
    const { id, group, kind, role, live, managedBy } = referrer;
    if (role === 'declared' || (snapshot.generated.has(id) && !isKeptAnyway)) return id;
    const workload = workloadOf(snapshot, referrer);
    const limit = workload && (snapshot.historyLimits.get(idOf(workload)) ?? 'default');
    const howItKeeps = [via, isGuess, onlyKeeps, inventory !== undefined, isSureToStand(reference)];
    return [group, kind, live, managedBy, limit, howItKeeps].join();
  };
  return [...groupBy(references.toSorted(compareReferences), sortOf).values()].flatMap((alike) => {
    const first = unique(alike.map(({ referrer }) => referrer.id)).slice(0, REFERRERS_PER_SORT);
    return alike.filter(({ referrer }) => first.includes(referrer.id));
  });
}

const ROLE_ORDER: Record<Referrer['role'], number> = { workload: 0, other: 1, pod: 2, history: 3, declared: 4 };

/** The most telling first, and in the same order whatever order the sources were read in. */
function compareReferrers(a: Referrer, b: Referrer): number {
  return ROLE_ORDER[a.role] - ROLE_ORDER[b.role] || (b.revision ?? 0) - (a.revision ?? 0) || compareText(a.id, b.id);
}

function compareReferences(a: Reference, b: Reference): number {
  return (
    Number(a.isGuess ?? false) - Number(b.isGuess ?? false) ||
    compareReferrers(a.referrer, b.referrer) ||
    compareText(a.field, b.field)
  );
}

function labelConsumersOf(searched: readonly ResolvedObject[]): LabelConsumer[] {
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
  const alike = groupBy(consumers, ({ selector, isGuess, kinds, namespaces }) =>
    JSON.stringify([selector, isGuess, kinds, namespaces]),
  );
  return [...alike.values()].flatMap((group) => group.slice(0, 1));
}
