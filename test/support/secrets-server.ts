// As much of an API server as backups use, on loopback: ConfigMaps, Secrets and the uids of namespaces.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Client } from '../../src/cluster/http/client.ts';

const KINDS = { configmaps: 'ConfigMap', secrets: 'Secret', serviceaccounts: 'ServiceAccount' };
const refusal = (code, reason = '', message = reason) => [code, { kind: 'Status', code, reason, message }];

export async function startServer() {
  let version = 0;
  const server = {
    objects: [],
    /** The uids of the namespaces that may be read. */
    uids: {},
    requests: [],
    /** Gives a status and a message to refuse with, or nothing. `carryOut` lets the request land first. */
    intercept: (_request) => undefined,
    add(object) {
      const metadata = { uid: `uid-${++version}`, creationTimestamp: new Date().toISOString(), ...object.metadata };
      server.objects.push({ ...object, metadata: { ...metadata, resourceVersion: String(version) } });
      return server.objects.at(-1);
    },
    backups: () => server.objects.filter(({ type }) => type === 'cfg-gc/backup'),
    /** Without the backups. */
    ids: () =>
      server.objects
        .filter(({ type }) => type !== 'cfg-gc/backup')
        .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)
        .sort(),
  };

  function answer({ method, url, body }) {
    if (!url.pathname.startsWith('/api/v1/')) return refusal(403);
    const [, namespace, resource, name] = /^\/api\/v1(?:\/namespaces\/([^/]+))?(?:\/([^/]+))?(?:\/(.+))?$/.exec(
      url.pathname,
    );
    const kind = KINDS[resource];
    const uid = server.uids[namespace];
    if (resource === 'resourcequotas') return [200, { kind: 'ResourceQuotaList', items: [] }];
    if (!kind && (resource || !namespace)) return refusal(403);
    if (!kind) return uid ? [200, { kind: 'Namespace', metadata: { name: namespace, uid } }] : refusal(403);
    const wanted = name ?? body?.metadata?.name ?? url.searchParams.get('fieldSelector')?.split('=')[1];
    const label = url.searchParams.get('labelSelector');
    const items = server.objects.filter(
      (each) =>
        each.kind === kind &&
        each.metadata.namespace === (namespace ?? each.metadata.namespace) &&
        each.metadata.name === (wanted ?? each.metadata.name) &&
        (!label || label in (each.metadata.labels ?? {})),
    );
    if (method === 'GET') return [200, { kind: `${kind}List`, items }];

    const [found] = items;
    const data = Object.entries({ ...found?.data, ...body.data }).filter(([, value]) => value !== null);
    if (kind === 'Secret' && data.reduce((size, [, value]) => size + Buffer.byteLength(value, 'base64'), 0) > 2 ** 20)
      return refusal(422);
    if (method === 'POST') return found ? refusal(409, 'AlreadyExists') : [201, server.add(body)];
    if (!found) return refusal(404);
    const { resourceVersion = found.metadata.resourceVersion } = body.preconditions ?? body.metadata ?? {};
    if (resourceVersion !== found.metadata.resourceVersion) return refusal(409, 'Conflict');
    server.objects.splice(server.objects.indexOf(found), 1);
    return [200, method === 'PATCH' ? server.add({ ...found, data: Object.fromEntries(data) }) : { kind: 'Status' }];
  }

  const http = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const url = new URL(incoming.url, 'http://127.0.0.1');
    const request = { method: incoming.method, url, body: body ? JSON.parse(body) : undefined };
    server.requests.push(request);
    const refused = await server.intercept({ ...request, carryOut: () => answer(request) });
    const [status, content] = refused ? refusal(refused[0], '', refused[1]) : answer(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(content));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${http.address().port}`;
  const connection = { names: {}, cluster: { server: url }, user: {}, requestTimeout: 60_000 };
  const client = new Client(connection, { env: {}, platform: 'linux', stop: new AbortController() }, () => {});
  onTestFinished(() => {
    client.close();
    http.close();
    http.closeAllConnections();
  });
  return Object.assign(server, { url, client });
}
