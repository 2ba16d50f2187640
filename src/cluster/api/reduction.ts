import { Failure, messageOf } from '../../util/failure.ts';
import { stringAt, type JsonObject } from '../../util/json.ts';
import { whenReady } from '../../util/waiting.ts';

/** Cuts an object down as it arrives. It may be called again for the same object, when a read is repeated. */
export type Reducer<T> = (object: JsonObject) => T | undefined | Promise<T | undefined>;

/** Enough to keep the thread pool busy. Each holds a whole object. */
const MOST_UNDER_WAY = 4;

/** The items of one page, cut down. */
export class Reduction<T> {
  /** How many items were added. */
  size = 0;
  private readonly kind: string;
  private readonly reduce: Reducer<T>;
  private readonly done: T[] = [];
  private readonly underWay: Promise<void>[] = [];

  constructor(kind: string, reduce: Reducer<T>) {
    this.kind = kind;
    this.reduce = reduce;
  }

  async add(items: readonly JsonObject[]): Promise<void> {
    this.size += items.length;
    for (const item of items) {
      try {
        const pending = whenReady(this.reduce(item), this.keep)?.catch((error: unknown) => this.fail(item, error));
        // It is awaited further down, or no longer matters.
        pending?.catch(() => {});
        if (pending) this.underWay.push(pending);
      } catch (error) {
        this.fail(item, error);
      }
      if (this.underWay.length >= MOST_UNDER_WAY) await this.underWay.shift();
    }
  }

  async results(): Promise<T[]> {
    await Promise.all(this.underWay);
    return this.done;
  }

  private readonly keep = (result: T | undefined): undefined => {
    if (result !== undefined) this.done.push(result);
  };

  private fail(item: JsonObject, error: unknown): never {
    if (error instanceof Failure) throw error;
    throw new Failure(
      `cannot search ${this.kind}/${stringAt(item, 'metadata', 'name') ?? ''} (${messageOf(error)}); please report this`,
    );
  }
}
