// Every origin of objects becomes a snapshot in the same three steps: `configReader` learns the names of the
// ConfigMaps and Secrets, `searcherFor` looks for these names in every object, and `snapshot.ts` joins the results.
import { BACKUP_TYPE } from '../model/metadata.ts';
import { configNameOf, idOf, objectNameOf, qualifiedKind } from '../model/names.ts';
import type { ConfigKind, ConfigName, GroupKind, ObjectName } from '../model/names.ts';
import { hasRequiredLabel, type Labels } from '../model/selector.ts';
import { isSameVersion } from '../model/snapshot.ts';
import type { Generated, Reference, Referrer, Snapshot, Tracking } from '../model/snapshot.ts';
import { endingsOf } from '../plan/schemes.ts';
import { danglingReferencesIn, NameIndex, referencesIn, sourceLabelsOf, sourcesOf } from '../references/resolve.ts';
import type { SourceLabel } from '../references/resolve.ts';
import { summarize, type Summary } from '../references/summary.ts';
import { settingsIn, type SidecarSettings } from '../tools/sidecar.ts';
import { sharing } from '../util/collections.ts';
import { objectAt, stringMapAt, type JsonObject } from '../util/json.ts';
import { asGenerated } from './generated.ts';
import type { Scope } from './scope.ts';
import type { ResolvedObject } from './snapshot.ts';

/** A ConfigMap or Secret after the first step. */
export interface Config {
  id: string;
  generated?: Generated;
  /** It has the label that opts in, but its name fits no scheme. */
  isLabeledOnly: boolean;
  /** What it may mention, which has to wait until all names are known. */
  summary?: Summary;
  /** Where it may have been copied from. */
  sourceLabels: readonly SourceLabel[];
  /** The few entries of its data that tell what a container loads. */
  settings?: Record<string, string>;
}

/** What has not changed since `earlier` is shared with it, since a real run holds three snapshots at once. */
export function configReader(scope: Scope, earlier?: Snapshot): (kind: ConfigKind, object: JsonObject) => Config {
  const endings = endingsOf(scope.schemes);
  const sharedLabels = sharing<Labels>();
  const sharedKeys = sharing<Generated['keys']>();
  const sharedApps = sharing<Generated['apps']>();
  const sharedTracking = sharing<Tracking>();
  const sharedSourceLabels = sharing<SourceLabel[]>();
  const namesInBuild = new Set(
    scope.declared
      ?.flatMap(({ typedNames }) => typedNames.filter(({ via }) => via === 'declared'))
      .map(({ name }) => name),
  );
  return (kind, object) => {
    if (object.type === BACKUP_TYPE) {
      // It names all that it holds, and needs none of it.
      const { namespace = '', name = '' } = stringMapAt(object, 'metadata');
      return { id: idOf({ kind, namespace, name }), isLabeledOnly: false, sourceLabels: [] };
    }
    const summary = summarize({ group: '', kind }, object, endings);
    const { id, name } = summary.details.referrer;
    const known = earlier?.generated.get(id);
    const isUnchanged = known && isSameVersion(known, objectAt(object, 'metadata'));
    const generated = isUnchanged ? known : asGenerated(kind, object, scope, namesInBuild.has(name));
    if (generated) {
      generated.labels = sharedLabels(JSON.stringify(generated.labels), generated.labels);
      generated.keys = sharedKeys(generated.keys.join(), generated.keys);
      generated.apps = sharedApps(JSON.stringify(generated.apps), generated.apps);
      generated.tracking &&= sharedTracking(JSON.stringify(generated.tracking), generated.tracking);
    }
    const sourceLabels = sourceLabelsOf(object);
    const isLabeledOnly =
      !generated && hasRequiredLabel(scope.vouchingLabels, stringMapAt(object, 'metadata', 'labels'));
    const mayMatter =
      summary.mentions.length > 0 || summary.copying?.pushedAt !== undefined || summary.details.problem !== undefined;
    return {
      id: generated?.id ?? id,
      generated,
      isLabeledOnly,
      summary: mayMatter ? summary : undefined,
      sourceLabels: sharedSourceLabels(sourceLabels.join(), sourceLabels),
      settings: settingsIn(kind, object),
    };
  };
}

