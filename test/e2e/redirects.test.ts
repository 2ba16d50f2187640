// What goes over the wire when a proxy in front of the API server redirects. The two hosts are 127.0.0.1 and localhost.
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { startProxy, status } from '../../harness/fault-proxy.js';
import { base64, namesOf } from '../../harness/objects.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const { plane, api } = cluster;
const asAdmin = ({ forward }) => forward({ headers: { authorization: 'Bearer admin-token' } });
const isDelete = ({ method }) => method === 'DELETE';

/** A run through a server that redirects the requests that `moves` picks to a second one. */
async function redirected(flags, { code = 307, host = '127.0.0.1', moves = () => true, answer = asAdmin }) {
  const second = await startProxy(plane, (request) => {
    request.certificate = request.socket.getPeerCertificate().subject;
    return answer(request);
  });
  const first = await startProxy(plane, (request) =>
    moves(request)
      ? { status: code, headers: { location: second.url.replace('127.0.0.1', host) + request.url } }
      : undefined,
  );
  const user = {
    token: 'admin-token',
    as: 'someone',
    'as-groups': ['system:masters'],
    'client-certificate-data': base64(plane.ca),
    'client-key-data': base64(plane.key),
  };
  const options = cluster.via({ url: first.url, user });
  const result = await cluster.cfgGc([...flags, '--tls-server-name=kubernetes', '-o', 'json'], options);
  for (const server of [first, second]) server.close();
  return { ...result, ...(result.stdout && JSON.parse(result.stdout)), first, second };
}

onCluster.concurrent('a redirect', () => {
  test('on the same host repeats a DELETE, with its body and credentials', async () => {
    const { flags, garbage } = await sceneWithGarbage(cluster);
    const run = await redirected([...flags, ...NOW], { moves: isDelete });
    expect(named(run, 'deleted'), run.stderr).toEqual(namesOf(garbage));
    const bodies = (server) => server.sent('DELETE').map(({ body }) => body);
    expect(bodies(run.second).sort()).toEqual(bodies(run.first).sort());
    expect(run.second.requests[0]).toMatchObject({
      body: expect.stringContaining('preconditions'),
      headers: { authorization: 'Bearer admin-token', 'impersonate-user': 'someone' },
      certificate: expect.anything(),
    });
  });

  test.for([
    ['that would turn a DELETE into a GET', { code: 302 }, 'turns a DELETE into a GET'],
    ['of a DELETE to another host', { host: 'localhost' }, 'never sent to another host'],
  ])('%s fails the run', async ([, options, message]) => {
    const { flags, garbage } = await sceneWithGarbage(cluster);
    const run = await redirected([...flags, ...NOW], { ...options, moves: isDelete });
    expect([run.code, named(run, 'deleted'), run.second.requests]).toEqual([1, [], []]);
    expect(run.stdout + run.stderr).toContain(message);
    expect(await Promise.all(garbage.map(api.get))).not.toContain(undefined);
  });

  test('to another host is followed without token, certificate or impersonation', async () => {
    const { flags, garbage } = await sceneWithGarbage(cluster);
    const run = await redirected([...flags, ...PREVIEW], {
      host: 'localhost',
      moves: ({ method }) => method === 'GET',
    });
    expect(named(run, 'delete'), run.stderr).toEqual(namesOf(garbage));
    const headers = new Set(run.second.requests.flatMap((request) => Object.keys(request.headers)));
    expect([...headers].sort()).toEqual(['accept', 'connection', 'host', 'user-agent']);
    expect(run.second.requests.filter(({ certificate }) => certificate)).toEqual([]);
  });

  test("to another host that refuses is not taken for the user's missing rights", async () => {
    const { flags, garbage } = await sceneWithGarbage(cluster);
    const moves = ({ resource }) => resource === 'helmreleases';
    const run = await redirected([...flags, ...NOW], { host: 'localhost', moves, answer: () => status(403) });
    expect([run.code, run.stderr]).toEqual([1, expect.stringMatching(/redirected .*localhost.* 403 Forbidden/)]);
    expect(await Promise.all(garbage.map(api.get))).not.toContain(undefined);
  });
});
