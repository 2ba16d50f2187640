// Reading in several namespaces, and reading the Namespaces themselves.
import pMap from 'p-map';
import { includesNamespace, type Namespaces } from '../../model/names.ts';
import { stringAt, type JsonObject } from '../../util/json.ts';
import type { Client } from '../http/client.ts';
import { hasStatus, type RequestError } from '../http/request-error.ts';
import { coreResource, list, type ListOptions, type Reducer, type Resource } from './list.ts';

/** A list in one namespace costs the server about as much as this many objects in a long one (the benchmark `spread`). */
const OBJECTS_PER_REQUEST = 25;
const USUAL_TOTAL = 100;
const REQUESTS_AT_ONCE = 4;

export interface Where {
  namespaces: Namespaces;
  /** Where to read if all namespaces are wanted, and that is forbidden. */
  fallback?: readonly string[];
  /** How many objects all namespaces have together, if that is known. */
  total?: number;
}

export interface Coverage<T> {
  results: T[];
  /** Where it was read. */
  covered: Namespaces;
  /** The single namespaces that were asked for in vain. */
  forbidden: string[];
  /** The last 403, unless all that was wanted has been read. */
  refusal?: RequestError;
}

/** The one choice between a request for all namespaces and one for each. `read` gets no namespace for the first. */
export async function readInNamespaces<T>(
  { namespaces, fallback = [], total = USUAL_TOTAL }: Where,
  read: (namespace?: string) => Promise<T[]>,
): Promise<Coverage<T>> {
  let refusal: RequestError | undefined;
  const unlessForbidden = (namespace?: string): Promise<T[] | undefined> =>
    read(namespace).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      refusal = error;
      return undefined;
    });

  if (namespaces === 'all' || (namespaces.length > 1 && namespaces.length * OBJECTS_PER_REQUEST >= total)) {
    const results = await unlessForbidden();
    if (results) return { results, covered: namespaces, forbidden: [] };
  }
  const names = namespaces === 'all' ? fallback : namespaces;
  const lists = await pMap(names, (name) => unlessForbidden(name), { concurrency: REQUESTS_AT_ONCE });
  const forbidden = names.filter((_, index) => lists[index] === undefined);
  return {
    results: lists.flatMap((results) => results ?? []),
    covered: names.filter((_, index) => lists[index] !== undefined),
    forbidden,
    refusal: namespaces === 'all' || forbidden.length > 0 ? refusal : undefined,
  };
}

/** Leaves out what a list of all namespaces has beyond the wanted ones. */
export function onlyIn<T>(namespaces: Namespaces, reduce: Reducer<T>): Reducer<T> {
  if (namespaces === 'all') return reduce;
  const wanted = new Set(namespaces);
  return (object) => {
    const namespace = stringAt(object, 'metadata', 'namespace');
    return namespace === undefined || wanted.has(namespace) ? reduce(object) : undefined;
  };
}

export function listIn<T>(
  client: Client,
  resource: Resource,
  options: Where & ListOptions,
  reduce: Reducer<T>,
): Promise<Coverage<T>> {
  const reduceWanted = onlyIn(options.namespaces, reduce);
  return readInNamespaces(options, (namespace) => list(client, resource, { ...options, namespace }, reduceWanted));
}

export const NAMESPACE_RESOURCE = coreResource('Namespace');

/** The Namespace objects. One that does not exist is covered, and gives no result. */
export function readNamespaces<T>(
  client: Client,
  { signal, ...where }: Where & { signal?: AbortSignal },
  reduce: Reducer<T>,
): Promise<Coverage<T>> {
  const reduceWanted = (object: JsonObject): T | undefined =>
    includesNamespace(where.namespaces, stringAt(object, 'metadata', 'name') ?? '') ? reduce(object) : undefined;
  return readInNamespaces(where, async (name) => {
    const listed = (): Promise<T[]> => list(client, NAMESPACE_RESOURCE, { name, signal }, reduceWanted);
    if (name === undefined) return listed();
    try {
      const path = `/api/v1/namespaces/${encodeURIComponent(name)}`;
      const result = reduce(await client.json({ path, signal }, 'Namespace'));
      return result === undefined ? [] : [result];
    } catch (error) {
      // A tenant may only get their Namespace, and the CronJob for all namespaces may only list them.
      if (hasStatus(error, 403)) return listed();
      if (hasStatus(error, 404) && error.fromApiServer) return [];
      throw error;
    }
  });
}
