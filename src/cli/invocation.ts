import { findBackups, type Backups, type Search } from '../backup/find.ts';
import type { Client } from '../cluster/http/client.ts';
import type { Pace } from '../sweep/ports.ts';
import { Failure } from '../util/failure.ts';
import type { Host } from '../util/host.ts';
import type { Arguments, Operands } from './flags/parse.ts';
import type { Flags } from './flags/table.ts';
import type { Document } from './output/document.ts';
import type { Terminal } from './output/terminal.ts';
import { describeCluster } from './prune/outcomes.ts';

/** What a command is given. */
export interface Invocation {
  args: Arguments;
  flags: Flags;
  operands: Operands;
  /** Absent where no cluster is contacted, as with `-f`. */
  client?: Client;
  pace: Pace;
  host: Host;
  terminal: Terminal;
  signal: AbortSignal;
}

/** What a command gives back: its part of the JSON document, and whether the exit code is to tell of findings. */
export interface Report extends Partial<Document> {
  findings?: boolean;
  /** For the termination message. */
  brief?: string;
}

/** True with `--yes` or the user's yes. `plan` is shown only if it is not on the screen already. */
export async function mayGoAhead(
  { flags, terminal }: Invocation,
  { target }: Client,
  { question, notes, plan }: { question: string; notes: string[]; plan: () => string[] },
): Promise<boolean> {
  if (flags.yes) return true;
  if (!terminal.canAsk) {
    throw new Failure(
      'there is no terminal to ask on, so nothing was changed; pass --yes to go ahead, or --dry-run to preview',
    );
  }
  return terminal.confirm([describeCluster(target), ...notes, question], terminal.resultsAreOnScreen ? [] : plan());
}

const MOST_WARNINGS = 5;

/** Also warns of what was passed over. */
export async function searchBackups(search: Search, terminal: Terminal): Promise<Backups> {
  const backups = await findBackups(search);
  const { warnings } = backups;
  for (const warning of warnings.slice(0, MOST_WARNINGS)) terminal.warn(`${warning}.`);
  if (warnings.length > MOST_WARNINGS) terminal.warn(`passed over ${warnings.length - MOST_WARNINGS} more.`);
  return backups;
}
