import type { V1DeleteOptions } from '@kubernetes/client-node';
import type { Outcome } from '../../model/outcome.ts';
import type { Generated } from '../../model/snapshot.ts';
import type { Client } from '../http/client.ts';
import { isNamespaceTrouble, RequestError } from '../http/request-error.ts';
import { configPath } from './list.ts';

/** Deletes exactly the version that was judged. It throws only if nothing was sent. */
export async function deleteObject(
  client: Client,
  object: Generated,
  dryRun: boolean,
  signal?: AbortSignal,
): Promise<Outcome> {
  const body = {
    apiVersion: 'v1',
    kind: 'DeleteOptions',
    preconditions: { uid: object.uid, resourceVersion: object.resourceVersion },
    // Where a DELETE has a body, the server ignores `?dryRun` and really deletes.
    ...(dryRun && { dryRun: ['All'] }),
  } satisfies V1DeleteOptions;
  const path = `${configPath(object)}${dryRun ? '?dryRun=All' : ''}`;
  try {
    await client.json({ method: 'DELETE', path, body, signal }, 'Status', object.kind);
    return { code: 'deleted' };
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const { status, fromApiServer, mayHaveLanded, message } = error;
    // After a lost answer, a 404 is the trace of our own delete, and the object must be watched like any other.
    if (fromApiServer && status === 404) return { code: mayHaveLanded ? 'deleted' : 'gone' };
    if (fromApiServer && status === 409) return { code: 'skipped', why: 'changed' };
    return {
      code: mayHaveLanded ? 'unknown' : 'failed',
      error: message,
      ...(isNamespaceTrouble(error) && { stopsNamespace: true }),
    };
  }
}
