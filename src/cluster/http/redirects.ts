// Which redirects are followed. kubectl follows all of them, with its credentials, and may turn a DELETE into a GET.
import { STATUS_CODES } from 'node:http';
import { RequestError } from './request-error.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** The others ask for a GET, whose success would say nothing about a write. */
const REPEAT_THE_REQUEST = [307, 308];
/** Without one of these, a request would do or return something else. */
const ESSENTIAL_PARAMETERS = ['dryRun', 'labelSelector', 'fieldSelector', 'continue'];

/** One request in a chain of redirects. */
export interface Hop {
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
export function foreignRefusal({ url }: Hop, status: number): RequestError {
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
