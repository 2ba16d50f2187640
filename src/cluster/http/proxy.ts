import { BlockList, isIP } from 'node:net';
import { Failure } from '../../util/failure.ts';
import type { Environment } from '../../util/host.ts';

/**
 * The proxy that kubectl would use. These are Go's rules, which npm's libraries do not follow:
 * upper case first, no ALL_PROXY, and address ranges and subdomains in NO_PROXY.
 */
export function proxyFor(server: URL, configured: string | undefined, env: Environment): URL | undefined {
  const fromEnvironment =
    server.protocol === 'https:' ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  const exceptions = (env.NO_PROXY || env.no_proxy || '').toLowerCase().split(',');
  const direct = isLoopback(server) || exceptions.some((exception) => covers(exception.trim(), server));
  const proxy = configured ?? (direct ? undefined : fromEnvironment);
  if (!proxy) return undefined;
  const text = proxy.includes('://') ? proxy : `http://${proxy}`;
  if (/^(https?|socks5h?):/.test(text) && URL.canParse(text)) return new URL(text);
  throw new Failure(
    'the proxy address is not a valid http, https or socks5 URL; check proxy-url in the kubeconfig, HTTPS_PROXY and HTTP_PROXY',
  );
}

export function isLoopback(server: URL): boolean {
  return server.hostname === 'localhost' || covers('127.0.0.0/8', server) || covers('::1', server);
}

function covers(exception: string, server: URL): boolean {
  if (exception === '*') return true;
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(exception) ?? [];
  if (port && port !== (server.port || (server.protocol === 'https:' ? '443' : '80'))) return false;
  const [name = '', prefix] = (bracketed ?? plain ?? exception).split('/');

  const version = isIP(name);
  if (version === 0) {
    const domain = name.replace(/^\*\./, '.');
    return domain !== '' && isIP(host) === 0 && (host === domain || host.endsWith(domain.replace(/^\.?/, '.')));
  }
  const [family, bits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const length = prefix === undefined ? bits : /^\d+$/.test(prefix) ? Number(prefix) : Infinity;
  if (isIP(host) !== version || length > bits) return false;
  const range = new BlockList();
  range.addSubnet(name, length, family);
  return range.check(host, family);
}
