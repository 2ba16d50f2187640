// `restore` with backups in the cluster, also damaged and forged ones.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { loadAll } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { base64, config, range } from '../../harness/objects.ts';
import { ROOT } from '../../harness/programs.js';
import { encodeEntry, newRunName } from '../../src/backup/format.ts';
import { backupFolder, DAY, writeInCluster, writeRun } from '../support/backups.ts';
import { cfgGc } from '../support/plugin.ts';
import { startServer } from '../support/secrets-server.ts';

const [web, keys] = [config('ConfigMap', 'shop', 'web'), config('Secret', 'shop', 'keys', { value: 'hunter2' })];

async function scene() {
  const [server, dir] = [await startServer(), backupFolder()];
  const restore = (...args) => cfgGc(['restore', '--server', server.url, '--backup-dir', dir, ...args]);
  const report = async (...args) => {
    const result = await restore(...args, '-ojson');
    return { ...result, ...JSON.parse(result.stdout) };
  };
  return { server, dir, restore, report, here: await server.client.identity() };
}

const packed = (text) => brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } });
const lineOf = (named, { object = named, ...name } = {}) =>
  encodeEntry({ kind: named.kind, ...named.metadata, ...name }, 'object', JSON.stringify(object));

/** A backup in `shop` that no run wrote, with a part for each of `parts`. */
function forge(server, parts: Buffer[], { objects = [], age = 0 } = {}) {
  const run = newRunName(Date.now() - age);
  const files = parts.flatMap((bytes, index) => {
    const prefix = `${run}_${String(index + 1).padStart(4, '0')}`;
    return [
      [`${prefix}_objects.jsonl.br_000`, bytes.toString('base64')],
      [`${prefix}_run.json_000`, base64(JSON.stringify({ format: 1, objects }))],
    ];
  });
  const labels = { 'cfg-gc/backup': '1' };
  server.add(config('Secret', 'shop', 'forged', { labels, type: 'cfg-gc/backup', data: Object.fromEntries(files) }));
  return run;
}

test('a backup of format 1 restores whole', async () => {
  const { server, restore } = await scene();
  const fixture = readFileSync(join(ROOT, 'test/fixtures/backup-in-cluster-format-1/secrets.json'), 'utf8');
  for (const secret of JSON.parse(fixture).items) server.add(secret);
  expect((await restore('-n', 'fixture', '--yes')).code).toBe(0);
  expect(server.objects.slice(1).map(({ kind, data }) => [kind, data.key])).toEqual(
    expect.arrayContaining([
      ['ConfigMap', 'größe: 1\n'],
      ['Secret', base64('größe: 1\n')],
    ]),
  );
});

describe('finding it', () => {
  test('takes -n or a RUN, and otherwise says so', async () => {
    const { server, restore } = await scene();
    const { run } = await writeInCluster(server, [web, keys, config('ConfigMap', 'pay', 'web')]);
    for (const args of [[], ['secret/keys']])
      expect(await restore(...args, '--yes')).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(`used only with -n or its name; .* restore .* -n (shop|pay) ${run}`),
      });
    expect(server.ids()).toEqual([]);
    await restore('secret/keys', '-n', 'shop', '--yes');
    expect(server.ids()).toEqual(['shop/keys']);
    await restore('-n', 'shop', '--yes');
    expect(server.ids()).toEqual(['shop/keys', 'shop/web']);
    expect([(await restore(run, '--yes')).code, server.ids()]).toEqual([0, ['pay/web', 'shop/keys', 'shop/web']]);
  });

  test('says that one could be there where Secrets may not be listed', async () => {
    const { server, restore } = await scene();
    const { run } = await writeInCluster(server, [web]);
    server.intercept = () => [403];
    for (const args of [['--list'], ['--yes'], [run, '--yes'], ['cm/web', '--print']])
      expect((await restore(...args, '-n', 'shop')).stderr).toContain(
        'a backup could be in the Secrets of namespace shop, which were not searched (listing Secrets is forbidden)',
      );
  });

  test("suggests -n to someone who may not list the Secrets of the context's namespace", async () => {
    const { server, restore } = await scene();
    const { run } = await writeInCluster(server, [web]);
    server.intercept = () => [403];
    for (const args of [['--list'], ['cm/web', '--yes'], [run, '--yes']]) {
      expect((await restore(...args)).stderr).toContain('; name your own namespace with -n, or ask someone');
      expect((await restore(...args, '-n', 'shop')).stderr).toContain('; ask someone');
    }
  });

  test('--list has both stores, and --since the recent runs', async () => {
    const { server, dir, report, restore, here } = await scene();
    const old = await writeInCluster(server, [web], { age: 9 * DAY });
    const local = await writeRun(dir, [web], { age: 5 * DAY, cluster: here });
    const last = await writeInCluster(server, [web, keys, config('ConfigMap', 'pay', 'web')], { age: DAY });
    expect((await report('--list')).items).toMatchObject([
      { run: last.run, namespaces: ['pay', 'shop'], deleted: 3, saved: 3 },
      { run: local.run, folder: local.folder },
      { run: old.run, namespaces: ['shop'] },
    ]);
    expect((await report('--list', '--since=7d', '-n', 'shop')).items).toMatchObject([{ deleted: 2 }, { deleted: 1 }]);
    expect((await restore('--list', '--since=1h')).stderr).toContain('No backups from the last 1h found');
  });

  test.for(['folder', 'cluster'])('a run in the %s that deleted nothing is not the last one', async (store) => {
    const { server, dir, report, here } = await scene();
    const write = (objects, options) =>
      store === 'folder'
        ? writeRun(dir, objects, { ...options, cluster: here })
        : writeInCluster(server, objects, options);
    const [stuck, inDoubt] = [config('ConfigMap', 'shop', 'stuck'), ['shop/ConfigMap/stuck']];
    await write([web, stuck], { age: 2000, inDoubt });
    const empty = await write([stuck], { age: 1000, inDoubt });
    expect((await report('--list')).items).toMatchObject([{ deleted: 0 }, { deleted: 1 }]);
    expect((await report('-n', 'shop', '--dry-run')).items).toMatchObject([{ name: 'web' }, { name: 'stuck' }]);
    // Its DELETE may have arrived since.
    expect((await report('cm/stuck', '-n', 'shop', '--yes')).items).toMatchObject([
      { run: empty.run, outcome: 'restored' },
    ]);
  });
});

