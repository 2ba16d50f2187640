// What a run says about its backup, and about what it repairs from earlier ones.
import type { DeletedObject } from '../../backup/reader.ts';
import type { MissingAgain, RestoreOutcome } from '../../backup/restore.ts';
import { configNameOf, idOf, kindAndName, namespacesOf, type ConfigName } from '../../model/names.ts';
import type { BackupObstacle, KeptBackup, SweepResult } from '../../model/outcome.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { someOf } from '../../util/text.ts';
import { commandIn, OF_THIS_RUN, restoreCommand } from '../flags/command-line.ts';
import type { Arguments } from '../flags/parse.ts';
import { objectColumns, tableLines } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';
import { run } from '../run.ts';
import { countByKind, describeObstacle, ownershipWarning } from './outcomes.ts';

/** One for each namespace, unless the run was for all: a user may be unable to look for backups in others. */
export function undoCommands({ run }: KeptBackup, deleted: readonly ConfigName[], args: Arguments): string[] {
  const { flags } = args;
  const needsKey = flags['backup-recipient'].length > 0 && deleted.some(({ kind }) => kind === 'Secret');
  const namespaces = flags['all-namespaces'] ? [undefined] : namespacesOf(deleted);
  return namespaces.map((namespace) => restoreCommand(args, { run, needsKey, namespace }));
}

/** For a run that wrote to two stores, of which one was enough. */
export function secondStoreWarnings({ folder, folderError, onlyInFolder }: KeptBackup): string[] {
  const byCause = groupBy(onlyInFolder, ([, obstacle]) => describeObstacle(obstacle));
  return [
    ...(folderError === undefined ? [] : [`the backup is only in the cluster: ${folderError}.`]),
    ...[...byCause].map(
      ([cause, group]) =>
        `in ${namespaceList(group.map(([namespace]) => namespace))}, some objects are backed up only in ${folder}, because ${cause}.`,
    ),
  ];
}

export function foreseenWarnings(obstacles: ReadonlyMap<string, BackupObstacle>): string[] {
  return [...groupBy(obstacles, ([, obstacle]) => describeObstacle(obstacle))].map(
    ([cause, group]) =>
      `a real run would skip objects in ${namespaceList(group.map(([namespace]) => namespace))}, because ${cause}.`,
  );
}

function namespaceList(namespaces: readonly string[]): string {
  return `${namespaces.length === 1 ? 'namespace' : 'the namespaces'} ${someOf(namespaces.toSorted(), 5)}`;
}

/** One for each namespace in which objects stayed for lack of a backup. */
export function unsavedFailures({ outcomes }: SweepResult, args: Arguments): Failure[] {
  const unsaved = [...outcomes].flatMap(([id, outcome]) =>
    outcome.code === 'skipped' && outcome.why === 'not-saved' && outcome.obstacle.by !== 'terminating'
      ? [{ ...configNameOf(id), ...outcome }]
      : [],
  );
  return [...groupBy(unsaved, ({ namespace }) => namespace)].flatMap(([namespace, objects]) =>
    objects.slice(0, 1).map(({ obstacle }) => {
      const skipped = `skipped ${countByKind(objects)} in namespace ${namespace}, because ${describeObstacle(obstacle)}`;
      return new Failure(`${skipped}. ${wayPast(obstacle, namespace, objects, args)}`);
    }),
  );
}

function wayPast(obstacle: BackupObstacle, namespace: string, objects: readonly ConfigName[], args: Arguments): string {
  const again = (dropped: string[], ...added: string[]): string =>
    commandIn(namespace, args, 'prune', [...OF_THIS_RUN, 'backup-in-cluster', ...dropped], added);
  const secrets = objects.filter(({ kind }) => kind === 'Secret').length;
  if (obstacle.by === 'no-store' || obstacle.by === 'terminating')
    return `To back them up in their namespace, run: ${again([])}`;
  if (secrets === 0 || args.flags['backup-recipient'].length > 0)
    return `To back them up in a folder instead, run: ${again([], '--backup-in-cluster=false')}`;

  const remedy = {
    quota: 'Raise the quota, or add --backup-recipient to keep Secrets in a folder.',
    limit: 'Wait until older backups expire, or add --backup-recipient to keep Secrets in a folder.',
    failure: 'With --backup-recipient, Secrets can be kept in a folder.',
  }[obstacle.by];
  // A quota that stays full could take nothing back either.
  const staysFull = obstacle.by === 'quota' && obstacle.freePlaces + secrets <= 0;
  const command = staysFull ? again(['settle'], '--no-backup', '--settle=none') : again([], '--no-backup');
  return `${remedy} To delete them without a backup, run: ${command}`;
}

