import type { Readable } from 'node:stream';
import type { Failure } from './failure.ts';

export interface Output {
  write(text: string): unknown;
  /** Takes each piece only when the reader is ready for it. Nothing may be written until `loss` has answered. */
  writeLast?(pieces: Iterable<string>): unknown;
  /** Waits until all is written. Gives the failure if some of it was lost. */
  loss?(): Promise<Failure | undefined>;
  isTTY?: boolean;
  columns?: number;
}

export type Environment = Readonly<Record<string, string | undefined>>;

/** All that the program knows of its process. */
export interface Host {
  env: Environment;
  platform: string;
  /** A function, since opening standard input is not free and changes it for an exec plugin. */
  stdin(): Readable;
  stdinIsTerminal: boolean;
  stdout: Output;
  stderr: Output;
  /** Aborted, with a `Failure` as the reason, on a signal or at the deadline. */
  stop: AbortController;
}
