// A family is the versions of one generator. Two teams may both call theirs `config`, so a base name is not enough.
import type { KeepSettings } from '../model/metadata.ts';
import { idOf, type ObjectName } from '../model/names.ts';
import type { Family, Limit, Pin, Policy, Unread } from '../model/plan.ts';
import { referencesTo, workloadOf, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { append, compareText, groupBy, unique } from '../util/collections.ts';
import { guessLoadingLabel } from './loaded.ts';

/** The same for namesakes. The space sorts before every character of a name, so `web` comes before `web-2`. */
export function baseIdOf(object: Pick<Generated, 'namespace' | 'kind' | 'baseName' | 'scheme'>): string {
  return `${object.namespace} ${object.kind} ${object.baseName} ${object.scheme}`;
}

/** The families with the base names of these objects. `usesOf` gives the references that make an object "referenced". */
export function familiesOf(
  objects: readonly Generated[],
  snapshot: Snapshot,
  policy: Policy,
  usesOf: (object: Generated) => Reference[],
): Family[] {
  const wanted = new Set(objects.map(({ id }) => id));
  const unreadFor = signsOfUnread(snapshot);
  return [...groupBy(snapshot.generated.values(), baseIdOf)]
    .filter(([, namesakes]) => namesakes.some(({ id }) => wanted.has(id)))
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, namesakes]) => {
      namesakes.sort(newestFirst);
      const isBaseNameInUse = namesakes.some((object) => usesOf(object).length > 0);
      return splitByGenerator(namesakes, snapshot, policy).map((members) => {
        const uses = members.map(usesOf);
        const current = members.filter((_, index) => uses[index]?.some(makesCurrent));
        const allUses = uses.flat();
        const { limit, pin } = limitOf({ all: members, current, uses: allUses }, snapshot, policy);
        const unreferenced = members.filter((_, index) => uses[index]?.length === 0);
        const oldReferenced = uses.filter(
          (references) => references.some(({ isGuess }) => !isGuess) && !references.some(makesCurrent),
        );
        const placesLeft = Math.max(0, limit.revisions - oldReferenced.length);
        return {
          members,
          namesakes,
          isBaseNameInUse,
          declared: current.filter((object) => referencesTo(snapshot, object).some(({ via }) => via === 'declared')),
          limit,
          pin,
          withinLimit: new Set(unreferenced.slice(0, placesLeft)),
          orphaned: unreferenced.length === members.length,
          loadedBy: guessLoadingLabel(members, allUses, snapshot),
          unread: unreadFor(members, allUses),
        };
      });
    });
}

