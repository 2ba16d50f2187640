import { isDeepStrictEqual } from 'node:util';
import { resourceName } from '../../cluster/api/list.ts';
import { strongestOf } from '../../model/metadata.ts';
import { configKindOf, includesNamespace, isBuiltIn, qualifiedKind, resourceOf } from '../../model/names.ts';
import type { GroupKind } from '../../model/names.ts';
import { matches, type Labels, type Selector } from '../../model/selector.ts';
import type { Generated, Snapshot, Unchecked } from '../../model/snapshot.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { skippedBy, skippedSecrets, type Scope } from '../scope.ts';
import { buildSnapshot } from '../snapshot.ts';
import { configReader, generatedIn, labeledIn, searcherFor, settingsAmong } from '../snapshot-builder.ts';
import { covers, isIgnored, NOT_IN_INPUT, placed, REQUIRED_SOURCES, skippedSource, type Placed } from '../sources.ts';
import type { SavedOutput } from './saved-output.ts';

/** The same snapshot as a cluster would give, from objects that were saved. */
export function scanObjects(
  objects: readonly JsonObject[],
  scope: Scope,
  now: number,
  { listed, unread }: Omit<SavedOutput, 'objects'> = { listed: [], unread: [] },
): Snapshot {
  const skipped = skippedSecrets(scope);
  const [namespace] = scope.namespaces === 'all' ? [] : scope.namespaces;
  const all = distinct(objects.map((object) => placed(object, namespace ?? 'default')));
  if (all.length === 0) throw nothingIn(unread);
  if (namespace !== undefined && !all.some((each) => each.namespace === namespace))
    throw new Failure(
      `the input has nothing in namespace "${namespace}"; check -n, or leave it out to see every namespace`,
    );
  const isSkipped = (type: GroupKind): boolean =>
    !isBuiltIn(type) && scope.skipSources.some((skip) => covers(skip, { ...type, resource: resourceOf(type.kind) }));
  const isElsewhere = ({ type, namespace: own }: Placed): boolean =>
    isBuiltIn(type) && own !== '' && !includesNamespace(scope.namespaces, own);
  const isSkippedSecret = (type: GroupKind): boolean => skipped !== undefined && configKindOf(type) === 'Secret';
  const isLeftOut = ({ type }: Placed): boolean =>
    isIgnored(type.group) || isIgnored(qualifiedKind(type)) || isSkipped(type) || isSkippedSecret(type);
  const read = all.filter((each) => !isLeftOut(each) && !(scope.reach === 'skips-others' && isElsewhere(each)));

  const readConfig = configReader(scope);
  const configs = read.flatMap(({ type, object }) => {
    const kind = configKindOf(type);
    return kind ? [readConfig(kind, object)] : [];
  });
  const generated = generatedIn(configs);
  const present = new Set(configs.map(({ id }) => id));
  const { search, searchConfig, declared } = searcherFor(
    [...new Map(generated.map((object) => [object.id, object])).values()],
    present,
    new Map(all.map((each) => [qualifiedKind(each.type), each.namespace !== ''])),
    scope,
    settingsAmong(configs),
  );
  const searched = [
    ...declared,
    ...configs.flatMap((config) => searchConfig(config) ?? []),
    ...read.flatMap(({ type, object }) => (configKindOf(type) ? [] : (search(type, object) ?? []))),
  ];

  const consumers = searched.flatMap(({ details }) => details.labelConsumers.map(({ selector }) => selector));
  const kindsSeen = new Set([...all.map(({ type }) => type), ...listed].map(qualifiedKind));
  const skippedKinds = new Map(
    all
      .filter(({ type }) => isSkipped(type))
      .map(({ type }) => [qualifiedKind(type), skippedSource(`${resourceOf(type.kind)}.${type.group}`)]),
  );
  // Of two copies of a workload, the last sets the limit.
  searched.sort((a, b) => (a.details.historyLimit ?? 0) - (b.details.historyLimit ?? 0));
  return buildSnapshot(mergeDuplicates(generated, scope.vouchingLabels, consumers), searched, {
    now,
    present,
    labeledButNotGenerated: labeledIn([...new Map(configs.map((config) => [config.id, config])).values()]),
    refusedNamespaces: new Set(),
    kindsRead: new Map(
      [...kindsSeen]
        .filter((kind) => !(skipped && kind === 'Secret') && !skippedKinds.has(kind))
        .map((kind) => [kind, scope.reach === 'skips-others' ? scope.namespaces : 'all']),
    ),
    unchecked: [...missingKinds(kindsSeen, scope), ...unread, ...skippedBy(scope), ...skippedKinds.values()],
  });
}

