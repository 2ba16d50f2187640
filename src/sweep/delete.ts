import { merge } from '../model/merge.ts';
import { kindAndName, namespacesOf } from '../model/names.ts';
import { isRemoved } from '../model/outcome.ts';
import { isSameVersion, type Generated, type Reading, type Snapshot } from '../model/snapshot.ts';
import { judge } from '../plan/needed.ts';
import { chunks } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { sideBySide } from '../util/waiting.ts';
import { Ledger } from './ledger.ts';
import type { Sweep } from './ports.ts';
import type { Round } from './put-back.ts';
import type { Deleting } from './watch.ts';

const BATCH_SIZE = 500;

/** Reads every source again, and spares what has changed or is needed now. */
export async function planAgain(ledger: Ledger, sweep: Sweep): Promise<Pick<Round, 'snapshot' | 'readTime'>> {
  const startedAt = sweep.clock.now();
  const snapshot = complete(await sweep.cluster.readAll(sweep.signal));
  for (const object of ledger.pending()) {
    const found = snapshot.generated.get(object.id);
    if (!snapshot.present.has(object.id)) ledger.record(object, { code: 'gone' });
    else if (!found || !isSameVersion(object, found)) ledger.record(object, { code: 'skipped', why: 'changed' });
  }
  spareWhatIsNeeded(snapshot, ledger.going(snapshot), ledger, sweep);
  return { snapshot, readTime: sweep.clock.now() - startedAt };
}

export async function deleteInBatches(
  round: readonly Generated[],
  snapshot: Snapshot,
  ledger: Ledger,
  sweep: Sweep & Deleting,
): Promise<void> {
  const { cluster, signal } = sweep;
  const total = ledger.planned.length;
  let done = total - ledger.pending().length;
  for (const batch of chunks(ledger.pending(round), BATCH_SIZE)) {
    const latest = merge(snapshot, complete(await cluster.readWorkloads(namespacesOf(batch), signal)));
    spareWhatIsNeeded(latest, ledger.going(snapshot), ledger, sweep);
    const goingIds = new Set(ledger.going(snapshot).map(({ id }) => id));
    await sideBySide(batch, async (object) => {
      if (ledger.outcomeOf(object)) return;
      refuseIfNamed(object, latest, goingIds);
      const outcome = await cluster.delete(object, signal);
      ledger.record(object, outcome);
      if (isRemoved(outcome)) sweep.onRemoved(object);
      sweep.onProgress({ step: 'deleting', done: ++done, total });
    });
  }
}

/** To see less than an earlier read did is a failure, since it would look like "unreferenced". */
function complete({ snapshot, failures: [failure] }: Reading): Snapshot {
  if (failure) throw failure;
  return snapshot;
}

function spareWhatIsNeeded(snapshot: Snapshot, going: readonly Generated[], ledger: Ledger, { policy }: Sweep): void {
  for (const { object, action, reasons } of judge(snapshot, policy, going)) {
    if (action === 'keep') ledger.spare(object, reasons[0]);
  }
}

/** The last guard. It shares nothing with the planner, so that a mistake there cannot delete what is named. */
export function refuseIfNamed(object: Generated, latest: Snapshot, goingIds: ReadonlySet<string>): void {
  for (const { referrer } of latest.references.get(object.id) ?? []) {
    if (goingIds.has(referrer.id) || latest.generated.get(referrer.id)?.automaticCopy) continue;
    throw new Failure(
      `refusing to delete ${kindAndName(object)}, which ${kindAndName(referrer)} still names; this is a bug in cfg-gc, please report it`,
    );
  }
}
