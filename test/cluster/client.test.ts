// The real client, against a small server of the test's own.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { config, nameOf, range } from '../../harness/objects.ts';
import { deleteObject } from '../../src/cluster/api/delete.ts';
import { coreResource, list } from '../../src/cluster/api/list.ts';
import { Client } from '../../src/cluster/http/client.ts';

async function clientOf(server: Server, warn = undefined) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const flags = { names: {}, cluster: { server: `http://127.0.0.1:${server.address().port}` }, user: {} };
  const host = { env: {}, platform: 'linux', stop: new AbortController() };
  const client = new Client({ ...flags, requestTimeout: 30_000 }, host, () => {}, warn);
  onTestFinished(() => void (client.close(), server.close()));
  return client;
}

const remove = (client: Client) =>
  deleteObject(client, { kind: 'Secret', namespace: 'shop', name: 'keys' }, false, new AbortController().signal);
const notFound = (response) => response.writeHead(404).end('{"kind": "Status"}');

test.for(
  ['EHOSTUNREACH', 'ENETUNREACH', 'ECONNREFUSED'].flatMap((code) => ['new', 'kept-alive'].map((age) => [code, age])),
)('a DELETE that arrives, and then fails with %s on a %s connection, has deleted', async ([code, age]) => {
  const sockets = [];
  const remember = ({ socket }) => sockets.push(socket);
  subscribe('net.client.socket', remember);
  onTestFinished(() => void unsubscribe('net.client.socket', remember));
  let deletes = 0;
  const client = await clientOf(
    createServer(({ method }, response) => {
      if (method === 'GET') response.end('{"kind": "Status"}');
      else if (deletes++ > 0) notFound(response);
      else sockets.at(-1).destroy(Object.assign(new Error(code), { code }));
    }),
  );
  if (age === 'kept-alive') await client.json({ path: '/' }, 'Status');
  expect([await remove(client), deletes]).toEqual([{ code: 'deleted' }, 2]);
});

test('a DELETE that never gets a connection has failed', async () => {
  const server = createServer();
  const client = await clientOf(server);
  await once(server.close(), 'close');
  expect(await remove(client)).toEqual({ code: 'failed', error: expect.stringContaining('cannot be reached') });
});

test('after a 504, pages are smaller and stay so', async () => {
  const all = range(1, 100).map((number) => config('ConfigMap', 'shop', `c${number}`));
  const limits: number[] = [];
  const client = await clientOf(
    createServer(({ url }, response) => {
      const query = new URLSearchParams(url.split('?')[1]);
      const [start, limit] = [Number(query.get('continue')), Number(query.get('limit'))];
      limits.push(limit);
      if (limit > 100) return void response.writeHead(504).end('upstream request timeout');
      const metadata = { continue: start + limit < all.length ? String(start + limit) : '' };
      response.end(JSON.stringify({ kind: 'ConfigMapList', metadata, items: all.slice(start, start + limit) }));
    }),
  );
  expect(await list(client, coreResource('ConfigMap'), {}, nameOf)).toEqual(all.map(nameOf));
  expect(limits).toEqual([500, 125, 32, 32, 32, 32]);
});

test.for([false, true])('a DELETE has its preconditions, and a dry run, in its body (dry run: %s)', async (dryRun) => {
  const bodies = [];
  const client = await clientOf(
    createServer(async (request, response) => {
      bodies.push(await json(request));
      response.end('{"kind": "Status"}');
    }),
  );
  const object = { kind: 'Secret', namespace: 'shop', name: 'keys', uid: 'u', resourceVersion: '7' };
  await deleteObject(client, object, dryRun);
  expect(bodies.map((body) => [body.preconditions, body.dryRun])).toEqual([
    [{ uid: 'u', resourceVersion: '7' }, dryRun ? ['All'] : undefined],
  ]);
});

test("a webhook that is down is named once, and nothing else of a Secret's refusal is", async () => {
  let requests = 0;
  const message = 'Internal error occurred: failed calling webhook "policy.example.com": it said hunter2';
  const client = await clientOf(
    createServer(
      (_, response) => (requests++, response.writeHead(500).end(JSON.stringify({ kind: 'Status', message }))),
    ),
  );
  expect([await remove(client), requests]).toEqual([
    {
      code: 'failed',
      error: '500 Internal Server Error (failed calling webhook "policy.example.com")',
      stopsNamespace: true,
    },
    1,
  ]);
});

