// An apply that reverts finds the old object in place and leaves it untouched, so until its workload is updated
// nothing shows that the object is wanted. Each delete is therefore checked again once `--settle` has passed.
// No signal ends these checks: they have deadlines instead.
import { namespacesOf } from '../model/names.ts';
import type { ClusterScan } from '../scan/cluster-scan.ts';
import { Failure } from '../util/failure.ts';
import { formatDuration } from '../util/text.ts';
import { cancelling, within } from '../util/waiting.ts';
import type { Pass } from './put-back.ts';

const PAUSE = 1000;
/** How long a settled delete may wait for the read of every source, before the workloads are read on their own. */
const OVERDUE = 4000;
/** For a source that fails or hangs while the server is up. */
const SOURCE_PATIENCE = 20_000;
/** For a server that is down. With the last tries to put back, it fits the CronJob's termination grace period. */
const SERVER_PATIENCE = 210_000;

/**
 * Waits for `--settle`, reads every source, and puts back what is needed. Gives the time until which a server that is
 * down is waited for.
 */
export async function lookAgain(pass: Pass): Promise<number> {
  const { ledger, putBack, readTime, sweep } = pass;
  const { clock, settle } = sweep;
  // A cluster that always takes this long to read must still be checked.
  const patience = Math.max(SERVER_PATIENCE, 3 * readTime);
  const hasDeletedInThisPass = ledger.removed().some(({ id }) => putBack.before.present.has(id));
  if (settle === 'none' || !hasDeletedInThisPass) return clock.now() + patience;

  sweep.onProgress(`Waiting ${formatDuration(settle)} to check that nothing is needed again`);
  await clock.sleep(ledger.lastDeleteAt + settle - clock.now());
  const deadline = clock.now() + patience;
  const failure = await within(patience, clock, (signal) => readUntilWhole(pass, signal));
  if (failure) {
    ledger.failCheck(failure);
    // Nothing shows any more which objects are needed, so those that have no other way back return.
    for (const object of putBack.held.keys()) putBack.add(object, undefined);
  }
  return deadline;
}

/** Gives the last failure if no read was whole. A partial one still puts back what it shows to be needed. */
async function readUntilWhole({ ledger, putBack, sweep }: Pass, signal: AbortSignal): Promise<Error | undefined> {
  const { cluster, clock } = sweep;
  let failingSince = Infinity;
  let lateFailures = 0;
  for (;;) {
    const startedAt = clock.now();
    const { snapshot, failures, reads } = await cluster.readAll(signal);
    const [failure] = failures;
    if (!failure) ledger.noteSurvivors(snapshot);
    putBack.reconsider(snapshot);
    if (!failure) {
      ledger.tickOff(ledger.toCheckBy(Infinity));
      return undefined;
    }

    const isOutage = reads.every(({ error }) => error !== undefined);
    if (isOutage) sweep.onProgress('Waiting for the API server, to check that nothing deleted is needed');
    failingSince = isOutage ? Infinity : Math.min(failingSince, clock.now());
    if (startedAt - failingSince >= SOURCE_PATIENCE) lateFailures++;
    // One late read may have failed in an outage that ended while it ran.
    if (lateFailures > 1) return failure;
    await clock.sleep(PAUSE, signal);
    if (signal.aborted) return failure;
  }
}

/**
 * Where deleting or reading every source takes long, an object that a workload needs must not wait for that. So beside
 * the work, the workloads are read whenever a settled delete is overdue.
 */
export async function whileWatchingWorkloads<T>(pass: Pass, work: () => Promise<T>): Promise<T> {
  const { ledger, sweep } = pass;
  const { clock, settle } = sweep;
  if (settle === 'none') return work();

  const watch = async (ended: AbortSignal): Promise<void> => {
    while (!ended.aborted) {
      if (ledger.toCheckBy(clock.now() - settle - OVERDUE).length > 0) await checkWorkloads(settle, pass, ended);
      await clock.sleep(PAUSE, ended);
    }
  };
  let watching: Promise<void> | undefined;
  try {
    return await cancelling(undefined, (ended) => {
      watching = watch(ended).catch((error: unknown) => ledger.stop(error));
      return work();
    });
  } finally {
    await watching;
  }
}

async function checkWorkloads(settle: number, pass: Pass, ended: AbortSignal): Promise<void> {
  const { ledger, putBack, readTime, sweep } = pass;
  const { cluster, clock } = sweep;
  const settled = ledger.toCheckBy(clock.now() - settle);
  const read = (signal: AbortSignal): Promise<ClusterScan> => cluster.readWorkloads(namespacesOf(settled), signal);
  const { snapshot, failures } = await within(Math.max(SOURCE_PATIENCE, 3 * readTime), clock, read, ended);
  putBack.reconsider(snapshot);

  const [failure] = failures;
  if (!failure) ledger.tickOff(settled);
  else if (!ended.aborted && ledger.pending().length > 0)
    ledger.stop(new Failure(`stopped deleting, because the check after deleting failed: ${failure.message}`));
}
