// A kind may be served in several versions, and one of them need not show all that an object holds.
import { isDeepStrictEqual } from 'node:util';
import { list, type ListOptions } from '../../cluster/api/list.ts';
import type { Reducer } from '../../cluster/api/reduction.ts';
import { resourceName, type Resource } from '../../cluster/api/resources.ts';
import { Client } from '../../cluster/http/client.ts';
import { hasStatus, RequestError, UNCHECKED_STATUSES } from '../../cluster/http/request-error.ts';
import { isBuiltIn } from '../../model/names.ts';
import { append } from '../../util/collections.ts';
import { arrayAt, at, stringAt, stringsAt, type JsonObject } from '../../util/json.ts';
import { whenReady } from '../../util/waiting.ts';

const DEFINITIONS: Resource = {
  group: 'apiextensions.k8s.io',
  kind: 'CustomResourceDefinition',
  resource: 'customresourcedefinitions',
  versions: ['v1'],
  namespaced: false,
};

/** Lists a kind in each version that can show something of its own. An object gives a result for each way it looks. */
export async function listVersions<T>(
  client: Client,
  source: Resource,
  options: ListOptions,
  reduce: Reducer<T>,
): Promise<T[]> {
  if (source.versions.length === 1 || isBuiltIn(source))
    return (await listAnyVersion(client, source, options, reduce)).results;

  const identified: Reducer<{ uid: string; result: T | undefined }> = (object) =>
    whenReady(reduce(object), (result) => ({ uid: stringAt(object, 'metadata', 'uid') ?? '', result }));
  const first = await listAnyVersion(client, source, options, identified);
  if (first.results.length === 0) return [];
  const lists = [first.results];
  for (const version of await versionsBeside(first.version, source, client, options.signal)) {
    try {
      lists.push(await list(client, source, { ...options, version }, identified));
    } catch (error) {
      // A webhook converts after all, so the first list was whole.
      if (error instanceof RequestError && error.message.includes('conversion webhook')) break;
      if (!hasStatus(error, ...UNCHECKED_STATUSES)) throw error;
    }
  }

  const byObject = new Map<string, T[]>();
  for (const { uid, result } of lists.flat()) {
    if (result !== undefined && !byObject.get(uid)?.some((known) => isDeepStrictEqual(known, result)))
      append(byObject, uid, result);
  }
  return [...byObject.values()].flat();
}

/** Behind a conversion webhook that is down, only the storage version answers. */
async function listAnyVersion<T>(
  client: Client,
  source: Resource,
  options: ListOptions,
  reduce: Reducer<T>,
): Promise<{ version: string; results: T[] }> {
  const errors: RequestError[] = [];
  for (const version of source.versions) {
    try {
      return { version, results: await list(client, source, { ...options, version }, reduce) };
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      errors.push(error);
      if (error.status === 403) break;
    }
  }
  throw errors.find(({ status = 0 }) => !UNCHECKED_STATUSES.includes(status)) ?? errors.at(-1);
}

/** A CRD can be a megabyte, and a run lists workloads before each batch. Each discovery starts afresh. */
const known = new WeakMap<Resource, { read: string; others: string[] }>();

/** Where the CRD cannot be read, any other version may be the stored one. */
async function versionsBeside(read: string, source: Resource, client: Client, signal?: AbortSignal): Promise<string[]> {
  const earlier = known.get(source);
  if (earlier?.read === read) return earlier.others;
  const options = { name: resourceName(source), signal };
  const [stored = source.versions] = await list(client, DEFINITIONS, options, (definition) =>
    storedUnlike(read, definition),
  ).catch((error: unknown) => {
    if (error instanceof RequestError) return [];
    throw error;
  });
  const others = source.versions.filter((version) => version !== read && stored.includes(version));
  known.set(source, { read, others });
  return others;
}

/** Without a webhook, the server converts by dropping the fields that the version asked for does not have. */
function storedUnlike(read: string, definition: JsonObject): string[] {
  if (at(definition, 'spec', 'conversion', 'strategy') === 'Webhook') return [];
  const versions = arrayAt(definition, 'spec', 'versions');
  const schemaOf = (version: string): unknown =>
    at(
      versions.find((each) => at(each, 'name') === version),
      'schema',
    );
  // These include earlier storage versions, in which an object stays until it is written again.
  const stored = stringsAt(definition, 'status', 'storedVersions');
  return stored.filter((version) => !isDeepStrictEqual(schemaOf(version), schemaOf(read)));
}
