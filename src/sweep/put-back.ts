import pMap from 'p-map';
import { WRITES_IN_FLIGHT } from '../cluster/transport.ts';
import { recreate } from '../cluster/writes.ts';
import type { Generated } from '../plan/generated.ts';
import { stillNamed } from '../plan/needed.ts';
import { selectionOf } from '../plan/rules.ts';
import { describeReferrer, ReferenceGraph } from '../references/graph.ts';
import { kindAndName, type Reference } from '../references/model.ts';
import type { ClusterScanner } from '../scan/cluster-scanner.ts';
import type { Inventory } from '../scan/inventory.ts';
import { isRequired } from '../scan/sources.ts';
import { groupBy } from '../util/collections.ts';
import { Failure, messageOf } from '../util/failure.ts';
import { pause } from '../util/waiting.ts';
import type { Copies } from './copies.ts';
import type { Ledger } from './ledger.ts';
import { rescan } from './rescan.ts';

/** For how long a failed read is started again. It should outlast an API server's restart. */
const PATIENCE = 20_000;
const PAUSE_BETWEEN_READS = 1000;

export interface Aftermath {
  scanner: ClusterScanner;
  /** The last full read before the deletes. */
  before: Inventory;
  copies: Copies;
  ledger: Ledger;
  restoreCommand: (object: Generated) => string;
}

/**
 * Reads the references once more and puts back what is now named. An apply that reverts finds the old object in
 * place and leaves it untouched, so until its workload is updated nothing shows that it is wanted.
 * This takes no signal, since it must finish however the run ends.
 */
export async function putBackWhatIsNamed(removed: readonly Generated[], aftermath: Aftermath): Promise<void> {
  const { copies, ledger } = aftermath;
  const after = await readAgain(removed, aftermath);
  if (!after) {
    const unsaved = (object: Generated): string | undefined =>
      copies.isBackedUp(object) ? undefined : 'it has no backup, and the check after deleting failed';
    return putBack(removed, new ReferenceGraph([]), unsaved, aftermath);
  }

  const uids = new Set(after.generated.map(({ uid }) => uid));
  for (const object of removed) {
    const { outcome, message } = ledger.resultOf(object);
    if (outcome === 'unknown' && uids.has(object.uid)) ledger.record(object, 'failed', message);
  }
  await putBack(removed, after.graph, (object) => selectionOf(object, after.graph), aftermath);
}

async function readAgain(removed: readonly Generated[], aftermath: Aftermath): Promise<Inventory | undefined> {
  const { scanner, before, ledger } = aftermath;
  const giveUpAt = Date.now() + PATIENCE;
  for (;;) {
    try {
      return await rescan(scanner, before, { deleted: removed });
    } catch (error) {
      await putBackForWorkloads(removed, aftermath);
      if (Date.now() >= giveUpAt) {
        ledger.errors.push(
          new Failure(`the check after deleting failed, so run kubectl cfg-gc check: ${messageOf(error)}`),
        );
        return undefined;
      }
    }
    await pause(PAUSE_BETWEEN_READS);
  }
}

/** Where one source is broken, the workloads may still be readable, and they are what reverts. */
async function putBackForWorkloads(removed: readonly Generated[], aftermath: Aftermath): Promise<void> {
  // A server that is down would otherwise be waited for once for each namespace.
  let unreadable = 0;
  for (const [namespace, objects] of groupBy(removed, (object) => object.namespace)) {
    let requiredFailures = 0;
    const graph = await aftermath.scanner.scanWorkloads(namespace, objects, {
      onFailure: (source) => (requiredFailures += Number(isRequired(source))),
    });
    await putBack(objects, graph, () => undefined, aftermath);
    unreadable = requiredFailures > 1 ? unreadable + 1 : 0;
    if (unreadable === 3) return;
  }
}

async function putBack(
  objects: readonly Generated[],
  graph: ReferenceGraph,
  otherReason: (object: Generated) => string | undefined,
  aftermath: Aftermath,
): Promise<void> {
  const { before, ledger } = aftermath;
  // What an object mentions comes back with it; the new read cannot show that, since the object was gone.
  const ids = new Set(objects.map(({ id }) => id));
  const referencesTo = (object: Generated): Reference[] => [
    ...graph.referencesTo(object),
    ...before.graph.referencesTo(object).filter(({ referrer }) => ids.has(referrer.id)),
  ];
  const named = stillNamed(
    objects,
    referencesTo,
    (object) => !ledger.isRemoved(object) || otherReason(object) !== undefined,
  );
  const consider = async (object: Generated): Promise<void> => {
    const reference = named.get(object.id);
    const reason = reference ? `now named by ${describeReferrer(reference)}` : otherReason(object);
    if (reason && ledger.isRemoved(object)) await createAgain(object, reason, aftermath);
  };
  await pMap(objects, consider, { concurrency: WRITES_IN_FLIGHT });
}

async function createAgain(
  object: Generated,
  reason: string,
  { scanner, copies, ledger, restoreCommand }: Aftermath,
): Promise<void> {
  const label = `${kindAndName(object)} in ${object.namespace}`;
  const { outcome } = ledger.resultOf(object);
  try {
    const saved = copies.get(object);
    if (!saved) throw new Failure('its backup was changed during the run');
    const { created, warning } = await recreate(scanner.client, object, saved, { persistent: true });
    ledger.record(object, created ? 'restored' : outcome, created ? reason : `${reason}; it exists again`);
    ledger.losses.delete(object.id);
    if (warning) ledger.warnings.push(`${label} is back, but ${warning}`);
  } catch (error) {
    const wayOut = copies.isBackedUp(object) ? `run: ${restoreCommand(object)}` : 'apply it again now';
    ledger.record(object, outcome, `${reason}, and putting it back failed`);
    ledger.losses.set(
      object.id,
      new Failure(`${label} could not be put back (${reason}): ${messageOf(error)}; ${wayOut}`),
    );
  }
}
