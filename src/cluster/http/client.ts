import { createHash } from 'node:crypto';
import { text as textOf } from 'node:stream/consumers';
import manifest from '../../../package.json' with { type: 'json' };
import { Failure, messageOf } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { isObject, parseJson, stringAt, type JsonObject } from '../../util/json.ts';
import { formatDuration } from '../../util/text.ts';
import { pause, unlessAborted } from '../../util/waiting.ts';
import { loadCredentials, type Credentials } from '../config/credentials.ts';
import { resolveTarget, serverName, type ConnectionFlags, type Target } from '../config/target.ts';
import { isLoopback } from './agent.ts';
import { Login } from './login.ts';
import { connectionFault, hasStatus, refusal, RequestError, unexpectedAnswer } from './request-error.ts';
import { Deadline, Transport } from './transport.ts';

export interface ApiRequest {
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
type Reader<T> = (body: AsyncIterable<Buffer>) => Promise<T>;

/** What tells one cluster from another. */
export interface ClusterIdentity {
  server: string;
  caSha256: string;
}

const ATTEMPTS = 5;
const FIRST_BACKOFF = 100;
const LONGEST_BACKOFF = 5000;
const LONGEST_RETRY_AFTER = 30_000;
/** How long a 429 is waited out. */
const PATIENCE_WITH_429 = 120_000;

/** Requests to the API server, with credentials, deadlines and bounded retries. */
export class Client {
  readonly target: Target;
  private readonly host: Host;
  private readonly requestTimeout: number;
  private readonly compresses: boolean;
  private readonly log: (line: string) => void;
  private readonly closed = new AbortController();
  private readonly transports = new Map<string, Transport>();
  private readonly login: Login;
  private loginWorks = false;
  /** Since when the server has answered nothing but 429. */
  private busySince?: number;
  private firstServerTime?: number;
  private clockOffset = Date.now() - performance.now();

  constructor(flags: ConnectionFlags, host: Host, log: (line: string) => void, warn?: (text: string) => void) {
    this.target = resolveTarget(flags, host);
    this.host = host;
    this.requestTimeout = flags.requestTimeout;
    // Over loopback, compressing costs more than it saves.
    this.compresses = !this.target.cluster['disable-compression'] && !isLoopback(this.target.server);
    this.log = log;
    this.login = new Login({
      load: () => loadCredentials(this.target, host, this.closed.signal),
      isRefused: (credentials) => this.isRefused(credentials),
      onFailure: (error) => {
        // A caller may go on trying for minutes before it reports anything, and the user can mend this meanwhile.
        const cause = hasStatus(error, 401) ? 'the server refuses the renewed one too; log in again' : messageOf(error);
        if (this.loginWorks) warn?.(`the login has expired, and ${cause}.`);
        this.loginWorks = false;
      },
      closed: this.closed.signal,
    });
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
    const { ca } = (await unlessAborted(this.login.credentials(), this.host.stop.signal)).tls;
    const caSha256 = ca ? createHash('sha256').update(ca.replace(/\s/g, '')).digest('hex') : '';
    return { server: serverName(this.target.server), caSha256 };
  }

  /** An answer of any other kind than these is a failure, whatever its status. */
  json(request: ApiRequest, ...kinds: string[]): Promise<JsonObject> {
    return this.send(request, async (body) => {
      const answer = parseJson(await textOf(body));
      if (isObject(answer) && kinds.includes(stringAt(answer, 'kind') ?? '') && answer.status !== 'Failure')
        return answer;
      throw unexpectedAnswer(`the ${kinds[0]} that was asked for`);
    });
  }

  async send<T>(request: ApiRequest, read: Reader<T>): Promise<T> {
    const { method = 'GET', signal } = request;
    const isWrite = method !== 'GET';
    const failures: RequestError[] = [];
    let waitingSince: number | undefined;
    for (;;) {
      let credentials: Credentials;
      try {
        credentials = await unlessAborted(this.login.credentials(), signal);
      } catch (error) {
        throw isWrite ? afterAttempts(error, failures) : error;
      }

      let error: RequestError;
      try {
        return await this.attempt(credentials, request, read);
      } catch (cause) {
        if (!(cause instanceof RequestError)) throw isWrite ? afterAttempts(cause, failures) : cause;
        error = cause;
      }
      failures.push(error);

      if (error.status === 429) waitingSince ??= this.busySince ?? performance.now();
      if (!deservesRetry(method, error, failures, waitingSince)) throw afterAttempts(error, failures);
      if (error.status === 401) this.login.replace(credentials);
      else await pause(waitAfter(error, failures.length), signal);
      if (isWrite && signal?.aborted) throw afterAttempts(error, failures);
      if (error.timedOut && request.smaller) request = { ...request, path: request.smaller() };
    }
  }

