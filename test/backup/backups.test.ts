import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { config } from '../../harness/objects.ts';
import { backupFolder, HERE, NEVER, writeRun } from '../support/backups.ts';
import { cfgGc } from '../support/plugin.ts';
import { bestOf, findBackups, findDeletions } from '../../src/backup/find.ts';
import { originOf } from '../../src/backup/origin.ts';
import { lastDeletion } from '../../src/backup/trace.ts';

const HOUR = 3600_000;
const UIDS = new Map([['shop', { name: 'shop', uid: 'ns', serviceAccountUid: 'sa' }]]);
const originHere = (run) => originOf(run, HERE, UIDS);
const runsIn = async (dir) =>
  (await findBackups({ dir, namespaces: [], signal: NEVER })).runs.map((run) => ({ ...run, origin: originHere(run) }));
const through = (...namespaces) => ({ server: 'https://10.96.0.1', namespaces });
const object = config('ConfigMap', 'shop', 'web');

test.for([
  ['the same URL and CA', {}, 'this-cluster'],
  ['the same URL alone', { caSha256: 'other' }, 'unknown'],
  ['the same CA alone', through(), 'unknown'],
  ['the uid of its namespace', through({ name: 'shop', uid: 'ns' }), 'this-cluster'],
  ['the uid of its ServiceAccount', through({ name: 'shop', serviceAccountUid: 'sa' }), 'this-cluster'],
  ['a ServiceAccount that was replaced', through({ name: 'shop', uid: 'ns', serviceAccountUid: 'x' }), 'this-cluster'],
  ['other uids', through({ name: 'shop', uid: 'x', serviceAccountUid: 'y' }), 'other-cluster'],
  ['a namespace that cannot be read', through({ name: 'pay', uid: 'ns' }), 'unknown'],
  ['no uids on either side', through({ name: 'pay' }), 'unknown'],
] as const)('a backup with %s', async ([, cluster, origin]) => {
  const dir = backupFolder();
  await writeRun(dir, [object], { cluster });
  expect(await runsIn(dir)).toMatchObject([{ origin }]);
});

test("the copy to restore is the newest whole one of this cluster's", async () => {
  const dir = backupFolder();
  const [, wanted, damaged] = await Promise.all(
    [4, 3, 2].map((hours) => writeRun(dir, [object], { age: hours * HOUR })),
  );
  writeFileSync(join(damaged.folder, 'objects.jsonl'), '');
  await writeRun(dir, [object], { age: HOUR, cluster: through() });
  await writeRun(dir, [object], { cluster: through({ name: 'shop', uid: 'x' }) });
  const deletions = await findDeletions(await runsIn(dir), () => true);
  expect(bestOf(deletions)?.run.name).toBe(wanted.run);
  expect(lastDeletion(deletions, undefined)?.run).toBe(damaged.run);
});

test("an Event's run is used only if it is a run's name", () => {
  const name = { kind: 'ConfigMap', namespace: 'shop', name: 'web' } as const;
  const runOf = (run: string) => lastDeletion([], { object: name, run })?.run;
  expect(['20260101T000000.000Z-aaaa', '--all'].map(runOf)).toEqual(['20260101T000000.000Z-aaaa', undefined]);
});

test("restore --list -n lists and counts that namespace's objects", async () => {
  const dir = backupFolder();
  const pay = config('ConfigMap', 'pay', 'web');
  const both = await writeRun(dir, [object, config('Secret', 'shop', 'keys'), pay], { age: HOUR });
  await writeRun(dir, [pay]);
  const list = (...args: string[]) => cfgGc(['restore', '--list', '--backup-dir', dir, ...args]);
  expect(JSON.parse((await list('-ojson')).stdout).items).toHaveLength(2);
  expect(JSON.parse((await list('-ojson', '-n', 'shop')).stdout).items).toMatchObject([
    { run: both.run, deleted: 2, saved: 1 },
  ]);
  expect(await list('-n', 'edge')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringMatching(
      `^No backups for namespace edge found in ${dir}.\nWarning: a backup could be in the cluster`,
    ),
  });
});
