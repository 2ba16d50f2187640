// A Namespace may pin all that is in it, or set its limit, so it is read even by a user who may not list Namespaces.
import { coreResource } from '../../cluster/api/resources.ts';
import type { Client } from '../../cluster/http/client.ts';
import { explained, hasStatus, UNCHECKED_STATUSES } from '../../cluster/http/request-error.ts';
import type { Unchecked } from '../../model/snapshot.ts';
import type { JsonObject } from '../../util/json.ts';
import { someOf } from '../../util/text.ts';
import { sideBySide } from '../../util/waiting.ts';
import type { ReaderOptions } from './source-reader.ts';

export const NAMESPACE_SOURCE = coreResource('Namespace');

export interface NamespacesByName {
  objects: JsonObject[];
  forbidden: string[];
}

export async function readNamespacesByName(
  client: Client,
  names: readonly string[],
  signal: AbortSignal,
  onFailure: ReaderOptions['onFailure'],
): Promise<NamespacesByName> {
  const found: NamespacesByName = { objects: [], forbidden: [] };
  await sideBySide(names, async (name) => {
    try {
      found.objects.push(
        await client.json({ path: `/api/v1/namespaces/${encodeURIComponent(name)}`, signal }, 'Namespace'),
      );
    } catch (error) {
      if (!hasStatus(error, ...UNCHECKED_STATUSES))
        throw explained(error, `cannot read namespace ${name}`, 'try again');
      if (error.status !== 404 || !error.fromApiServer) found.forbidden.push(name);
    }
  }).catch((error: Error) => {
    if (!onFailure) throw error;
    onFailure(NAMESPACE_SOURCE, error);
    found.forbidden = [...names];
  });
  return found;
}

/** Says of the unchecked source `namespaces` how far reading by name made up for it. */
export function afterReadingByName(unchecked: Unchecked, { objects, forbidden }: NamespacesByName): Unchecked {
  if (unchecked.source !== NAMESPACE_SOURCE.resource) return unchecked;
  if (forbidden.length === 0)
    return objects.length === 0
      ? unchecked
      : { ...unchecked, message: `${unchecked.message}, so only the run's own were read`, partly: true };
  const names = someOf(forbidden.toSorted(), 5);
  const unknown = `its pin (cfg-gc/keep) and its limit (cfg-gc/keep-versions) are unknown`;
  return { ...unchecked, message: `${unchecked.message}, and getting namespace ${names} is forbidden, so ${unknown}` };
}
