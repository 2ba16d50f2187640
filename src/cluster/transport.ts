import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { createSecureContext } from 'node:tls';
import { createGunzip } from 'node:zlib';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import { SocksProxyAgent } from 'socks-proxy-agent';
import { Failure, messageOf } from '../util/failure.ts';
import type { Credentials } from './credentials.ts';
import { serverName } from './target.ts';

/** The most requests that are ever in flight, and so the most connections. */
export const MAX_IN_FLIGHT = 16;

export interface Exchange {
  method: string;
  path: string;
  headers: Credentials['headers'];
  body?: string;
  signal: AbortSignal;
}

export interface Answer {
  status: number;
  headers: IncomingMessage['headers'];
  body: Readable;
}

/** Kept-alive connections to one server, with one client certificate. */
export class Transport {
  private readonly server: URL;
  private readonly tls: Credentials['tls'];
  private readonly agent: http.Agent;

  constructor(server: URL, tls: Credentials['tls'], proxy: URL | undefined) {
    this.server = server;
    this.tls = tls;
    const secure = server.protocol === 'https:';
    const pool = { keepAlive: true, maxSockets: MAX_IN_FLIGHT };
    const options = { ...pool, ...(secure && { secureContext: secureContextFor(tls) }) };
    if (!proxy) this.agent = secure ? new https.Agent(options) : new http.Agent(options);
    else if (proxy.protocol.startsWith('socks'))
      this.agent = new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), pool);
    else this.agent = new (secure ? HttpsProxyAgent : HttpProxyAgent)({ ...options, proxy });
  }

  send({ method, path, headers, body, signal }: Exchange): Promise<Answer> {
    const url = `${serverName(this.server)}${path}`;
    const length = body === undefined ? {} : { 'Content-Length': Buffer.byteLength(body) };
    const options = { ...this.tls, method, headers: { ...headers, ...length }, agent: this.agent, signal };
    return new Promise((resolve, reject) => {
      const request = (this.server.protocol === 'https:' ? https : http).request(url, options, (response) => {
        const gzipped = response.headers['content-encoding'] === 'gzip';
        // The reader of the last stream sees any error, so the callback has nothing to do.
        const stream = gzipped ? pipeline(response, createGunzip({ chunkSize: 256 * 1024 }), () => {}) : response;
        resolve({ status: response.statusCode ?? 0, headers: response.headers, body: stream });
      });
      request.on('error', reject);
      // A request that still waits for a proxy's tunnel has no socket whose end could be reported.
      signal.addEventListener('abort', () => reject(new Error('aborted')), { once: true });
      request.end(body);
    });
  }

  close(): void {
    this.agent.destroy();
  }
}

function secureContextFor({ ca, cert, key }: Credentials['tls']): ReturnType<typeof createSecureContext> {
  try {
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new Failure(`the client certificate or its key cannot be used (${messageOf(error)}); mend the kubeconfig`);
  }
}
