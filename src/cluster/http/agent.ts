import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity, createSecureContext, type SecureContext } from 'node:tls';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import type { Credentials } from '../config/credentials.ts';
import { systemCertificates, trustedCertificates } from './trust.ts';

export interface AgentSettings {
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
    const { SocksProxyAgent } = await import('./socks.ts');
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
