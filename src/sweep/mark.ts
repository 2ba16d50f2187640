import type { MarkChange } from '../model/plan.ts';
import { isSameVersion, type Generated } from '../model/snapshot.ts';
import { chunks } from '../util/collections.ts';
import { objectAt, type JsonObject } from '../util/json.ts';
import { inLanes } from './delete.ts';
import type { Ledger } from './ledger.ts';
import type { Sweep } from './ports.ts';

/** Changes the marks of exactly the versions that were judged. One mark that fails does not stop the others. */
export async function changeMarks(changes: readonly MarkChange[], ledger: Ledger, sweep: Sweep): Promise<void> {
  const { cluster, signal } = sweep;
  const isAllowed = ({ object }: MarkChange): boolean => ledger.mayChangeIn(object.namespace);
  let done = 0;
  for (const part of chunks(changes, sweep.partBytes, ({ object }) => object.totalBytes)) {
    const metadata = new Map<Generated, JsonObject>();
    const objects = part.filter(isAllowed).map(({ object }) => object);
    await cluster.fetch(objects, (object, whole) => metadata.set(object, objectAt(whole, 'metadata')), signal);
    await inLanes(part, ledger, async (change) => {
      if (!isAllowed(change)) return;
      const { object } = change;
      const found = metadata.get(object);
      if (!found) ledger.record(object, { code: 'gone' });
      else if (!isSameVersion(object, found)) ledger.record(object, { code: 'skipped', why: 'changed' });
      else ledger.record(object, await cluster.changeMark(change, found, signal));
      sweep.onProgress({ step: 'marking', done: ++done, total: changes.length });
    });
  }
}
