import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import pMap from 'p-map';
import { LONGEST_TIMER } from './text.ts';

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
  work: (item: T) => Promise<void>,
  concurrency = 16,
): Promise<void> {
  const errors: unknown[] = [];
  const workOn = async (item: T): Promise<void> => {
    if (errors.length === 0) await work(item).catch((error: unknown) => errors.push(error));
  };
  await pMap(items, workOn, { concurrency });
  if (errors.length > 0) throw errors[0];
}
