import type { MarkChange } from '../model/plan.ts';
import { isSameVersion, type Generated } from '../model/snapshot.ts';
import { chunks, unique } from '../util/collections.ts';
import { messageOf } from '../util/failure.ts';
import { objectAt, type JsonObject } from '../util/json.ts';
import { inLanes } from './delete.ts';
import type { Ledger } from './ledger.ts';
import type { Sweep } from './ports.ts';
import { within } from './put-back.ts';

/** Changes the marks of exactly the versions that were judged. One mark that fails does not stop the others. */
export async function changeMarks(
  changes: readonly MarkChange[],
  ledger: Ledger,
  sweep: Sweep,
  dryRun = false,
): Promise<void> {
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
      else ledger.record(object, await cluster.changeMark(change, found, { dryRun, signal }));
      sweep.onProgress({ step: 'marking', done: ++done, total: changes.length });
    });
  }
}

const TOUCH_PATIENCE = 20_000;

/** A sidecar serves the version that changed last, or none after a delete. No signal ends this, since that would stay so. */
export async function reloadSidecars(ledger: Ledger, { cluster, clock, touches }: Sweep): Promise<void> {
  const due = unique([...ledger.changed].flatMap((id) => touches.get(id) ?? []));
  ledger.changed.clear();
  if (due.length === 0) return;
  await within(TOUCH_PATIENCE, clock, (signal) =>
    inLanes(due, ledger, (touch) =>
      cluster.touch(touch, signal).then(
        () => void ledger.untouched.delete(touch.object),
        (error: unknown) => void ledger.untouched.set(touch.object, messageOf(error)),
      ),
    ),
  );
}