/** Gives, for a family, the first sign that a source which was not read concerns it. */
function signsOfUnread(snapshot: Snapshot): (members: Generated[], uses: Reference[]) => Unread | undefined {
  const { unchecked, refusedNamespaces } = snapshot;
  const lacksSecrets = unchecked.some(({ source }) => source === 'secrets');
  // Such a source is one object that could not be searched, mostly a Helm release.
  const unsearched = groupBy(unchecked, ({ source }) => /^(?:secrets|configmaps)\/([^/]+)\//.exec(source)?.[1]);
  return ([first], uses) => {
    const namespace = first?.namespace ?? '';
    if (refusedNamespaces.has(namespace)) return { what: 'its-namespace' };
    const workload = lacksSecrets && uses.find(({ referrer }) => referrer.managedBy === 'helm')?.referrer;
    if (workload) return { what: 'helm-releases', workload };
    const source = unsearched.get(namespace)?.[0]?.source;
    return source === undefined ? undefined : { what: 'one-object', source };
  };
}

function makesCurrent({ referrer }: Reference): boolean {
  return referrer.role !== 'pod' && referrer.role !== 'history';
}

/** An object without a creation time comes last, so that it takes no other's place; a rule keeps it. */
export function newestFirst(a: Generated, b: Generated): number {
  return (
    (b.firstCreatedAt ?? 0) - (a.firstCreatedAt ?? 0) ||
    // By length and then as text, since a resourceVersion may be beyond 2^53.
    b.firstVersion.length - a.firstVersion.length ||
    compareText(b.firstVersion, a.firstVersion) ||
    compareText(b.name, a.name)
  );
}

/** Splits by app and then by data keys, and joins what the revisions of one workload use. Keeps the order. */
export function splitByGenerator(namesakes: Generated[], snapshot: Snapshot, policy: Policy): Generated[][] {
  // Equal sets of keys and of apps are mostly one instance, so the usual case is quick (the benchmark `usual`).
  const [first] = namesakes;
  if (!first || namesakes.every(({ keys, apps }) => keys === first.keys && apps === first.apps)) return [namesakes];

  const apps = splitByApp(namesakes);
  const userVouches = policy.namedFamilies.includes(first.baseName);
  const families = userVouches ? apps : apps.flatMap(splitByKeys);
  return joinOverlapping(namesakes, [...families, ...successiveVersions(namesakes, snapshot)]);
}

/** A version that could be from several apps, as one without labels, joins an app only if no other has its keys. */
function splitByApp(namesakes: readonly Generated[]): Generated[][] {
  const groups = [...groupBy(namesakes, ({ apps }) => JSON.stringify(apps)).values()];
  const mayBeOneApp = ([a]: Generated[], [b]: Generated[]): boolean =>
    Object.entries(a?.apps ?? {}).every(([namedBy, app]) => (b?.apps[namedBy] ?? app) === app);
  const matching = (group: Generated[]): Generated[][] => groups.filter((other) => mayBeOneApp(group, other));
  const isClear = (group: Generated[]): boolean =>
    matching(group).every((one, _, all) => all.every((other) => mayBeOneApp(one, other)));

  const clear = new Set<Generated[]>(groups.filter(isClear));
  const sameApp = [...clear].map((group) => matching(group).flatMap((other) => (clear.has(other) ? other : [])));
  const apps = joinOverlapping([...clear].flat(), sameApp);
  const unclear = groups.filter((group) => !clear.has(group)).flatMap(splitByKeys);
  const joined = unclear.map((versions) => {
    const keys = new Set(versions.flatMap(keysOf));
    const fitting = apps.filter(
      (app) => app.every((each) => mayBeOneApp(versions, [each])) && app.flatMap(keysOf).some((key) => keys.has(key)),
    );
    return fitting.length === 1 ? [...versions, ...fitting.flat()] : versions;
  });
  return joinOverlapping(namesakes, [...apps, ...joined]);
}

function splitByKeys(objects: readonly Generated[]): Generated[][] {
  const byKey = new Map<string, Generated[]>();
  for (const object of objects) for (const key of keysOf(object)) append(byKey, key, object);
  return joinOverlapping(objects, [...byKey.values()]);
}

/** Objects without data, as in saved output that was stripped of it, count as having one key in common. */
function keysOf({ keys }: Generated): readonly string[] {
  return keys.length > 0 ? keys : [''];
}

/** For each workload, the versions that its revisions use. One that uses two at once has two generators, and shows nothing. */
function successiveVersions(namesakes: readonly Generated[], snapshot: Snapshot): Generated[][] {
  const isByRevision = ({ referrer: { role }, field, isGuess }: Reference): boolean =>
    (role === 'workload' || role === 'history') && !isGuess && !/^(metadata|status)\b/.test(field);
  const uses = namesakes.flatMap((object) =>
    referencesTo(snapshot, object)
      .filter(isByRevision)
      .map(({ referrer }) => ({ object, referrer })),
  );
  const objectsIn = (some: typeof uses): Generated[] => unique(some.map(({ object }) => object));
  // By instance and not by id: in merged snapshots, each read of a workload is a revision of its own.
  const usesOneAtATime = (ofWorkload: typeof uses): boolean =>
    [...groupBy(ofWorkload, ({ referrer }) => referrer).values()].every((some) => objectsIn(some).length === 1);
  const byWorkload = groupBy(uses, ({ referrer }) => idOf(referrer.owner ?? referrer));
  return [...byWorkload.values()].filter(usesOneAtATime).map(objectsIn);
}

/** Groups the objects so that those of each set are together, also through other sets. Keeps the order. */
function joinOverlapping(objects: readonly Generated[], sets: readonly Generated[][]): Generated[][] {
  const groupOf = new Map(objects.map((object) => [object, [object]]));
  for (const set of sets) {
    const [largest = [], ...others] = unique(set.map((object) => groupOf.get(object) ?? [])).sort(
      (a, b) => b.length - a.length,
    );
    for (const object of others.flat()) {
      largest.push(object);
      groupOf.set(object, largest);
    }
  }
  return [...groupBy(objects, (object) => groupOf.get(object)).values()];
}

// How many old versions a family keeps, and who says so.

const DEFAULT_LIMIT: Limit = { revisions: 10, from: 'default' };

interface Members {
  /** Newest first. */
  all: readonly Generated[];
  current: readonly Generated[];
  uses: readonly Reference[];
}

/** The family's own setting comes before its Namespace's. Beside `--keep` the larger wins, and either replaces `revisionHistoryLimit`. */
function limitOf(members: Members, snapshot: Snapshot, { keep }: Policy): { limit: Limit; pin?: Pin } {
  const { all, current, uses } = members;
  const namespace = all[0]?.namespace ?? '';
  const ofNamespace = settingsOn(
    { group: '', kind: 'Namespace', namespace: '', name: namespace },
    snapshot.namespaceKeepSettings.get(namespace),
  );
  const ofMember = ({ kind, name, keepSettings }: Generated): SettingsOn[] =>
    settingsOn({ group: '', kind, namespace, name }, keepSettings);

  const own = [...all.slice(0, 1), ...current]
    .flatMap(ofMember)
    .filter(({ keepVersions }) => keepVersions !== undefined);
  const inherited = own.length > 0 ? [] : ofNamespace;
  const limits = [...own, ...inherited].flatMap(({ on, keepVersions }): Limit[] =>
    keepVersions === undefined ? [] : [{ revisions: keepVersions, from: on, isKeepVersions: true }],
  );
  if (keep !== undefined) limits.push({ revisions: keep, from: '--keep' });
  const [largest] = limits.sort((a, b) => b.revisions - a.revisions);

  const pinned = ofNamespace.find((settings) => settings.pinned);
  const typo = [...all.flatMap(ofMember), ...inherited].find(({ mistyped }) => mistyped !== undefined);
  return {
    limit: largest ?? limitOfWorkloads(uses, snapshot),
    pin: pinned ? { on: pinned.on } : typo && { on: typo.on, mistyped: typo.mistyped },
  };
}

type SettingsOn = KeepSettings & { on: ObjectName };

function settingsOn(on: ObjectName, keepSettings: KeepSettings | undefined): SettingsOn[] {
  return keepSettings ? [{ ...keepSettings, on }] : [];
}

/** Somebody set this limit for cfg-gc, so it holds for what is retired too. */
export function isChosen({ from, isKeepVersions = false }: Limit): boolean {
  return from === '--keep' || isKeepVersions;
}

/** The largest `revisionHistoryLimit` among the workloads that name a member. */
function limitOfWorkloads(references: readonly Reference[], snapshot: Snapshot): Limit {
  const limits = references.flatMap(({ referrer, isGuess }) => {
    const workload = workloadOf(snapshot, referrer);
    if (!workload) return [];
    const id = idOf(workload);
    const revisions = snapshot.historyLimits.get(id) ?? DEFAULT_LIMIT.revisions;
    return [{ id, isGuess, limit: { revisions: revisions < 0 ? Infinity : revisions, from: workload } }];
  });
  const [largest] = limits.sort((a, b) => b.limit.revisions - a.limit.revisions || compareText(a.id, b.id));
  // A workload that only may mean this family can raise its limit, but not lower it.
  const isSure = limits.some(({ isGuess }) => !isGuess);
  return largest && (isSure || largest.limit.revisions > DEFAULT_LIMIT.revisions) ? largest.limit : DEFAULT_LIMIT;
}
