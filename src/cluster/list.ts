import { setImmediate } from 'node:timers/promises';
import { Failure, messageOf } from '../util/failure.ts';
import { arrayAt, isObject, stringAt, type JsonObject } from '../util/json.ts';
import type { Client } from './client.ts';
import { readPage } from './page.ts';
import { hasStatus, unexpectedAnswer } from './request-error.ts';
import { collectionPath, isBuiltIn, type Resource } from './resources.ts';

export interface ListOptions {
  /** All namespaces if absent. */
  namespace?: string;
  version?: string;
  chunkSize: number;
  signal?: AbortSignal;
}

/** Cuts an object down as it arrives. It may be called again for the same object, when a read is repeated. */
export type Reducer<T> = (object: JsonObject) => T | undefined;

interface Page<T> {
  reduced: T[];
  unreduced: JsonObject[];
  next?: string;
}

const RESTARTS = 3;

/** One consistent list, read to its end, or an error. */
export async function list<T>(
  client: Client,
  resource: Resource,
  options: ListOptions,
  reduce: Reducer<T>,
): Promise<T[]> {
  for (let restarts = 0; ; restarts++) {
    try {
      return await listPages(client, resource, options, reduce);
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
  const { namespace, version = resource.versions[0] ?? '', chunkSize, signal } = options;
  const notTheList = (): Error => unexpectedAnswer(`a whole list of ${resource.resource}`);
  const checked = (item: unknown): JsonObject => {
    const belongs =
      isObject(item) &&
      (item.kind ?? resource.kind) === resource.kind &&
      (namespace === undefined || stringAt(item, 'metadata', 'namespace') === namespace);
    if (!belongs) throw notTheList();
    return item;
  };
  const reduceInto = (results: T[], item: JsonObject): void => {
    try {
      const result = reduce(item);
      if (result !== undefined) results.push(result);
    } catch (error) {
      if (error instanceof Failure) throw error;
      const name = `${resource.kind}/${stringAt(item, 'metadata', 'name') ?? ''}`;
      throw new Failure(`cannot search ${name} (${messageOf(error)}); please report this`);
    }
  };

  const fetchPage = (token?: string): Promise<Page<T>> => {
    const query = new URLSearchParams({ limit: String(chunkSize), ...(token && { continue: token }) });
    return client.send(
      { path: `${collectionPath(resource, version, namespace)}?${query.toString()}`, signal },
      async (body) => {
        const reduced: T[] = [];
        const page = await readPage(body, (item) => reduceInto(reduced, checked(item)));
        if (!page || !isListOf(resource, version, page)) throw notTheList();
        const next = stringAt(page, 'metadata', 'continue');
        if (next && next === token) throw notTheList();
        return { reduced, unreduced: arrayAt(page, 'items').map(checked), next };
      },
    );
  };

  const results: T[] = [];
  let coming: Promise<Page<T>> | undefined = fetchPage();
  while (coming) {
    const page: Page<T> = await coming;
    coming = page.next ? fetchPage(page.next) : undefined;
    if (coming) {
      // The server prepares the next page while this one is searched. Its failure is seen when it is awaited.
      coming.catch(() => {});
      await setImmediate();
    }
    for (const result of page.reduced) results.push(result);
    for (const item of page.unreduced) reduceInto(results, item);
  }
  return results;
}

function isListOf(resource: Resource, version: string, page: JsonObject): boolean {
  // A custom resource may call its list anything.
  const fits =
    page.kind === `${resource.kind}List` ||
    (!isBuiltIn(resource) && page.apiVersion === `${resource.group}/${version}`);
  return fits && (page.items === null || Array.isArray(page.items));
}