test.for([
  ['/api/v1/namespaces/secrets/configmaps', true],
  ['/api/v1/namespaces/secrets', true],
  ['/api/v1/namespaces/shop/configmaps/secrets', true],
  ['/api/v1/namespaces/secrets/secrets/keys', false],
  ['/api/v1/namespaces/shop/secrets?dryRun=All', false],
  ['/api/v1/secrets?limit=50', false],
])("the server's message about %s is shown: %s", async ([path, isShown]) => {
  const client = await clientOf(
    createServer((_, response) => response.writeHead(403).end('{"kind": "Status", "message": "why"}')),
  );
  const { message } = await client.json({ path }).catch((error) => error);
  expect(message).toBe(isShown ? '403 Forbidden (why)' : '403 Forbidden');
});

test.for([
  ['a success', 200, {}, '{"kind": "Status"}', 2001],
  ['a refusal', 403, {}, '{"kind": "Status"}', 2001],
  ['a refusal in plain text', 404, { 'audit-id': 'a' }, '404 page not found', 2001],
  ["a proxy's own page", 403, {}, '<html>', new Date().getUTCFullYear()],
])('the clock after %s', async ([, status, headers, body, year]) => {
  const date = 'Fri, 01 Jun 2001 00:00:00 GMT';
  const client = await clientOf(
    createServer((_, response) => response.writeHead(status, { date, ...headers }).end(body)),
  );
  await client.json({ path: '/' }, 'Status').catch(() => {});
  expect(new Date(client.now()).getUTCFullYear()).toBe(year);
});

/** Gives a function that puts the client's clock forward, so that no test waits for minutes. */
function skippingTime() {
  const real = performance.now.bind(performance);
  let skipped = 0;
  const spy = vi.spyOn(performance, 'now').mockImplementation(() => real() + skipped);
  onTestFinished(() => spy.mockRestore());
  return (milliseconds) => (skipped += milliseconds);
}
const read = (client, path = '/pods') =>
  client.json({ path }, 'Status').then(
    () => 'read',
    ({ message }) => message,
  );

test('an endless 429 is given up after two minutes, which later requests do not wait again', async () => {
  const skip = skippingTime();
  let requests = 0;
  const client = await clientOf(
    createServer((_, response) => (requests++, skip(25_000), response.writeHead(429).end())),
  );
  await expect(client.json({ path: '/' })).rejects.toMatchObject({
    status: 429,
    advice: expect.stringContaining('try again later'),
  });
  expect(requests).toBe(6);
  expect(await remove(client)).toEqual({ code: 'failed', error: '429 Too Many Requests' });
  expect(requests).toBe(7);
});

test('four minutes of retries with an expired login cost few requests, and a new login is picked up', async () => {
  const skip = skippingTime();
  const warnings = [];
  const state = { accepts: true, refused: 0 };
  const client = await clientOf(
    createServer((_, response) => {
      if (!state.accepts) state.refused++;
      response.writeHead(state.accepts ? 200 : 401).end('{"kind": "Status"}');
    }),
    (text) => warnings.push(text),
  );
  await read(client);
  state.accepts = false;
  expect(await read(client)).toMatch(/^the login has expired/);
  expect(warnings).toEqual([expect.stringMatching(/^the login has expired/)]);
  for (let second = 0; second < 240; second++) {
    skip(1000);
    await Promise.all(range(1, 20).map(() => read(client)));
  }
  expect(state.refused).toBeLessThan(15);
  expect(warnings).toHaveLength(1);
  state.accepts = true;
  skip(30_000);
  expect(await read(client)).toBe('read');
});

test('a 401 from one API alone does not fail the others', async () => {
  const client = await clientOf(
    createServer(({ url }, response) => response.writeHead(url === '/metrics' ? 401 : 200).end('{"kind": "Status"}')),
  );
  expect(await read(client, '/metrics')).toBe('401 Unauthorized');
  expect(await read(client)).toBe('read');
});

test('a DELETE whose answer is lost as the login expires is unknown, and the next one has failed', async () => {
  let requests = 0;
  const client = await clientOf(
    createServer(({ socket }, response) => (requests++ === 0 ? socket.destroy() : response.writeHead(401).end())),
  );
  const error = expect.stringContaining('the login has expired');
  expect(await remove(client)).toEqual({ code: 'unknown', error });
  expect(await remove(client)).toEqual({ code: 'failed', error });
});
