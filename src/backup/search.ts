import type { ConfigName } from '../model/names.ts';
import { contentsOf } from './contents.ts';
import type { Origin } from './origin.ts';
import type { Run } from './reader.ts';

/** A run that deleted an object. */
export interface Deletion {
  object: ConfigName;
  run: Run;
  /** Its backup has a whole copy, which may be encrypted. */
  hasCopy: boolean;
  isEncrypted: boolean;
  origin: Origin;
}

/** In the order of the runs. One whose manifest is damaged is searched too, and one that has none comes last. */
export async function findDeletions(
  runs: readonly Run[],
  isWanted: (object: ConfigName) => boolean,
  originsOf: (runs: readonly Run[]) => Promise<(run: Run) => Origin>,
): Promise<Deletion[]> {
  const likely = runs
    .filter(({ problem, objects }) => problem !== undefined || objects.some(isWanted))
    .sort((a, b) => Number(a.isUnfinished ?? false) - Number(b.isUnfinished ?? false));
  const originOf = await originsOf(likely);
  const deletions: Deletion[] = [];
  for (const run of likely) {
    for (const { availability, ...object } of (await contentsOf(run, undefined)).objects.filter(isWanted)) {
      const isEncrypted = availability === 'encrypted';
      deletions.push({
        object,
        run,
        hasCopy: availability === 'ready' || isEncrypted,
        isEncrypted,
        origin: originOf(run),
      });
    }
  }
  return deletions;
}

/** Of one object's deletions, newest first, the one to restore from or else to tell of. */
export function bestOf(deletions: readonly Deletion[]): Deletion | undefined {
  const first = (origin: Origin, hasCopy: boolean): Deletion | undefined =>
    deletions.find((each) => each.origin === origin && each.hasCopy === hasCopy);
  return (
    first('this-cluster', true) ??
    first('unknown', true) ??
    first('this-cluster', false) ??
    first('other-cluster', true) ??
    deletions[0]
  );
}
