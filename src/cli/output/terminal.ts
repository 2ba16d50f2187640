import { createInterface } from 'node:readline';
import { Chalk, type ChalkInstance } from 'chalk';
import type { Unchecked } from '../../model/snapshot.ts';
import { chunks } from '../../util/collections.ts';
import { DetailedFailure, Failure, messageOf } from '../../util/failure.ts';
import type { Host, Output } from '../../util/host.ts';
import { plain, wrapWords } from '../../util/text.ts';
import { unlessAborted } from '../../util/waiting.ts';
import type { Flags } from '../flags/table.ts';
import { documentText, type Document } from './document.ts';

type Settings = Pick<Flags, 'output'> & Partial<Pick<Flags, 'no-headers' | 'quiet' | 'verbose'>>;

/** The one place that prints: results to stdout, all else to stderr. */
export class Terminal {
  readonly color: ChalkInstance;
  readonly errors: string[] = [];
  private readonly warnings: string[] = [];
  /** What stderr has not been told, and has to be if standard output turns out to be lost. */
  private readonly untold: (() => readonly string[])[] = [];
  private readonly host: Host;
  private readonly errorColor: ChalkInstance;
  private readonly progressLine: Progress;
  private readonly settings: Settings;
  private unchecked: readonly Unchecked[] = [];
  private exitCode = 0;

  constructor(host: Host, settings: Settings) {
    const colorFor = ({ isTTY }: Output): ChalkInstance =>
      new Chalk({ level: isTTY && !host.env.NO_COLOR && host.env.TERM !== 'dumb' ? 1 : 0 });
    this.host = host;
    this.color = colorFor(host.stdout);
    this.errorColor = colorFor(host.stderr);
    this.progressLine = new Progress(host.stderr);
    this.settings = settings;
  }

  get uncheckedCount(): number {
    return this.unchecked.length;
  }

  get hasFailed(): boolean {
    return this.errors.length > 0;
  }

  get wantsDocument(): boolean {
    return this.settings.output === 'json' || this.settings.output === 'yaml';
  }

  get wantsTable(): boolean {
    return ['table', 'wide', 'summary'].includes(this.settings.output);
  }

  /** Absent for a pipe or a file. */
  get screenWidth(): number | undefined {
    return this.host.stdout.isTTY ? this.host.stdout.columns || Infinity : undefined;
  }

  get canAsk(): boolean {
    return this.host.stdinIsTerminal && this.host.stderr.isTTY === true;
  }

  /** Whether the person at the prompt sees the results, which a pipe or a file would take away. */
  get resultsAreOnScreen(): boolean {
    return this.host.stdout.isTTY === true && !this.wantsDocument && this.settings.output !== 'name';
  }

  /** The lines may hold color, so whoever built them has made the cluster's text plain. */
  results(lines: readonly string[]): void {
    this.write(this.host.stdout, lines);
  }

  /** Goes below a table, but not into output that a script reads. */
  summary(text: string): void {
    if (!this.wantsDocument) this.write(this.summaryOutput, folded(text, this.summaryOutput));
    if (this.wantsDocument || this.summaryOutput === this.host.stdout) this.ifReportIsLost(() => [text]);
  }

  /** Lines for stderr, so that a full disk cannot hide what a run changed. */
  ifReportIsLost(lines: () => readonly string[]): void {
    this.untold.push(lines);
  }

  summaryTable(lines: readonly string[]): void {
    if (!this.wantsDocument && lines.length > 0) this.write(this.summaryOutput, [...lines, '']);
  }

  /** Sets a summary apart from its table. */
  gap(): void {
    if (!this.settings['no-headers'] && !this.wantsDocument) this.results(['']);
  }

  note(text: string): void {
    if (!this.settings.quiet) this.write(this.host.stderr, folded(text, this.host.stderr));
  }

  /** Never folded, so that it can be copied. */
  command(text: string): void {
    if (!this.settings.quiet) this.write(this.host.stderr, [`  ${plain(text)}`]);
  }

  /** Like warnings and errors, these go into the document however the run ends. */
  listUnchecked(unchecked: readonly Unchecked[]): void {
    this.unchecked = unchecked;
  }

  warn(text: string): void {
    this.warnings.push(text);
    if (!this.settings.quiet) this.write(this.host.stderr, this.labeled('Warning:', 'yellow', text));
    else this.ifReportIsLost(() => [`Warning: ${text}`]);
  }

  fail(error: unknown): void {
    const message =
      error instanceof Failure
        ? error.message
        : `unexpected failure (${messageOf(error)}); this is a bug in cfg-gc, please report it`;
    this.exitCode = Math.max(this.exitCode, error instanceof Failure ? error.exitCode : 1);
    if (this.errors.includes(message)) return;
    this.errors.push(message);
    if (!this.settings.quiet) this.showError(error instanceof DetailedFailure ? error.lines : [message]);
  }