describe('--print', () => {
  test.for(['a: 1\nb: 2\n', '\u001b[31m \u202e \t', '0755', '---\n'])('gives %j back exactly', async (value) => {
    const { server, restore } = await scene();
    const saved = config('ConfigMap', 'shop', 'web', { value });
    await writeInCluster(server, [{ ...saved, metadata: { ...saved.metadata, uid: 'a', managedFields: [] } }, keys]);
    const { code, stdout, stderr } = await restore('-n', 'shop', '--print');
    expect([code, loadAll(stdout), server.ids()]).toEqual([0, [saved], []]);
    expect(stdout).toMatch(/^[\n -~]*$/);
    expect(stderr).toContain('left out 1 Secret');
  });

  test('never prints a Secret, and needs no cluster for a folder', async () => {
    const { server, dir, restore, report } = await scene();
    await writeInCluster(server, [web, keys]);
    expect(await restore('secret/keys', '-n', 'shop', '--print')).toMatchObject({ code: 1, stdout: '' });
    expect((await report('-n', 'shop', '--print')).items).toMatchObject([{ name: 'web', manifest: web }]);
    const { folder } = await writeRun(dir, [web]);
    expect(loadAll((await cfgGc(['restore', folder, '--print'])).stdout)).toEqual([web]);
  });
});

describe('a damaged backup says so, and gives what is whole', () => {
  const many = range(1, 20).map((number) =>
    config('ConfigMap', 'shop', `c${number}`, { value: randomBytes(300).toString('hex') }),
  );
  const changing = (file, change) => (secret) => {
    const key = Object.keys(secret.data).find((each) => each.includes(file));
    secret.data[key] = change(Buffer.from(secret.data[key], 'base64')).toString('base64');
  };
  test.for([
    ['cut', changing('objects', (bytes) => bytes.subarray(0, bytes.length >> 1)), /damaged or cut off/, 5, 15],
    [
      'overwritten',
      changing('objects', (bytes) => bytes.fill(255, bytes.length >> 1)),
      /damaged|garbled|edited/,
      5,
      15,
    ],
    ['no Brotli', changing('objects', () => Buffer.from('text')), /damaged or cut off/, 0, 0],
    ['a cut manifest', changing('run.json', (bytes) => bytes.subarray(0, 9)), /run.json .* damaged/, 20, 20],
    ['newer', (secret) => (secret.metadata.labels['cfg-gc/backup'] = '2'), /has format 2.*upgrade/, 20, 20],
  ])('%s', async ([, damage, message, least, most]) => {
    const { server, restore } = await scene();
    await writeInCluster(server, many);
    damage(server.objects[0]);
    expect(await restore('-n', 'shop', '--yes')).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect(server.ids().length).toBeGreaterThanOrEqual(least);
    expect(server.ids().length).toBeLessThanOrEqual(most);
    for (const { metadata, data } of server.objects.slice(1))
      expect(data).toEqual(many.find((each) => each.metadata.name === metadata.name).data);
  });

  test('a Secret of it is gone', async () => {
    const { server, restore } = await scene();
    const data = () => ({ key: randomBytes(2 ** 20).toString('base64') });
    await writeInCluster(
      server,
      range(1, 4).map((number) => config('Secret', 'shop', `s${number}`, { data: data() })),
    );
    server.objects.shift();
    expect(await restore('-n', 'shop', '--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/piece of it is missing/),
    });
    expect(server.ids()).toEqual(['shop/s3', 'shop/s4']);
  });

  test.for([
    ['one part', 3, 700_000],
    ['a part in each', 3, 900_000],
  ])('--list names a run of %s whichever of its Secrets is gone', async ([layout, amount, bytes]) => {
    const { server, report } = await scene();
    // Padding that packs to nothing makes each object a part of its own.
    const padding = layout === 'one part' ? '' : ' '.repeat(3 * 2 ** 20);
    const secrets = range(1, amount).map((number) =>
      config('Secret', 'shop', `s${number}`, { data: { key: randomBytes(bytes).toString('base64') }, padding }),
    );
    await writeInCluster(server, secrets);
    const whole = server.backups();
    expect(whole).toHaveLength(3);
    expect((await report('--list')).items[0].problem).toBeUndefined();
    for (const gone of whole) {
      server.objects = whole.filter((secret) => secret !== gone);
      expect((await report('--list')).items, gone.metadata.name).toMatchObject([
        { problem: expect.stringContaining('missing') },
      ]);
    }
  });

  test('a run that was killed before its manifest is passed over for the one before', async () => {
    const { server, restore } = await scene();
    await writeInCluster(server, [web], { age: 1000 });
    const { run } = await writeInCluster(server, [keys]);
    delete server.objects[0].data[`${run}_0001_run.json_000`];
    const { code, stderr } = await restore('-n', 'shop', '--yes');
    expect([code, server.ids(), stderr]).toEqual([0, ['shop/web'], expect.stringContaining(`over backup ${run}`)]);
  });

  test('a newer format that has other keys is named', async () => {
    const { server, restore } = await scene();
    server.add(config('Secret', 'shop', 'next', { labels: { 'cfg-gc/backup': '2' }, type: 'cfg-gc/backup' }));
    expect((await restore('--list')).stderr).toMatch(/Secret\/next in namespace shop has backups of format 2.*upgrade/);
  });
});

