// An apply that reverts finds the old object in place and leaves it untouched, so until its workload is updated
// nothing shows that the object is wanted. Each delete is therefore checked again once `--settle` has passed.
// This file says what that check does when, and `watch.ts` carries it out.

/** While deleting goes on, a check waits this long for more deletes to settle. */
const GATHERING = 4500;
/** If the check of every source is this late, the workloads are read on their own. */
const OVERDUE = 5500;
/** For a source that fails or hangs while the server is up. */
const SOURCE_PATIENCE = 20_000;
/** From the end of the last `--settle`. With `LAST_TRIES` it fits the CronJob's termination grace period. */
const READ_DEADLINE = 210_000;
/** For creating after the last read, and for a quota's usage to catch up with the deletes. */
const LAST_TRIES = 30_000;
const RETRY_PAUSE = 1000;
const NEVER = Infinity;

export interface PutBackState {
  waitsFor: 'nothing' | 'quota' | 'server';
  hasUntried: boolean;
  /** Some were refused, and no new try is under way. */
  hasRefused: boolean;
}

export interface CheckState {
  settle: number;
  /** How long reading every source took before the deletes. */
  readTime: number;
  /** The deletes that no whole read has covered yet, oldest first. */
  unchecked: readonly { settledAt: number }[];
  deletingEndedAt?: number;
  wasToldToStop?: boolean;
  /** The latest read of every source. */
  fullRead?: { startedAt: number; endedAt?: number };
  /** Present if that read failed. `since` is absent while the whole server is down. */
  failing?: { since?: number; lateFailures: number };
  /** The latest read of the workloads alone, and the start of the last one that succeeded. */
  quickRead?: { endedAt?: number; coversUpTo: number };
  gaveUpAt?: number;
  lastTryEndedAt?: number;
  putBack: PutBackState;
}

export type Action = 'stop-deleting' | 'give-up' | 'create' | 'read-all' | 'read-workloads' | 'end';

/** When each action is due. Of two that are, the first comes first. */
const SCHEDULE: Record<Action, (state: CheckState) => number> = {
  /** Once deletes can no longer be checked. A read that hangs counts as one that fails. */
  'stop-deleting': ({ deletingEndedAt, wasToldToStop, failing, fullRead, readTime }) => {
    if (deletingEndedAt !== undefined || wasToldToStop) return NEVER;
    if (failing) return 0;
    return isUnderWay(fullRead) ? fullRead.startedAt + Math.max(SOURCE_PATIENCE, 3 * readTime) : NEVER;
  },

  /** It takes two late failures, since one read may have failed in an outage that ended while it ran. */
  'give-up': (state) => {
    if (state.unchecked.length === 0) return NEVER;
    return (state.failing?.lateFailures ?? 0) > 1 ? 0 : readDeadline(state);
  },

  create: (state) => {
    const { putBack, lastTryEndedAt = 0 } = state;
    if (putBack.hasUntried) return 0;
    return putBack.hasRefused && lastTryEndedAt + RETRY_PAUSE < endOf(state) ? lastTryEndedAt + RETRY_PAUSE : NEVER;
  },

  'read-all': ({ unchecked, deletingEndedAt, fullRead, failing }) => {
    const [oldest, newest] = [unchecked[0], unchecked.at(-1)];
    if (!oldest || !newest || isUnderWay(fullRead)) return NEVER;
    const due = Math.min(oldest.settledAt + GATHERING, deletingEndedAt === undefined ? NEVER : newest.settledAt);
    return failing ? Math.max(due, (fullRead?.endedAt ?? 0) + RETRY_PAUSE) : due;
  },

  /** Workloads are what reverts, and are quick to read where every source is slow. */
  'read-workloads': ({ unchecked, quickRead }) => {
    const oldest = unchecked.find(({ settledAt }) => settledAt > (quickRead?.coversUpTo ?? -Infinity));
    if (!oldest || isUnderWay(quickRead)) return NEVER;
    return Math.max(oldest.settledAt + OVERDUE, (quickRead?.endedAt ?? 0) + RETRY_PAUSE);
  },

  end: endOf,
};

/** What to do now, or else until when there is nothing to do unless the state changes. */
export function nextAction(state: CheckState, now: number): Action | { waitUntil: number } {
  const times = Object.entries(SCHEDULE).map(([action, dueAt]) => ({ action: action as Action, at: dueAt(state) }));
  return times.find(({ at }) => at <= now)?.action ?? { waitUntil: Math.min(...times.map(({ at }) => at)) };
}

/** What the check knows of failures after one more, by a read that started at this time. */
export function afterFailure(
  state: CheckState,
  startedAt: number,
  now: number,
  isOutage: boolean,
): CheckState['failing'] {
  const { failing, deletingEndedAt, unchecked } = state;
  const since = isOutage ? undefined : (failing?.since ?? now);
  const hasAllSettled = deletingEndedAt !== undefined && unchecked.every(({ settledAt }) => settledAt <= startedAt);
  const isLate = hasAllSettled && startedAt - (since ?? NEVER) >= SOURCE_PATIENCE;
  return { since, lateFailures: (failing?.lateFailures ?? 0) + Number(isLate) };
}

/** A cluster that always takes this long to read must still be checked. */
export function patienceWithServer({ readTime }: CheckState): number {
  return Math.max(READ_DEADLINE, Math.round(3 * readTime));
}

function readDeadline(state: CheckState): number {
  return (state.deletingEndedAt ?? NEVER) + state.settle + patienceWithServer(state);
}

function endOf(state: CheckState): number {
  const { deletingEndedAt, unchecked, fullRead, quickRead, gaveUpAt = 0, putBack } = state;
  if (deletingEndedAt === undefined || unchecked.length > 0) return NEVER;
  const deadline = readDeadline(state) + LAST_TRIES;
  if (putBack.waitsFor === 'server' || isUnderWay(fullRead) || isUnderWay(quickRead)) return deadline;
  const checksEndedAt = Math.max(deletingEndedAt, fullRead?.endedAt ?? 0, gaveUpAt);
  return putBack.waitsFor === 'quota' ? Math.min(checksEndedAt + LAST_TRIES, deadline) : 0;
}

function isUnderWay<Read extends { endedAt?: number }>(read: Read | undefined): read is Read & { endedAt: undefined } {
  return read !== undefined && read.endedAt === undefined;
}
