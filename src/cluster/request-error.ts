import { STATUS_CODES } from 'node:http';
import { codeOf, Failure, messageOf } from '../util/failure.ts';
import { at, parseJson, stringAt } from '../util/json.ts';
import type { Answer } from './transport.ts';

/** A request that failed. The message is the cause alone; callers say what was being done. */
export class RequestError extends Failure {
  /** Absent where no usable answer came. */
  status?: number;
  /** The API server answered, and not a proxy with a page of its own. */
  fromApiServer = false;
  /** Not every 409 means this: a quota's conflict is one too. */
  alreadyExists = false;
  retryAfter?: number;
  /** Trying again cannot help. */
  lasting = false;
  /** This or an earlier attempt may have been carried out. */
  mayHaveLanded = false;
  /** What to do about it, where that does not depend on the request. */
  advice?: string;
}

export function hasStatus(error: unknown, ...statuses: number[]): error is RequestError {
  return error instanceof RequestError && error.status !== undefined && statuses.includes(error.status);
}

/** Turns a request's cause into a whole line. Other errors, such as a signal's, pass as they are. */
export function explained(error: unknown, what: string, advice: string): unknown {
  return error instanceof RequestError ? new Failure(`${what}: ${error.message}; ${error.advice ?? advice}`) : error;
}

export function unexpectedAnswer(expected: string): RequestError {
  return Object.assign(new RequestError(`the answer was not ${expected}`), { mayHaveLanded: true });
}

/** `quotable` is false for a Secret, whose data a webhook's or a policy's message can hold. */
export function refusal({ status, headers }: Answer, body: string, quotable: boolean): RequestError {
  const answer = parseJson(body);
  const fromApiServer = at(answer, 'kind') === 'Status';
  const summary = `${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const detail = fromApiServer && quotable ? stringAt(answer, 'message')?.slice(0, 400) : undefined;
  const retryAfter = headers['retry-after'] ?? '';
  return Object.assign(new RequestError(detail && !summary.endsWith(detail) ? `${summary} (${detail})` : summary), {
    status,
    fromApiServer,
    alreadyExists: fromApiServer && at(answer, 'reason') === 'AlreadyExists',
    retryAfter: /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || undefined,
    lasting: status < 500 && status !== 429 && status !== 408,
    mayHaveLanded: status >= 500,
    advice: status === 401 ? 'log in again, and see that kubectl itself gets through' : undefined,
  });
}

const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/;
const TLS_FAULT = /CERT|TLS|SSL|SIGNATURE|EPROTO/;

export function connectionFault(error: unknown, server: string): RequestError {
  const code = codeOf(error) ?? '';
  if (TLS_FAULT.test(code)) {
    return Object.assign(new RequestError(`no trusted connection to ${server} (${code})`), {
      lasting: true,
      mayHaveLanded: !code.includes('CERT'),
      advice: 'check the server and its certificate authority in the kubeconfig',
    });
  }
  if (NEVER_CONNECTED.test(code)) {
    return Object.assign(new RequestError(`${server} cannot be reached (${code})`), {
      advice: 'check the network, and that --context names the right cluster',
    });
  }
  return Object.assign(new RequestError(`the connection to ${server} broke (${code || messageOf(error)})`), {
    mayHaveLanded: true,
  });
}
