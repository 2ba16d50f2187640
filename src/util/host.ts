import { fstatSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { codeOf, Failure } from './failure.ts';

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

type Stream = Writable & { fd: number; isTTY?: boolean; columns?: number };

/** The process's two streams, as the program writes to them. `onLoss` hears at once that stdout fails. */
export function outputsOf(
  stdout: Stream,
  stderr: Stream,
  onLoss?: (loss: Failure) => void,
): Pick<Host, 'stdout' | 'stderr'> {
  // Each stream queues what a full pipe does not take, so after `2>&1` only a single queue keeps the order.
  // Blocking writes would too, but a slow reader could then hold up putting objects back.
  return { stdout: outputTo(stdout, onLoss), stderr: outputTo(shareAPipe(stdout, stderr) ? stdout : stderr) };
}

function outputTo(stream: Stream, onLoss?: (loss: Failure) => void): Output {
  let written: Promise<void> = Promise.resolve();
  let isBroken = false;
  let loss: Failure | undefined;
  const broke = (error: Error): void => {
    // A reader that has seen enough (`| head`) is no error. Output that is lost in another way is.
    if (!isBroken && codeOf(error) !== 'EPIPE') {
      loss = new Failure(`cannot write to standard output (${codeOf(error)}), so the report was lost`);
      onLoss?.(loss);
    }
    isBroken = true;
  };
  stream.on('error', broke);
  const write = (text: string): Promise<void> =>
    new Promise((resolve) => stream.write(text, (error) => resolve(error ? broke(error) : undefined)));
  const writeEach = async (pieces: Iterable<string>): Promise<void> => {
    for (const piece of pieces) {
      await write(piece);
      if (isBroken) return;
    }
  };
  return {
    isTTY: stream.isTTY,
    get columns() {
      return stream.columns;
    },
    write: (text) => (written = write(text)),
    writeLast: (pieces) => (written = writeEach(pieces)),
    loss: () => written.then(() => loss),
  };
}

function shareAPipe(a: Stream, b: Stream): boolean {
  try {
    const [first, second] = [fstatSync(a.fd, { bigint: true }), fstatSync(b.fd, { bigint: true })];
    const isPipe = first.isFIFO() || first.isSocket();
    // Windows gives its pipes no number, and writes to them block.
    return isPipe && first.ino !== 0n && first.ino === second.ino && first.dev === second.dev;
  } catch {
    return false;
  }
}
