import { writeFileSync } from 'node:fs';
import { serverName } from '../cluster/config/target.ts';
import { Client, VERSION } from '../cluster/http/client.ts';
import { REAL_PACE } from '../sweep/cluster.ts';
import type { Pace } from '../sweep/ports.ts';
import { codeOf, Failure } from '../util/failure.ts';
import type { Host } from '../util/host.ts';
import { formatDuration, LONGEST_TIMER } from '../util/text.ts';
import { check } from './check/check.ts';
import { complete } from './complete.ts';
import { explain } from './explain/explain.ts';
import { helpFor, optionsFor } from './flags/help.ts';
import { parseArguments, parseOperands, parseOptionsOperands } from './flags/parse.ts';
import { checkConflicts, connectionOf, dryRunOf } from './flags/settings.ts';
import type { Command, Flags } from './flags/table.ts';
import { graph } from './graph/graph.ts';
import type { Invocation, Report } from './invocation.ts';
import { Terminal } from './output/terminal.ts';
import { prune } from './prune/prune.ts';
import { restore } from './restore/restore.ts';
import { terminationMessage } from './status/render.ts';
import { status } from './status/status.ts';

const HANDLERS: Record<Command, (invocation: Invocation) => Promise<Report>> = {
  prune,
  explain,
  graph,
  check,
  restore,
  status,
};

/** The world outside, for which tests have one in memory. */
interface World {
  connect(flags: Flags, host: Host, terminal: Terminal): Client;
  pace: Pace;
}

const REAL_WORLD: World = {
  connect: (flags, host, terminal) =>
    new Client(connectionOf(flags), host, terminal.debug, (text) => terminal.warn(text)),
  pace: REAL_PACE,
};

/** Runs one command line and gives the exit code. */
export async function run(argv: readonly string[], host: Host, world = REAL_WORLD): Promise<number> {
  const { signal } = host.stop;
  let terminal = new Terminal(host, { output: documentFormatIn(argv) });
  let dryRun = asksForPreview(argv);
  let client: Client | undefined;
  let report: Report = {};
  try {
    if (argv[0] === '__complete') return await printed(terminal, await complete(argv.slice(1), host));
    const args = parseArguments(argv);
    const { flags } = args;
    const [word, ...rest] = args.operands;
    if (args.command === 'prune' && word === 'options')
      return await printed(terminal, optionsFor(parseOptionsOperands(rest)));
    if (flags.help) return await printed(terminal, helpFor(args.command));
    if (flags.version) return await printed(terminal, `kubectl-cfg-gc v${VERSION}`);
    const operands = parseOperands(args);
    checkConflicts(args);

    terminal = new Terminal(host, flags);
    dryRun = dryRunOf(flags) !== 'none';
    if (flags.timeout) stopAfter(flags.timeout, host);
    client = clientFor(flags, () => world.connect(flags, host, terminal));
    report = await HANDLERS[args.command]({ args, flags, operands, client, pace: world.pace, host, terminal, signal });
    signal.throwIfAborted();
  } catch (error) {
    terminal.fail(error);
    if (signal.aborted) terminal.fail(signal.reason);
  } finally {
    client?.close();
  }
  const { findings, brief, ...fields } = report;
  leaveTerminationMessage(host.env.CFG_GC_TERMINATION_LOG, brief, terminal);
  const target = client?.target;
  const cluster = target && { context: target.context, server: serverName(target.server) };
  return (await terminal.finish({ version: 1, dryRun, items: [], ...cluster, ...fields })) || (findings ? 2 : 0);
}

/** Saved output needs no cluster, and `restore --list` and `--print` work on a folder without one. */
function clientFor(flags: Flags, connect: () => Client): Client | undefined {
  try {
    return flags.filename.length > 0 ? undefined : connect();
  } catch (error) {
    if (error instanceof Failure && (flags.list || flags.print)) return undefined;
    throw error;
  }
}

/** Only the CronJob sets the variable. In somebody's CI pod, the message is theirs to write. */
function leaveTerminationMessage(file: string | undefined, brief: string | undefined, terminal: Terminal): void {
  try {
    if (file) writeFileSync(file, terminationMessage(brief, terminal.errors));
  } catch (error) {
    terminal.warn(`cannot write the termination message to ${file} (${codeOf(error)}); check CFG_GC_TERMINATION_LOG.`);
  }
}

function printed(terminal: Terminal, text: string): Promise<number> {
  terminal.results([text]);
  return terminal.finish();
}

function stopAfter(timeout: number, host: Host): void {
  const failure = new Failure(
    `stopped by --timeout after ${formatDuration(timeout)}; allow more, or run again to go on`,
  );
  setTimeout(() => host.stop.abort(failure), Math.min(timeout, LONGEST_TIMER)).unref();
}

/** A script that asks for a document gets one even if the rest of its command line is refused. */
function documentFormatIn(argv: readonly string[]): string {
  return / (?:-o[ =]?|--output[ =])(json|yaml) /.exec(` ${argv.join(' ')} `)?.[1] ?? '';
}

/** For that document, which must not call a real run a dry one. */
function asksForPreview(argv: readonly string[]): boolean {
  return argv.some((word) => /^(--dry-run(=client|=server)?$|--filename(=|$)|-[Ay]*f)/.test(word));
}