describe('a forged backup', () => {
  const secret = (options) => config('Secret', 'shop', 'bad', options);
  test.for([
    ['another namespace', lineOf(config('ConfigMap', 'pay', 'bad')), /another namespace/],
    ['another kind', lineOf({ ...secret(), kind: 'RoleBinding' }), /was edited/],
    ['a token', lineOf(secret({ type: 'kubernetes.io/service-account-token' })), /may be forged/],
    ['a Helm release', lineOf(secret({ labels: { owner: 'helm' } }), { name: 'sh.helm.release.v1.a' }), /forged/],
    ['a backup', lineOf(secret({ type: 'cfg-gc/backup' })), /may be forged/],
    ['deep nesting', lineOf(secret()).replace('"data"', `"a":${'['.repeat(1e5)}${']'.repeat(1e5)},$&`), /edited/],
  ])('with %s restores only the rest', async ([, line, message]) => {
    const { server, restore } = await scene();
    const run = forge(server, [packed(line + lineOf(web))]);
    expect(await restore(run, '--yes')).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect([server.ids(), server.objects.length]).toEqual([['shop/web'], 2]);
  });

  test('cannot name one object and create another', async () => {
    const { server, restore } = await scene();
    const inner = config('RoleBinding', 'pay', 'admin', { metadata: { ownerReferences: [{}], finalizers: ['a'] } });
    await restore(forge(server, [packed(lineOf(web, { object: inner }))]), '--yes');
    expect([server.ids(), server.objects[1].kind]).toEqual([['shop/web'], 'ConfigMap']);
    expect(JSON.stringify(server.objects[1])).not.toMatch(/ownerReferences|finalizers/);
  });

  test('that is dated in the future is passed over', async () => {
    const { server, restore } = await scene();
    await writeInCluster(server, [web]);
    const run = forge(server, [packed(lineOf(keys))], { age: -DAY });
    expect((await restore('-n', 'shop', '--yes')).stderr).toContain('dated in the future');
    expect([(await restore(run, '--yes')).code, server.ids()]).toEqual([1, ['shop/web']]);
  });

  test.for([
    ['parts that are too large', () => Array(400).fill(packed(Buffer.alloc(2 ** 25, 'a')))],
    ['many parts', () => Array(400).fill(packed(`"${' '.repeat(9 * 2 ** 20)}"\n`))],
    ['brackets, which grow when parsed', () => [packed(`${'['.repeat(2 ** 20)}${']'.repeat(2 ** 20)}\n`)]],
    ['many lines', () => Array(400).fill(packed('\n'.repeat(9 * 2 ** 20)))],
  ])('that unpacks to gigabytes in %s is read no further than the limit', async ([, bombs]) => {
    const { server, restore } = await scene();
    const run = forge(server, [packed(lineOf(web)), ...bombs()]);
    expect(await restore(run, '--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/unpacks to more than the limit/),
    });
    expect([server.ids(), server.requests.length < 70]).toEqual([['shop/web'], true]);
  });
});
