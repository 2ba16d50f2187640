// The steps of a run, as docs/safety.md lists them.
import { findForbidden } from '../cluster/api/access.ts';
import { deleteObject } from '../cluster/api/delete.ts';
import { merge, remnantOf } from '../model/merge.ts';
import { namespacesOf, resourceOf } from '../model/names.ts';
import type { SweepResult } from '../model/outcome.ts';
import { toDelete, type MarkChange, type Plan } from '../model/plan.ts';
import { isSameVersion, type Generated, type Snapshot } from '../model/snapshot.ts';
import { groupsOf, type Group } from '../plan/mention-graph.ts';
import { chunks, compareText, groupBy } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { sideBySide } from '../util/waiting.ts';
import { backUpAndDelete } from './back-up.ts';
import { totalBytesOf, wholeSnapshot, type Sweep } from './cluster.ts';
import { Ledger } from './ledger.ts';
import { lookAgain, whileWatchingWorkloads } from './look-again.ts';
import { changeMarks, reloadSidecars } from './mark.ts';
import { PutBack } from './put-back.ts';

/** Counting each object as this large at least also limits how many are backed up before the first is deleted. */
const LEAST_BYTES = 16 * 1024;

/** Changes at most what the plan says. */
export async function runSweep(plan: Plan, sweep: Sweep): Promise<SweepResult> {
  const ledger = new Ledger(plan, sweep.clock);
  const stop = (error: unknown): void => ledger.stop(error);
  const change = (wanted: MarkChange['change']): Promise<void> => {
    const changes = plan.markChanges.filter((each) => each.change === wanted);
    return changeMarks(changes, ledger, sweep).catch(stop);
  };

  await checkPermissions(plan, sweep).catch(stop);
  // A mark that stays on an object in use would cost it its next grace period, so those go at once. No delete waits.
  await Promise.all([change('unmark'), deleteAll(ledger, sweep).catch(stop)]);
  await change('mark');
  await reloadSidecars(ledger, sweep);

  const idsOf = (objects: readonly Generated[]): Set<string> => new Set(objects.map(({ id }) => id));
  const backup = await sweep.backup?.finish(idsOf(ledger.removed()), idsOf(ledger.inDoubt()));
  return { ...ledger.result(), backup };
}

/** `--dry-run=server`: the server checks each delete and each mark, and carries none out. */
export async function tryOnServer(plan: Plan, sweep: Sweep): Promise<SweepResult> {
  const { cluster, clock, signal } = sweep;
  const ledger = new Ledger(plan, clock);
  await sideBySide(ledger.planned, async (object) => {
    if (ledger.isPending(object)) ledger.record(object, await deleteObject(cluster.client, object, true, signal));
  });
  await changeMarks(plan.markChanges, ledger, sweep, true);
  return ledger.result();
}

async function deleteAll(ledger: Ledger, sweep: Sweep): Promise<void> {
  // A plan has each family's newest version first.
  const oldestFirst = ledger.planned
    .toReversed()
    .sort((a, b) => compareText(a.namespace, b.namespace) || (a.firstCreatedAt ?? 0) - (b.firstCreatedAt ?? 0));
  const groups = groupsOf(ledger.mentions, oldestFirst);
  // Without a backup, only memory can give an object back, so each part is checked before the next begins.
  const passes = sweep.backup ? [groups] : chunks(groups, sweep.partBytes, ({ objects }) => totalBytesOf(objects));

  let known: Snapshot | undefined;
  for (const pass of passes)
    if (ledger.pendingIn(pass).length > 0) known = await deleteAndCheck(pass, ledger, sweep, known);
}

/** Read, back up, delete, wait, look again, put back. Gives what was read before deleting. */
async function deleteAndCheck(groups: Group[], ledger: Ledger, sweep: Sweep, earlier?: Snapshot): Promise<Snapshot> {
  const { cluster, clock, signal } = sweep;

  const startedAt = clock.now();
  const fresh = wholeSnapshot(await cluster.readAll(signal));
  const readTime = clock.now() - startedAt;
  skipWhatHasChanged(fresh, ledger);
  const before = earlier ? merge(remnantOf(earlier, ledger.removed()), fresh) : fresh;
  const putBack = new PutBack(before, ledger, sweep);
  const pass = { ledger, sweep, putBack, readTime };
  putBack.reconsider();

  const checkUntil = await whileWatchingWorkloads(pass, async () => {
    for (const part of chunks(groups, sweep.partBytes, ({ objects }) => Math.max(totalBytesOf(objects), LEAST_BYTES)))
      await backUpAndDelete(part, pass).catch((error: unknown) => ledger.stop(error));
    await reloadSidecars(ledger, sweep);
    return lookAgain(pass);
  });
  await putBack.finish(checkUntil);
  return before;
}

function skipWhatHasChanged({ generated, present }: Snapshot, ledger: Ledger): void {
  for (const object of ledger.pending()) {
    const found = generated.get(object.id);
    if (!present.has(object.id)) ledger.record(object, { code: 'gone' });
    else if (!found || !isSameVersion(object, found)) ledger.record(object, { code: 'skipped', why: 'changed' });
  }
}

const WITHOUT_PATCH =
  'which is needed to mark them as unused, so nothing was marked or deleted; ask for that permission, or pass --grace none';
const WITHOUT_CREATE =
  'so none could be put back after a revert; ask for that permission, or pass --settle none to delete without putting back';

async function checkPermissions(plan: Plan, { cluster, settle, signal }: Sweep): Promise<void> {
  const demand = async (verb: 'create' | 'patch', objects: readonly Generated[], why: string): Promise<void> => {
    for (const [kind, group] of groupBy(objects, (object) => object.kind)) {
      const namespace = await findForbidden(cluster.client, verb, kind, namespacesOf(group), signal);
      if (namespace !== undefined)
        throw new Failure(`you may not ${verb} ${resourceOf(kind)} in namespace ${namespace}, ${why}`);
    }
  };
  const marked = plan.markChanges.map(({ object }) => object);
  await demand('patch', marked, WITHOUT_PATCH);
  if (settle !== 'none') await demand('create', toDelete(plan), WITHOUT_CREATE);
}
