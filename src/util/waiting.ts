import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { LONGEST_TIMER } from './units.ts';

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
