import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { config } from '../../harness/objects.ts';
import { originOf } from '../../src/backup/origin.ts';
import { readRuns } from '../../src/backup/folder.ts';
import { expiredRuns, removeRuns } from '../../src/backup/retention.ts';
import { bestOf, findDeletions } from '../../src/backup/search.ts';
import { traceOf } from '../../src/backup/trace.ts';
import { backupFolder, HERE, writeRun } from '../support/backups.ts';
import { cfgGc } from '../support/plugin.ts';

const HOUR = 3600_000;
const UIDS = new Map([['shop', { name: 'shop', uid: 'ns', serviceAccountUid: 'sa' }]]);
const originHere = (run) => originOf(run, HERE, UIDS);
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
  expect(readRuns(dir).map(originHere)).toEqual([origin]);
});

describe('retention', () => {
  const left = (dir: string, retention: number) => {
    removeRuns(expiredRuns(dir, retention, Date.now()), originHere);
    return readdirSync(dir).sort();
  };

  test("removes only old backups that are known to be this cluster's", async () => {
    const dir = backupFolder();
    const old = (cluster = {}) => writeRun(dir, [object], { age: 50 * HOUR, cluster });
    await Promise.all([old(), old(through({ name: 'shop', uid: 'ns' }))]);
    const kept = await Promise.all([
      old(),
      old(through()),
      old(through({ name: 'shop', uid: 'x' })),
      writeRun(dir, [object], { age: HOUR }),
    ]);
    writeFileSync(join(kept[0].folder, 'run.json'), '{');
    expect(left(dir, 2 * HOUR)).toEqual(kept.map(({ run }) => run).sort());
  });

  test('leaves a run that is still going, and removes a killed one after a day, unless it is forever', async () => {
    const dir = backupFolder();
    const going = await writeRun(dir, [object], { age: HOUR, hasEnded: false });
    const killed = await writeRun(dir, [object], { age: 25 * HOUR, hasEnded: false });
    for (const { folder } of [going, killed]) mkdirSync(`${folder}.partial`);
    expect(left(dir, Infinity)).toHaveLength(4);
    expect(left(dir, 0)).toEqual([going.run, `${going.run}.partial`]);
  });
});

test("the copy to restore is the newest whole one of this cluster's", async () => {
  const dir = backupFolder();
  const [, wanted, damaged] = await Promise.all(
    [4, 3, 2].map((hours) => writeRun(dir, [object], { age: hours * HOUR })),
  );
  writeFileSync(join(damaged.folder, 'objects.jsonl'), '');
  await writeRun(dir, [object], { age: HOUR, cluster: through() });
  await writeRun(dir, [object], { cluster: through({ name: 'shop', uid: 'x' }) });
  const deletions = await findDeletions(
    readRuns(dir),
    () => true,
    async () => originHere,
  );
  expect(bestOf(deletions)?.run.name).toBe(wanted.run);
  expect(traceOf(deletions[0].object, deletions, undefined, { events: 'searched' }).deleted?.run).toBe(damaged.run);
});

test("an Event's run is used only if it is a run's name", () => {
  const name = { kind: 'ConfigMap', namespace: 'shop', name: 'web' } as const;
  const runOf = (run: string) => traceOf(name, [], { object: name, run }, { events: 'searched' }).deleted?.run;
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
