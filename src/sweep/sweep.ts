import type { Encrypt } from '../backup/encryption.ts';
import { BackupWriter } from '../backup/writer.ts';
import type { Generated } from '../plan/generated.ts';
import { stillNamed } from '../plan/needed.ts';
import { makePlan } from '../plan/plan.ts';
import type { Policy } from '../plan/rules.ts';
import { describeReferrer, type ReferenceGraph } from '../references/graph.ts';
import type { Reference } from '../references/model.ts';
import type { ClusterScanner } from '../scan/cluster-scanner.ts';
import type { Inventory } from '../scan/inventory.ts';
import { chunks, groupBy } from '../util/collections.ts';
import { formatDuration } from '../util/units.ts';
import { pause } from '../util/waiting.ts';
import { checkMayPutBack } from './access.ts';
import { CHANGED, Copies } from './copies.ts';
import { deleteAll } from './delete.ts';
import type { Ledger } from './ledger.ts';
import { putBackWhatIsNamed } from './put-back.ts';
import { rescan } from './rescan.ts';

const BATCH_SIZE = 500;

export interface Sweep {
  scanner: ClusterScanner;
  /** The scan behind the plan that was shown. */
  inventory: Inventory;
  policy: Policy;
  ledger: Ledger;
  settle: number | 'none';
  backupDir?: string;
  encrypt?: Encrypt;
  signal: AbortSignal;
  onProgress: (text: string) => void;
  restoreCommand: (run: string, object: Generated) => string;
}

/** Deletes at most these objects. Outcomes and errors go to the ledger. Gives the backup, if anything is in it. */
export async function sweep(doomed: readonly Generated[], run: Sweep): Promise<BackupWriter | undefined> {
  const { scanner, ledger, settle, signal } = run;
  const open = (): Generated[] => doomed.filter((object) => ledger.isOpen(object));
  let backup: BackupWriter | undefined;
  let copies = new Copies(undefined);
  let before = run.inventory;
  try {
    if (settle !== 'none') await checkMayPutBack(scanner.client, doomed, signal);
    if (run.backupDir !== undefined) copies = new Copies((backup = new BackupWriter(run.backupDir)));
    if (backup || settle !== 'none') await copies.take(scanner, doomed, ledger, signal);
    if (backup && run.encrypt) await copies.saveSecrets(open(), run.encrypt, signal);
    backup?.flush({ ...(await scanner.client.identity()), context: scanner.client.target.context }, open());

    before = await rescan(scanner, run.inventory, { signal });
    shrinkPlan(open(), before, run);
    await deleteInBatches(open(), before.graph, run);
  } catch (error) {
    ledger.errors.push(error);
  }

  const removed = doomed.filter((object) => ledger.isRemoved(object));
  if (settle !== 'none' && removed.length > 0) {
    run.onProgress(`Waiting ${formatDuration(settle)} for reverts in flight`);
    await pause(settle);
    const restoreCommand = (object: Generated): string => run.restoreCommand(backup?.name ?? '', object);
    await putBackWhatIsNamed(removed, { scanner, before, copies, ledger, restoreCommand });
  }

  if (removed.length === 0) {
    backup?.discard();
    return undefined;
  }
  // An object whose delete was in doubt stays on the list: a request that is lost can still arrive.
  const removedIds = new Set(
    removed.filter((object) => ledger.resultOf(object).outcome !== 'restored').map(({ id }) => id),
  );
  backup?.finish(doomed.map(({ id }) => id).filter((id) => !removedIds.has(id)));
  return backup;
}

/** Plans again on a fresh read, and spares what that plan would not delete. */
function shrinkPlan(objects: readonly Generated[], fresh: Inventory, { policy, ledger }: Sweep): void {
  const verdicts = new Map(makePlan(fresh, policy).map((verdict) => [verdict.object.id, verdict]));
  for (const object of objects) {
    const verdict = verdicts.get(object.id);
    const unchanged = verdict?.object.uid === object.uid && verdict.object.resourceVersion === object.resourceVersion;
    if (!fresh.present.has(object.id)) ledger.record(object, 'gone');
    else if (!unchanged) ledger.record(object, 'skipped', CHANGED);
    else if (verdict.action === 'keep') ledger.record(object, 'skipped', `now ${verdict.reasons[0].message}`);
  }
}

async function deleteInBatches(objects: readonly Generated[], graph: ReferenceGraph, run: Sweep): Promise<void> {
  const { scanner, ledger, signal } = run;
  const byId = new Map(objects.map((object) => [object.id, object]));
  let deleted = 0;
  const onDeleted = (): void => run.onProgress(`Deleted ${++deleted} of ${objects.length}`);

  for (const [namespace, group] of groupBy(objects, (object) => object.namespace)) {
    for (const batch of chunks(group, BATCH_SIZE)) {
      const workloads = await scanner.scanWorkloads(namespace, batch, { signal });
      const batchIds = new Set(batch.map(({ id }) => id));
      // A mention inside garbage counts as soon as that garbage is spared.
      const counts = ({ referrer }: Reference): boolean => {
        const garbage = byId.get(referrer.id);
        return !garbage || batchIds.has(garbage.id) || !(ledger.isOpen(garbage) || ledger.isRemoved(garbage));
      };
      const named = stillNamed(batch, (object) => [
        ...workloads.referencesTo(object),
        ...graph.referencesTo(object).filter(counts),
      ]);
      for (const object of batch) {
        const reference = named.get(object.id);
        if (reference) ledger.record(object, 'skipped', `now named by ${describeReferrer(reference)}`);
      }
      const unnamed = batch.filter(({ id }) => !named.has(id));
      await deleteAll(unnamed, { client: scanner.client, ledger, dryRun: false, signal, onDeleted });
    }
  }
}
