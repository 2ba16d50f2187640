import { expect, test } from 'vitest';
import { nextHop } from '../../src/cluster/http/transport.ts';

const SERVER = 'https://api.test';
const PATH = '/api/v1/namespaces/shop/secrets/keys';

function follow(method, status, location, { path = PATH, server = SERVER, count = 0, foreign = false } = {}) {
  return nextHop({ method, path }, { url: new URL(server + path), count, foreign }, status, location);
}

test.for([
  ...[301, 302, 303, 307, 308].map((status) => ['GET', status, '/moved', false]),
  ['GET', 307, 'https://api.test:6443/moved', false],
  ['GET', 307, 'https://other.test/moved', true],
  ['GET', 307, '//sub.api.test/moved', true],
  ['DELETE', 307, `/prefix${PATH}`, false],
  ['POST', 308, `https://api.test:6443${PATH}`, false],
])('a %s follows %i to %s (another host: %s)', ([method, status, location, foreign]) => {
  expect(follow(method, status, location)).toEqual({ url: new URL(location, SERVER), count: 1, foreign });
});

test('a request that has left the host stays without credentials', () => {
  expect(follow('GET', 307, '/moved', { foreign: true })?.foreign).toBe(true);
});

test('a user and password in the address are not used', () => {
  expect(follow('GET', 307, 'https://u:p@other.test/')?.url.href).toBe('https://other.test/');
});

test.for([
  [201, PATH],
  [307, undefined],
  [307, 'https://'],
])('%i with the location %s is no redirect', ([status, location]) => {
  expect(follow('GET', status, location)).toBeUndefined();
});

// prettier-ignore
test.for([
  ...[301, 302, 303].map((status) => ['DELETE', status, PATH, {}, 'turns a DELETE into a GET']),
  ...['POST', 'PATCH', 'DELETE'].map((method) => [method, 307, `https://other.test${PATH}`, {}, 'never sent to another host']),
  ['DELETE', 307, '/api/v1/namespaces/shop/secrets', {}, 'changed which object'],
  ['POST', 307, PATH, { path: `${PATH}?dryRun=All` }, 'changed its dryRun'],
  ['GET', 307, PATH, { path: `${PATH}?labelSelector=a` }, 'changed its labelSelector'],
  ['GET', 307, PATH, { path: `${PATH}?continue=a` }, 'changed its continue'],
  ['GET', 307, `http://api.test${PATH}`, {}, 'not an https address'],
  ['GET', 307, 'file:///etc/hosts', { server: 'http://api.test' }, 'not an https address'],
  ['GET', 307, PATH, { count: 10 }, 'after 10 other redirects'],
])('a %s does not follow %i to %s, with %j', ([method, status, location, options, message]) => {
  expect(() => follow(method, status, location, options)).toThrow(message);
});