export function repairLines(repairs: readonly DeletedObject[]): string[] {
  return tableLines<DeletedObject>(
    [
      ...objectColumns<DeletedObject>((object) => object, true),
      { header: 'ACTION', text: () => 'restore' },
      { header: 'REASON', text: ({ run }) => `pods need it, and run ${run.name} deleted it` },
    ],
    repairs,
    true,
  );
}

interface RepairItem extends ConfigName {
  run: string;
  outcome?: RestoreOutcome['code'] | 'skipped';
}

export function repairItems(
  repairs: readonly DeletedObject[],
  outcomes: ReadonlyMap<string, RestoreOutcome> | undefined,
  dryRun: boolean,
): RepairItem[] {
  return repairs.map(({ kind, namespace, name, run }) => {
    const outcome = outcomes?.get(idOf({ kind, namespace, name }))?.code ?? 'skipped';
    return { kind, namespace, name, run: run.name, outcome: dryRun ? undefined : outcome };
  });
}

export function showRepaired(
  repairs: readonly DeletedObject[],
  outcomes: ReadonlyMap<string, RestoreOutcome>,
  args: Arguments,
  terminal: Terminal,
): void {
  for (const object of repairs) {
    const outcome = outcomes.get(idOf(object));
    const what = `${kindAndName(object)} in ${object.namespace}`;
    if (outcome?.code === 'restored') terminal.summary(`Restored ${what}, which pods need.`);
    if (outcome?.code === 'restored' && outcome.ownershipError)
      terminal.warn(ownershipWarning(object, outcome.ownershipError));
    if (outcome?.code === 'failed')
      terminal.fail(
        new Failure(
          `cannot restore ${what}, which pods need: ${outcome.error}; fix that, and run: ${commandFor([object], args)}`,
        ),
      );
  }
}

const NOT_REPAIRED: Record<NonNullable<MissingAgain['obstacle']>, string> = {
  'only-rollback': 'Only a rollback would fail. To restore, run:',
  encrypted: 'The backup is encrypted. To restore, run this with your age key file as KEYFILE:',
  pinned: 'Pods cannot start, but the Namespace is pinned. To restore, run:',
  'not-allowed': 'Pods cannot start, but --plan and --settle none restore nothing. To restore, run:',
  'no-copy': 'The backup has no usable copy, so apply the manifests again. For details, run:',
};

export function unrepairedWarnings(missing: readonly MissingAgain[], args: Arguments): string[] {
  const alike = groupBy(missing, ({ object, obstacle }) => `${obstacle} ${object.namespace} ${object.run.name}`);
  return [...alike.values()].flatMap((group) => {
    const [first] = group;
    if (!first?.obstacle) return [];
    const objects = group.map(({ object }) => object);
    const { namespace, run } = first.object;
    const command =
      first.obstacle === 'no-copy' ? commandIn(namespace, args, 'check', OF_THIS_RUN, []) : commandFor(objects, args);
    const what = `${someOf(objects.map(kindAndName), 3)} in ${namespace}`;
    return `run ${run.name} deleted ${what}, and that is needed again. ${NOT_REPAIRED[first.obstacle]} ${command}`;
  });
}

/** The objects are from one run and namespace. */
function commandFor(objects: readonly DeletedObject[], args: Arguments): string {
  const [first] = objects;
  const needsKey = first?.availability === 'encrypted';
  return restoreCommand(args, { run: first?.run.name ?? '', needsKey, namespace: first?.namespace }, objects);
}
