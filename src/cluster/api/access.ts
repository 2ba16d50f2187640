import type { V1SelfSubjectAccessReview } from '@kubernetes/client-node';
import pMap from 'p-map';
import { resourceOf, type ConfigKind } from '../../model/names.ts';
import { at } from '../../util/json.ts';
import { Client } from '../http/client.ts';
import { explained } from '../http/request-error.ts';
import { MAX_IN_FLIGHT } from '../http/transport.ts';

/** The first of the namespaces in which the user may not do this. */
export async function findForbidden(
  client: Client,
  verb: string,
  kind: ConfigKind,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const isAllowedIn = async (namespace?: string): Promise<boolean> => {
    const body = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SelfSubjectAccessReview',
      spec: { resourceAttributes: { verb, group: '', resource: resourceOf(kind), namespace } },
    } satisfies V1SelfSubjectAccessReview;
    const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
    return at(await client.json({ method: 'POST', path, body, signal }, body.kind), 'status', 'allowed') === true;
  };
  try {
    if (namespaces.length > 1 && (await isAllowedIn())) return undefined;
    const allowed = await pMap(namespaces, isAllowedIn, { concurrency: MAX_IN_FLIGHT / 2 });
    return namespaces[allowed.indexOf(false)];
  } catch (error) {
    signal.throwIfAborted();
    throw explained(error, `cannot check that you may ${verb} ${resourceOf(kind)}`, 'try again');
  }
}
