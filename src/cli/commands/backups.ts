// Which backups a run writes, and which old ones it removes.
import { inBothStores } from '../../backup/both.ts';
import { removeExpired } from '../../backup/in-cluster/retention.ts';
import type { NamespaceStore } from '../../backup/in-cluster/store.ts';
import { storesIn, type Stores } from '../../backup/in-cluster/stores.ts';
import { ClusterBackup } from '../../backup/in-cluster/writer.ts';
import { describeCluster, originsOf } from '../../backup/origin.ts';
import { expiredRuns, removeRuns } from '../../backup/retention.ts';
import { newRunName } from '../../backup/run-name.ts';
import { BackupWriter } from '../../backup/writer.ts';
import type { Client } from '../../cluster/http/client.ts';
import { explained } from '../../cluster/http/request-error.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { Failure, messageOf } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { someOf } from '../../util/text.ts';
import { sideBySide } from '../../util/waiting.ts';
import { backupDirOf } from '../flags/options.ts';
import type { Flags } from '../flags/table.ts';
import type { Connection } from './ports.ts';
import type { FirstScan } from './read.ts';

type Backups = Pick<Connection, 'newBackup' | 'removeOldBackups'>;

export function backupsFor(client: Client, flags: Flags, host: Host): Backups {
  const { signal } = host.stop;
  const [dir, retention] = [backupDirOf(flags, host.platform), flags['backup-retention']];
  const inCluster = flags['backup-in-cluster'];
  const inFolder = !flags['no-backup'] && (!inCluster || flags['backup-dir'] !== undefined);
  let stores: Stores | undefined;
  const storesOf = ({ selection }: FirstScan): Stores => (stores ??= storesIn(selection.namespaces, client, signal));
  const expire = (store: NamespaceStore, { snapshot }: FirstScan, ownRun: string | undefined): Promise<void> =>
    removeExpired(store, { retention, now: sharedTime(client), present: snapshot.present, ownRun }, client, signal);

  async function removeFromFolder(ownRun: string | undefined): Promise<void> {
    const runs = expiredRuns(dir, retention, Date.now()).filter(({ name }) => name !== ownRun);
    removeRuns(runs, await originsOf(runs, client, [flags.namespace ?? []].flat(), signal));
  }

  async function removeFromCluster(first: FirstScan, ownRun: string | undefined): Promise<void> {
    const all = await storesOf(first)
      .all()
      .catch((error: unknown) => {
        throw explained(error, 'cannot look for old backups in the cluster', 'that needs permission to list Secrets');
      });
    const problems: string[] = [];
    await sideBySide(
      all.filter(({ namespace }) => selectsNamespace(first.selection, namespace)),
      (store) =>
        expire(store, first, ownRun).catch(
          (error: unknown) => void problems.push(`${store.namespace} (${messageOf(error)})`),
        ),
    );
    if (problems.length > 0) throw new Failure(`cannot remove old backups in namespace ${someOf(problems.sort(), 3)}`);
  }

  return {
    newBackup(encrypt, first) {
      const run = newRunName(inCluster ? sharedTime(client) : Date.now());
      const folder = inFolder
        ? new BackupWriter({
            run,
            dir,
            encrypt,
            describeCluster: (objects) => describeCluster(client, objects, signal),
          })
        : undefined;
      if (!inCluster) return folder;
      // What cannot be removed now is tried again, and reported, at the end of the run.
      const makeRoom = (store: NamespaceStore): Promise<void> => expire(store, first, run).catch(() => {});
      const cluster = new ClusterBackup({ run, stores: storesOf(first), encrypt, makeRoom, signal });
      return folder ? inBothStores(folder, cluster) : cluster;
    },
    async removeOldBackups(first, ownRun) {
      if (retention === Infinity) return;
      try {
        if (inFolder) await removeFromFolder(ownRun);
      } finally {
        if (inCluster) await removeFromCluster(first, ownRun);
      }
    },
  };
}

/** Backups in the cluster are shared, so one machine's wrong clock must not date or expire them. Ours is finer. */
function sharedTime(client: Client): number {
  return Math.abs(Date.now() - client.now()) < 5000 ? Date.now() : client.now();
}
