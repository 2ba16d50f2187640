// All that the prune command knows of the world outside. `connection.ts` is the real one.
import type { Encrypt } from '../../backup/encryption.ts';
import type { Pruned } from '../../cluster/api/events.ts';
import type { Target } from '../../cluster/config/target.ts';
import type { Client } from '../../cluster/http/client.ts';
import type { Plan } from '../../model/plan.ts';
import type { ClusterScan } from '../../scan/live/cluster-scan.ts';
import type { FirstRead, ReadRequest } from '../../scan/live/first-scan.ts';
import type { Backup, Clock, Cluster } from '../../sweep/ports.ts';
import type { FirstScan } from './read.ts';

export interface Connection {
  target: Target;
  clock: Clock;
  read(request: ReadRequest): Promise<FirstRead>;
  /** Its later reads follow the first one. */
  clusterFor(first: ClusterScan, plan: Plan): Cluster;
  /** Undefined if backups are off. */
  newBackup(encrypt: Encrypt | undefined, first: FirstScan): Backup | undefined;
  /** `ownRun` is the backup that the run has just made. */
  removeOldBackups(first: FirstScan, ownRun: string | undefined): Promise<void>;
  recordPruned(pruned: Pruned): Promise<void>;
  close(): void;
  /** For the other commands, which make requests of their own. */
  client?: Client;
}
