import { expect, test } from 'vitest';
import { proxyFor } from '../../src/cluster/http/agent.ts';

const isProxied = (server, env) =>
  proxyFor(new URL(server), undefined, { HTTPS_PROXY: 'proxy.test:3128', ...env }) !== undefined;

// prettier-ignore
test.for([
  ['https://api.example.com', '', true], ['http://api.example.com', '', false],
  ['https://localhost', '', false], ['https://127.0.0.5', '', false], ['https://[::1]:6443', '', false],
  ['https://api.example.com', '*', false], ['https://api.example.com', 'other, EXAMPLE.com', false], ['https://api.example.com', 'ample.com', true],
  ['https://api.example.com', '.example.com', false], ['https://example.com', '.example.com', true], ['https://api.example.com', '*.example.com', false],
  ['https://api.example.com', 'example.com:443', false], ['https://api.example.com:6443', 'example.com:443', true],
  ['https://192.0.2.7', '192.0.2.0/24', false], ['https://192.0.2.7', '192.0.2.128/25', true], ['https://192.0.2.7', '192.0.2.7', false],
  ['https://192.0.2.7', '192.0.2.0/99,2.7', true], ['https://[2001:db8::1]', '2001:db8::/32', false],
])('%s with NO_PROXY=%s is proxied: %s', ([server, NO_PROXY, expected]) => {
  expect(isProxied(server, { NO_PROXY })).toBe(expected);
});

test('proxy-url beats the environment, upper case beats lower, and ALL_PROXY is not read', () => {
  const server = new URL('https://api.example.com');
  expect(proxyFor(server, 'socks5://a.test', { HTTPS_PROXY: 'b.test', NO_PROXY: '*' }).host).toBe('a.test');
  expect(proxyFor(server, undefined, { HTTPS_PROXY: 'b.test', https_proxy: 'c.test' }).host).toBe('b.test');
  expect(proxyFor(server, undefined, { ALL_PROXY: 'b.test' })).toBeUndefined();
});
