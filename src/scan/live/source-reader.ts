import { Client } from '../../cluster/http/client.ts';
import type { Reducer } from '../../cluster/api/reduction.ts';
import { resourceName, type Resource } from '../../cluster/api/resources.ts';
import { configKindOf, isBuiltIn, qualifiedKind } from '../../model/names.ts';
import { OTHER_NAMESPACES, type Snapshot, type Unchecked } from '../../model/snapshot.ts';
import { readSource, type ReadOptions, type SourceRead } from './read-source.ts';
import type { Scope } from '../scope.ts';
import { isRequired } from '../sources.ts';

export type Read<T> = SourceRead<T> & { source: Resource; size: number };

export interface ReaderOptions {
  signal?: AbortSignal;
  onProgress?: (source: string, objectsRead: number) => void;
  /** Takes the error of a source that is broken, and the scan goes on without it. Otherwise the scan fails. */
  onFailure?: (source: Resource, error: Error) => void;
}

/** With `only`, in that namespace alone. */
export type SourceReader = <T>(source: Resource, reduce: Reducer<T>, only?: string) => Promise<Read<T>>;

/** A list in one namespace costs the server about as much as this many objects in a long one. */
export const OBJECTS_PER_REQUEST = 25;

/** Reads each source in the namespaces that the scope asks for, as far as that is allowed. */
export function sourceReader(
  client: Client,
  scope: Scope,
  { signal, onProgress, onFailure }: ReaderOptions,
): SourceReader {
  let objectsRead = 0;
  return async (source, reduce, only) => {
    const own = source.namespaced ? scope.namespaces : 'all';
    const options: ReadOptions = {
      // Custom resources reach into other namespaces so often that even the cheap read takes them all.
      namespaces: only ? [only] : scope.reach !== 'everywhere' && isBuiltIn(source) ? own : 'all',
      fallback: own,
      required: isRequired(source) || (scope.needsSecrets && configKindOf(source) !== undefined),
      chunkSize: scope.chunkSize,
      signal,
    };
    let size = 0;
    try {
      const read = await readSource(client, source, options, (object) => {
        if (objectsRead++ % 100 === 0) onProgress?.(source.resource, objectsRead);
        size++;
        return reduce(object);
      });
      return { ...read, source, size };
    } catch (error) {
      if (!onFailure || !(error instanceof Error)) throw error;
      onFailure(source, error);
      return { source, results: [], extent: 'none', namespacesRead: 0, size };
    }
  };
}

export function kindsReadIn(reads: readonly Read<unknown>[], { namespaces }: Scope): Snapshot['kindsRead'] {
  return new Map(
    reads
      .filter(({ extent }) => extent !== 'none')
      .map(({ source, namespacesRead }) => [qualifiedKind(source), namespacesRead === Infinity ? 'all' : namespaces]),
  );
}

export function uncheckedIn(reads: readonly Read<unknown>[], { reach }: Scope): Unchecked[] {
  const refused = reads.flatMap(({ source, refusal }) =>
    refusal ? [{ source: resourceName(source), message: refusal }] : [],
  );
  const partial = reach === 'skips-others' ? [] : reads.filter(({ extent }) => extent === 'partly');
  if (partial.length === 0) return refused;
  const message = "read only in the run's own namespace, because listing it in all namespaces is forbidden";
  return [
    ...refused,
    ...(partial.some(({ source }) => isBuiltIn(source))
      ? [{ source: OTHER_NAMESPACES, message: 'listing objects in other namespaces is forbidden' }]
      : []),
    ...partial.flatMap(({ source }) =>
      isBuiltIn(source) ? [] : [{ source: resourceName(source), message, partly: true as const }],
    ),
  ];
}
