// Two clusters behind one `kubectl proxy` have one URL and no certificate authority.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { config } from '../../harness/objects.ts';
import { backupFolder, NEVER, writeRun } from '../support/backups.ts';
import { cfgGc } from '../support/plugin.ts';
import { startServer } from '../support/secrets-server.ts';
import { findBackups } from '../../src/backup/find.ts';
import { removeExpiredFolders } from '../../src/backup/retention.ts';
import { traceObjects } from '../../src/backup/trace.ts';
import { parseArguments } from '../../src/cli/flags/parse.ts';
import { doubtsAbout, missingFields } from '../../src/cli/output/missing.ts';
import { describeCluster } from '../../src/cli/prune/outcomes.ts';

const object = config('ConfigMap', 'shop', 'web');
const name = { kind: 'ConfigMap', namespace: 'shop', name: 'web' } as const;
const PRODUCTION = { 'kube-system': 'production', shop: 'production-shop' };
const STAGING = { 'kube-system': 'staging', shop: 'staging-shop' };

/** A backup of a cluster with the uids `then`, whose address now leads to one with the uids `now`. */
async function scene(then, now) {
  const [server, dir] = [await startServer(), backupFolder()];
  server.uids = then;
  const cluster = await describeCluster(server.client, ['shop'], NEVER);
  const backup = await writeRun(dir, [object], { age: 1000, cluster });
  server.uids = now;
  const flags = ['--server', server.url, '--backup-dir', dir];
  return { server, dir, backup, flags, restore: (...args) => cfgGc(['restore', ...flags, '--yes', ...args]) };
}

test.for([
  ['its name', ({ run }) => [run]],
  ["its object's name", () => ['cm/web']],
  ['no name', () => []],
  ['its namespace', () => ['-n', 'shop']],
])("another cluster's run is not restored by %s, and the message has the command that would", async ([, argsFor]) => {
  const { server, backup, restore } = await scene(PRODUCTION, STAGING);
  const { code, stderr } = await restore(...argsFor(backup));
  expect([code, server.ids()]).toEqual([1, []]);
  const [, command] = /is from another cluster .*: kubectl cfg-gc (.*)\n$/.exec(stderr);
  expect(command.split(' ')).toContain(backup.folder);
  expect(await cfgGc([...command.split(' '), '--yes'])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/Warning: .*another cluster/),
  });
  expect(server.ids()).toEqual(['shop/web']);
});

test.for([
  ['the same uids', PRODUCTION, PRODUCTION, true],
  ['a namespace that was created again', PRODUCTION, { ...PRODUCTION, shop: 'new' }, true],
  ['no uid on either side', {}, {}, true],
  ['uids that cannot be read now', PRODUCTION, {}, true],
  ['other uids', PRODUCTION, STAGING, false],
  ['another kube-system, and no such namespace', PRODUCTION, { 'kube-system': 'staging' }, false],
  ["a tenant's other namespace", { shop: 'production-shop' }, { shop: 'staging-shop' }, false],
])('at the same address, with %s, restore and retention agree', async ([, then, now, isOurs]) => {
  const { server, dir, backup, restore } = await scene(then, now);
  expect([(await restore(backup.run)).code, server.ids()]).toEqual(isOurs ? [0, ['shop/web']] : [1, []]);
  const settings = { stores: 'folder', dir, retention: 0 };
  await removeExpiredFolders({ settings, client: server.client, now: Date.now(), signal: NEVER });
  expect(readdirSync(dir)).toEqual(isOurs ? [] : [backup.run]);
});

test('the uids of each run at this address are asked for, however many namespaces there are', async () => {
  const { server, dir } = await scene({}, {});
  const { server: url, caSha256 } = await server.client.identity();
  for (const namespace of 'abcdefg') {
    server.uids[namespace] = 'here';
    await writeRun(dir, [object], { cluster: { server: url, caSha256, namespaces: [{ name: namespace, uid: 'x' }] } });
  }
  const { runs } = await findBackups({ dir, client: server.client, namespaces: [], signal: NEVER });
  expect(runs.slice(0, -1).map(({ origin }) => origin)).toEqual(Array(7).fill('other-cluster'));
});

test("a bare restore takes this cluster's last run, and names a newer one from the same address", async () => {
  const { server, dir, backup, restore } = await scene(PRODUCTION, STAGING);
  const cluster = await describeCluster(server.client, ['shop'], NEVER);
  await writeRun(dir, [config('ConfigMap', 'shop', 'ours')], { age: 5000, cluster });
  const { code, stderr } = await restore();
  expect([code, server.ids(), stderr]).toEqual([0, ['shop/ours'], expect.stringContaining(backup.folder)]);
});

test("check and explain give people the command for another cluster's backup, and scripts none", async () => {
  const { server, dir, backup } = await scene(PRODUCTION, STAGING);
  const backups = await findBackups({ dir, client: server.client, namespaces: ['shop'], signal: NEVER });
  const [trace] = await traceObjects([name], backups, server.client, NEVER);
  const args = parseArguments(['check']);
  const command = expect.stringMatching(`another cluster.* kubectl cfg-gc restore .*${backup.folder} ConfigMap/web$`);
  expect(missingFields(trace, args, Date.now())).toEqual({ message: command });
  expect(doubtsAbout([trace], args)).toEqual(command);
});
