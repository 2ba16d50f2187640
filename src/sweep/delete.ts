import pMap from 'p-map';
import type { Client } from '../cluster/client.ts';
import { RequestError } from '../cluster/request-error.ts';
import { WRITES_IN_FLIGHT } from '../cluster/transport.ts';
import { deleteObject } from '../cluster/writes.ts';
import type { Generated } from '../plan/generated.ts';
import { CHANGED } from './copies.ts';
import type { Ledger, Result } from './ledger.ts';

export interface Deleting {
  client: Client;
  ledger: Ledger;
  dryRun: boolean;
  signal: AbortSignal;
  onDeleted?: () => void;
}

/** One failed delete does not stop the others. Every delete that was sent is in the ledger when this ends. */
export async function deleteAll(
  objects: readonly Generated[],
  { client, ledger, dryRun, signal, onDeleted }: Deleting,
): Promise<void> {
  const stops: unknown[] = [];
  const deleteOne = async (object: Generated): Promise<void> => {
    if (stops.length > 0) return;
    try {
      await deleteObject(client, object, dryRun, signal);
      ledger.record(object, 'deleted');
      onDeleted?.();
    } catch (error) {
      // Anything else, such as a signal or a failed login, came before the request was sent.
      if (!(error instanceof RequestError)) return void stops.push(error);
      const { outcome, message } = resultOf(error);
      ledger.record(object, outcome, message);
    }
  };
  await pMap(objects, deleteOne, { concurrency: WRITES_IN_FLIGHT });
  if (stops.length > 0) throw stops[0];
}

function resultOf({ status, fromApiServer, mayHaveLanded, message }: RequestError): Result {
  // After a lost answer, a 404 is the trace of our own delete, and the object must be watched like any other.
  if (fromApiServer && status === 404) return { outcome: mayHaveLanded ? 'deleted' : 'gone' };
  if (fromApiServer && status === 409) return { outcome: 'skipped', message: CHANGED };
  return { outcome: mayHaveLanded ? 'unknown' : 'failed', message };
}
