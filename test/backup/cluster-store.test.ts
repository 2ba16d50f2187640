// Writing and removing the backups of `--backup-in-cluster`.
import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { config, deployment, family, MANAGED, nameOf, range, revisionName } from '../../harness/objects.ts';
import { backupFolder, DAY, NEVER, removeExpired, savedInCluster, writeInCluster } from '../support/backups.ts';
import { aged } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';
import { startServer } from '../support/secrets-server.ts';
import { SecretStore } from '../../src/backup/secret-store.ts';
import { SecretWriter } from '../../src/backup/secret-writer.ts';

const MIB = 2 ** 20;
const small = (name: string, namespace = 'shop') => config('ConfigMap', namespace, name);
const random = (name: string, bytes = MIB) =>
  config('Secret', 'shop', name, { data: { key: randomBytes(bytes).toString('base64') } });
const isWrite = ({ method }) => method !== 'GET';
const storedBytes = (server) =>
  server
    .backups()
    .flatMap(({ data }) => Object.values(data))
    .reduce((sum, value) => sum + Buffer.byteLength(value, 'base64'), 0);

test('thirty nights share one Secret, for one write each', async () => {
  const server = await startServer();
  const nights = range(1, 30).map((night) => [small(`a${night}`), random(`b${night}`, 100)]);
  for (const [index, objects] of nights.entries()) await writeInCluster(server, objects, { age: (30 - index) * DAY });
  expect([server.backups().length, server.requests.filter(isWrite).length]).toEqual([1, 30]);
  expect(await savedInCluster(server)).toEqual(nights.flat());
});

test('the versions of one file take little more room than one', async () => {
  const server = await startServer();
  const file = randomBytes(75_000).toString('base64');
  const versions = range(1, 30).map((number) => config('ConfigMap', 'shop', `v${number}`, { value: number + file }));
  await writeInCluster(server, versions);
  expect(storedBytes(server)).toBeLessThan(100_000);
});

test('the largest objects span Secrets, and come back whole', async () => {
  const server = await startServer();
  const texts = ['\0', '"[\\{'].map((text, n) => config('ConfigMap', 'shop', `b${n}`, { value: ''.padEnd(MIB, text) }));
  const objects = [random('a'), ...texts, random('c')];
  await writeInCluster(server, objects);
  expect([server.backups().length, await savedInCluster(server)]).toEqual([3, objects]);
});

test('runs at once lose nothing of each other, also while one of them removes', async () => {
  const server = await startServer();
  await writeInCluster(server, [small('old')], { age: 40 * DAY });
  const objects = [...range(1, 6).map((number) => small(`c${number}`)), random('large')];
  await Promise.all([...objects.map((object) => writeInCluster(server, [object])), expire(server, 30 * DAY)]);
  expect((await savedInCluster(server)).map(nameOf).sort()).toEqual(objects.map(nameOf).sort());
  expect(server.backups().length).toBeLessThanOrEqual(3);
});

test('a write whose answer is lost is found, and not made twice', async () => {
  const server = await startServer();
  let writes = 0;
  server.intercept = (request) => (isWrite(request) && writes++ % 2 === 0 ? (request.carryOut(), [500]) : undefined);
  const objects = [small('a'), random('b')];
  for (const object of objects) expect((await writeInCluster(server, [object])).unsaved).toEqual({});
  expect([server.backups().length, await savedInCluster(server)]).toEqual([2, objects]);
});

