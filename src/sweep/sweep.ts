import { namespacesOf, resourceOf } from '../model/names.ts';
import type { SweepResult } from '../model/outcome.ts';
import { toDelete, type MarkChange, type MentionGraph, type Plan } from '../model/plan.ts';
import type { Generated } from '../model/snapshot.ts';
import { groupsOf } from '../plan/mention-graph.ts';
import { groupBy } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { roundsOf } from './copies.ts';
import { deleteInBatches } from './delete.ts';
import { Ledger } from './ledger.ts';
import { changeMarks } from './mark.ts';
import type { Sweep } from './ports.ts';
import { PutBack } from './put-back.ts';
import { startRound, type Round } from './round.ts';
import { whileChecking } from './watch.ts';

/** Changes at most what the plan says. The steps are those in docs/safety.md. */
export async function runSweep(plan: Plan, sweep: Sweep): Promise<SweepResult> {
  const ledger = new Ledger(plan);
  const stop = (error: unknown): void => ledger.stop(error);
  const changing = (wanted: MarkChange['change']): Promise<void> =>
    changeMarks(
      plan.markChanges.filter(({ change }) => change === wanted),
      ledger,
      sweep,
    ).catch(stop);
  await checkPermissions(plan, sweep).catch(stop);
  // A mark that stays on an object in use would cost it its next grace period, so those go at once. No delete waits.
  await Promise.all([changing('unmark'), deleteInRounds(plan.mentions, ledger, sweep).catch(stop)]);
  await changing('mark');
  return { backup: await closeBackup(ledger, sweep), ...ledger.result() };
}

async function deleteInRounds(mentions: MentionGraph, ledger: Ledger, sweep: Sweep): Promise<void> {
  const namersFirst = groupsOf(mentions, ledger.planned).sort((a, b) => a.depth - b.depth);
  let round: Round | undefined;
  for (const all of roundsOf(namersFirst, sweep)) {
    // After an error that stops the run, nothing is pending.
    const groups = all.filter(({ objects }) => ledger.pending(objects).length > 0);
    if (groups.length === 0) continue;
    round = await startRound({ groups, mentions, ledger, sweep }, round?.snapshot);
    await deleteAndCheck(round);
    round.copies.release();
  }
}

async function deleteAndCheck(round: Round): Promise<void> {
  const { snapshot, ledger, sweep } = round;
  const putBack = new PutBack(round);
  putBack.reconsider(snapshot);
  const deleteAll = (onRemoved: (object: Generated) => void): Promise<void> =>
    deleteInBatches(round, putBack, onRemoved).catch((error: unknown) => ledger.stop(error));
  if (sweep.settle !== 'none') return whileChecking(round, putBack, sweep.settle, deleteAll);
  await deleteAll((object) => ledger.tickOff(object));
  // Nothing is waited for, but what the run already knows to be needed is not lost in silence.
  await putBack.tryWaiting();
}

async function checkPermissions(plan: Plan, { cluster, settle, signal }: Sweep): Promise<void> {
  const demand = async (verb: 'create' | 'patch', objects: readonly Generated[], why: string): Promise<void> => {
    for (const [kind, group] of groupBy(objects, (object) => object.kind)) {
      const namespace = await cluster.findForbidden(verb, kind, namespacesOf(group), signal);
      if (namespace !== undefined)
        throw new Failure(`you may not ${verb} ${resourceOf(kind)} in namespace ${namespace}, ${why}`);
    }
  };
  await demand(
    'patch',
    plan.markChanges.map(({ object }) => object),
    'which --grace needs to mark them, so nothing was changed; ask for that permission, or leave out --grace',
  );
  if (settle !== 'none')
    await demand(
      'create',
      toDelete(plan),
      'so none could be put back after a revert; ask for that permission, or pass --settle none to delete without putting back',
    );
}

/** Gives the backup, if it is kept. An object counts as deleted unless it was seen to be there afterward. */
async function closeBackup(ledger: Ledger, { backup }: Sweep): Promise<SweepResult['backup']> {
  if (!backup) return undefined;
  const removed = new Set(ledger.removed());
  const idsOf = (objects: readonly Generated[]): string[] => objects.map(({ id }) => id);
  const inDoubt = idsOf(ledger.inDoubt());
  const notDeleted = idsOf(ledger.planned.filter((object) => !removed.has(object)));
  const isKept = removed.size > 0 || inDoubt.length > 0;
  await (isKept ? backup.finish({ notDeleted, inDoubt }) : backup.discard()).catch((error: unknown) =>
    ledger.stop(error),
  );
  return isKept ? { run: backup.run, folder: backup.folder } : undefined;
}
