import { configNameOf, idOf, type ConfigKind, type ConfigName } from '../model/names.ts';
import type { Selection } from '../model/plan.ts';
import { isIdleHistory, isLatestRevision, referencesTo, rootOf, unreadKind } from '../model/snapshot.ts';
import type { Reference, Snapshot } from '../model/snapshot.ts';
import { compareText } from '../util/collections.ts';
import { matchesWildcard } from '../util/text.ts';
import { baseIdOf } from './families.ts';
import { selectsNamespace } from './plan.ts';
import type { Scheme } from './schemes.ts';

/** A pod spec that needs an object which does not exist. */
export interface Breakage {
  missing: ConfigName;
  impact: 'live' | 'rollback';
  reference: Reference;
}

export interface MissingObject extends ConfigName {
  id: string;
  /** The `baseIdOf` that it may have had, under each scheme. */
  baseIds: readonly string[];
}

/** Live ones first. */
export function findBreakages(snapshot: Snapshot, counts: (missing: ConfigName) => boolean): Breakage[] {
  const breakages = [...snapshot.references].flatMap(([id, references]) => {
    const missing = configNameOf(id);
    if (snapshot.present.has(id) || !counts(missing)) return [];
    const needs = references.filter(isNeed);
    const referrerIds = new Set(needs.map(({ referrer }) => referrer.id));
    return needs
      .filter(({ referrer }, index) => referrer.id !== needs[index - 1]?.referrer.id)
      .filter(
        // The latest revision of a broken template is the same fault, not a rollback.
        ({ referrer }) => !(isLatestRevision(snapshot, referrer) && referrerIds.has(idOf(rootOf(snapshot, referrer)))),
      )
      .map((reference): Breakage => {
        return { missing, impact: isIdleHistory(reference.referrer) ? 'rollback' : 'live', reference };
      });
  });
  const rootId = ({ reference }: Breakage): string => idOf(rootOf(snapshot, reference.referrer));
  return breakages.sort(
    (a, b) =>
      compareText(a.impact, b.impact) ||
      compareText(rootId(a), rootId(b)) ||
      (b.reference.referrer.revision ?? 0) - (a.reference.referrer.revision ?? 0) ||
      compareText(a.reference.referrer.id, b.reference.referrer.id) ||
      compareText(a.reference.target, b.reference.target),
  );
}

/** Gives a test of whether a missing object had a generated name. */
export function wasGenerated(snapshot: Snapshot, schemes: readonly Scheme[]): (missing: ConfigName) => boolean {
  const baseIds = new Set([...snapshot.generated.values()].map(baseIdOf));
  const referrers = [...snapshot.references.values()].flat().map(({ referrer }) => referrer);
  const fromKapp = new Set(referrers.filter(({ managedBy }) => managedBy === 'kapp').map(({ id }) => id));
  const isFromKapp = ({ referrer }: Reference): boolean =>
    fromKapp.has(referrer.id) || fromKapp.has(idOf(rootOf(snapshot, referrer)));
  return (missing) =>
    schemes.some((scheme) => {
      const baseName = scheme.baseNameOf(missing.name);
      if (baseName === undefined) return false;
      // A marker goes with its object, so it takes a surviving version, or a workload from kapp, to show the scheme.
      if (!scheme.marker || baseIds.has(baseIdOf({ ...missing, baseName, scheme: scheme.name }))) return true;
      return scheme.name === 'kapp' && referencesTo(snapshot, { id: idOf(missing) }).some(isFromKapp);
    });
}

/** Gives the newest generated object whose base name is a missing name: what a failed rewrite by kustomize leaves. */
export function generatedFrom(snapshot: Snapshot): (missing: ConfigName) => string | undefined {
  const oldestFirst = [...snapshot.generated.values()].sort(
    (a, b) => (a.firstCreatedAt ?? 0) - (b.firstCreatedAt ?? 0),
  );
  const newest = new Map(
    oldestFirst.map(({ kind, namespace, baseName, name }) => [idOf({ kind, namespace, name: baseName }), name]),
  );
  return (missing) => newest.get(idOf(missing));
}

/** The selected kinds that were read. Of any other, nobody knows which objects exist. */
export function kindsRead(snapshot: Snapshot, { kinds }: Pick<Selection, 'kinds'>): ConfigKind[] {
  return kinds.filter((kind) => !unreadKind(snapshot, kind));
}

/** The selected objects that a pod spec needs and that do not exist, whatever their names. */
export function missingObjects(snapshot: Snapshot, selection: Selection, schemes: readonly Scheme[]): MissingObject[] {
  const kinds = kindsRead(snapshot, selection);
  const { families, declared } = selection;
  return [...snapshot.references].flatMap(([id, references]) => {
    if (snapshot.present.has(id) || !references.some(isNeed)) return [];
    const missing = configNameOf(id);
    // Its scheme went with it, and its name may be a bare base name.
    const guesses = schemes.map(({ name, baseNameOf }) => ({
      ...missing,
      scheme: name,
      baseName: baseNameOf(missing.name) ?? missing.name,
    }));
    const isSelected =
      kinds.includes(missing.kind) &&
      selectsNamespace(selection, missing.namespace) &&
      guesses.some(
        (guess) =>
          (declared?.has(baseIdOf(guess)) ?? true) &&
          (families.length === 0 || families.some((pattern) => matchesWildcard(pattern, guess.baseName))),
      );
    return isSelected ? [{ ...missing, id, baseIds: guesses.map(baseIdOf) }] : [];
  });
}

/** Without the object, a pod of this referrer cannot start. */
export function isNeed({ via, optional, referrer }: Reference): boolean {
  return via === 'pod-spec' && !optional && !referrer.finished;
}
