// What the server would let a run do: its permissions, and the room that quotas leave.
import type { V1SelfSubjectAccessReview } from '@kubernetes/client-node';
import { resourceOf, type ConfigKind, type Namespaces } from '../../model/names.ts';
import { freePlacesInQuota } from '../../model/quota.ts';
import { chunks } from '../../util/collections.ts';
import { at, stringAt } from '../../util/json.ts';
import type { Client } from '../http/client.ts';
import { explained } from '../http/request-error.ts';
import { coreResource } from './list.ts';
import { listIn } from './namespaces.ts';

const REVIEWS_AT_ONCE = 16;

/** Without a namespace, in all of them. */
export async function isAllowed(
  client: Client,
  verb: string,
  kind: ConfigKind,
  namespace: string | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  const body = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectAccessReview',
    spec: { resourceAttributes: { verb, group: '', resource: resourceOf(kind), namespace } },
  } satisfies V1SelfSubjectAccessReview;
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  try {
    return at(await client.json({ method: 'POST', path, body, signal }, body.kind), 'status', 'allowed') === true;
  } catch (error) {
    signal.throwIfAborted();
    throw explained(error, `cannot check that you may ${verb} ${resourceOf(kind)}`, 'try again');
  }
}

/** The first of the namespaces in which the user may not do this. */
export async function findForbidden(
  client: Client,
  verb: string,
  kind: ConfigKind,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  if (namespaces.length > 1 && (await isAllowed(client, verb, kind, undefined, signal))) return undefined;
  for (const some of chunks(namespaces, REVIEWS_AT_ONCE)) {
    const allowed = await Promise.all(some.map((namespace) => isAllowed(client, verb, kind, namespace, signal)));
    if (allowed.includes(false)) return some[allowed.indexOf(false)];
  }
  return undefined;
}

/**
 * For how many more objects of a kind the tightest ResourceQuota of each namespace has room. It is negative where one
 * is exceeded, and absent where there is none, or none that the user may read.
 */
export async function readFreePlaces(
  client: Client,
  kind: ConfigKind,
  namespaces: Namespaces,
  signal: AbortSignal,
): Promise<Map<string, number>> {
  const { results } = await listIn(client, coreResource('ResourceQuota'), { namespaces, signal }, (quota) => ({
    namespace: stringAt(quota, 'metadata', 'namespace') ?? '',
    places: freePlacesInQuota(quota, kind),
  }));
  const tightest = new Map<string, number>();
  for (const { namespace, places } of results)
    tightest.set(namespace, Math.min(places, tightest.get(namespace) ?? Infinity));
  return tightest;
}
