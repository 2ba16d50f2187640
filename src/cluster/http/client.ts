import { createHash } from 'node:crypto';
import { text as textOf } from 'node:stream/consumers';
import { Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { isObject, parseJson, stringAt, type JsonObject } from '../../util/json.ts';
import { formatDuration } from '../../util/units.ts';
import { VERSION } from '../../util/version.ts';
import { pause, unlessAborted } from '../../util/waiting.ts';
import { loadCredentials, type Credentials } from '../config/credentials.ts';
import { Deadline } from './deadline.ts';
import { isLoopback } from './proxy.ts';
import { connectionFault, hasStatus, refusal, RequestError, unexpectedAnswer } from './request-error.ts';
import { resolveTarget, serverName, type ConnectionFlags, type Target } from '../config/target.ts';
import { Transport } from './transport.ts';

export interface Request {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  /** Gives a path that asks for less, to try after a timeout. */
  smaller?: () => string;
  accept?: string;
  body?: JsonObject;
  /** Ends a read at once. A write that was sent is awaited, so that its outcome is known, but not tried again. */
  signal?: AbortSignal;
}

/** Takes a successful answer's body, once for each attempt. */
export type Reader<T> = (body: AsyncIterable<Buffer>) => Promise<T>;

/** What tells one cluster from another. */
export interface ClusterIdentity {
  server: string;
  caSha256: string;
}

interface Session {
  credentials: Credentials;
  transport: Transport;
}

const ATTEMPTS = 5;
const FIRST_BACKOFF = 100;
const LONGEST_RETRY_AFTER = 30_000;

/** Requests to the API server, with credentials, deadlines and bounded retries. */
export class Client {
  readonly target: Target;
  private readonly host: Host;
  private readonly requestTimeout: number;
  private readonly compresses: boolean;
  private readonly log: (line: string) => void;
  private readonly closed = new AbortController();
  private readonly transports = new Map<string, Transport>();
  private session?: Promise<Session>;
  private firstServerTime?: number;
  private clockOffset = Date.now() - performance.now();

  constructor(flags: ConnectionFlags, host: Host, log: (line: string) => void) {
    this.target = resolveTarget(flags, host);
    this.host = host;
    this.requestTimeout = flags.requestTimeout;
    // Over loopback, compressing costs more than it saves.
    this.compresses = !this.target.cluster['disable-compression'] && !isLoopback(this.target.server);
    this.log = log;
  }

  /** The server's time at its first answer, or ours if it gave none. */
  startedAt(): number {
    return (this.firstServerTime ??= Date.now());
  }

  /** By the server's clock, as of its latest response. It may be up to a second behind. */
  now(): number {
    return performance.now() + this.clockOffset;
  }

  async identity(): Promise<ClusterIdentity> {
    const { ca } = (await unlessAborted(this.open(), this.host.stop.signal)).credentials.tls;
    const caSha256 = ca ? createHash('sha256').update(ca.replace(/\s/g, '')).digest('hex') : '';
    return { server: serverName(this.target.server), caSha256 };
  }

  /** An answer of any other kind than these is a failure, whatever its status. */
  json(request: Request, ...kinds: string[]): Promise<JsonObject> {
    return this.send(request, async (body) => {
      const answer = parseJson(await textOf(body));
      if (isObject(answer) && kinds.includes(stringAt(answer, 'kind') ?? '') && answer.status !== 'Failure')
        return answer;
      throw unexpectedAnswer(`the ${kinds[0]} that was asked for`);
    });
  }

  async send<T>(request: Request, read: Reader<T>): Promise<T> {
    const { signal } = request;
    let renewed = false;
    let mayHaveLanded = false;
    for (let attempt = 1; ; attempt++) {
      let opening: Promise<Session> | undefined;
      try {
        opening = this.open();
        if ((await unlessAborted(opening, signal)).credentials.expiresAt <= Date.now()) opening = this.renew(opening);
        return await this.attempt(await unlessAborted(opening, signal), request, read);
      } catch (cause) {
        if (!(cause instanceof RequestError) && !(mayHaveLanded && request.method)) throw cause;
        // Whatever ends a write, the caller must learn that an earlier attempt may have gone through.
        const error =
          cause instanceof RequestError ? cause : Object.assign(unexpectedAnswer('received'), { lasting: true });
        error.mayHaveLanded = mayHaveLanded ||= error.mayHaveLanded;
        if (hasStatus(error, 401) && !renewed) {
          renewed = true;
          this.renew(opening).catch(() => {});
          continue;
        }
        const conflictPasses = request.method === 'POST' && error.status === 409 && !error.alreadyExists;
        if ((error.lasting && !conflictPasses) || attempt >= ATTEMPTS) throw error;
        if (error.timedOut && request.smaller) request = { ...request, path: request.smaller() };
        const backoff = FIRST_BACKOFF * 2 ** (attempt - 1) * (0.75 + Math.random() / 2);
        await pause(Math.max(backoff, Math.min(error.retryAfter ?? 0, LONGEST_RETRY_AFTER)), signal);
        if (signal?.aborted && request.method) throw error;
      }
    }
  }

  close(): void {
    this.closed.abort();
    for (const transport of this.transports.values()) transport.close();
  }

  private async attempt<T>({ credentials, transport }: Session, request: Request, read: Reader<T>): Promise<T> {
    const { method = 'GET', path, signal } = request;
    const { server } = this.target;
    const headers = {
      ...credentials.headers,
      'User-Agent': `kubectl-cfg-gc/${VERSION}`,
      Accept: request.accept ?? 'application/json',
      ...(this.compresses && { 'Accept-Encoding': 'gzip' }),
      ...(request.body && { 'Content-Type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' }),
    };
    const cancel = new AbortController();
    const abort = (): void => cancel.abort();
    const deadline = new Deadline(this.requestTimeout, abort);
    if (method === 'GET') signal?.addEventListener('abort', abort);
    const started = performance.now();
    let result = 'no answer';
    let wasConnected = false;
    const onConnected = (): void => void (wasConnected = true);
    try {
      const body = request.body && JSON.stringify(request.body);
      const answer = await transport.send({ method, path, headers, body, signal: cancel.signal, onConnected });
      result = String(answer.status);
      if (answer.status < 200 || answer.status > 299) {
        throw refusal(answer, await textOf(answer.body), !/\/secrets($|[/?])/.test(path));
      }
      const serverTime = Date.parse(answer.headers.date ?? '') || undefined;
      this.firstServerTime ??= serverTime;
      if (serverTime) this.clockOffset = serverTime - performance.now();
      return await read(deadline.watch(answer.body));
    } catch (error) {
      if (method === 'GET') signal?.throwIfAborted();
      if (error instanceof Failure) throw error;
      if (!cancel.signal.aborted) throw connectionFault(error, serverName(server), wasConnected);
      const message = `${serverName(server)} did not respond within ${formatDuration(this.requestTimeout)}`;
      throw Object.assign(new RequestError(message), { mayHaveLanded: true, timedOut: true });
    } finally {
      deadline.end();
      signal?.removeEventListener('abort', abort);
      this.log(
        `${method} ${path.replace(/continue=[^&]*/, 'continue=...')} ${result} in ${Math.round(performance.now() - started)}ms`,
      );
    }
  }

  private open(): Promise<Session> {
    return (this.session ??= this.newSession());
  }

  /** Requests that fail together share one renewal, and so one run of an exec plugin. */
  private renew(stale: Promise<Session> | undefined): Promise<Session> {
    if (this.session === stale) this.session = undefined;
    return this.open();
  }

  private async newSession(): Promise<Session> {
    const { server, cluster } = this.target;
    let credentials: Credentials;
    try {
      credentials = await loadCredentials(this.target, this.host, this.closed.signal);
    } catch (error) {
      // A later step, such as putting back, gets a try of its own.
      this.session = undefined;
      throw error;
    }
    const certificate = credentials.tls.cert ?? '';
    const transport =
      this.transports.get(certificate) ??
      new Transport(server, credentials.tls, this.host, cluster['proxy-url'] || undefined);
    this.transports.set(certificate, transport);
    return { credentials, transport };
  }
}
