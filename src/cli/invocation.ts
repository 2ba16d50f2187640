import { findBackups, type Backups, type Search } from '../backup/find.ts';
import type { Client } from '../cluster/http/client.ts';
import type { Pace } from '../sweep/cluster.ts';
import { Failure } from '../util/failure.ts';
import type { Host } from '../util/host.ts';
import { atMost } from '../util/text.ts';
import type { Arguments, Operands } from './flags/parse.ts';
import type { Settings } from './flags/settings.ts';
import type { Document } from './output/document.ts';
import { describeCluster } from './output/outcomes.ts';
import type { Terminal } from './output/terminal.ts';

/** What a command is given. It hands its renderers only what they print. */
export interface Invocation extends Settings, Pick<Arguments, 'flags' | 'given'> {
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

/** Without `--yes`, whether the user says yes. `plan` is shown only if it is not on the screen already. */
export function ask(
  terminal: Terminal,
  { target }: Client,
  question: string[],
  plan: () => string[],
): Promise<boolean> {
  if (!terminal.canAsk)
    throw new Failure(
      'there is no terminal to ask on, so nothing was changed; pass --yes to go ahead, or --dry-run to preview',
    );
  return terminal.confirm([describeCluster(target), ...question], terminal.resultsAreOnScreen ? [] : plan());
}

/** Searches the folder and the Secrets of these namespaces, and warns of what was passed over. */
export async function searchBackups(search: Partial<Search>, invocation: Invocation): Promise<Backups> {
  const { backup, client, terminal, signal } = invocation;
  const backups = await findBackups({ dir: backup.dir, client, namespaces: 'all', signal, ...search });
  for (const warning of atMost(5, backups.warnings, (more) => `passed over ${more} more`)) terminal.warn(`${warning}.`);
  return backups;
}
