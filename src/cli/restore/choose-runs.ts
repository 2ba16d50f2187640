// Which backups a restore takes its objects from.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bestOf, findDeletions, hasCopy, type Backups } from '../../backup/find.ts';
import { readRun } from '../../backup/folder.ts';
import { FILES, timeOfRun } from '../../backup/format.ts';
import { hasAddress, withOrigins } from '../../backup/origin.ts';
import { deletedBy, type DeletedObject, type Run } from '../../backup/reader.ts';
import type { Client } from '../../cluster/http/client.ts';
import { idOf, kindAndName, namespacesOf, type ConfigName } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { someOf } from '../../util/text.ts';
import type { Arguments, NamedObject } from '../flags/parse.ts';
import { describeOrigin, inNamespace, listCommand, noBackup, onlyByName, passedOver } from '../output/backups.ts';
import { run } from '../run.ts';

/** What the user asked for, and what there is to choose from. */
interface Choosing {
  args: Arguments;
  /** Without it, a restore is for all namespaces. */
  namespace?: string;
  names: readonly NamedObject[];
  /** `--list` and `--print` do no harm, whichever cluster a backup is from. */
  onlyLooks: boolean;
  backups: Backups;
  dir: string;
  client?: Client;
  signal: AbortSignal;
}

export interface Choice {
  /** What the stores have of one run: its folder, and its Secrets in each namespace. */
  runs: readonly Run[];
  /** Which of its objects to take. */
  takes: (object: DeletedObject) => boolean;
  /** Why it may not be this cluster's, which the user must see before confirming. */
  caution?: string;
  /** Which newer run was passed over. */
  remark?: string;
}

export async function chooseRuns(run: string | undefined, choosing: Choosing): Promise<Choice[]> {
  if (run !== undefined) return [await namedRun(run, choosing)];
  return choosing.names.length > 0 ? newestRunsWithNames(choosing) : [await lastRun(choosing)];
}

function isAskedFor(object: ConfigName, { namespace, names }: Choosing): boolean {
  const isNamed = names.length === 0 || names.some(({ kind, name }) => kind === object.kind && name === object.name);
  return isNamed && (namespace === undefined || namespace === object.namespace);
}

/** RUN is the name of a run, or the path of a run's own folder. Only a path may be another cluster's. */
async function namedRun(text: string, choosing: Choosing): Promise<Choice> {
  const { args, names, onlyLooks, backups, client, signal } = choosing;
  const takes = (object: ConfigName): boolean => isAskedFor(object, choosing);
  const named = backups.runs.filter(({ name }) => name === text);
  const isPath =
    !named.some(({ folder }) => folder) && Object.values(FILES).some((file) => existsSync(join(text, file)));

  if (isPath) {
    const read = readRun(resolve(text));
    const [run = read] = client ? await withOrigins([read], client, signal) : [];
    const inCluster = backups.runs.filter(({ name, namespace }) => name === run.name && namespace !== undefined);
    if (run.origin === 'this-cluster') return { runs: [run, ...inCluster], takes };
    return { runs: [run], takes, caution: onlyLooks ? undefined : `backup ${run.name} ${describeOrigin(run)}` };
  }
  if (timeOfRun(text) === undefined)
    throw new Failure(
      `"${text}" is not the name of a run, the path of a backup, or KIND/NAME; to see the runs, use: ${listCommand(args)}`,
    );

  const runs = named.filter(({ origin }) => onlyLooks || origin === 'this-cluster');
  if (runs.length > 0) return { runs, takes };
  throw new Failure(named[0] ? passedOver(named[0], args, names) : noBackup(`run ${text}`, choosing));
}

/**
 * Anybody who may create a Secret can forge a backup in its namespace. So without `-n` or a run's name, the cluster is
 * believed only about the objects that the user's own folder lists for that run.
 */
function beliefIn({ namespace, backups }: Choosing): (run: Run, object: ConfigName) => boolean {
  const ownFolders = backups.runs.filter(({ folder, origin }) => folder !== undefined && origin === 'this-cluster');
  const listed = new Set(ownFolders.flatMap(({ name, objects }) => objects.map((each) => `${name} ${idOf(each)}`)));
  return (run, object) =>
    run.folder !== undefined || namespace !== undefined || listed.has(`${run.name} ${idOf(object)}`);
}

async function lastRun(choosing: Choosing): Promise<Choice> {
  const { args, namespace, backups, client } = choosing;
  const isBelieved = beliefIn(choosing);
  // What a damaged run deleted is not known. It is not passed over, or an older one would be restored in its place.
  const runs = backups.runs.filter(
    (run) => run.problem !== undefined || deletedBy(run).some((object) => isAskedFor(object, choosing)),
  );
  const whyNot = (run: Run): string | undefined => {
    if (run.isUnfinished) return `passed over backup ${run.name}${inNamespace(run.namespace)}: ${run.problem}`;
    if (run.origin !== 'this-cluster') return passedOver(run, args, []);
    const isUnconfirmed =
      run.folder === undefined && namespace === undefined && !run.objects.some((each) => isBelieved(run, each));
    return isUnconfirmed ? onlyByName(run, args, []) : undefined;
  };
  const hasLostManifest = (run: Run): boolean => run.folder !== undefined && !run.cluster;
  const last = runs.find((run) => whyNot(run) === undefined || hasLostManifest(run));
  const taken = runs.filter((run) => run.name === last?.name && whyNot(run) === undefined);

  // Most people have backups of several clusters, so another's is worth a word only if it looks like this one's.
  const here = await client?.identity();
  const mayBeMeant = (run: Run): boolean => run.origin !== 'other-cluster' || (!!here && hasAddress(run, here));
  const newer = runs.filter((run) => run.name >= (last?.name ?? '') && !taken.includes(run));
  if (taken.length === 0) {
    const nearest = last ?? newer.find(mayBeMeant) ?? newer[0];
    throw new Failure((nearest && whyNot(nearest)) ?? noBackup('backup', choosing));
  }
  const notable = newer.find(mayBeMeant);
  return {
    runs: taken,
    takes: (object) => isAskedFor(object, choosing) && isBelieved(object.run, object),
    remark: notable && whyNot(notable),
  };
}

async function newestRunsWithNames(choosing: Choosing): Promise<Choice[]> {
  const { args, names, backups } = choosing;
  const isBelieved = beliefIn(choosing);
  const deletions = await findDeletions(backups.runs, (object) => isAskedFor(object, choosing));

  const chosen = names.map((named) => {
    const name = kindAndName(named);
    const all = deletions.filter((object) => kindAndName(object) === name);
    const believed = all.filter((object) => isBelieved(object.run, object));
    // The same name is often needed in one namespace and unused in the next.
    const namespaces = namespacesOf(believed.filter(({ run }) => run.origin !== 'other-cluster'));
    if (namespaces.length > 1)
      throw new Failure(`${name} was deleted in the namespaces ${someOf(namespaces.sort(), 5)}; choose one with -n`);

    const best = bestOf(believed);
    if (best?.run.origin === 'this-cluster' && hasCopy(best)) return best;
    const unconfirmed = all.find((object) => !believed.includes(object));
    if (unconfirmed) throw new Failure(onlyByName(unconfirmed.run, args, [named]));
    if (!best) throw new Failure(noBackup(`backup of ${name}`, choosing));
    if (best.run.origin !== 'this-cluster') throw new Failure(passedOver(best.run, args, [named]));
    return best;
  });
  return [...groupBy(chosen, ({ run }) => run)].map(([run, group]) => ({
    runs: [run],
    takes: (object) => group.some((each) => idOf(each) === idOf(object)),
  }));
}