  close(): void {
    this.closed.abort();
    for (const transport of this.transports.values()) transport.close();
  }

  private async attempt<T>(credentials: Credentials, request: ApiRequest, read: Reader<T>): Promise<T> {
    const { method = 'GET', path, signal } = request;
    const { server } = this.target;
    const headers = {
      ...credentials.headers,
      'User-Agent': `kubectl-cfg-gc/${VERSION}`,
      Accept: request.accept ?? 'application/json',
      ...(this.compresses && { 'Accept-Encoding': 'gzip' }),
      ...(request.body && { 'Content-Type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json' }),
    };
    const transport = this.transportFor(credentials);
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
      this.busySince = answer.status === 429 ? (this.busySince ?? performance.now()) : undefined;
      if (answer.status < 200 || answer.status > 299) {
        const error = refusal(path, answer.status, answer.headers, await textOf(answer.body));
        // A proxy's own error page has the proxy's time. The API server's 429 is plain text, but has an audit id.
        if (error.fromApiServer || answer.headers['audit-id']) this.setClock(answer.headers.date);
        throw error;
      }
      this.setClock(answer.headers.date);
      this.loginWorks = true;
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

  private setClock(dateHeader: string | undefined): void {
    const serverTime = Date.parse(dateHeader ?? '');
    if (Number.isNaN(serverTime)) return;
    this.firstServerTime ??= serverTime;
    this.clockOffset = serverTime - performance.now();
  }

  /** Every user may ask for /api. A 401 from one API alone, such as an aggregated one, must not hold up the others. */
  private async isRefused(credentials: Credentials): Promise<boolean> {
    try {
      await this.attempt(credentials, { path: '/api', signal: this.closed.signal }, textOf);
      return false;
    } catch (error) {
      return hasStatus(error, 401);
    }
  }

  private transportFor({ tls }: Credentials): Transport {
    const { server, cluster } = this.target;
    const transport =
      this.transports.get(tls.cert ?? '') ?? new Transport(server, tls, this.host, cluster['proxy-url'] || undefined);
    this.transports.set(tls.cert ?? '', transport);
    return transport;
  }
}

/** `failures` are all of this request's, with `error` as the last. `busySince` is when the wait for a 429 began. */
function deservesRetry(
  method: string,
  error: RequestError,
  failures: readonly RequestError[],
  busySince = Infinity,
): boolean {
  if (error.status === 429) return performance.now() - busySince < PATIENCE_WITH_429;
  if (error.status === 401) return failures.filter(({ status }) => status === 401).length === 1;
  // Creates in one namespace can collide in the update of its quota.
  const isQuotaConflict = method === 'POST' && error.status === 409 && !error.alreadyExists;
  const mayPass = !error.lasting || isQuotaConflict;
  return mayPass && failures.filter(({ status }) => status !== 429).length < ATTEMPTS;
}

function waitAfter({ retryAfter = 0 }: RequestError, attempts: number): number {
  const backoff = Math.min(FIRST_BACKOFF * 2 ** (attempts - 1), LONGEST_BACKOFF) * (0.75 + Math.random() / 2);
  return Math.max(backoff, Math.min(retryAfter, LONGEST_RETRY_AFTER));
}

/** Whatever ends a request, the caller must learn that one of its attempts may have been carried out. */
function afterAttempts(error: unknown, failures: readonly RequestError[]): unknown {
  const anAttemptMayHaveLanded = failures.some(({ mayHaveLanded }) => mayHaveLanded);
  if (!anAttemptMayHaveLanded) return error;
  // A copy, since all requests share the error of a failed login.
  const details = error instanceof RequestError ? error : { lasting: true };
  return Object.assign(new RequestError(messageOf(error)), details, { mayHaveLanded: true });
}

export const VERSION: string = manifest.version;
