// Backups on disk, without a run against a cluster.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { BackupWriter } from '../../src/backup/writer.ts';

export const HERE = { server: 'https://here.example', caSha256: 'ca' };

export function backupFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'cfg-gc-backups-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A run that started `age` ago. It saves the ConfigMaps, and has no key for Secrets. */
export async function writeRun(dir: string, objects, { age = 0, cluster = {}, hasEnded = true } = {}) {
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - age);
  const writer = new BackupWriter({ dir, describeCluster: async () => ({ ...HERE, namespaces: [], ...cluster }) });
  clock.mockRestore();
  const nameOf = ({ kind, metadata: { namespace, name } }) => ({ kind, namespace, name });
  for (const object of objects)
    await writer.add(nameOf(object), writer.saves(object.kind) ? Buffer.from(JSON.stringify(object)) : undefined);
  await writer.commit();
  if (hasEnded) await writer.finish({ notDeleted: [], inDoubt: [] });
  return writer;
}
