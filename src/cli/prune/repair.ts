// What an earlier run deleted and is needed again, as after a revert that came too late to be put back.
import type { DeletedObject } from '../../backup/reader.ts';
import { deletedAmong, deletedAndNamedBy, type Restored } from '../../backup/restore.ts';
import { idOf, kindAndName, namesOf, namespacesOf } from '../../model/names.ts';
import { readsSecrets } from '../../model/snapshot.ts';
import { findBreakages, missingObjects, wasGenerated } from '../../plan/broken.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import type { FirstScan } from '../first-scan.ts';
import { commandIn, restoreCommand } from '../flags/command-line.ts';
import type { Given } from '../flags/parse.ts';
import { searchBackups, type Invocation } from '../invocation.ts';
import { ownershipWarnings } from '../output/outcomes.ts';
import { objectColumns } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';
import { couldBeInSecrets } from '../restore/list.ts';

export interface MissingAgain {
  object: DeletedObject;
  /** Why the run only warns of it. */
  obstacle?: keyof typeof NOT_REPAIRED;
}

const NOT_REPAIRED = {
  'only-rollback': 'Only a rollback would fail. To restore, run:',
  'only-named': 'No pod spec names it, but another deleted object that is needed does. To restore, run:',
  encrypted: 'The backup is encrypted. To restore, run this with your age key file as KEYFILE:',
  pinned: 'Pods cannot start, but the Namespace is pinned. To restore, run:',
  'not-allowed': 'Pods cannot start, but --plan and --settle none restore nothing. To restore, run:',
  'no-copy': 'No usable copy could be read from the backup. To try again, and see what to do, run:',
};

export async function findMissingAgain(first: FirstScan, invocation: Invocation): Promise<MissingAgain[]> {
  const { snapshot, scope, selection, policy } = first;
  const covering = policy.all ? { ...selection, declared: undefined } : selection;
  const covered = new Set(missingObjects(snapshot, covering, scope.schemes).map(({ id }) => id));
  if (covered.size === 0) return [];
  const isGenerated = wasGenerated(snapshot, scope.schemes);
  const breakages = findBreakages(snapshot, (missing) => covered.has(idOf(missing)) && isGenerated(missing));
  const missing = breakages.map((breakage) => breakage.missing);
  if (missing.length === 0) return [];

  const namespaces = readsSecrets(snapshot) ? namespacesOf(missing) : [];
  const { runs, unsearched } = await searchBackups({ namespaces }, invocation);
  const doubt = couldBeInSecrets(unsearched);
  if (doubt) invocation.terminal.warn(`pod specs need ${namesOf(missing, 3)}, which is missing, and ${doubt}.`);
  const stopsPods = new Set(breakages.flatMap((each) => (each.impact === 'live' ? [idOf(each.missing)] : [])));
  const obstacleTo = (object: DeletedObject): MissingAgain['obstacle'] => {
    if (object.availability === 'encrypted') return 'encrypted';
    if (object.availability !== 'ready') return 'no-copy';
    if (!stopsPods.has(idOf(object))) return covered.has(idOf(object)) ? 'only-rollback' : 'only-named';
    if (snapshot.namespaceKeepSettings.get(object.namespace)?.pinned) return 'pinned';
    return selection.reviewed || invocation.flags.settle === 'none' ? 'not-allowed' : undefined;
  };
  const deleted = await deletedAmong(missing, runs, selection.selector);
  // A backup may be forged, so what only its content asks for is left to a person.
  const named = (await deletedAndNamedBy(deleted, runs)).filter((object) => !snapshot.present.has(idOf(object)));
  const all = [...deleted, ...(await deletedAmong(named, runs, []))];
  return all.map((object) => ({ object, obstacle: obstacleTo(object) }));
}

export function repairTable(repairs: readonly DeletedObject[], terminal: Terminal): string[] {
  return terminal.table(repairs, [
    ...objectColumns(true),
    { header: 'ACTION', text: () => 'restore' },
    { header: 'REASON', text: ({ run }) => `pods need it, and run ${run.name} deleted it` },
  ]);
}

export function repairItems(repairs: readonly DeletedObject[], outcomes?: Restored, dryRun = false): object[] {
  return repairs.map(({ kind, namespace, name, run }) => {
    const outcome = outcomes?.get(idOf({ kind, namespace, name }))?.code ?? 'skipped';
    return { kind, namespace, name, run: run.name, outcome: dryRun ? undefined : outcome };
  });
}

export function showRepaired(repairs: DeletedObject[], done: Restored, given: Given, terminal: Terminal): void {
  for (const object of repairs) {
    const outcome = done.get(idOf(object));
    const what = `${kindAndName(object)} in ${object.namespace}, which pods need`;
    if (outcome?.code === 'restored') terminal.summary(`Restored ${what}.`);
    if (outcome?.code !== 'failed') continue;
    const command = restoreCommand(given, object.run.name, [object], false);
    terminal.fail(new Failure(`cannot restore ${what}: ${outcome.error}; fix that, and run: ${command}`));
  }
  ownershipWarnings(done).forEach(terminal.warn);
}

export function unrepairedWarnings(missing: readonly MissingAgain[], given: Given): string[] {
  const unrepaired = missing.flatMap(({ object, obstacle }) => (obstacle ? [{ ...object, obstacle }] : []));
  const alike = groupBy(unrepaired, ({ obstacle, namespace, run }) => `${obstacle} ${namespace} ${run.name}`);
  return [...alike.values()].map((objects) => {
    const [{ obstacle, namespace, run }] = objects;
    const restore = restoreCommand(given, run.name, objects, obstacle === 'encrypted');
    const command = obstacle === 'no-copy' ? commandIn(namespace, given, 'check') : restore;
    const what = `${namesOf(objects, 3)} in ${namespace}`;
    return `run ${run.name} deleted ${what}, and that is needed again. ${NOT_REPAIRED[obstacle]} ${command}`;
  });
}
