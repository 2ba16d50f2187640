import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, test } from 'vitest';
import { writeRun } from '../support/backups.ts';
import { cluster } from '../support/cluster.ts';
import { onCluster, onClusterWith } from '../support/suites.ts';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy, status } from '../../harness/fault-proxy.js';
import { CAN_MOUNT, MOUNT_REMEDY, withMounts } from '../support/mounts.ts';
import { base64, config, deployment, family, nameOf, namesOf, object } from '../../harness/objects.ts';
import { ROOT } from '../../harness/programs.js';
import { sceneWithGarbage } from '../support/scenes.ts';

const { api } = cluster;

async function ageKey() {
  const identity = await generateIdentity();
  return {
    file: cluster.tempFile(`\uFEFF# a comment\r\n${identity}\r\n`),
    recipient: await identityToRecipient(identity),
  };
}

async function pruned(options, ...flags) {
  const scene = await sceneWithGarbage(cluster, options);
  const { backup } = await cluster.report([...scene.flags, ...NOW, ...flags]);
  return {
    ...scene,
    ...backup,
    restore: (...more) => cluster.report(['restore', '--backup-dir', scene.backupDir, ...more]),
  };
}

onCluster.concurrent('backups', () => {
  test.for([[[]], [['--server-side']]])(
    'a restored object is the same, and the next apply %j goes through',
    async ([mode]) => {
      const [namespace, key, home] = [
        await cluster.namespace(),
        await ageKey(),
        { env: { HOME: cluster.tempFolder() } },
      ];
      const apply = (items) =>
        cluster.kubectl(['apply', '--validate=false', ...mode, '-f', '-'], {
          input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
        });
      const [maps, secrets] = [
        family('ConfigMap', namespace, 'config', 2, { value: '\uFEFFa\u2028b\r\n', binaryData: { blob: '//4A' } }),
        family('Secret', namespace, 'keys', 2, { type: 'example.com/key' }),
      ];
      const old = [maps[0], secrets[0]];
      await apply([...maps, ...secrets, deployment(namespace, 'web', [maps[1], secrets[1]])]);
      const before = await Promise.all(old.map(api.get));

      const { stdout } = await cluster.cfgGc(['-n', namespace, ...NOW, '--backup-recipient', key.recipient], home);
      const undo = /^To undo: kubectl cfg-gc (.*)$/m.exec(stdout)[1].replace('KEYFILE', key.file).split(' ');
      expect((await cluster.cfgGc([...undo, '--yes'], home)).stdout).toContain('Restored 2 of 2 objects');
      for (const { metadata, ...content } of before) {
        const { uid: _uid, resourceVersion: _version, creationTimestamp, annotations, ...same } = metadata;
        expect(await api.get({ ...content, metadata })).toMatchObject({
          ...content,
          metadata: { ...same, annotations: { ...annotations, 'cfg-gc/created': creationTimestamp } },
        });
      }
      await apply(old.map((each) => ({ ...each, data: { key: base64('changed') } })));
      expect((await api.get(maps[0])).data.key).toBe(base64('changed'));
    },
  );

  test('restore previews, asks, overwrites nothing, and can pin one object', async () => {
    const scene = await pruned({ kinds: ['ConfigMap'], size: 4 });
    const [first, second, third] = scene.garbage;
    expect(
      [scene.folder, ...readdirSync(scene.folder).map((file) => join(scene.folder, file))].map(
        (path) => statSync(path).mode & 0o777,
      ),
    ).toEqual([0o700, 0o600, 0o600, 0o600]);
    expect((await scene.restore('--list', '-n', scene.namespace)).items).toMatchObject([
      { run: scene.run, deleted: 3, saved: 3, server: cluster.plane.url },
    ]);
    for (const mode of ['--dry-run', '--dry-run=server', '--list'])
      expect(await scene.restore(scene.run, mode, '--yes')).toMatchObject({ code: 0, items: { length: 3 } });
    expect(await scene.restore()).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
    expect(await scene.restore('cm/other', '--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/found no backup of ConfigMap\/other/),
    });
    expect(await scene.existing()).toEqual(namesOf(scene.used));

    expect(named(await scene.restore(`cm/${nameOf(first)}`, '--pin', '--yes'), 'restored')).toEqual([nameOf(first)]);
    const newer = await api.create(config('ConfigMap', scene.namespace, nameOf(second), { value: 'newer' }));
    const rest = await scene.restore('--yes');
    expect([rest.code, named(rest, 'restored'), named(rest, 'exists'), await api.get(second)]).toEqual([
      0,
      [nameOf(third)],
      namesOf([first, second]),
      newer,
    ]);
    const plan = await cluster.report([...scene.flags, ...PREVIEW]);
    expect([codesOf(plan, nameOf(first)), codesOf(plan, nameOf(third))]).toEqual([['pinned'], ['superseded']]);
  });

  test('versions from one second keep their order, in whichever order they are restored', async () => {
    const [namespace, backupDir] = [await cluster.namespace(), cluster.tempFolder()];
    // The names sort against their age, and the annotation stands in for a fast machine.
    const annotations = { 'cfg-gc/created': '2020-01-01T00:00:00Z' };
    const members = family('ConfigMap', namespace, 'config', 4, { metadata: { annotations } }).reverse();
    await api.createAll(members);
    const flags = ['-n', namespace, '--backup-dir', backupDir];
    const trim = () => cluster.report([...flags, ...NOW, '--trim=orphaned', '--keep=0']);
    expect(named(await trim(), 'deleted')).toEqual(namesOf(members.slice(0, 3)));
    await cluster.cfgGc(['restore', ...flags, '--yes']);
    expect(named(await trim(), 'deleted')).toEqual(namesOf(members.slice(0, 3)));
    for (const member of members.slice(0, 3).reverse())
      await cluster.cfgGc(['restore', `cm/${nameOf(member)}`, ...flags, '--yes', '--pin=false']);
    const plan = await cluster.report([...flags, ...PREVIEW, '--trim=orphaned', '--keep=2']);
    expect(named(plan, 'keep')).toEqual(expect.arrayContaining(namesOf(members.slice(2))));
    expect(named(plan, 'delete')).toContain(nameOf(members[0]));
  });

  test('Secrets that are saved for a recipient come back only with its key', async () => {
    const [key, otherKey] = [await ageKey(), await ageKey()];
    const scene = await pruned({}, '--backup-recipient', key.recipient);
    const withoutKey = await scene.restore('--yes');
    expect([withoutKey.code, named(withoutKey, 'restored').length]).toEqual([1, 2]);
    expect(withoutKey.stderr).toContain('pass --identity');
    expect(await scene.restore('--yes', '--identity', otherKey.file)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('another key'),
    });
    expect([(await scene.restore('--yes', '--identity', key.file)).code, await scene.existing()]).toEqual([
      0,
      scene.all,
    ]);
  });

  test.for([
    ['cut off inside a line', 'objects.jsonl', (text) => text.slice(0, -40), /line 3 .* is cut off/, 2],
    ['cut off after a line', 'objects.jsonl', (text) => text.replace(/.*\n$/, ''), /it is cut off/, 2],
    ['edited', 'objects.jsonl', (text) => text.replace('some value', 'other value'), /line 1 .* was edited/, 2],
    ['of a newer format', 'run.json', (text) => text.replace('"format": 1', '"format": 2'), /has format 2.*upgrade/, 3],
    ['without a whole manifest', 'run.json', (text) => text.slice(0, 30), /run\.json is missing or damaged/, 3],
  ])('a backup that is %s says so, and gives what is whole', async ([, file, damage, message, whole]) => {
    const scene = await pruned({ kinds: ['ConfigMap'], size: 4 });
    writeFileSync(join(scene.folder, file), damage(readFileSync(join(scene.folder, file), 'utf8')));
    const report = await scene.restore(scene.folder, '--yes');
    expect([report.code, named(report, 'restored').length, (await scene.existing()).length]).toEqual([
      1,
      whole,
      whole + 1,
    ]);
    expect(report.stderr).toMatch(message);
  });

  test('retention removes old runs and nothing else, and a dry run removes nothing', async () => {
    const scene = await pruned({ kinds: ['ConfigMap'] });
    const at = (name) => join(scene.backupDir, name);
    const expired = ['20200101T000000.000Z-aaaa', '20200101T000000.000Z-bbbb.partial'];
    const manifest = readFileSync(join(scene.folder, 'run.json'), 'utf8').replace(
      /"expires": ".*?"/,
      '"expires": "2020-01-31T00:00:00Z"',
    );
    for (const name of [...expired, '20200101T000000.000Z-cccc', 'my-copy']) {
      cpSync(scene.folder, at(name), { recursive: true });
      writeFileSync(at(`${name}/run.json`), manifest);
    }
    writeFileSync(at('20200101T000000.000Z-cccc/notes.txt'), 'mine');
    // One is this cluster's by its uids, and the other has the same certificate authority and nothing else.
    const moved = manifest.replace(cluster.plane.url, 'https://elsewhere.example');
    writeFileSync(at(`${expired[0]}/run.json`), moved);
    cpSync(scene.folder, at('20200101T000000.000Z-eeee'), { recursive: true });
    writeFileSync(at('20200101T000000.000Z-eeee/run.json'), moved.replace(/(uid": ")/gi, '$1other-'));
    mkdirSync(at('2020-photos'));
    symlinkSync(at('my-copy'), at('20200101T000000.000Z-dddd'));
    const all = readdirSync(scene.backupDir);
    await cluster.cfgGc([...scene.flags, ...PREVIEW, '--backup-retention=0']);
    expect(readdirSync(scene.backupDir)).toEqual(all);
    await cluster.cfgGc([...scene.flags, ...NOW]);
    expect(readdirSync(scene.backupDir)).toEqual(all.filter((name) => !expired.includes(name)));
    expect(existsSync(at('my-copy/run.json'))).toBe(true);
  });

  test('restore finds each name in the newest run that has it, and does not guess the namespace', async () => {
    const [shop, pay, backupDir] = [await cluster.namespace(), await cluster.namespace(), cluster.tempFolder()];
    const [first, second] = family('ConfigMap', shop, 'config', 2, { value: 'newer' });
    const { uid } = (await api.get(object('v1', 'Namespace', undefined, shop))).metadata;
    const ours = { namespaces: [{ name: shop, uid }] };
    await writeRun(backupDir, family('ConfigMap', shop, 'config', 2), { age: 3000, cluster: ours });
    const newer = await writeRun(backupDir, [second], { age: 2000, cluster: ours });
    await writeRun(backupDir, family('ConfigMap', pay, 'config', 1), { cluster: ours });
    const restore = (...more) =>
      cluster.cfgGc([
        'restore',
        `cm/${nameOf(first)}`,
        `cm/${nameOf(second)}`,
        '--backup-dir',
        backupDir,
        '--yes',
        ...more,
      ]);

    expect(await restore()).toMatchObject({ code: 1, stderr: expect.stringContaining('choose one with -n') });
    const { stdout } = await restore('-n', shop);
    expect(stdout).toContain(newer.run);
    expect(stdout).toContain(`Context: test, at ${cluster.plane.url}\nRestored 2 of 2 objects from 2 runs.`);
    expect([(await api.configs(shop)).map(({ data }) => data.key), await api.names(pay)]).toEqual([
      ['some value', 'newer'],
      [],
    ]);
  });

  test('an object comes back pinned with full annotations, and without its mark', async () => {
    const [namespace, backupDir] = [await cluster.namespace(), cluster.tempFolder()];
    const annotations = { big: 'x'.repeat(256 * 1024 - 20 - 'big'.length) };
    const [full] = family('ConfigMap', namespace, 'config', 1, { metadata: { annotations } });
    const [, marked, used] = family('ConfigMap', namespace, 'config', 3);
    await api.createAll([full, marked, used, deployment(namespace, 'web', [used])]);
    const flags = ['-n', namespace, '--backup-dir', backupDir];
    await cluster.cfgGc([...flags, ...NOW, '--grace=1h']);
    expect((await api.get(marked)).metadata.annotations).toHaveProperty('cfg-gc/unused-since');
    expect(named(await cluster.report([...flags, ...NOW]), 'deleted')).toEqual(namesOf([full, marked]));

    expect((await cluster.cfgGc(['restore', ...flags, '--yes', '--pin'])).code).toBe(0);
    const { metadata } = await api.get(full);
    expect([metadata.annotations, metadata.labels['cfg-gc/keep']]).toEqual([annotations, 'true']);
    const restored = (await api.get(marked)).metadata.annotations;
    expect([restored['cfg-gc/unused-since'], restored['cfg-gc/keep']]).toEqual([undefined, 'true']);
  });

  test('a run that cannot read the uids deletes all the same, and its backup is not denied', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'] });
    const isForUids = ({ path, url }) => /namespaces\/[^/]+$/.test(path) || url.includes('metadata.name');
    const run = await runBehindProxy(cluster, [...scene.flags, ...NOW], (request) =>
      isForUids(request) ? status(403) : undefined,
    );
    expect([run.code, run.summary.deleted]).toEqual([0, 2]);
    await scene.revertTo(scene.oldest);
    const { items } = await runBehindProxy(cluster, ['check', ...scene.flags], ({ resource }) =>
      resource === 'events' ? status(403) : undefined,
    );
    expect(items[0]).toMatchObject({
      message: expect.stringContaining('may have been in another cluster'),
      restore: expect.stringContaining(run.backup.folder),
    });
  });

  test('a backup of format 1 restores whole', async () => {
    const fixture = join(ROOT, 'test/fixtures/backup-format-1');
    await cluster.namespace('fixture');
    const report = await cluster.report([
      'restore',
      join(fixture, 'run'),
      '--identity',
      join(fixture, 'test-key.txt'),
      '--yes',
    ]);
    expect(report.code).toBe(0);
    expect(
      (await api.configs('fixture')).map(({ metadata, data }) => [
        metadata.name,
        metadata.labels,
        data,
        metadata.managedFields[0].manager,
      ]),
    ).toEqual([
      ['config-2222222224', { 'cfg-gc/managed': 'true' }, { key: 'größe: 1\n' }, 'test'],
      ['keys-2222222224', { 'cfg-gc/managed': 'true' }, { key: base64('größe: 1\n') }, 'test'],
    ]);
  });
});

onClusterWith(CAN_MOUNT, 'a full disk', MOUNT_REMEDY).concurrent('a backup that cannot be written', () => {
  test.for([
    ['full', 'size=64k', 'ENOSPC'],
    ['read-only', 'ro', 'EROFS'],
  ])('to a %s folder means that nothing is deleted', async ([, mountOptions, cause]) => {
    const scene = await sceneWithGarbage(cluster, { value: 'x'.repeat(50_000) });
    const { code, stderr } = await withMounts(cluster, `mount -t tmpfs -o ${mountOptions} none ${scene.backupDir}`, [
      'kubectl',
      'cfg-gc',
      ...scene.flags,
      ...NOW,
    ]);
    expect(stderr).toMatch(new RegExp(`^error: cannot write the backup in .* \\(${cause}\\); .*--backup-dir.*\n$`));
    expect([code, await scene.existing()]).toEqual([1, scene.all]);
  });
});
