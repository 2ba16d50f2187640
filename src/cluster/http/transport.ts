import http, { STATUS_CODES, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { finished } from 'node:stream/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import type { Credentials } from '../config/credentials.ts';
import { serverName } from '../config/target.ts';
import { agentFor, proxyFor } from './agent.ts';
import { connectionFault, RequestError } from './request-error.ts';

/** The most requests that are ever in flight, and so the most connections. */
export const MAX_IN_FLIGHT = 32;

interface Exchange {
  method: string;
  path: string;
  headers: Credentials['headers'];
  body?: string;
  signal: AbortSignal;
  /** From here on, the request may arrive. */
  onConnected: () => void;
}

interface Answer {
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

// Which redirects are followed. kubectl follows all of them, with its credentials, and may turn a DELETE into a GET.

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** The others ask for a GET, whose success would say nothing about a write. */
const REPEAT_THE_REQUEST = [307, 308];
/** Without one of these, a request would do or return something else. */
const ESSENTIAL_PARAMETERS = ['dryRun', 'labelSelector', 'fieldSelector', 'continue'];

/** One request in a chain of redirects. */
interface Hop {
  url: URL;
  /** The redirects that led here. */
  count: number;
  /** The chain has left the server's host. From then on it carries no credentials, even if it comes back. */
  foreign: boolean;
}

/** Where an answer sends a request, or nothing if it is no redirect. Throws if following it would be unsafe. */
export function nextHop(
  { method, path }: { method: string; path: string },
  from: Hop,
  status: number,
  location: string | undefined,
): Hop | undefined {
  if (!REDIRECTS.includes(status) || !location || !URL.canParse(location, from.url.href)) return undefined;
  const url = new URL(location, from.url);
  url.username = url.password = '';
  // Another port is the same host: its certificate has to be for the same name, from the same authority.
  const hop = { url, count: from.count + 1, foreign: from.foreign || url.hostname !== from.url.hostname };
  const refuse = (reason: string): RequestError =>
    Object.assign(redirectError(url, reason), { mayHaveLanded: !REPEAT_THE_REQUEST.includes(status) });

  if (hop.count > MAX_REDIRECTS) throw refuse(`after ${MAX_REDIRECTS} other redirects`);
  if (url.protocol !== 'https:' && url.protocol !== from.url.protocol) throw refuse('which is not an https address');
  const asked = new URL(path, from.url);
  const lost = ESSENTIAL_PARAMETERS.find((name) => url.searchParams.get(name) !== asked.searchParams.get(name));
  if (lost) throw refuse(`and changed its ${lost} parameter`);
  if (method === 'GET') return hop;

  if (hop.foreign) throw refuse('but changes are never sent to another host');
  if (!REPEAT_THE_REQUEST.includes(status)) throw refuse(`with status ${status}, which turns a ${method} into a GET`);
  if (!url.pathname.endsWith(asked.pathname)) throw refuse('and changed which object it is for');
  return hop;
}

/**
 * Another host was asked without credentials, so its refusal says nothing about the user's rights, and its 404 nothing
 * about the cluster. The error has no `status`, so that no caller takes it for either.
 */
function foreignRefusal({ url }: Hop, status: number): RequestError {
  const answer = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  return redirectError(url, `which answered ${answer} (credentials are never sent to another host)`);
}

/** Names only the origin, since the address of a login page can hold a token. */
function redirectError(url: URL, reason: string): RequestError {
  return Object.assign(
    new RequestError(`the server redirected the request to ${url.protocol}//${url.host}, ${reason}`),
    {
      lasting: true,
      advice: "set the cluster's server in the kubeconfig, or --server, to the API server's own address",
    },
  );
}

const LONGEST_TICK = 250;

/**
 * A request's deadline, which counts only the time spent waiting for the server. A timer does not tick while this
 * process is busy, and the count stops while a part of the response is being worked on.
 */
export class Deadline {
  private readonly ticker: NodeJS.Timeout;
  private isWaiting = true;

  constructor(milliseconds: number, onExpiry: () => void) {
    const tick = Math.min(LONGEST_TICK, milliseconds / 4);
    let left = milliseconds;
    this.ticker = setInterval(() => {
      if (this.isWaiting) left -= tick;
      if (left <= 0) onExpiry();
    }, tick);
  }

  async *watch(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const part of body) {
      this.isWaiting = false;
      yield part;
      this.isWaiting = true;
    }
    this.end();
  }

  end(): void {
    clearInterval(this.ticker);
  }
}
