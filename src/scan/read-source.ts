// Which sources a cluster has, reading one, and saying what could not be read.
import { isDeepStrictEqual } from 'node:util';
import { discover } from '../cluster/api/discovery.ts';
import { list, resourceName, type ListOptions, type Reducer, type Resource } from '../cluster/api/list.ts';
import { NAMESPACE_RESOURCE, onlyIn, readInNamespaces, readNamespaces } from '../cluster/api/namespaces.ts';
import type { Coverage, Where } from '../cluster/api/namespaces.ts';
import type { Client } from '../cluster/http/client.ts';
import { explained, hasStatus, RequestError, UNCHECKED_STATUSES } from '../cluster/http/request-error.ts';
import { configKindOf, isBuiltIn, qualifiedKind, type Namespaces } from '../model/names.ts';
import { OTHER_NAMESPACES, type Unchecked } from '../model/snapshot.ts';
import { append, unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { arrayAt, at, stringAt, stringsAt, type JsonObject } from '../util/json.ts';
import { someOf } from '../util/text.ts';
import type { Scope } from './scope.ts';
import { covers, isIgnored, isRequired, skippedSource } from './sources.ts';

/** How far one source was read. */
export interface SourceRead extends Omit<Coverage<unknown>, 'results'> {
  source: Resource;
  wanted: Namespaces;
  /** How many objects it has there. */
  size: number;
  /** Only in a re-check, which goes on without the source. */
  error?: Error;
}

/** What discovery adds to the required sources, Secrets and Namespaces. */
export interface DiscoveredSources {
  resources: Resource[];
  unchecked: Unchecked[];
  /** The API groups whose kinds discovery could not tell. */
  brokenGroups: string[];
  error?: Error;
}

function isAdditional(source: Resource): boolean {
  const isAlwaysRead =
    isRequired(source) || configKindOf(source) || resourceName(source) === NAMESPACE_RESOURCE.resource;
  return !isAlwaysRead && !isIgnored(qualifiedKind(source));
}

/** A re-check gives its `earlier` reads, and then goes on with those sources if discovery fails. */
export async function discoverSources(
  client: Client,
  skips: readonly string[],
  signal: AbortSignal,
  earlier?: readonly SourceRead[],
): Promise<DiscoveredSources> {
  const skippedGroups = new Set<string>();
  const isWanted = (group: string): boolean => {
    if (skips.includes(group) && !isIgnored(group)) skippedGroups.add(group);
    return !isIgnored(group) && !skips.includes(group);
  };
  const { resources, broken, error } = await discover(client, isWanted, signal).then(
    (found) => ({ ...found, error: undefined }),
    (cause: Error) => {
      if (!earlier) throw cause;
      return { resources: earlier.map(({ source }) => source), broken: [], error: cause };
    },
  );

  // A group that refuses is only unchecked. One that is down stops the run, since that may pass by tomorrow.
  const down = broken.filter((each) => !hasStatus(each.error, ...UNCHECKED_STATUSES));
  if (down.length > 0 && !earlier) {
    const groups = unique(down.map(({ group }) => group));
    const cause = down[0]?.error;
    const advice = cause?.advice ?? `fix its APIService, or leave it out with --skip-source ${groups.join()}`;
    throw new Failure(
      `the API group ${groups.join(' and ')} is not available (${cause?.message ?? 'stale in discovery'}), so its objects cannot be checked for references; ${advice}`,
    );
  }

  const isSkipped = (resource: Resource): boolean => skips.some((skip) => covers(skip, resource));
  const skipped = [...resources.filter(isAdditional), NAMESPACE_RESOURCE].filter(isSkipped).map(resourceName);
  return {
    resources: resources.filter((each) => isAdditional(each) && !isSkipped(each)),
    unchecked: [
      ...[...skippedGroups, ...skipped].map((source) => skippedSource(source)),
      ...broken.map(({ group, error: cause }) => ({
        source: group,
        message: `API discovery for it returns ${cause?.status}`,
        ...(cause?.status === 403 && { forbidden: true as const }),
      })),
    ],
    brokenGroups: broken.map(({ group }) => group),
    error,
  };
}

interface ReadOptions extends Where, Pick<ListOptions, 'chunkSize' | 'signal'> {
  /** The run cannot do without the source in its own namespaces, so a refusal there is an error too. */
  isRequired?: boolean;
}

export async function readSource<T>(
  client: Client,
  source: Resource,
  options: ReadOptions,
  reduce: Reducer<T>,
): Promise<Coverage<T>> {
  const { namespaces, fallback = [], chunkSize, signal } = options;
  const name = resourceName(source);
  const listIn = (namespace?: string): Promise<T[]> =>
    listVersions(client, source, { namespace, chunkSize, signal }, onlyIn(namespaces, reduce));

  let read: Coverage<T>;
  try {
    read = await (source === NAMESPACE_RESOURCE
      ? readNamespaces(client, options, reduce)
      : readInNamespaces(options, listIn));
  } catch (error) {
    if (options.isRequired)
      throw explained(error, `cannot list ${name}`, 'check that kubectl can list them, and try again');
    if (!hasStatus(error, ...UNCHECKED_STATUSES)) {
      const advice =
        source === NAMESPACE_RESOURCE ? 'try again' : `fix that, or leave it out with --skip-source ${name}`;
      throw explained(error, `cannot list ${name}`, advice);
    }
    return { results: [], covered: [], forbidden: [...(namespaces === 'all' ? fallback : namespaces)], refusal: error };
  }

  const [namespace] = read.forbidden;
  if (!options.isRequired || !read.refusal) return read;
  const inOne = 'check -n, or ask for permission to list them';
  const inAll = 'ask for permission to list them, or work in one namespace with -n';
  if (namespace !== undefined) throw explained(read.refusal, `cannot list ${name} in namespace ${namespace}`, inOne);
  if (read.covered.length === 0) throw explained(read.refusal, `cannot list ${name} in all namespaces`, inAll);
  return read;
}

export function uncheckedIn(reads: readonly SourceRead[], scope: Scope): Unchecked[] {
  const entries = reads.flatMap((read) => uncheckedEntry(read, scope) ?? []);
  return [...new Map(entries.map((entry) => [entry.source, entry])).values()];
}

function uncheckedEntry({ source, covered, forbidden, refusal }: SourceRead, scope: Scope): Unchecked | undefined {
  const name = resourceName(source);
  const isNamespaces = source === NAMESPACE_RESOURCE;
  if (!refusal || (isNamespaces && scope.skipSources.includes(name))) return undefined;
  if (refusal.status !== 403) return { source: name, message: `listing it returns ${refusal.status}` };

  const isReadInOwn = covered.length > 0 && forbidden.length === 0;
  const isOutsideRun = isReadInOwn || !source.namespaced;
  const entry: Unchecked = {
    source: name,
    message: 'listing it is forbidden',
    ...(scope.reach === 'skips-others' && isOutsideRun ? { skipped: true } : { forbidden: true }),
    ...(!source.namespaced && { clusterScoped: true }),
  };
  if (isNamespaces && forbidden.length > 0) {
    const unknown = 'so its pin (cfg-gc/keep) and its limit (cfg-gc/keep-versions) are unknown';
    return { ...entry, message: `getting namespace ${someOf(forbidden.toSorted(), 5)} is forbidden, ${unknown}` };
  }
  if (!isReadInOwn) return entry;
  if (isBuiltIn(source) && !isNamespaces)
    return { source: OTHER_NAMESPACES, message: 'listing objects in other namespaces is forbidden', forbidden: true };
  const message = "read only in the run's own namespace, because listing it in all namespaces is forbidden";
  return { ...entry, message, partly: true };
}

const DEFINITIONS: Resource = {
  group: 'apiextensions.k8s.io',
  kind: 'CustomResourceDefinition',
  resource: 'customresourcedefinitions',
  versions: ['v1'],
  namespaced: false,
};

/** One version of a kind need not show all that an object holds. An object gives a result for each way it looks. */
async function listVersions<T>(
  client: Client,
  source: Resource,
  options: ListOptions,
  reduce: Reducer<T>,
): Promise<T[]> {
  if (source.versions.length === 1 || isBuiltIn(source))
    return (await listAnyVersion(client, source, options, reduce)).results;

  const identified: Reducer<{ uid: string; result: T | undefined }> = (object) => ({
    uid: stringAt(object, 'metadata', 'uid') ?? '',
    result: reduce(object),
  });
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

/** Where the CRD cannot be read, any other version may be the stored one. */
async function versionsBeside(read: string, source: Resource, client: Client, signal?: AbortSignal): Promise<string[]> {
  const options = { name: resourceName(source), signal };
  const [stored = source.versions] = await list(client, DEFINITIONS, options, (definition) =>
    storedUnlike(read, definition),
  ).catch((error: unknown) => {
    if (error instanceof RequestError) return [];
    throw error;
  });
  return source.versions.filter((version) => version !== read && stored.includes(version));
}

/** Without a webhook, the server converts by dropping the fields that the version asked for does not have. */
function storedUnlike(read: string, definition: JsonObject): string[] {
  if (at(definition, 'spec', 'conversion', 'strategy') === 'Webhook') return [];
  const schemas = new Map(
    arrayAt(definition, 'spec', 'versions').map((each) => [at(each, 'name'), at(each, 'schema')]),
  );
  // These include earlier storage versions, in which an object stays until it is written again.
  const stored = stringsAt(definition, 'status', 'storedVersions');
  return stored.filter((version) => !isDeepStrictEqual(schemas.get(version), schemas.get(read)));
}
