// Where `restore`, `check` and `explain` look for backups: in a folder, and in the cluster.
import { readClusterRuns } from '../../backup/in-cluster/runs.ts';
import type { Run } from '../../backup/reader.ts';
import { Client } from '../../cluster/http/client.ts';
import type { Namespaces } from '../../model/names.ts';
import { Failure } from '../../util/failure.ts';
import { backupDirOf, connectionOf } from '../flags/options.ts';
import { couldBeInCluster, couldBeInSecrets } from '../render/backups.ts';
import type { Invocation } from './invocation.ts';

const MOST_WARNINGS = 5;

export interface InCluster {
  runs: Run[];
  /** Says where a backup could be that was not found, and why. */
  unsearched?: string;
}

/** What one `restore` can reach. */
export interface Places {
  dir: string;
  /** Absent if the command only looks, and no cluster is configured. */
  client?: Client;
  /** In the namespace of `-n`, or in all. */
  inCluster(): Promise<InCluster>;
}

/** `--list` and `--print` work on a folder without a kubeconfig too. */
export async function withPlaces<T>(invocation: Invocation, work: (places: Places) => Promise<T>): Promise<T> {
  const { flags, host, terminal } = invocation;
  const dir = backupDirOf(flags, host.platform);
  let client: Client;
  try {
    client = invocation.client ?? new Client(connectionOf(flags), host, terminal.debug);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return work({ dir, inCluster: () => Promise.resolve({ runs: [], unsearched: couldBeInCluster(error.message) }) });
  }
  const inCluster = async (): Promise<InCluster> => {
    const { runs, unread } = await runsInCluster(flags.namespace ? [flags.namespace] : 'all', client, invocation);
    return { runs, unsearched: couldBeInSecrets(unread) };
  };
  try {
    return await work({ dir, client, inCluster });
  } finally {
    if (!invocation.client) client.close();
  }
}

export async function runsInCluster(
  namespaces: Namespaces,
  client: Client,
  { terminal, signal }: Pick<Invocation, 'terminal' | 'signal'>,
): Promise<{ runs: Run[]; unread: ReadonlyMap<string | undefined, string> }> {
  const { runs, unread, warnings } = await readClusterRuns(client, namespaces, signal);
  for (const warning of warnings.slice(0, MOST_WARNINGS)) terminal.warn(`${warning}.`);
  if (warnings.length > MOST_WARNINGS) terminal.warn(`passed over ${warnings.length - MOST_WARNINGS} more.`);
  return { runs, unread };
}
