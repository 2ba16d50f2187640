// What a run says about its backup.
import { foreseeObstacles, type BackupSettings } from '../../backup/save.ts';
import type { SecretStores } from '../../backup/secret-store.ts';
import { configNameOf, namespacesOf, type ConfigName } from '../../model/names.ts';
import type { BackupObstacle, KeptBackup, SweepResult } from '../../model/outcome.ts';
import type { Generated } from '../../model/snapshot.ts';
import { append, groupBy } from '../../util/collections.ts';
import { Failure, messageOf } from '../../util/failure.ts';
import { namespaceList } from '../../util/text.ts';
import { commandIn, commandLine, KEY_FILE, NAMESPACE_FLAGS } from '../flags/command-line.ts';
import type { Given } from '../flags/parse.ts';
import { countByKind, describeObstacle } from '../output/outcomes.ts';
import type { Terminal } from '../output/terminal.ts';

export function showBackup(backup: KeptBackup, deleted: readonly ConfigName[], given: Given, terminal: Terminal): void {
  const { run, folder, folderError, onlyInFolder } = backup;
  const needsKey = given.has('backup-recipient') && deleted.some(({ kind }) => kind === 'Secret');
  const words = [run, ...(needsKey ? KEY_FILE : [])];
  // Only a run for all namespaces shows that the user may look for backups in all.
  const commands = given.has('all-namespaces')
    ? [commandLine(given, 'restore', words, NAMESPACE_FLAGS)]
    : namespacesOf(deleted).map((namespace) => commandIn(namespace, given, 'restore', words));
  for (const command of deleted.length > 0 ? commands : []) terminal.summary(`To undo: ${command}`);
  if (folderError !== undefined) terminal.warn(`the backup is only in the cluster: ${folderError}.`);
  for (const [place, cause] of byCause(onlyInFolder))
    terminal.warn(`in ${place}, some objects are backed up only in ${folder}, because ${cause}.`);
}

/** For a dry run. */
export async function warnOfObstacles(
  objects: readonly Generated[],
  settings: BackupSettings,
  stores: SecretStores,
  terminal: Terminal,
): Promise<void> {
  try {
    for (const [place, cause] of byCause(await foreseeObstacles(objects, settings, stores)))
      terminal.warn(`a real run would skip objects in ${place}, because ${cause}.`);
  } catch (error) {
    stores.signal.throwIfAborted();
    terminal.warn(`cannot tell whether the backup could be written: ${messageOf(error)}.`);
  }
}

function byCause(obstacles: ReadonlyMap<string, BackupObstacle>): [place: string, cause: string][] {
  const namespaces = new Map<string, string[]>();
  for (const [namespace, obstacle] of obstacles) append(namespaces, describeObstacle(obstacle), namespace);
  return [...namespaces].map(([cause, names]) => [namespaceList(names, 5), cause]);
}

/** One for each namespace in which objects stayed for lack of a backup. */
export function unsavedFailures({ outcomes }: SweepResult, given: Given): Failure[] {
  const unsaved = [...outcomes].flatMap(([id, outcome]) =>
    'obstacle' in outcome && outcome.obstacle.by !== 'terminating' ? [{ ...configNameOf(id), ...outcome }] : [],
  );
  return [...groupBy(unsaved, ({ namespace }) => namespace)].map(([namespace, objects]) => {
    const [{ obstacle }] = objects;
    const skipped = `skipped ${countByKind(objects)} in namespace ${namespace}, because ${describeObstacle(obstacle)}`;
    return new Failure(`${skipped}. ${wayPast(obstacle, namespace, objects, given)}`);
  });
}

function wayPast(obstacle: BackupObstacle, namespace: string, objects: readonly ConfigName[], given: Given): string {
  const again = (...added: string[]): string => commandIn(namespace, given, 'prune', added, ['backup-in-cluster']);
  const secrets = objects.filter(({ kind }) => kind === 'Secret').length;
  if (obstacle.by === 'no-store' || obstacle.by === 'terminating')
    return `To back them up in their namespace, run: ${again()}`;
  if (secrets === 0 || given.has('backup-recipient'))
    return `To back them up in a folder instead, run: ${again('--backup-in-cluster=false')}`;
  const remedy = {
    quota: 'Raise the quota, or add --backup-recipient to keep Secrets in a folder.',
    limit: 'Wait until older backups expire, or add --backup-recipient to keep Secrets in a folder.',
    failure: 'With --backup-recipient, Secrets can be kept in a folder.',
  }[obstacle.by];
  // A quota that stays full could take nothing back either.
  const staysFull = obstacle.by === 'quota' && obstacle.freePlaces + secrets <= 0;
  const command = staysFull ? again('--no-backup', '--settle=none') : again('--no-backup');
  return `${remedy} To delete them without a backup, run: ${command}`;
}