/** A search gives undefined for an object that has no bearing on a plan. */
interface Searcher {
  search: (type: GroupKind, object: JsonObject) => ResolvedObject | undefined;
  searchConfig: (config: Config) => ResolvedObject | undefined;
  /** What the scope's declared manifests name. */
  declared: ResolvedObject[];
}

/** `present` has the ids of all ConfigMaps and Secrets. */
export function searcherFor(
  generated: readonly Generated[],
  present: ReadonlySet<string>,
  isNamespaced: ReadonlyMap<string, boolean>,
  scope: Scope,
  settings?: SidecarSettings,
): Searcher {
  const searchedFor = (scope.alsoSearched ?? []).filter(({ id }) => !present.has(id)).concat(generated);
  const targets = { index: new NameIndex(searchedFor), present, isNamespaced };
  const schemesInUse = new Set(searchedFor.map(({ scheme }) => scheme));
  const endings = endingsOf(scope.schemes.filter(({ name }) => schemesInUse.has(name) || schemesInUse.has(undefined)));
  const sharedField = sharing<string>();
  const sharedKeys = sharing<readonly string[]>();
  const sharedPod = sharing<ResolvedObject>();
  const sharedOwner = sharing<ObjectName>();

  const resolve = (summary: Summary, more: readonly Reference[] = []): ResolvedObject | undefined => {
    const { details } = summary;
    const { referrer } = details;
    const references = referencesIn(summary, targets).concat(
      more,
      scope.findsMissing && referrer.role !== 'declared' ? danglingReferencesIn(summary, targets) : [],
    );
    const { historyLimit, labelKeys, deployer, keepSettings, paramKind, problem } = details;
    const matters =
      references.length > 0 ||
      details.labelConsumers.length > 0 ||
      referrer.role === 'history' ||
      (historyLimit ?? labelKeys ?? deployer ?? keepSettings ?? paramKind ?? problem) !== undefined;
    if (!matters) return undefined;
    details.labelKeys &&= sharedKeys(details.labelKeys.join(), details.labelKeys);
    for (const reference of references) reference.field = sharedField(reference.field, reference.field);
    if (referrer.owner && isNamespaced.get(qualifiedKind(referrer.owner)) === false) referrer.owner.namespace = '';
    referrer.owner &&= sharedOwner(idOf(referrer.owner), referrer.owner);
    const searched = { details, references };
    if (scope.isDetailed || referrer.role !== 'pod' || !referrer.owner) return searched;
    // One pod stands for all of its controller's that name the same objects (the benchmark `pods`).
    const consumed = details.labelConsumers.map(({ selector, namespaces }) => [selector, namespaces]);
    const named = references.map(({ target, via, isGuess, optional }) => [target, via, isGuess, optional]);
    const likeness = [idOf(referrer.owner), referrer.finished, details.runsOn, details.problem, named, consumed];
    return sharedPod(JSON.stringify(likeness), searched);
  };
  // kustomize gives its namespace to every custom kind, also to a cluster-scoped one.
  const inItsScope = (manifest: Summary): Summary => {
    const { details } = manifest;
    if (isNamespaced.get(qualifiedKind(details.referrer)) !== false) return manifest;
    return { ...manifest, details: { ...details, referrer: { ...details.referrer, namespace: '' } } };
  };
  return {
    search: (type, object) => resolve(summarize(type, object, endings, settings)),
    searchConfig: ({ id, summary, sourceLabels }) => {
      if (sourceLabels.length === 0) return summary && resolve(summary);
      const asReferrer = (): Referrer => summary?.details.referrer ?? { ...objectNameOf(id), id, role: 'other' };
      const sources = sourcesOf(id, sourceLabels, targets.index, asReferrer);
      if (summary) return resolve(summary, sources);
      return sources[0] && { details: { referrer: sources[0].referrer, labelConsumers: [] }, references: sources };
    },
    declared: scope.declared?.flatMap((manifest) => resolve(inItsScope(manifest)) ?? []) ?? [],
  };
}

export function generatedIn(configs: readonly Config[]): Generated[] {
  return configs.flatMap(({ generated }) => generated ?? []);
}

export function settingsAmong(configs: readonly Config[]): SidecarSettings {
  return new Map(configs.flatMap(({ id, settings }) => (settings ? [[id, settings]] : [])));
}

export function labeledIn(configs: readonly Config[]): ConfigName[] {
  return configs.filter(({ isLabeledOnly }) => isLabeledOnly).map(({ id }) => configNameOf(id));
}
