import { configKindOf, isBuiltIn } from '../../model/names.ts';
import { arrayAt, isObject, stringAt, type JsonObject } from '../../util/json.ts';
import { cancelling } from '../../util/waiting.ts';
import { Client } from '../http/client.ts';
import { readPage } from './page.ts';
import { Reduction, type Reducer } from './reduction.ts';
import { hasStatus, unexpectedAnswer } from '../http/request-error.ts';
import { collectionPath, type Resource } from './resources.ts';

export interface ListOptions {
  /** All namespaces if absent. */
  namespace?: string;
  version?: string;
  /** Only the object with this name. Unlike a GET, this needs no other right than `list`. */
  name?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** If absent, pages grow for as long as they stay small. */
  chunkSize?: number;
  signal?: AbortSignal;
}

interface Page<T> {
  reduced: T[];
  next?: string;
}

interface Fetch<T> {
  token: string;
  guessed: Promise<string | undefined>;
  page: Promise<Page<T>>;
}

const RESTARTS = 3;

const FIRST_PAGE = 500;
/** Secrets are often Helm releases, of up to 1 MiB each. */
const FIRST_PAGE_OF_SECRETS = 50;
const PAGE_BYTES = 12 * 2 ** 20;

/**
 * Pages grow where objects are small, since etcd counts all the remaining keys for each page (the benchmark
 * `tenfold`), but at most tenfold, since a few small objects say little about the rest. They shrink where objects are
 * large, so that each arrives well within its deadline.
 */
function pageSizeAfter(limit: number, bytesPerObject: number): number {
  return Math.min(5000, 10 * limit, Math.max(Math.floor(PAGE_BYTES / bytesPerObject), 10));
}

/** One consistent list, read to its end, or an error. */
export async function list<T>(
  client: Client,
  resource: Resource,
  options: ListOptions,
  reduce: Reducer<T>,
): Promise<T[]> {
  for (let restarts = 0; ; restarts++) {
    try {
      return await cancelling(options.signal, (signal) => listPages(client, resource, { ...options, signal }, reduce));
    } catch (error) {
      // The token that comes with a 410 would continue in another snapshot.
      if (!hasStatus(error, 410) || restarts >= RESTARTS) throw error;
    }
  }
}

async function listPages<T>(
  client: Client,
  resource: Resource,
  options: ListOptions,
  reduce: Reducer<T>,
): Promise<T[]> {
  const { namespace, name, labelSelector, version = resource.versions[0] ?? '', chunkSize, signal } = options;
  const fieldSelector = name === undefined ? options.fieldSelector : `metadata.name=${name}`;
  const notTheList = (): Error => unexpectedAnswer(`a whole list of ${resource.resource}`);
  const checked = (item: unknown): JsonObject => {
    const belongs =
      isObject(item) &&
      (item.kind ?? resource.kind) === resource.kind &&
      // OpenShift lists a tenant's cluster quotas in a namespace, although they have none.
      (namespace === undefined || (stringAt(item, 'metadata', 'namespace') ?? namespace) === namespace);
    if (!belongs) throw notTheList();
    return item;
  };

  let limit = chunkSize ?? (configKindOf(resource) === 'Secret' ? FIRST_PAGE_OF_SECRETS : FIRST_PAGE);
  // A page that grew back to a size that has timed out would cost that wait again and again.
  let ceiling = Infinity;
  const fetchPage = (token: string, onToken: (token: string) => void): Promise<Page<T>> => {
    let asked = limit;
    const path = (): string => {
      const query = new URLSearchParams({
        limit: String(asked),
        ...(fieldSelector && { fieldSelector }),
        ...(labelSelector && { labelSelector }),
        ...(token && { continue: token }),
      });
      return `${collectionPath(resource, version, namespace)}?${query.toString()}`;
    };
    const smaller = (): string => {
      ceiling = limit = asked = chunkSize ?? Math.ceil(asked / 4);
      return path();
    };
    return client.send({ path: path(), smaller, signal }, async (body) => {
      const reduction = new Reduction(resource.kind, reduce);
      const { page, length } = await readPage(body, { onItems: (items) => reduction.add(items.map(checked)), onToken });
      if (!page || !isListOf(resource, version, page)) throw notTheList();
      const next = stringAt(page, 'metadata', 'continue');
      if (next === token) throw notTheList();
      await reduction.add(arrayAt(page, 'items').map(checked));
      limit = chunkSize ?? Math.min(ceiling, pageSizeAfter(asked, length / reduction.size));
      return { reduced: await reduction.results(), next };
    });
  };
  const start = (token: string): Fetch<T> => {
    let guess: (token?: string) => void = () => {};
    const guessed = new Promise<string | undefined>((resolve) => (guess = resolve));
    const page = fetchPage(token, guess);
    page.then(
      () => guess(),
      () => guess(),
    );
    return { token, guessed, page };
  };

  // The server prepares the next page while this one arrives. Only the token of a whole, checked page is followed.
  const pages: T[][] = [];
  for (let current = start(''); ;) {
    const guess = await current.guessed;
    const ahead = guess === undefined ? undefined : start(guess);
    const { reduced, next } = await current.page;
    pages.push(reduced);
    if (!next) return pages.flat();
    current = ahead?.token === next ? ahead : start(next);
  }
}

function isListOf(resource: Resource, version: string, page: JsonObject): boolean {
  // A custom resource may call its list anything.
  const fits =
    page.kind === `${resource.kind}List` ||
    (!isBuiltIn(resource) && page.apiVersion === `${resource.group}/${version}`);
  return fits && (page.items === null || Array.isArray(page.items));
}

export type { Reducer };
