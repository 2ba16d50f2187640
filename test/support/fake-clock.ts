import { createHook } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../src/util/waiting.ts';

/** Time that jumps to the next sleeper as soon as nothing else can go on. */
export class FakeClock implements Clock {
  private time = 0;
  private sleepers: { until: number; wake: () => void }[] = [];
  private idleTurns = 0;

  now = () => this.time;

  sleep = (milliseconds: number, signal?: AbortSignal) =>
    new Promise<void>((wake) => {
      if (signal?.aborted) return wake();
      const cancel = () => ((this.sleepers = this.sleepers.filter((each) => each !== sleeper)), wake());
      const sleeper = {
        until: this.time + Math.max(0, milliseconds),
        wake: () => (signal?.removeEventListener('abort', cancel), wake()),
      };
      signal?.addEventListener('abort', cancel, { once: true });
      this.sleepers.push(sleeper);
    });

  /** Something is going on that takes no time. */
  hold = () => void (this.idleTurns = 0);

  /** Between runs. */
  advance = (milliseconds: number) => void (this.time += milliseconds);

  /** With `waitsForCrypto`, time also stands still while the thread pool encrypts. Watching for that is slow. */
  async run<T>(work: Promise<T>, { waitsForCrypto = false } = {}): Promise<T> {
    const jobs = new Set();
    const hook = createHook({
      init: (id, type) => /(DERIVEBITS|GEN|EXPORT)REQUEST$/.test(type) && jobs.add(id),
      after: (id) => jobs.delete(id),
    });
    if (waitsForCrypto) hook.enable();
    const deadline = this.time + 864e5;
    let isDone = false;
    void work.finally(() => ((isDone = true), hook.disable())).catch(() => {});
    for (await setImmediate(); !isDone; await setImmediate()) {
      if (jobs.size > 0) this.hold();
      if (this.sleepers.length === 0 || ++this.idleTurns < 3) continue;
      this.time = Math.max(this.time, Math.min(...this.sleepers.map(({ until }) => until)));
      if (this.time > deadline) throw new Error('the work never ends');
      const due = this.sleepers.filter(({ until }) => until <= this.time);
      this.sleepers = this.sleepers.filter(({ until }) => until > this.time);
      for (const { wake } of due) wake();
      this.hold();
    }
    return work;
  }
}
