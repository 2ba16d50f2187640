// A re-check asks only about the objects that are going. So it drops the families that cannot bear on their verdicts as
// they arrive, and a real run needs little more memory than a dry run (the benchmark `tenfold`).
import type { Resource } from '../cluster/api/list.ts';
import { isBuiltIn, namespacesOf, qualifiedKind } from '../model/names.ts';
import { deferredIn, toDelete, type Plan } from '../model/plan.ts';
import { isDeclared, referencesTo, type Generated, type Snapshot } from '../model/snapshot.ts';
import { knownKind } from '../references/known-kinds.ts';
import type { SourceRead } from './read-source.ts';
import type { ResolvedObject } from './snapshot.ts';
import type { Config } from './snapshot-builder.ts';
import { POD_SPEC_SOURCES } from './sources.ts';

export interface Focus {
  /** Where something is deleted. */
  namespaces: readonly string[];
  /** Whether the generated objects with this base name may bear on a verdict, in any namespace. */
  includes: (base: string) => boolean;
  /** Those of the first scan that do. */
  objects: readonly Generated[];
}

/** The families of what is going, and of the build. */
export function focusOf(plan: Pick<Plan, 'verdicts'>, snapshot: Snapshot): Focus {
  const all = [...snapshot.generated.values()];
  const declared = all.filter((object) => referencesTo(snapshot, object).some(isDeclared));
  const bases = new Set([...toDelete(plan), ...deferredIn(plan), ...declared].map(({ baseName }) => baseName));
  // A mention of `prod-web-HASH` means `web-HASH` only if there is no object with the longer name.
  const endsInBase = (name: string): boolean => name !== '' && (bases.has(name) || endsInBase(name.slice(1)));
  const answers = new Map<string, boolean>();
  const includes = (base: string): boolean => {
    if (!answers.has(base)) answers.set(base, endsInBase(base));
    return answers.get(base) === true;
  };
  return {
    namespaces: namespacesOf(toDelete(plan)),
    includes,
    objects: all.filter(({ baseName }) => includes(baseName)),
  };
}

/** One that may mention something, or that a container takes a setting from, is held whatever its family. */
export function isInFocus({ generated, summary, settings }: Config, focus: Focus): boolean {
  return !generated || summary !== undefined || settings !== undefined || focus.includes(generated.baseName);
}

/** History that names nothing in focus matters only in showing that its custom owner is a workload. */
export function unlessBareHistory(searched: ResolvedObject | undefined): ResolvedObject | undefined {
  const { role, owner } = searched?.details.referrer ?? {};
  const isBare = role === 'history' && owner && isBuiltIn(owner) && searched?.references.length === 0;
  return isBare && searched.details.labelConsumers.length === 0 ? undefined : searched;
}

/** The sources that a revert shows in first, and that are quick to read. */
export function workloadSources(reads: readonly SourceRead[], snapshot: Snapshot, focus: Focus): Resource[] {
  const ownerKinds = new Set([...snapshot.historyOwners.values()].map(qualifiedKind));
  // A sync that has started takes back what its tool had retired, and may be applying any object that it tracks.
  const isAnyTracked = focus.objects.some(({ tracking }) => tracking?.claims.length);
  const deployerKinds = new Set(
    isAnyTracked ? [...snapshot.deployers.values()].map(({ type }) => qualifiedKind(type)) : [],
  );
  const isWorkload = (source: Resource): boolean =>
    knownKind(source).role === 'workload' || POD_SPEC_SOURCES.includes(source) || ownerKinds.has(qualifiedKind(source));
  return reads
    .filter(({ covered }) => covered.length > 0)
    .map(({ source }) => source)
    .filter((source) => (source.namespaced && isWorkload(source)) || deployerKinds.has(qualifiedKind(source)));
}
