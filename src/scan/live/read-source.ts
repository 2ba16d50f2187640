import { Client } from '../../cluster/http/client.ts';
import { list, type ListOptions } from '../../cluster/api/list.ts';
import type { Reducer } from '../../cluster/api/reduction.ts';
import { explained, hasStatus, RequestError } from '../../cluster/http/request-error.ts';
import { resourceName, type Resource } from '../../cluster/api/resources.ts';
import type { Namespaces } from '../../model/names.ts';

export interface SourceRead<T> {
  results: T[];
  /** `partly` is in the run's own namespaces, where the others are forbidden. */
  extent: 'whole' | 'partly' | 'none';
  /** `Infinity` for a list across all of them. */
  namespacesRead: number;
  /** Why it was not read, in at least one of the run's namespaces. */
  refusal?: string;
}

export interface ReadOptions extends Pick<ListOptions, 'name' | 'chunkSize' | 'signal'> {
  namespaces: Namespaces;
  /** Where to read if all namespaces are forbidden. */
  fallback?: Namespaces;
  /** The run cannot do without it, so a refusal is an error too. */
  required: boolean;
}

/** The answers that say "not for you" or "not here", as opposed to "broken". */
export const UNCHECKED_STATUSES = [403, 404, 405];

export async function readSource<T>(
  client: Client,
  source: Resource,
  options: ReadOptions,
  reduce: Reducer<T>,
): Promise<SourceRead<T>> {
  const { namespaces, fallback = 'all', required, chunkSize, signal } = options;
  const name = resourceName(source);
  const lists: T[][] = [];
  let refusal: string | undefined;
  for (const namespace of namespaces === 'all' ? [undefined] : namespaces) {
    try {
      lists.push(await listAnyVersion(client, source, { namespace, name: options.name, chunkSize, signal }, reduce));
    } catch (error) {
      if (hasStatus(error, 403) && namespace === undefined && fallback !== 'all') {
        const narrower = await readSource(client, source, { ...options, namespaces: fallback }, reduce);
        return narrower.extent === 'none' ? narrower : { ...narrower, extent: 'partly' };
      }
      const place = namespace === undefined ? 'in all namespaces' : `in namespace ${namespace}`;
      if (required) throw explained(error, `cannot list ${name} ${place}`, adviceOn(error, namespace));
      if (!hasStatus(error, ...UNCHECKED_STATUSES))
        throw explained(error, `cannot list ${name}`, `fix that, or leave it out with --skip-source ${name}`);
      refusal = error.status === 403 ? 'listing it is forbidden' : `listing it returns ${error.status}`;
    }
  }
  const namespacesRead = namespaces === 'all' && lists.length > 0 ? Infinity : lists.length;
  return { results: lists.flat(), namespacesRead, extent: refusal === undefined ? 'whole' : 'none', refusal };
}

function adviceOn(error: unknown, namespace: string | undefined): string {
  if (!hasStatus(error, 403)) return 'check that kubectl can list them, and try again';
  return namespace === undefined
    ? 'ask for permission to list them, or work in one namespace with -n'
    : 'check -n, or ask for permission to list them';
}

/** Behind a conversion webhook that is down, only the storage version answers. */
async function listAnyVersion<T>(
  client: Client,
  source: Resource,
  options: ListOptions,
  reduce: Reducer<T>,
): Promise<T[]> {
  const errors: RequestError[] = [];
  for (const version of source.versions) {
    try {
      return await list(client, source, { ...options, version }, reduce);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      errors.push(error);
      if (error.status === 403) break;
    }
  }
  throw errors.find(({ status = 0 }) => !UNCHECKED_STATUSES.includes(status)) ?? errors.at(-1);
}
