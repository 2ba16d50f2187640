import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import pMap from 'p-map';
import { Failure } from './failure.ts';
import { formatDuration, LONGEST_TIMER } from './text.ts';

/** Ends early, without an error, on the signal. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(Math.min(milliseconds, LONGEST_TIMER), undefined, { signal }).catch(() => {});
}

/** Rejects with the signal's reason as soon as it has one. */
export async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  let wake = (): void => {};
  const aborted = new Promise<void>((resolve) => (wake = resolve));
  if (signal.aborted) wake();
  signal.addEventListener('abort', wake);
  try {
    await Promise.race([aborted, work]);
    signal.throwIfAborted();
    return await work;
  } finally {
    signal.removeEventListener('abort', wake);
  }
}

const CANCELLED = new Error('cancelled');

/** Runs work whose parts go side by side, and cancels the rest when it fails or the parent signal comes. */
export async function cancelling<T>(
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  parent?.throwIfAborted();
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const forward = (): void => controller.abort(parent?.reason);
  parent?.addEventListener('abort', forward);
  try {
    return await work(controller.signal);
  } finally {
    parent?.removeEventListener('abort', forward);
    controller.abort(CANCELLED);
  }
}

/**
 * After an error no more work starts, and what is under way ends first, so that its outcome is known.
 * The default suits writes, which cost a server more than reads and get no faster with more at once.
 */
export async function sideBySide<T>(
  items: Iterable<T> | AsyncIterable<T>,
  work: (item: T) => Promise<unknown>,
  concurrency = 16,
): Promise<void> {
  const errors: unknown[] = [];
  const workOn = async (item: T): Promise<void> => {
    if (errors.length === 0) await work(item).catch((error: unknown) => errors.push(error));
  };
  await pMap(items, workOn, { concurrency });
  if (errors.length > 0) throw errors[0];
}

export interface Clock {
  now(): number;
  /** Ends early, without an error, on the signal. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
}

/** Runs work with a signal that comes after this long, or with `parent`. */
export function within<T>(
  milliseconds: number,
  clock: Clock,
  work: (signal: AbortSignal) => Promise<T>,
  parent?: AbortSignal,
): Promise<T> {
  return cancelling(parent, (ended) => {
    const deadline = new AbortController();
    setMaxListeners(0, deadline.signal);
    const failure = new Failure(`the API server did not answer within ${formatDuration(Math.round(milliseconds))}`);
    void clock.sleep(milliseconds, ended).then(() => deadline.abort(failure));
    return work(deadline.signal);
  });
}

const CALL = new Script('work()');
let sandbox: object | undefined;

/** For work that blocks signals and timers, and that its input can make endless. Throws when the time is up. */
export function withTimeLimit<T>(milliseconds: number, work: () => T): T {
  sandbox = Object.assign(sandbox ?? createContext(), { work });
  return CALL.runInContext(sandbox, { timeout: milliseconds }) as T;
}
