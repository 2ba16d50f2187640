// Which runs a restore takes its objects from.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { runNames } from '../../backup/folder.ts';
import { FILES } from '../../backup/format.ts';
import { originsOf } from '../../backup/origin.ts';
import { readRun, readRuns, type Run } from '../../backup/reader.ts';
import { bestOf, findDeletions } from '../../backup/search.ts';
import { Client } from '../../cluster/http/client.ts';
import { kindAndName, namespacesOf, type ConfigName } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { someOf } from '../../util/text.ts';
import type { NamedObject } from '../flags/operands.ts';
import { describeOrigin, inNamespace, noBackupOfCluster, refusalOfOrigin } from '../render/backups.ts';
import type { Invocation } from './invocation.ts';

export interface Source {
  run: Run;
  /** Without any, all that the run deleted. */
  names: readonly NamedObject[];
  /** Why it may not be this cluster's. */
  caution?: string;
}

export async function sourcesFor(backupDir: string, invocation: Invocation): Promise<Source[]> {
  const { operands, client } = invocation;
  if (operands.run !== undefined) return [await namedRun(operands.run, backupDir, invocation)];
  if (!client) return [];
  if (operands.objects.length > 0) return newestRunsWith(operands.objects, backupDir, client, invocation);
  return [{ run: await lastRun(backupDir, client, invocation), names: [] }];
}

/** RUN is the name of a run in the backup folder, or the path of a run's own folder. Only a path may be another cluster's. */
async function namedRun(
  text: string,
  backupDir: string,
  { operands, flags, client, signal }: Invocation,
): Promise<Source> {
  const byName = runNames(backupDir).includes(text);
  if (!byName && !Object.values(FILES).some((file) => existsSync(join(text, file))))
    throw new Failure(
      `"${text}" is not a run in ${backupDir}, the path of a backup, or KIND/NAME; to see the runs, use kubectl cfg-gc restore --list`,
    );
  const run = readRun(byName ? join(backupDir, text) : resolve(text));
  const origin = client && (await originsOf([run], client, [flags.namespace ?? []].flat(), signal))(run);
  if (origin === undefined || origin === 'this-cluster') return { run, names: operands.objects };
  if (byName) throw new Failure(refusalOfOrigin(run, origin));
  return { run, names: operands.objects, caution: `backup ${run.name} ${describeOrigin(run, origin)}` };
}

async function lastRun(backupDir: string, client: Client, { flags: { namespace }, signal }: Invocation): Promise<Run> {
  const runs = readRuns(backupDir).filter(
    (run) => run.problem ?? run.objects.some((object) => isIn(namespace, object)),
  );
  const originOf = await originsOf(runs, client, [namespace ?? []].flat(), signal);
  // A damaged run is not passed over, or an older one would be restored in its place.
  const run = runs.find((each) => !each.cluster || originOf(each) === 'this-cluster');
  if (run?.cluster) return run;
  if (run) throw new Failure(refusalOfOrigin(run, 'unknown'));
  const unsure = runs.find((each) => originOf(each) === 'unknown');
  throw new Failure(
    unsure ? refusalOfOrigin(unsure, 'unknown') : noBackupOfCluster(backupDir, client.target, namespace),
  );
}

async function newestRunsWith(
  names: readonly NamedObject[],
  backupDir: string,
  client: Client,
  { flags: { namespace }, signal }: Invocation,
): Promise<Source[]> {
  const wanted = new Set(names.map(kindAndName));
  const deletions = await findDeletions(
    readRuns(backupDir),
    (object) => wanted.has(kindAndName(object)) && isIn(namespace, object),
    (runs) => originsOf(runs, client, [namespace ?? []].flat(), signal),
  );
  const chosen = [...wanted].map((name) => {
    const found = deletions.filter(({ object }) => kindAndName(object) === name);
    // The same name is often needed in one namespace and unused in the next.
    const namespaces = namespacesOf(
      found.filter(({ origin }) => origin !== 'other-cluster').map(({ object }) => object),
    );
    if (namespaces.length > 1)
      throw new Failure(`${name} was deleted in the namespaces ${someOf(namespaces.sort(), 5)}; choose one with -n`);
    const best = bestOf(found);
    if (!best)
      throw new Failure(
        `no backup in ${backupDir} has ${name}${inNamespace(namespace)}; check the name, and use --backup-dir for backups that are somewhere else, such as a CronJob's`,
      );
    if (best.origin !== 'this-cluster') throw new Failure(refusalOfOrigin(best.run, best.origin));
    return best;
  });
  return [...groupBy(chosen, ({ run }) => run)].map(([run, group]) => ({
    run,
    names: group.map(({ object }) => object),
  }));
}

/** Without `-n`, a restore is for all namespaces. */
export function isIn(namespace: string | undefined, object: ConfigName): boolean {
  return namespace === undefined || namespace === object.namespace;
}
