import { X509Certificate } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { BlockList, isIP } from 'node:net';
import { delimiter, join } from 'node:path';
import tls, { checkServerIdentity, createSecureContext, type SecureContext } from 'node:tls';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import { unique } from '../../util/collections.ts';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import type { Environment, Host } from '../../util/host.ts';
import type { Credentials } from '../config/credentials.ts';

interface AgentSettings {
  tls: Credentials['tls'];
  proxy: URL | undefined;
  host: Pick<Host, 'env' | 'platform'>;
  maxSockets: number;
}

/** Go trusts every certificate that it is given: an intermediate or the server's own, and not only a root. */
const ANY_CERTIFICATE_IS_A_ROOT = { allowPartialTrustChain: true };

/** A pool of kept-alive connections to one origin, directly or through a proxy. */
export async function agentFor(origin: URL, { tls, proxy, host, maxSockets }: AgentSettings): Promise<http.Agent> {
  const secure = origin.protocol === 'https:';
  const options = {
    keepAlive: true,
    maxSockets,
    // Node 20 would stop reading at 16 KiB. Much more makes texts that are too large for V8's cheap young heap.
    highWaterMark: 64 * 1024,
    secureContext: secure ? secureContextFor(tls, host) : undefined,
    // An address is not sent as a server name, and a proxy agent would then check the certificate for "localhost".
    checkServerIdentity: certifiedAs(tls.servername ?? hostOf(origin)),
  };
  if (!proxy) return secure ? new https.Agent(options) : new http.Agent(options);
  if (proxy.protocol.startsWith('socks')) {
    // Imported lazily, a CommonJS package has only a default export in the bundle.
    const { SocksProxyAgent } = (await import('socks-proxy-agent')).default;
    // Go lets the proxy look the name up.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), options);
  }
  const route = proxy.protocol === 'https:' ? secureProxy(proxy, tls, host) : { proxy };
  return new (secure ? HttpsProxyAgent : HttpProxyAgent)({ ...options, ...route });
}

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

function certifiedAs(name: string): typeof checkServerIdentity {
  return (_, certificate) => checkServerIdentity(name, certificate);
}

function secureContextFor(
  { ca, cert, key, rejectUnauthorized }: Credentials['tls'],
  host: AgentSettings['host'],
): SecureContext {
  const trusted = rejectUnauthorized === false ? undefined : trustedCertificates(ca, host);
  try {
    return createSecureContext({ ...ANY_CERTIFICATE_IS_A_ROOT, ca: trusted, cert, key });
  } catch (error) {
    throw new Failure(
      `cannot load the client certificate and its key (${codeOf(error) ?? messageOf(error)}); check that both are PEM and belong together`,
    );
  }
}

/** kubectl checks an https proxy against the cluster's authority, if there is one. The system's store is fine too. */
function secureProxy(
  address: URL,
  { ca, rejectUnauthorized = true }: Credentials['tls'],
  host: AgentSettings['host'],
): { proxy: URL; proxyRequestOptions: object } {
  const hostname = hostOf(address);
  const proxy = new URL(address);
  // hpagent sends this as the TLS server name, where Bun refuses an IP address. `hostname` is what gets connected to.
  if (isIP(hostname)) proxy.hostname = 'proxy.invalid';
  const proxyRequestOptions = {
    ...ANY_CERTIFICATE_IS_A_ROOT,
    ca: [...(ca ? trustedCertificates(ca, host) : []), ...systemCertificates(host)],
    hostname,
    checkServerIdentity: certifiedAs(hostname),
    rejectUnauthorized,
  };
  return { proxy, proxyRequestOptions };
}

// Which certificates vouch for a server. These are Go's rules; Node by itself trusts only the roots it was built with.

/** Where Linux distributions keep their bundle. The first that exists is read. */
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const SYSTEM_FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** The cluster's certificate authority if it has one, and then nothing else. Otherwise the system's store. */
function trustedCertificates(authority: string | undefined, host: Pick<Host, 'env' | 'platform'>): string[] {
  if (!authority) return systemCertificates(host);
  const certificates = certificatesIn(authority);
  if (certificates.length > 0) return certificates;
  throw new Failure(
    "the cluster's certificate authority has no PEM certificate in it; check certificate-authority-data or certificate-authority in the kubeconfig",
  );
}

function systemCertificates({ env, platform }: Pick<Host, 'env' | 'platform'>): string[] {
  const bundle = (env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : SYSTEM_FILES).map(textOf).find(Boolean);
  const files = (env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : SYSTEM_FOLDERS).flatMap(filesIn);
  const found = certificatesIn([bundle, ...files.map(textOf)].join('\n'));
  if (platform === 'darwin' || platform === 'win32') return [...found, ...keychain(), ...tls.rootCertificates];
  // Slim container images have no store at all.
  return found.length > 0 || env.SSL_CERT_FILE || env.SSL_CERT_DIR ? found : [...tls.rootCertificates];
}

/** The store of macOS or Windows, which Node can read from 22.15 on. */
function keychain(): string[] {
  const runtime: typeof tls & { getCACertificates?: (type: 'system') => string[] } = tls;
  return runtime.getCACertificates?.('system') ?? [];
}

/** Go skips a damaged certificate, where OpenSSL would drop all that follow it. */
function certificatesIn(pem: string): string[] {
  return unique(pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).filter((each) => {
    try {
      return new X509Certificate(each).raw.length > 0;
    } catch {
      return false;
    }
  });
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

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
