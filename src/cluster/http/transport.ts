import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { agentFor } from './agent.ts';
import type { Credentials } from '../config/credentials.ts';
import { proxyFor } from './proxy.ts';
import { foreignRefusal, nextHop, type Hop } from './redirects.ts';
import { connectionFault } from './request-error.ts';
import { serverName } from '../config/target.ts';

/** The most requests that are ever in flight, and so the most connections. */
export const MAX_IN_FLIGHT = 32;

export interface Exchange {
  method: string;
  path: string;
  headers: Credentials['headers'];
  body?: string;
  signal: AbortSignal;
  /** From here on, the request may arrive. */
  onConnected: () => void;
}

export interface Answer {
  status: number;
  headers: IncomingMessage['headers'];
  body: Readable;
}

/** All that another host is told. */
const PUBLIC_HEADERS = /^(accept|accept-encoding|user-agent)$/i;

/** Sends requests to one server, with one client certificate, and follows its redirects. */
export class Transport {
  private readonly server: URL;
  private readonly tls: Credentials['tls'];
  private readonly host: Pick<Host, 'env' | 'platform'>;
  private readonly proxyUrl: string | undefined;
  private readonly agents = new Map<string, Promise<http.Agent>>();

  constructor(server: URL, tls: Credentials['tls'], host: Pick<Host, 'env' | 'platform'>, proxyUrl?: string) {
    this.server = server;
    this.tls = tls;
    this.host = host;
    this.proxyUrl = proxyUrl;
  }

  async send(exchange: Exchange): Promise<Answer> {
    let hop: Hop = { url: new URL(`${serverName(this.server)}${exchange.path}`), count: 0, foreign: false };
    for (;;) {
      const response = await this.request(hop, exchange).catch((error: unknown) => {
        // The caller would name the server, and not the address that failed.
        const elsewhere = hop.count > 0 && !(error instanceof Failure) && !exchange.signal.aborted;
        throw elsewhere ? connectionFault(error, hop.url.origin, true) : error;
      });
      const status = response.statusCode ?? 0;
      try {
        const next = nextHop(exchange, hop, status, response.headers.location);
        if (!next && hop.foreign && status > 299) throw foreignRefusal(hop, status);
        if (!next) return { status, headers: response.headers, body: decompressed(response) };
        hop = next;
      } catch (error) {
        response.destroy();
        throw error;
      }
      // Reading the body to its end frees the connection for the next request.
      await finished(response.resume());
    }
  }

  close(): void {
    for (const agent of this.agents.values()) agent.then((each) => each.destroy()).catch(() => {});
  }

  private async request(hop: Hop, exchange: Exchange): Promise<IncomingMessage> {
    const { method, headers, body, signal, onConnected } = exchange;
    const { servername, rejectUnauthorized = true } = this.tls;
    const allowed = Object.entries(headers).filter(([name]) => !hop.foreign || PUBLIC_HEADERS.test(name));
    const length = body === undefined ? {} : { 'Content-Length': Buffer.byteLength(body) };
    const options = {
      method,
      headers: { ...Object.fromEntries(allowed), ...length },
      agent: await this.agent(hop),
      rejectUnauthorized,
      ...(servername && { servername: isIP(servername) ? '' : servername }),
      signal,
    };
    return new Promise((resolve, reject) => {
      const request = (hop.url.protocol === 'https:' ? https : http).request(hop.url, options, resolve);
      request.on('error', reject);
      request.on('socket', (socket) => (socket.connecting ? socket.once('connect', onConnected) : onConnected()));
      // A request that still waits for a proxy's tunnel has no socket whose end could be reported.
      signal.addEventListener('abort', () => reject(new Error('aborted')), { once: true });
      request.end(body);
    });
  }

  private agent({ url, foreign }: Hop): Promise<http.Agent> {
    const key = `${url.origin} ${foreign}`;
    const agent =
      this.agents.get(key) ??
      agentFor(url, {
        tls: foreign ? { ...this.tls, cert: undefined, key: undefined } : this.tls,
        proxy: proxyFor(url, this.proxyUrl, this.host.env),
        host: this.host,
        maxSockets: MAX_IN_FLIGHT,
      });
    this.agents.set(key, agent);
    return agent;
  }
}

function decompressed(response: IncomingMessage): Readable {
  if (response.headers['content-encoding'] !== 'gzip') return response;
  // The reader of the last stream sees any error, so the callback has nothing to do.
  return pipeline(response, createGunzip({ chunkSize: 256 * 1024 }), () => {});
}
