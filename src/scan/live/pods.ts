// Pods are most of what a large cluster sends, and a pod spec counts only in its own namespace. So a re-check reads only
// those where something is deleted, and takes the others from the first scan (the benchmark `pods`).
import pMap from 'p-map';
import type { Reducer } from '../../cluster/api/reduction.ts';
import type { Resource } from '../../cluster/api/resources.ts';
import type { ResolvedObject } from '../snapshot.ts';
import type { Focus } from './focus.ts';
import { OBJECTS_PER_REQUEST, type Read, type SourceReader } from './source-reader.ts';

export interface Recheck extends Focus {
  firstPods: Pick<Read<ResolvedObject>, 'size' | 'namespacesRead'> & { results: readonly ResolvedObject[] };
}

export function isPods({ group, kind }: Resource): boolean {
  return group === '' && kind === 'Pod';
}

export async function readPodsAgain(
  read: SourceReader,
  source: Resource,
  { namespaces, firstPods }: Recheck,
  search: Reducer<ResolvedObject>,
): Promise<Read<ResolvedObject>> {
  const { size, namespacesRead } = firstPods;
  if (namespacesRead !== Infinity || size < namespaces.length * OBJECTS_PER_REQUEST) return read(source, search);
  let hasFailed = false;
  const readIn = async (namespace: string): Promise<ResolvedObject[]> => {
    // A server that is down would otherwise be waited for once for each namespace.
    const { results = [], extent } = hasFailed ? {} : await read(source, search, namespace);
    hasFailed ||= extent !== 'whole';
    return results;
  };
  const fresh = (await pMap(namespaces, readIn, { concurrency: 4 })).flat();
  const readAgain = new Set(namespaces);
  const results = [...fresh, ...firstPods.results.filter(({ details }) => !readAgain.has(details.referrer.namespace))];
  return {
    source,
    results,
    size,
    ...(hasFailed ? { extent: 'none', namespacesRead: 0 } : { extent: 'whole', namespacesRead }),
  };
}
