/** An expected failure. Its message is one line that names the cause and the way out. */
export class Failure extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** A failure that takes several lines to tell. */
export class DetailedFailure extends Failure {
  readonly lines: readonly string[];

  constructor(summary: string, details: readonly string[]) {
    const lines = [summary, ...details];
    super(lines.join('\n'));
    this.lines = lines;
  }
}
