import { isDeepStrictEqual } from 'node:util';
import { strongestOf } from '../../model/keep-settings.ts';
import { matches, type Labels, type Selector } from '../../model/selector.ts';
import type { Generated } from '../../model/snapshot.ts';
import { groupBy } from '../../util/collections.ts';

/**
 * One member of a family for each object, however often it was saved. Whatever protects one copy protects the result.
 * `optIn` is the selector that opts objects in, and `consumers` are those by which programs load them.
 */
export function mergeDuplicates(
  objects: readonly Generated[],
  optIn: Selector,
  consumers: readonly Selector[],
): Generated[] {
  return [...groupBy(objects, ({ id }) => id).values()].flatMap((copies) => {
    const [newest, ...older] = copies.sort(
      (a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0) || Number(b.resourceVersion) - Number(a.resourceVersion),
    );
    if (!newest || older.length === 0) return copies;
    return {
      ...newest,
      labels: mergeLabels(
        copies.map(({ labels }) => labels),
        optIn,
        consumers,
      ),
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
function mergeLabels(newestFirst: readonly Labels[], optIn: Selector, consumers: readonly Selector[]): Labels {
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
