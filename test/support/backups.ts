// Backups in either store, without a run against a cluster.
import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { readClusterRuns } from '../../src/backup/in-cluster/runs.ts';
import { storesIn } from '../../src/backup/in-cluster/stores.ts';
import { ClusterBackup } from '../../src/backup/in-cluster/writer.ts';
import { newestFirst, readEntries } from '../../src/backup/reader.ts';
import { newRunName } from '../../src/backup/run-name.ts';
import { BackupWriter } from '../../src/backup/writer.ts';
import { idOf, namespacesOf } from '../../src/model/names.ts';

export const DAY = 24 * 3600_000;
export const NEVER = new AbortController().signal;
setMaxListeners(0, NEVER);
export const HERE = { server: 'https://here.example', caSha256: 'ca' };

export function backupFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'cfg-gc-backups-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

const nameOf = ({ kind, metadata: { namespace, name } }) => ({ kind, namespace, name });

/** What the sweep does with a backup. Gives what the commits did not save. */
async function fill(backup, objects, { notDeleted = [], inDoubt = [], hasEnded = true }) {
  for (const object of objects)
    await backup.add(nameOf(object), backup.saves(object.kind) ? Buffer.from(JSON.stringify(object)) : undefined);
  const unsaved = [];
  for (const namespace of namespacesOf(objects.map(nameOf))) unsaved.push(await backup.commit(namespace));
  if (hasEnded) await backup.finish({ notDeleted: [...notDeleted, ...inDoubt], inDoubt });
  return unsaved.filter(Boolean);
}

/** A run that started `age` ago. It saves the ConfigMaps, and has no key for Secrets. */
export async function writeRun(dir: string, objects, { age = 0, cluster = {}, ...ending } = {}) {
  const describeCluster = async () => ({ ...HERE, namespaces: [], ...cluster });
  const writer = new BackupWriter({ run: newRunName(Date.now() - age), dir, describeCluster });
  await fill(writer, objects, ending);
  return writer;
}

export async function writeInCluster({ client }, objects, { age = 0, ...ending } = {}) {
  const run = newRunName(Date.now() - age);
  const stores = storesIn('all', client, NEVER);
  const backup = new ClusterBackup({ run, stores, makeRoom: async () => {}, signal: NEVER });
  return { run, unsaved: await fill(backup, objects, ending) };
}

/** Every object that can be restored, oldest first. A backup with a problem fails the test. */
export async function savedInCluster({ client }) {
  const objects = [];
  for (const run of newestFirst((await readClusterRuns(client, 'all', NEVER)).runs).reverse()) {
    expect(run.problem).toBeUndefined();
    for await (const entry of readEntries(run, expect.fail))
      if (!run.notDeleted.has(idOf(entry))) objects.push(entry.object);
  }
  return objects;
}
