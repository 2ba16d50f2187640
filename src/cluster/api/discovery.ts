import pMap from 'p-map';
import { arrayAt, at, stringAt, stringsAt, type JsonObject } from '../../util/json.ts';
import { MAX_IN_FLIGHT } from '../http/agent.ts';
import type { Client } from '../http/client.ts';
import { explained, RequestError, unexpectedAnswer } from '../http/request-error.ts';
import { resourceName, type Resource } from './list.ts';

interface Discovery {
  resources: Resource[];
  /** Groups with a version whose kinds are not known. A stale one has no error. */
  broken: { group: string; error?: RequestError }[];
}

const AGGREGATED = 'APIGroupDiscoveryList';
const ACCEPT = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=${AGGREGATED}`)
  .concat('application/json')
  .join();

/** Every kind that can be listed, in the groups that are wanted. */
export async function discover(
  client: Client,
  wanted: (group: string) => boolean,
  signal: AbortSignal,
): Promise<Discovery> {
  const read = async (path: string, olderKind: string): Promise<Discovery[]> => {
    const root = await client.json({ path, accept: ACCEPT, signal }, AGGREGATED, olderKind);
    const parts =
      root.kind === AGGREGATED ? fromAggregated(root, wanted) : await fromOlderForm(client, root, wanted, signal);
    if (parts.length === 0) throw unexpectedAnswer('a list of API groups');
    return parts;
  };
  const fail = (error: unknown): never => {
    throw explained(error, 'cannot discover which kinds the cluster has', 'try again when kubectl api-resources works');
  };
  const parts = await Promise.all([read('/api', 'APIVersions'), read('/apis', 'APIGroupList')]).catch(fail);

  const merged = new Map<string, Resource>();
  for (const resource of parts.flat().flatMap(({ resources }) => resources)) {
    const known = merged.get(resourceName(resource));
    if (known) known.versions.push(...resource.versions);
    else merged.set(resourceName(resource), resource);
  }
  return { resources: [...merged.values()], broken: parts.flat().flatMap(({ broken }) => broken) };
}

function fromAggregated(root: JsonObject, wanted: (group: string) => boolean): Discovery[] {
  return arrayAt(root, 'items').flatMap((item) => {
    const group = stringAt(item, 'metadata', 'name') ?? '';
    if (!wanted(group)) return [];
    return arrayAt(item, 'versions').map((version) => ({
      broken: at(version, 'freshness') === 'Stale' ? [{ group }] : [],
      resources: listable(arrayAt(version, 'resources')).map((entry) => ({
        group,
        versions: [stringAt(version, 'version') ?? ''],
        resource: stringAt(entry, 'resource') ?? '',
        kind: stringAt(entry, 'responseKind', 'kind') ?? '',
        namespaced: at(entry, 'scope') === 'Namespaced',
        shortNames: stringsAt(entry, 'shortNames'),
      })),
    }));
  });
}

function fromOlderForm(
  client: Client,
  root: JsonObject,
  wanted: (group: string) => boolean,
  signal: AbortSignal,
): Promise<Discovery[]> {
  const groupVersions = [
    ...stringsAt(root, 'versions').map((version) => ({ group: '', version })),
    ...arrayAt(root, 'groups').flatMap((item) =>
      arrayAt(item, 'versions').map((each) => ({
        group: stringAt(item, 'name') ?? '',
        version: stringAt(each, 'version') ?? '',
      })),
    ),
  ];
  const read = async ({ group, version }: { group: string; version: string }): Promise<Discovery> => {
    try {
      const path = group ? `/apis/${group}/${version}` : `/api/${version}`;
      const answer = await client.json({ path, signal }, 'APIResourceList');
      const resources = listable(arrayAt(answer, 'resources')).map((entry) => ({
        group,
        versions: [version],
        resource: stringAt(entry, 'name') ?? '',
        kind: stringAt(entry, 'kind') ?? '',
        namespaced: at(entry, 'namespaced') === true,
      }));
      return { resources: resources.filter(({ resource }) => !resource.includes('/')), broken: [] };
    } catch (error) {
      if (error instanceof RequestError && group !== '') return { resources: [], broken: [{ group, error }] };
      throw error;
    }
  };
  const wantedVersions = groupVersions.filter(({ group }) => wanted(group));
  return pMap(wantedVersions, read, { concurrency: MAX_IN_FLIGHT / 2 });
}

function listable(entries: unknown[]): unknown[] {
  return entries.filter((entry) => stringsAt(entry, 'verbs').includes('list'));
}
