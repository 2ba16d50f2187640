import { Client } from '../../cluster/http/client.ts';
import type { ListOptions } from '../../cluster/api/list.ts';
import type { Reducer } from '../../cluster/api/reduction.ts';
import { explained, hasStatus, UNCHECKED_STATUSES } from '../../cluster/http/request-error.ts';
import { resourceName, type Resource } from '../../cluster/api/resources.ts';
import type { Namespaces } from '../../model/names.ts';
import { listVersions } from './versions.ts';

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
      lists.push(await listVersions(client, source, { namespace, name: options.name, chunkSize, signal }, reduce));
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