describe('a backup that is not whole is no backup', () => {
  test.for([
    ['a refusal', [422, 'the value is hunter2'], /422 Unprocessable Entity; check that you may .* admission policy/],
    ['a dead webhook', [500, 'Internal error occurred: failed calling webhook "a.b"'], /webhook "a.b"\); repair/],
  ])('%s fails the namespace, leaves no piece, and spares the others', async ([, refusal, error]) => {
    const server = await startServer();
    await writeInCluster(server, [small('earlier')], { age: DAY });
    const [before] = server.backups();
    server.intercept = ({ method, url }) => (method === 'POST' && url.pathname.includes('shop') ? refusal : undefined);
    const { unsaved } = await writeInCluster(server, [random('large'), small('other', 'pay')]);
    expect(unsaved).toEqual({ large: { by: 'failure', error: expect.stringMatching(error) } });
    expect(unsaved.large.error).not.toContain('hunter2');
    expect(server.backups().find(({ metadata }) => metadata.namespace === 'shop').data).toEqual(before.data);
    expect((await savedInCluster(server)).map(nameOf)).toEqual(['earlier', 'other']);
  });

  test.for([
    ['its data', (secret) => (secret.data[Object.keys(secret.data)[0]] = 'AAAA')],
    ['its label', (secret) => (secret.metadata.labels = {})],
  ])('a webhook that changes %s is found out by reading back', async ([, change]) => {
    const server = await startServer();
    server.intercept = ({ method, body }) => void (method === 'POST' && change(body));
    expect((await writeInCluster(server, [small('a')])).unsaved).toEqual({
      a: { by: 'failure', error: expect.stringContaining('did not have what was written') },
    });
  });

  test('what does not fit in 32 MiB is named, and smaller objects still get in', async () => {
    const server = await startServer();
    const data = { filler: Buffer.alloc(29.5 * MIB).toString('base64') };
    server.add(config('Secret', 'shop', 'full', { labels: { 'cfg-gc/backup': '1' }, type: 'cfg-gc/backup', data }));
    const { unsaved } = await writeInCluster(server, [...'abcd'].map((name) => random(name)).concat(small('last')));
    expect(unsaved).toEqual({ c: { by: 'limit' }, d: { by: 'limit' } });
    expect(storedBytes(server)).toBeLessThanOrEqual(32 * MIB);
    server.objects.shift();
    expect((await savedInCluster(server)).map(nameOf)).toEqual(['a', 'b', 'last']);
  });

  test.for([
    ['a part', 1, 11 * MIB, 0],
    ['a run', 2 ** 17 + 1, 1, 2 ** 17],
  ])('nothing is saved that would take %s past what the reader unpacks', async ([, amount, length, saved]) => {
    const json = Buffer.alloc(1000);
    const copies = range(1, amount).map((name) => ({ object: { kind: 'Secret', namespace: 'shop', name }, json }));
    const store = Object.assign(new SecretStore(undefined, 'shop', []), { add: async () => {} });
    const writer = new SecretWriter(store, {
      run: 'run',
      lineOf: async () => `"${'x'.repeat(length)}"`,
      clock: { now: () => 0 },
    });
    await writer.save(copies, 0, NEVER);
    expect(copies.filter(({ object }) => writer.has(object))).toHaveLength(saved);
  });
});

test('a namespace in which nothing was deleted keeps nothing, unless a delete is in doubt', async () => {
  const server = await startServer();
  const objects = [small('gone'), small('stays'), small('stays', 'pay'), small('doubt', 'edge')];
  const inDoubt = ['edge/ConfigMap/doubt'];
  await writeInCluster(server, objects, { notDeleted: ['shop/ConfigMap/stays', 'pay/ConfigMap/stays'], inDoubt });
  expect(server.backups().map(({ metadata }) => metadata.namespace)).not.toContain('pay');
  expect((await savedInCluster(server)).map(nameOf).sort()).toEqual(['doubt', 'gone']);
});

test('a run whose backup cannot be removed again lists nothing as deleted', async () => {
  const server = await startServer();
  server.intercept = ({ method }) => (method === 'DELETE' ? [403] : undefined);
  await writeInCluster(server, [small('stays')], { notDeleted: ['shop/ConfigMap/stays'] });
  expect([server.backups().length, await savedInCluster(server)]).toEqual([1, []]);
});

function expire(server, retention, present = []) {
  return removeExpired(
    server,
    { stores: 'cluster', dir: backupFolder(), retention, overridesRetention: true },
    present,
  );
}

