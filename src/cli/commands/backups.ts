// Which backup a run writes, and which old ones it removes.
import type { Encrypt } from '../../backup/encryption.ts';
import { describeCluster, originsOf } from '../../backup/origin.ts';
import { expiredRuns, removeRuns } from '../../backup/retention.ts';
import { BackupWriter } from '../../backup/writer.ts';
import type { Client } from '../../cluster/http/client.ts';
import type { Backup } from '../../sweep/ports.ts';
import type { Host } from '../../util/host.ts';
import { backupDirOf } from '../flags/options.ts';
import type { Flags } from '../flags/table.ts';

export function newBackup(client: Client, flags: Flags, host: Host, encrypt: Encrypt | undefined): Backup | undefined {
  if (flags['no-backup']) return undefined;
  return new BackupWriter({
    dir: backupDirOf(flags, host.platform),
    encrypt,
    describeCluster: (objects) => describeCluster(client, objects, host.stop.signal),
  });
}

export async function removeOldBackups(
  client: Client,
  flags: Flags,
  host: Host,
  ownRun: string | undefined,
): Promise<void> {
  if (flags['no-backup']) return;
  const expired = expiredRuns(backupDirOf(flags, host.platform), flags['backup-retention'], Date.now());
  const runs = expired.filter(({ name }) => name !== ownRun);
  removeRuns(runs, await originsOf(runs, client, [flags.namespace ?? []].flat(), host.stop.signal));
}