  readonly debug = (text: string): void => {
    if (this.settings.verbose) this.note(text);
  };

  readonly progress = (text: string): void => {
    if (!this.settings.quiet && !this.settings.verbose) this.progressLine.show(plain(text));
  };

  /** Only a clear yes is one. `shown` is for a plan that did not go to the screen. */
  async confirm(question: readonly string[], shown: readonly string[] = []): Promise<boolean> {
    const { stderr, stop } = this.host;
    this.write(stderr, [...shown, '']);
    stderr.write(`${question.flatMap((line) => folded(line, stderr)).join('\n')} [y/N] `);
    const lines = createInterface({ input: this.host.stdin(), terminal: false });
    let answer: string | undefined;
    try {
      const typed = new Promise<string | undefined>((resolve) =>
        lines.once('line', resolve).once('close', () => resolve(undefined)),
      );
      answer = await unlessAborted(typed, stop.signal);
    } finally {
      lines.close();
      if (answer === undefined) stderr.write('\n');
    }
    return /^y(es)?$/i.test(answer?.trim() ?? '');
  }

  /** Prints the document, if one was asked for, and gives the exit code of the failures. */
  async finish(fields?: Document): Promise<number> {
    this.progressLine.clear();
    if (fields && this.wantsDocument) this.printDocument(fields);
    const loss = await this.host.stdout.loss?.();
    if (!loss) return this.exitCode;
    const lines = this.untold.flatMap((untold) => untold());
    this.write(this.host.stderr, lines.map(plain));
    this.fail(loss);
    if (this.settings.quiet) for (const message of this.errors) this.showError([message]);
    return this.exitCode;
  }

  private printDocument(fields: Document): void {
    const document = {
      ...fields,
      unchecked: this.unchecked,
      warnings: this.warnings,
      errors: this.errors.map((message) => ({ message })),
    };
    const { output, quiet } = this.settings;
    // A log collector takes each line for an entry.
    const format = output === 'yaml' ? 'yaml' : quiet ? 'one-line json' : 'json';
    const { stdout } = this.host;
    if (stdout.writeLast) stdout.writeLast(documentText(document, format));
    else for (const text of documentText(document, format)) stdout.write(text);
  }

  private showError([first = '', ...details]: readonly string[]): void {
    const { stderr } = this.host;
    this.write(stderr, [...this.labeled('error:', 'red', first), ...details.flatMap((line) => folded(line, stderr))]);
  }

  private get summaryOutput(): Output {
    return this.wantsTable && !this.settings['no-headers'] ? this.host.stdout : this.host.stderr;
  }

  private labeled(label: string, color: 'red' | 'yellow', text: string): string[] {
    const [first = '', ...others] = folded(`${label} ${text}`, this.host.stderr);
    return [this.errorColor[color](label) + first.slice(label.length), ...others];
  }

  private write(output: Output, lines: readonly string[]): void {
    if (lines.length === 0) return;
    this.progressLine.clear();
    for (const chunk of chunks(lines, 1000)) output.write(`${chunk.join('\n')}\n`);
  }
}

/** A screen would break a long line inside a word. A command to run ends its sentence, and stays in one piece. */
function folded(text: string, { isTTY, columns }: Output): string[] {
  const line = plain(text);
  if (!isTTY || !columns || line.length <= columns) return [line];
  const [, prose = line, command] = /^(.*:) (kubectl .*)$/.exec(line) ?? [];
  return [...wrapWords(prose, columns), ...(command ? [`  ${command}`] : [])];
}

const DELAY = 1000;
const INTERVAL = 100;
const ERASE_LINE = '\r\u001b[K';

/** A line that rewrites itself, on a terminal, once the work has taken a second. */
class Progress {
  private readonly output: Output;
  private text = '';
  private drawn = '';
  private timer?: NodeJS.Timeout;

  constructor(output: Output) {
    this.output = output;
  }

  show(text: string): void {
    this.text = text;
    if (this.output.isTTY) this.timer ??= setTimeout(() => this.draw(), DELAY).unref();
  }

  clear(): void {
    clearTimeout(this.timer);
    if (this.drawn) this.output.write(ERASE_LINE);
    this.timer = undefined;
    this.drawn = '';
  }

  private draw(): void {
    if (this.drawn !== this.text)
      this.output.write(ERASE_LINE + `${this.text}...`.slice(0, (this.output.columns || 80) - 1));
    this.drawn = this.text;
    this.timer = setTimeout(() => this.draw(), INTERVAL).unref();
  }
}
