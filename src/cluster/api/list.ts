import { configKindOf, isBuiltIn, resourceOf, type ConfigName, type GroupKind } from '../../model/names.ts';
import { Failure, messageOf } from '../../util/failure.ts';
import { isObject, stringAt, type JsonObject } from '../../util/json.ts';
import type { Client } from '../http/client.ts';
import { hasStatus, unexpectedAnswer } from '../http/request-error.ts';
import { readPage } from './page.ts';

/** Cuts an object down as it arrives. It may be called again for the same object, when a read is repeated. */
export type Reducer<T> = (object: JsonObject) => T | undefined;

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
  const { namespace, name, labelSelector, version = resource.versions[0] ?? '', chunkSize, signal } = options;
  const fieldSelector = name === undefined ? options.fieldSelector : `metadata.name=${name}`;
  const notTheList = (): Error => unexpectedAnswer(`a whole list of ${resource.resource}`);

  const pages: T[][] = [];
  let token = '';
  let limit = chunkSize ?? (configKindOf(resource) === 'Secret' ? FIRST_PAGE_OF_SECRETS : FIRST_PAGE);
  // A page that grew back to a size that has timed out would cost that wait again and again.
  let ceiling = Infinity;
  const path = (): string => {
    const query = new URLSearchParams({
      limit: String(limit),
      ...(fieldSelector && { fieldSelector }),
      ...(labelSelector && { labelSelector }),
      ...(token && { continue: token }),
    });
    return `${collectionPath(resource, version, namespace)}?${query.toString()}`;
  };
  const smaller = (): string => {
    ceiling = limit = chunkSize ?? Math.ceil(limit / 4);
    return path();
  };

  do {
    token = await client.send({ path: path(), smaller, signal }, async (body) => {
      const results: T[] = [];
      let items = 0;
      const { page, length } = await readPage(body, (item) => {
        if (!belongsIn(resource, namespace, item)) throw notTheList();
        const result = reduced(item, resource, reduce);
        if (result !== undefined) results.push(result);
        items++;
      });
      const next = stringAt(page, 'metadata', 'continue');
      if (!page || !isListOf(resource, version, page) || next === token) throw notTheList();
      pages.push(results);
      limit = chunkSize ?? Math.min(ceiling, pageSizeAfter(limit, length / items));
      return next ?? '';
    });
  } while (token !== '');
  return pages.flat();
}

function belongsIn({ kind }: Resource, namespace: string | undefined, item: unknown): item is JsonObject {
  if (!isObject(item) || (item.kind ?? kind) !== kind) return false;
  // OpenShift lists a tenant's cluster quotas in a namespace, although they have none.
  return namespace === undefined || (stringAt(item, 'metadata', 'namespace') ?? namespace) === namespace;
}

function isListOf(resource: Resource, version: string, page: JsonObject): boolean {
  // A custom resource may call its list anything.
  const isOfGroup = !isBuiltIn(resource) && page.apiVersion === `${resource.group}/${version}`;
  // Items that are still in the page were not handed over.
  const hasItems = page.items === null || (Array.isArray(page.items) && page.items.length === 0);
  return (page.kind === `${resource.kind}List` || isOfGroup) && hasItems;
}

/** The client would take any other error for a broken connection, and try again. */
function reduced<T>(item: JsonObject, { kind }: Resource, reduce: Reducer<T>): T | undefined {
  try {
    return reduce(item);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const name = stringAt(item, 'metadata', 'name') ?? '';
    throw new Failure(`cannot search ${kind}/${name} (${messageOf(error)}); please report this`);
  }
}

/** A kind that can be listed. */
export interface Resource extends GroupKind {
  resource: string;
  /** The served versions, the preferred one first. */
  versions: string[];
  namespaced: boolean;
}

/** As kubectl and `--skip-source` spell it. */
export function resourceName({ resource, group }: { resource: string; group: string }): string {
  return group ? `${resource}.${group}` : resource;
}

export function coreResource(kind: string): Resource {
  return { group: '', kind, resource: resourceOf(kind), versions: ['v1'], namespaced: kind !== 'Namespace' };
}

export function collectionPath({ group, resource }: Resource, version: string, namespace?: string): string {
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${group ? `/apis/${group}` : '/api'}/${version}${scope}/${resource}`;
}

export function configPath({ kind, namespace, name }: ConfigName): string {
  return `${collectionPath(coreResource(kind), 'v1', namespace)}/${encodeURIComponent(name)}`;
}
