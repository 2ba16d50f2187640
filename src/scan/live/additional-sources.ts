import { Client } from '../../cluster/http/client.ts';
import { discover, type Discovery } from '../../cluster/api/discovery.ts';
import { resourceName, type Resource } from '../../cluster/api/resources.ts';
import { configKindOf, qualifiedKind } from '../../model/names.ts';
import type { Unchecked } from '../../model/snapshot.ts';
import { unique } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { UNCHECKED_STATUSES } from '../../cluster/http/request-error.ts';
import { covers, isIgnored, isRequired, skippedSource } from '../sources.ts';

export interface AdditionalSources {
  resources: Resource[];
  unchecked: Unchecked[];
  broken: Discovery['broken'];
}

export const NO_ADDITIONAL_SOURCES: AdditionalSources = { resources: [], unchecked: [], broken: [] };

/** What discovery adds to the required sources and Secrets. */
export async function findAdditionalSources(
  client: Client,
  skips: readonly string[],
  signal: AbortSignal,
): Promise<AdditionalSources> {
  const skippedGroups = new Set<string>();
  const wanted = (group: string): boolean => {
    if (skips.includes(group) && !isIgnored(group)) skippedGroups.add(group);
    return !isIgnored(group) && !skips.includes(group);
  };
  const { resources, broken } = await discover(client, wanted, signal);

  const additional = resources.filter(
    (each) => !isRequired(each) && !configKindOf(each) && !isIgnored(qualifiedKind(each)),
  );
  const isSkipped = (resource: Resource): boolean => skips.some((skip) => covers(skip, resource));
  return {
    broken,
    resources: additional.filter((resource) => !isSkipped(resource)),
    unchecked: [
      ...[...skippedGroups, ...additional.filter(isSkipped).map(resourceName)].map((source) => skippedSource(source)),
      ...broken.map(({ group, error }) => ({
        source: group,
        message: `API discovery for it returns ${error?.status}`,
      })),
    ],
  };
}

/** A group that refuses is only unchecked. One that is down stops the run, since that may pass by tomorrow. */
export function unlessBroken(sources: AdditionalSources): AdditionalSources {
  const dead = sources.broken.filter(({ error }) => !UNCHECKED_STATUSES.includes(error?.status ?? 0));
  if (dead.length === 0) return sources;
  const groups = unique(dead.map(({ group }) => group));
  throw new Failure(
    `the API group ${groups.join(' and ')} is not available (${dead[0]?.error?.message ?? 'stale in discovery'}), so its objects cannot be checked for references; ` +
      `fix its APIService, or leave it out with --skip-source ${groups.join()}`,
  );
}
