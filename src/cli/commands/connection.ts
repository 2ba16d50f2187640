import { recordPruned } from '../../cluster/api/events.ts';
import { Client } from '../../cluster/http/client.ts';
import { readClusterFirst } from '../../scan/live/first-scan.ts';
import { liveCluster, SYSTEM_CLOCK } from '../../sweep/live-cluster.ts';
import type { Host } from '../../util/host.ts';
import { connectionOf } from '../flags/options.ts';
import type { Flags } from '../flags/table.ts';
import { backupsFor } from './backups.ts';
import type { Connection } from './ports.ts';

/** To the cluster that the flags and the kubeconfig name. Nothing is sent until it is used. */
export function connect(
  flags: Flags,
  host: Host,
  log: (line: string) => void,
  warn: (text: string) => void,
): Connection {
  const client = new Client(connectionOf(flags), host, log, warn);
  return {
    client,
    target: client.target,
    clock: SYSTEM_CLOCK,
    read: (request) => readClusterFirst(client, request),
    clusterFor: (first, plan) => liveCluster(client, first, plan),
    ...backupsFor(client, flags, host),
    recordPruned: (pruned) => recordPruned(client, pruned),
    close: () => client.close(),
  };
}
