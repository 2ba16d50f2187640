// Backups in either store, without a run against a cluster.
import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { findBackups } from '../../src/backup/find.ts';
import { FolderWriter } from '../../src/backup/folder.ts';
import { encodeEntry, newRunName } from '../../src/backup/format.ts';
import { readEntries } from '../../src/backup/reader.ts';
import { RunBackup } from '../../src/backup/save.ts';
import { openStores } from '../../src/backup/secret-store.ts';
import { idOf } from '../../src/model/names.ts';
import { REAL_PACE } from '../../src/sweep/cluster.ts';

export const DAY = 24 * 3600_000;
export const NEVER = new AbortController().signal;
setMaxListeners(0, NEVER);
export const HERE = { server: 'https://here.example', caSha256: 'ca' };

export function backupFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'cfg-gc-backups-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

function nameOf({ kind, metadata: { namespace, name } }) {
  return { kind, namespace, name, id: idOf({ kind, namespace, name }) };
}

function ending(objects, { notDeleted = [], inDoubt = [] }) {
  const deleted = objects.map((object) => nameOf(object).id).filter((id) => ![...notDeleted, ...inDoubt].includes(id));
  return [new Set(deleted), new Set(inDoubt)];
}

/** A run that started `age` ago. It saves the ConfigMaps, has no key for Secrets, and records no expiry unless given one. */
export async function writeRun(
  dir: string,
  objects,
  { age = 0, cluster = {}, hasEnded = true, expires, ...rest } = {},
) {
  const run = newRunName(Date.now() - age);
  const writer = new FolderWriter(dir, run);
  for (const object of objects)
    writer.add(
      nameOf(object),
      object.kind === 'Secret' ? undefined : encodeEntry(nameOf(object), 'object', JSON.stringify(object)),
    );
  writer.commit({ format: 1, expires, cluster: { ...HERE, namespaces: [], ...cluster } });
  if (hasEnded) writer.finish(...ending(objects, rest));
  return { run, folder: writer.folder };
}

/** `unsaved` has what kept each object out, by name. */
export async function writeInCluster({ client }, objects, { age = 0, ...rest } = {}) {
  const stores = openStores(client, 'all', NEVER);
  const settings = { stores: 'cluster', dir: '', recipients: [], retention: 30 * DAY };
  const backup = new RunBackup(settings, {
    client,
    clock: REAL_PACE.clock,
    now: Date.now() - age,
    stores: () => stores,
  });
  const copies = objects.map((object) => ({ object: nameOf(object), json: Buffer.from(JSON.stringify(object)) }));
  const unsaved = [...(await backup.save(copies, new Map(), NEVER))];
  const notDeleted = [...(rest.notDeleted ?? []), ...unsaved.map(([{ id }]) => id)];
  await backup.finish(...ending(objects, { ...rest, notDeleted }));
  return { run: backup.run, unsaved: Object.fromEntries(unsaved.map(([{ name }, obstacle]) => [name, obstacle])) };
}

/** Every object that can be restored, oldest first. A backup with a problem fails the test. */
export async function savedInCluster({ client }) {
  const objects = [];
  for (const run of (await findBackups({ client, namespaces: 'all', signal: NEVER })).runs.reverse()) {
    expect(run.problem).toBeUndefined();
    for await (const entry of readEntries(run, expect.fail))
      if (!run.notDeleted.has(idOf(entry))) objects.push(entry.object);
  }
  return objects;
}
