import { STATUS_CODES, type IncomingHttpHeaders } from 'node:http';
import { freePlacesInRefusal } from '../../model/quota.ts';
import { causeOf, codeOf, Failure } from '../../util/failure.ts';
import { arrayAt, at, parseJson, stringAt } from '../../util/json.ts';

/** A request that failed. The message is the cause alone; callers say what was being done. */
export class RequestError extends Failure {
  /** Absent where no usable answer came. */
  status?: number;
  /** The API server answered, and not a proxy with a page of its own. */
  fromApiServer = false;
  /** Not every 409 means this: a quota's conflict is one too. */
  alreadyExists = false;
  /** Where a quota refused: its free places, which are 0 or fewer. */
  freePlaces?: number;
  /** Nothing can be created in the namespace, because it is being deleted. */
  namespaceIsTerminating = false;
  /** The name of an admission webhook that could not be reached. */
  deadWebhook?: string;
  retryAfter?: number;
  /** We gave up waiting, or the server or a gateway did. */
  timedOut = false;
  /** Trying again cannot help. */
  lasting = false;
  /** This or an earlier attempt may have been carried out. */
  mayHaveLanded = false;
  /** What to do about it, where that does not depend on the request. */
  advice?: string;

  constructor(message: string, details?: Partial<RequestError>) {
    super(message);
    Object.assign(this, details);
  }
}

/** The answers that say "not for you" or "not here", as opposed to "broken". */
export const UNCHECKED_STATUSES = [403, 404, 405];

export function hasStatus(error: unknown, ...statuses: number[]): error is RequestError {
  return error instanceof RequestError && error.status !== undefined && statuses.includes(error.status);
}

/** A webhook that hangs for longer than the request's deadline looks like a server that does not answer. */
export function isNamespaceTrouble({ deadWebhook, timedOut }: RequestError): boolean {
  return deadWebhook !== undefined || timedOut;
}

/** Turns a request's cause into a whole line. Other errors, such as a signal's, pass as they are. */
export function explained(error: unknown, what: string, advice: string): unknown {
  return error instanceof RequestError ? new Failure(`${what}: ${error.message}; ${error.advice ?? advice}`) : error;
}

export function unexpectedAnswer(expected: string): RequestError {
  return new RequestError(`the response was not ${expected}`, { mayHaveLanded: true });
}

const ADVICE: Record<number, string> = {
  401: 'log in again, and check that kubectl itself works',
  429: 'the API server is too busy, so try again later',
};

/** The server refused credentials that were fresh from the kubeconfig or its plugin. */
export function expiredLogin(): RequestError {
  const details = { status: 401, lasting: true, advice: ADVICE[401] };
  return new RequestError('the login has expired or is not valid: 401 Unauthorized', details);
}

/** Secrets, and not a namespace or another object that is called "secrets". */
const PATH_OF_SECRETS = /^\/api\/v1\/(namespaces\/[^/]+\/)?secrets($|[/?])/;
const DEAD_WEBHOOK = /^Internal error occurred: failed calling webhook "([a-z0-9.-]{1,253})"/;

export function refusal(path: string, status: number, headers: IncomingHttpHeaders, body: string): RequestError {
  const answer = parseJson(body);
  const fromApiServer = at(answer, 'kind') === 'Status';
  const summary = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const message = fromApiServer ? stringAt(answer, 'message') : undefined;
  const [, deadWebhook] = (status === 500 && DEAD_WEBHOOK.exec(message ?? '')) || [];
  const freePlaces = status === 403 ? freePlacesInRefusal(message ?? '') : undefined;
  // A webhook's or a policy's message can hold a Secret's data, so about a Secret only our own words are shown.
  const ownWords = deadWebhook
    ? `failed calling webhook "${deadWebhook}"`
    : freePlaces !== undefined && 'exceeded quota';
  const detail = PATH_OF_SECRETS.test(path) ? ownWords : message?.slice(0, 400);
  const retryAfter = headers['retry-after'] ?? '';
  return new RequestError(detail && !summary.endsWith(detail) ? `${summary} (${detail})` : summary, {
    status,
    fromApiServer,
    alreadyExists: fromApiServer && at(answer, 'reason') === 'AlreadyExists',
    freePlaces,
    namespaceIsTerminating: arrayAt(answer, 'details', 'causes').some(
      (cause) => at(cause, 'reason') === 'NamespaceTerminating',
    ),
    deadWebhook,
    retryAfter: /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || undefined,
    timedOut: status === 504,
    // Each further try would wait for the webhook's own timeout again.
    lasting: deadWebhook !== undefined || (status < 500 && status !== 429 && status !== 408),
    // Admission comes before the write.
    mayHaveLanded: status >= 500 && deadWebhook === undefined,
    advice: ADVICE[status],
  });
}

/** An open connection can end with these too, after the request has arrived. */
const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/;

/** The first entry that matches the error's code applies. */
const TLS_FAULTS: readonly [code: RegExp, cause: string, advice: string][] = [
  [
    /ALERT.*(CERTIFICATE|UNKNOWN_CA)/,
    'it did not accept the client certificate',
    "check the user's client certificate in the kubeconfig, or log in again",
  ],
  [
    /UNABLE_TO_GET_ISSUER|SELF_SIGNED|LEAF_SIGNATURE|CERT_SIGNATURE|CERT_UNTRUSTED/,
    'its certificate is signed by an unknown authority',
    "pass the authority's certificate with --certificate-authority, or set it in the kubeconfig (a cluster without one uses the system's store, SSL_CERT_FILE and SSL_CERT_DIR)",
  ],
  [
    /ALTNAME/,
    'its certificate is for a different name',
    "check the server's address, or pass a name that the certificate has with --tls-server-name",
  ],
  [
    /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/,
    'its certificate has expired or is not valid yet',
    "check this computer's clock, or have the certificate renewed",
  ],
  [
    /CERT|TLS|SSL|SIGNATURE|EPROTO|INVALID_CA|INVALID_PURPOSE/,
    'the TLS handshake failed',
    'check that the server uses https on that port, and check its certificate authority in the kubeconfig',
  ],
];

/** A request counts as never sent only if no connection was made. */
export function connectionFault(error: unknown, server: string, wasConnected: boolean): RequestError {
  const code = codeOf(error) ?? '';
  const [, cause, advice] = TLS_FAULTS.find(([pattern]) => pattern.test(code)) ?? [];
  const insecure = `cannot connect securely to ${server}, because ${cause} (${code})`;
  if (cause) return new RequestError(insecure, { lasting: true, mayHaveLanded: true, advice });
  if (!UNREACHABLE.test(code))
    return new RequestError(`the connection to ${server} was lost (${causeOf(error)})`, { mayHaveLanded: true });
  return new RequestError(`${server} cannot be reached (${code})`, {
    mayHaveLanded: wasConnected,
    advice: 'check the network connection, and that the current context or --context is the right one',
  });
}