/** Copies that differ all stay, since each may name something else. */
function distinct(objects: readonly Placed[]): Placed[] {
  return [...groupBy(objects, ({ id }) => id).values()].flatMap((copies) =>
    copies.filter(({ object }, index) => index === 0 || !isDeepStrictEqual(object, copies[index - 1]?.object)),
  );
}

function missingKinds(seen: ReadonlySet<string>, scope: Scope): Unchecked[] {
  const missing = REQUIRED_SOURCES.filter((source) => !seen.has(qualifiedKind(source))).map((source) => ({
    source: resourceName(source),
    message: NOT_IN_INPUT,
  }));
  // People leave Secrets out of a file on purpose, so that counts as skipped and satisfies `--strict`.
  const lacksSecrets = !seen.has('Secret') && !skippedSecrets(scope);
  return lacksSecrets ? [...missing, { source: 'secrets', message: NOT_IN_INPUT, skipped: true }] : missing;
}

function nothingIn([first]: readonly Unchecked[]): Failure {
  const cause = first ? ` that can be read (${first.source}: ${first.message})` : '';
  return new Failure(`the input has no Kubernetes objects${cause}; save them with kubectl get -o yaml`);
}

/**
 * One member of a family for each object, however often it was saved. Whatever protects one copy protects the result.
 * `optIn` is the selector that opts objects in, and `consumers` are those by which programs load them.
 */
function mergeDuplicates(objects: readonly Generated[], optIn: Selector, consumers: readonly Selector[]): Generated[] {
  return [...groupBy(objects, ({ id }) => id).values()].flatMap((copies) => {
    const [newest, ...older] = copies.sort(
      (a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0) || Number(b.resourceVersion) - Number(a.resourceVersion),
    );
    if (!newest || older.length === 0) return copies;
    return {
      ...newest,
      labels: mergeLabels(copies, optIn, consumers),
      keys: newest.keys.filter((key) => older.every(({ keys }) => keys.includes(key))),
      changedAfterBuild: copies.every(({ changedAfterBuild }) => changedAfterBuild),
      verified: copies.every(({ verified }) => verified),
      keepSettings: strongestOf(copies.map(({ keepSettings }) => keepSettings)),
      pushesCopies: copies.some(({ pushesCopies }) => pushesCopies),
      mayHaveCopies: copies.some(({ mayHaveCopies }) => mayHaveCopies),
      tracking: mergeTracking(copies),
      mark: copies.every(({ mark }) => mark?.since === newest.mark?.since) ? newest.mark : undefined,
      ownership: copies.find(({ ownership }) => ownership)?.ownership,
      protectedType: copies.find(({ protectedType }) => protectedType)?.protectedType,
    };
  });
}

/** Copies that disagree on who deployed the object are no evidence. */
function mergeTracking(copies: readonly Generated[]): Generated['tracking'] {
  const all = copies.map(({ tracking }) => tracking);
  if (all.every((each) => isDeepStrictEqual(each, all[0]))) return all[0];
  return {
    claims: [],
    isTracked: all.some((each) => each?.isTracked),
    hasKeepMarker: all.some((each) => each?.hasKeepMarker),
  };
}

/** All the labels. Where the copies disagree, the one that is consumed or not opted in wins. */
function mergeLabels(copies: readonly Generated[], optIn: Selector, consumers: readonly Selector[]): Labels {
  const newestFirst = copies.map(({ labels }) => labels);
  const notOptedIn = newestFirst.find((labels) => !matches(optIn, labels));
  const consumed = newestFirst.find((labels) => consumers.some((selector) => matches(selector, labels)));
  const entries = [...newestFirst.toReversed(), consumed ?? {}].flatMap((labels) => Object.entries(labels));
  if (!notOptedIn) return Object.fromEntries(entries);
  const optsIn = ([name]: [string, string]): boolean => optIn.some(({ key }) => key === name);
  return Object.fromEntries([
    ...entries.filter((entry) => !optsIn(entry)),
    ...Object.entries(notOptedIn).filter(optsIn),
  ]);
}
