import { changeMark, touch } from '../cluster/api/marks.ts';
import type { MarkChange } from '../model/plan.ts';
import { isSameVersion } from '../model/snapshot.ts';
import { chunks, unique } from '../util/collections.ts';
import { messageOf } from '../util/failure.ts';
import { objectAt } from '../util/json.ts';
import { within } from '../util/waiting.ts';
import type { Sweep } from './cluster.ts';
import { inLanes } from './delete.ts';
import type { Ledger } from './ledger.ts';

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
    const objects = part.filter(isAllowed).map(({ object }) => object);
    const metadata = await cluster.fetch(objects, (whole) => objectAt(whole, 'metadata'), signal);
    await inLanes(part, ledger, async (change) => {
      if (!isAllowed(change)) return;
      const { object } = change;
      const found = metadata.get(object);
      if (!found) ledger.record(object, { code: 'gone' });
      else if (!isSameVersion(object, found)) ledger.record(object, { code: 'skipped', why: 'changed' });
      else ledger.record(object, await changeMark(cluster.client, change, found, { dryRun, signal }));
      sweep.onProgress(`Marked ${++done} of ${changes.length}`);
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
    inLanes(due, ledger, (version) =>
      touch(cluster.client, version, signal).then(
        () => void ledger.untouched.delete(version.object),
        (error: unknown) => void ledger.untouched.set(version.object, messageOf(error)),
      ),
    ),
  );
}
