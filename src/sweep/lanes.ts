import pLimit from 'p-limit';
import type { Generated } from '../model/snapshot.ts';
import { groupBy, unique } from '../util/collections.ts';
import type { Ledger } from './ledger.ts';

/** Writes cost a server more than reads, and get no faster with more at once. */
const LANES = 16;

/**
 * Makes changes side by side. Among several namespaces, the first change for each namespace and kind goes ahead of the
 * others there, so a webhook that hangs takes up one lane and not all. An error stops the run, and what is under way
 * still ends.
 */
export async function inLanes<T>(
  changes: readonly T[],
  objectOf: (change: T) => Generated | undefined,
  ledger: Ledger,
  make: (change: T) => Promise<void>,
): Promise<void> {
  const lanes = pLimit(LANES);
  const makeAll = async (some: readonly T[]): Promise<void> => {
    await lanes.map(some, (change) => make(change).catch((error: unknown) => ledger.stop(error)));
  };
  if (unique(changes.map((change) => objectOf(change)?.namespace)).length === 1) return makeAll(changes);
  const places = groupBy(changes, (change) => `${objectOf(change)?.namespace}/${objectOf(change)?.kind}`);
  await Promise.all([...places.values()].map((all) => makeAll(all.slice(0, 1)).then(() => makeAll(all.slice(1)))));
}
