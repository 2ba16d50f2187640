// Carries out what `next-action.ts` says. No signal ends this: it has a deadline instead.
import { setMaxListeners } from 'node:events';
import { merge } from '../model/merge.ts';
import { namespacesOf } from '../model/names.ts';
import type { Generated, Snapshot } from '../model/snapshot.ts';
import { Failure } from '../util/failure.ts';
import { formatDuration } from '../util/units.ts';
import { afterFailure, nextAction, patienceWithServer, type Action, type CheckState } from './next-action.ts';
import type { PutBack } from './put-back.ts';
import type { Round } from './round.ts';

type DeleteAll = (onRemoved: (object: Generated) => void) => Promise<void>;

/** Runs `deleteAll`, and beside it puts back what is needed again. */
export async function whileChecking(
  round: Round,
  putBack: PutBack,
  settle: number,
  deleteAll: DeleteAll,
): Promise<void> {
  const { snapshot, readTime, ledger, sweep } = round;
  const { cluster, clock } = sweep;
  const state: Omit<CheckState, 'unchecked'> & { unchecked: { object: Generated; settledAt: number }[] } = {
    settle,
    readTime,
    unchecked: [],
    get putBack() {
      return putBack.state;
    },
  };
  const [reading, everything] = [new AbortController(), new AbortController()];
  setMaxListeners(0, reading.signal, everything.signal);
  let lastFailure: Error | undefined;
  let nap = { until: 0, alarm: new AbortController() };
  const whatNext = (): ReturnType<typeof nextAction> => nextAction(state, clock.now());
  const wake = (): void => {
    const next = whatNext();
    if (typeof next === 'string' || next.waitUntil < nap.until) nap.alarm.abort(null);
  };
  const settledBy = (time: number): Generated[] =>
    state.unchecked.filter(({ settledAt }) => settledAt <= time).map(({ object }) => object);
  const reconsider = (fresh: Snapshot): void => putBack.reconsider(merge(snapshot, fresh), fresh);
  const tooLate = (): Failure =>
    new Failure(`the API server was not available for ${formatDuration(patienceWithServer(state))}`);

  const actions: Record<Exclude<Action, 'end'>, () => void | Promise<void>> = {
    'read-all': async () => {
      const startedAt = clock.now();
      const read: CheckState['fullRead'] = (state.fullRead = { startedAt });
      const { snapshot: fresh, failures, isOutage } = await cluster.readAll(reading.signal);
      [lastFailure] = failures;
      // A whole read covers the deletes that had settled when it started.
      const covered = lastFailure ? [] : settledBy(startedAt);
      noteSurvivors(covered, fresh, round);
      reconsider(fresh);
      for (const object of covered) ledger.tickOff(object);
      state.unchecked = state.unchecked.slice(covered.length);
      read.endedAt = clock.now();
      state.failing = lastFailure && afterFailure(state, startedAt, clock.now(), isOutage);
      if (isOutage) sweep.onProgress({ step: 'waiting-for-server' });
    },
    'read-workloads': async () => {
      const [startedAt, coversUpTo] = [clock.now(), state.quickRead?.coversUpTo ?? -Infinity];
      state.quickRead = { coversUpTo };
      const due = settledBy(startedAt).slice(settledBy(coversUpTo).length);
      const { snapshot: fresh, failures } = await cluster.readWorkloads(namespacesOf(due), everything.signal);
      reconsider(fresh);
      state.quickRead = { endedAt: clock.now(), coversUpTo: failures.length === 0 ? startedAt : coversUpTo };
    },
    create: async () => {
      await putBack.tryWaiting(everything.signal);
      state.lastTryEndedAt = clock.now();
    },
    'stop-deleting': () => {
      state.wasToldToStop = true;
      const cause = lastFailure ? `failed: ${lastFailure.message}` : 'takes too long; try again';
      ledger.stop(new Failure(`stopped deleting, because the check after deleting ${cause}`));
    },
    // Nothing shows any more which objects are needed, so those that have no other way back return.
    'give-up': () => {
      const { message } = lastFailure ?? tooLate();
      ledger.stop(new Failure(`the check after deleting failed, so run kubectl cfg-gc check: ${message}`));
      for (const object of settledBy(Infinity)) if (!sweep.backup?.saves(object.kind)) putBack.add(object, undefined);
      state.unchecked = [];
      state.gaveUpAt = clock.now();
      reading.abort(tooLate());
    },
  };

  const tasks: Promise<void>[] = [];
  const start = (task: () => void | Promise<void>): void =>
    void tasks.push(
      (async () => task())()
        .catch((error: unknown) => ledger.stop(error))
        .finally(wake),
    );
  start(async () => {
    await deleteAll((object) => {
      state.unchecked.push({ object, settledAt: clock.now() + settle });
      wake();
    });
    state.deletingEndedAt = clock.now();
    if (state.unchecked.length > 0) sweep.onProgress({ step: 'settling', settle });
  });

  for (;;) {
    const action = whatNext();
    if (action === 'end') break;
    if (typeof action === 'string') start(actions[action]);
    else {
      nap = { until: action.waitUntil, alarm: new AbortController() };
      await clock.sleep(nap.until - clock.now(), nap.alarm.signal);
    }
  }
  everything.abort(tooLate());
  await Promise.all(tasks);
  // What a read found only at the deadline is reported as lost.
  if (putBack.state.hasUntried) await putBack.tryWaiting(everything.signal);
}

/** A delete whose responses were all lost has not happened, if its object is still there. */
function noteSurvivors(objects: readonly Generated[], { generated }: Snapshot, { ledger }: Round): void {
  for (const object of objects) {
    const outcome = ledger.outcomeOf(object);
    if (outcome?.code === 'unknown' && generated.get(object.id)?.uid === object.uid)
      ledger.record(object, { ...outcome, code: 'failed' });
  }
}
