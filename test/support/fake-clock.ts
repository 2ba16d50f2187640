import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../src/sweep/ports.ts';

/** Time that jumps to the next sleeper as soon as nothing else can go on. */
export class FakeClock implements Clock {
  private time = 0;
  private sleepers: { until: number; wake: () => void }[] = [];

  now = () => this.time;

  sleep = (milliseconds: number, signal?: AbortSignal) =>
    new Promise<void>((wake) => {
      if (signal?.aborted) return wake();
      const sleeper = { until: this.time + Math.max(0, milliseconds), wake };
      const cancel = () => ((this.sleepers = this.sleepers.filter((each) => each !== sleeper)), wake());
      signal?.addEventListener('abort', cancel, { once: true });
      this.sleepers.push(sleeper);
    });

  /** With `waitsForFiles`, work may also wait for what takes real time. */
  async run<T>(work: Promise<T>, { waitsForFiles = false } = {}): Promise<T> {
    let isDone = false;
    void work.finally(() => (isDone = true)).catch(() => {});
    for (await setImmediate(); !isDone; await setImmediate()) {
      if (this.sleepers.length === 0 && waitsForFiles) continue;
      if (this.sleepers.length === 0 || this.time > 864e5) throw new Error('the work never ends');
      this.time = Math.min(...this.sleepers.map(({ until }) => until));
      for (const { until, wake } of this.sleepers) if (until <= this.time) wake();
      this.sleepers = this.sleepers.filter(({ until }) => until > this.time);
    }
    return work;
  }
}
