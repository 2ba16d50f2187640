// A re-check asks only about the objects that are going. So it drops the families that cannot bear on their verdicts as
// they arrive, and a real run needs little more memory than a dry run (the benchmark `tenfold`).
import { isBuiltIn, namespacesOf } from '../../model/names.ts';
import { deferredIn, toDelete, type Plan } from '../../model/plan.ts';
import { isDeclared, referencesTo, type Generated, type Snapshot } from '../../model/snapshot.ts';
import type { Config } from '../snapshot-builder.ts';
import type { ResolvedObject } from '../snapshot.ts';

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
  const bases = new Set([...toDelete(plan), ...deferredIn(plan), ...declared].map(({ family }) => family));
  const known = new Map<string, boolean>();
  const includes = (base: string): boolean => {
    // A mention of `prod-web-HASH` means `web-HASH` only if there is no object with the longer name.
    const isIncluded = known.get(base) ?? base.split('').some((_, start) => bases.has(base.slice(start)));
    known.set(base, isIncluded);
    return isIncluded;
  };
  return { namespaces: namespacesOf(toDelete(plan)), includes, objects: all.filter(({ family }) => includes(family)) };
}

/** One that may mention something, or that a container takes a setting from, is held whatever its family. */
export function isInFocus({ generated, summary, settings }: Config, focus: Focus): boolean {
  return !generated || summary !== undefined || settings !== undefined || focus.includes(generated.family);
}

/** History that names nothing in focus matters only in showing that its custom owner is a workload. */
export function unlessBareHistory(searched: ResolvedObject | undefined): ResolvedObject | undefined {
  const { role, owner } = searched?.details.referrer ?? {};
  const isBare = role === 'history' && owner && isBuiltIn(owner) && searched?.references.length === 0;
  return isBare && searched.details.labelConsumers.length === 0 ? undefined : searched;
}
