const LONGEST_TICK = 250;

/**
 * A request's deadline, which counts only the time spent waiting for the server. A timer does not tick while this
 * process is busy, and the count stops while a part of the response is being worked on.
 */
export class Deadline {
  private readonly ticker: NodeJS.Timeout;
  private isWaiting = true;

  constructor(milliseconds: number, onExpiry: () => void) {
    const tick = Math.min(LONGEST_TICK, milliseconds / 4);
    let left = milliseconds;
    this.ticker = setInterval(() => {
      if (this.isWaiting) left -= tick;
      if (left <= 0) onExpiry();
    }, tick);
  }

  async *watch(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const part of body) {
      this.isWaiting = false;
      yield part;
      this.isWaiting = true;
    }
    this.end();
  }

  end(): void {
    clearInterval(this.ticker);
  }
}
