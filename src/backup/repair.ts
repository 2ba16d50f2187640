// Finds what an earlier run deleted and a pod needs now, as after a revert that came too late to be put back.
import { idOf, type ConfigName } from '../model/names.ts';
import type { Selection } from '../model/plan.ts';
import { matches } from '../model/selector.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Breakage } from '../plan/broken.ts';
import { stringMapAt } from '../util/json.ts';
import { bestOf, deletionsOf } from './find.ts';
import type { DeletedObject, Run } from './reader.ts';
import { savedContents } from './restore.ts';

export interface MissingAgain {
  object: DeletedObject;
  /** Why the run only warns of it. */
  obstacle?: 'only-rollback' | 'encrypted' | 'no-copy' | 'pinned' | 'not-allowed';
}

interface RepairScope {
  snapshot: Snapshot;
  selector: Selection['selector'];
  /** False under `--plan` and `--settle none`, which create nothing. */
  mayCreate: boolean;
}

/** `breakages` are those that the run's selection covers, as far as names tell. */
export async function findRepairs(
  breakages: readonly Breakage[],
  runs: readonly Run[],
  { snapshot, selector, mayCreate }: RepairScope,
): Promise<MissingAgain[]> {
  const missing: ConfigName[] = breakages.map((breakage) => breakage.missing);
  const ownRuns = runs.filter(({ origin }) => origin === 'this-cluster');
  const deleted = [...(await deletionsOf(missing, ownRuns)).values()].flatMap((deletions) => bestOf(deletions) ?? []);

  const leftOutByLabels = new Set<DeletedObject>();
  for await (const [object, content] of savedContents(deleted))
    if (!matches(selector, stringMapAt(content, 'metadata', 'labels'))) leftOutByLabels.add(object);

  const stopsPods = new Set(breakages.flatMap((each) => (each.impact === 'live' ? [idOf(each.missing)] : [])));
  const obstacleTo = (object: DeletedObject): MissingAgain['obstacle'] => {
    if (object.availability === 'encrypted') return 'encrypted';
    if (object.availability !== 'ready') return 'no-copy';
    if (!stopsPods.has(idOf(object))) return 'only-rollback';
    if (snapshot.namespaceKeepSettings.get(object.namespace)?.pinned) return 'pinned';
    return mayCreate ? undefined : 'not-allowed';
  };
  return deleted
    .filter((object) => !leftOutByLabels.has(object))
    .map((object) => ({ object, obstacle: obstacleTo(object) }));
}
