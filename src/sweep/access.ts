import pMap from 'p-map';
import type { Client } from '../cluster/client.ts';
import { explained } from '../cluster/request-error.ts';
import { WRITES_IN_FLIGHT } from '../cluster/transport.ts';
import { mayCreate } from '../cluster/writes.ts';
import type { Generated } from '../plan/generated.ts';
import { resourceOf } from '../references/model.ts';
import { groupBy, unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';

const WAY_OUT = 'pass --settle none to delete without putting back';

/** Refuses to delete what could not be put back. */
export async function checkMayPutBack(
  client: Client,
  objects: readonly Generated[],
  signal: AbortSignal,
): Promise<void> {
  try {
    for (const [kind, group] of groupBy(objects, (object) => object.kind)) {
      const namespaces = unique(group.map(({ namespace }) => namespace));
      if (namespaces.length > 1 && (await mayCreate(client, kind, undefined, signal))) continue;
      const allowed = await pMap(namespaces, (namespace) => mayCreate(client, kind, namespace, signal), {
        concurrency: WRITES_IN_FLIGHT,
      });
      if (allowed.every(Boolean)) continue;
      throw new Failure(
        `you may not create ${resourceOf(kind)} in namespace ${namespaces[allowed.indexOf(false)]}, so none could be put back after a revert; ask for that right, or ${WAY_OUT}`,
      );
    }
  } catch (error) {
    signal.throwIfAborted();
    throw explained(error, 'cannot check that you may put objects back', `try again, or ${WAY_OUT}`);
  }
}
