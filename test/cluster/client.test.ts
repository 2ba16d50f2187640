// The real client, against a small server of the test's own.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { config, nameOf, range } from '../../harness/objects.ts';
import { deleteObject } from '../../src/cluster/api/delete.ts';
import { list } from '../../src/cluster/api/list.ts';
import { coreResource } from '../../src/cluster/api/resources.ts';
import { Client } from '../../src/cluster/http/client.ts';

async function clientOf(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const flags = { names: {}, cluster: { server: `http://127.0.0.1:${server.address().port}` }, user: {} };
  const host = { env: {}, platform: 'linux', stop: new AbortController() };
  const client = new Client({ ...flags, requestTimeout: 30_000 }, host, () => {});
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