describe('retention', () => {
  test('removes single runs by their own time, and a Secret with its last run', async () => {
    const server = await startServer();
    for (const days of [9, 5, 2]) await writeInCluster(server, [small(`d${days}`)], { age: days * DAY });
    await writeInCluster(server, [small('other', 'pay')], { age: 9 * DAY });
    const left = async (retention) => (await expire(server, retention), (await savedInCluster(server)).map(nameOf));
    expect(await left(Infinity)).toHaveLength(4);
    expect(await left(3 * DAY)).toEqual(['other', 'd2']);
    expect([await left(DAY), server.backups().length]).toEqual([['other'], 1]);
  });

  test('does not delete a Secret that another run has added to since it was read', async () => {
    const server = await startServer();
    await writeInCluster(server, [small('old')], { age: 9 * DAY });
    server.intercept = async ({ method }) => {
      if (method === 'DELETE') await writeInCluster(server, [small('new')]);
    };
    await expire(server, DAY);
    expect((await savedInCluster(server)).map(nameOf)).toEqual(['new']);
  });

  test('leaves a run that may still be deleting, for a day', async () => {
    const server = await startServer();
    await writeInCluster(server, [small('killed')], { age: 2 * DAY });
    await writeInCluster(server, [small('done')], { age: 2000 });
    await writeInCluster(server, [small('gone'), small('next')], { age: 1000 });
    await expire(server, 0, ['shop/ConfigMap/killed', 'shop/ConfigMap/next']);
    expect((await savedInCluster(server)).map(nameOf)).toEqual(['gone', 'next']);
  });
});

// prettier-ignore
test.for([
  ['a label', ({ metadata }) => (metadata.labels.team = 'a'), { isAddedTo: true, isRemoved: true, warns: false }],
  ['an annotation', ({ metadata }) => (metadata.annotations = { 'replicate-to': '*' }), { isAddedTo: false, isRemoved: true, warns: false }],
  ['a pin', ({ metadata }) => (metadata.labels['cfg-gc/keep'] = 'true'), { isAddedTo: false, isRemoved: false, warns: false }],
  ['an owner', ({ metadata }) => (metadata.ownerReferences = [{ name: 'a' }]), { isAddedTo: false, isRemoved: false, warns: true }],
  ['a finalizer', ({ metadata }) => (metadata.finalizers = ['a']), { isAddedTo: false, isRemoved: false, warns: true }],
  ['immutable', (secret) => (secret.immutable = true), { isAddedTo: false, isRemoved: false, warns: true }],
  ['another key', ({ data }) => (data.mine = 'AAAA'), { isAddedTo: false, isRemoved: false, warns: true }],
  ['a newer format', ({ metadata }) => (metadata.labels['cfg-gc/backup'] = '2'), { isAddedTo: false, isRemoved: false, warns: true }],
  ['another type', (secret) => (secret.type = 'Opaque'), { isAddedTo: false, isRemoved: false, warns: false }],
  ['no label', ({ metadata }) => (metadata.labels = {}), { isAddedTo: false, isRemoved: false, warns: false }],
])('a backup Secret with %s', async ([, change, expected]) => {
  const server = await startServer();
  await writeInCluster(server, [small('old')], { age: 9 * DAY });
  change(server.objects[0]);
  const before = structuredClone(server.objects[0]);
  expect((await writeInCluster(server, [small('new')], { age: 2 * DAY })).unsaved).toEqual({});
  const isAddedTo = server.objects.length === 1;
  const [warning] = await expire(server, DAY);
  expect({ isAddedTo, isRemoved: server.objects.length === 0, warns: warning?.includes('delete it yourself') ?? false }).toEqual(expected);
  expect(server.objects).toEqual(expected.isRemoved ? [] : [before]);
});

test('nothing is added to a Secret that gets an annotation between the read and the write', async () => {
  const server = await startServer();
  await writeInCluster(server, [small('old')], { age: DAY });
  const [{ data }] = server.objects;
  server.intercept = ({ method }) => {
    if (method !== 'PATCH') return;
    const secret = server.objects.pop();
    server.add({ ...secret, metadata: { ...secret.metadata, annotations: { 'replicate-to': '*' } } });
  };
  await writeInCluster(server, [small('new')]);
  expect([server.objects.length, server.objects[0].data]).toEqual([2, data]);
});

test.for([
  ['cfg-gc/backup', ['old']],
  ['Opaque', []],
])('a Secret with our label and the type %s leaves %j as garbage', async ([type, garbage]) => {
  const [old, current] = family('ConfigMap', 'shop', 'old', 2);
  const labels = { ...MANAGED, 'cfg-gc/backup': '1' };
  const backup = config('Secret', 'shop', revisionName('backup', 1), { labels, type, value: nameOf(old) });
  const { items } = await previewOf(aged([old, current, backup, deployment('shop', 'web', [current])]));
  expect(items.filter(({ action }) => action === 'delete').map(({ family }) => family)).toEqual(garbage);
  expect(items.some(({ kind }) => kind === 'Secret')).toBe(type === 'Opaque');
});
