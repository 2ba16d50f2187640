/** An expected failure. Its message is one line that names the cause and the way out. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode = 1,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** A failure whose line breaks are ours. In any other, they are the cluster's text. */
export class DetailedFailure extends Failure {}

export const BUG = 'this is a bug in cfg-gc, please report it';

/** The code of a system error, or else the message. */
export function causeOf(error: unknown): string {
  return codeOf(error) ?? messageOf(error);
}
