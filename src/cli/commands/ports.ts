// All that the prune command knows of the world outside. `connection.ts` is the real one.
import type { Encrypt } from '../../backup/encryption.ts';
import type { Pruned } from '../../cluster/api/events.ts';
import type { Target } from '../../cluster/config/target.ts';
import type { Client } from '../../cluster/http/client.ts';
import type { Namespaces } from '../../model/names.ts';
import type { ClusterScan } from '../../scan/live/cluster-scan.ts';
import type { FirstRead, ReadRequest } from '../../scan/live/first-scan.ts';
import type { Backup, Clock, Cluster } from '../../sweep/ports.ts';

export interface Connection {
  target: Target;
  clock: Clock;
  read(request: ReadRequest): Promise<FirstRead>;
  /** Its later reads follow the first one. */
  clusterFor(first: ClusterScan): Cluster;
  /** Undefined if backups are off. */
  newBackup(encrypt: Encrypt | undefined): Backup | undefined;
  /** `namespaces` are the run's, and `ownRun` is the backup that it has just made. */
  removeOldBackups(namespaces: Namespaces, ownRun: string | undefined): Promise<void>;
  recordPruned(pruned: Pruned): Promise<void>;
  close(): void;
  /** For the other commands, which make requests of their own. */
  client?: Client;
}
