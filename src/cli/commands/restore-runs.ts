// Which runs a restore takes its objects from.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readRun, readRuns, runNames } from '../../backup/folder.ts';
import { FILES } from '../../backup/format.ts';
import { hasAddress, originsOf, type Origin } from '../../backup/origin.ts';
import { deletedBy, newestFirst, type Run } from '../../backup/reader.ts';
import { timeOfRun } from '../../backup/run-name.ts';
import { bestOf, findDeletions } from '../../backup/search.ts';
import { kindAndName, namespacesOf, type ConfigName } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { someOf } from '../../util/text.ts';
import type { NamedObject } from '../flags/operands.ts';
import { describeOrigin, noBackup, onlyByName, passedOver, placeOfRun } from '../render/backups.ts';
import type { Places } from './find-backups.ts';
import type { Invocation } from './invocation.ts';

export interface Source {
  /** What the stores have of one run: its folder, and its Secrets in each namespace. */
  runs: readonly Run[];
  /** Without any, all that the run deleted. */
  names: readonly NamedObject[];
  /** Why it may not be this cluster's. */
  caution?: string;
}

export async function sourcesFor(places: Places, invocation: Invocation): Promise<Source[]> {
  const { run, objects } = invocation.operands;
  if (run !== undefined) return [{ names: objects, ...(await namedRun(run, places, invocation)) }];
  if (objects.length > 0) return newestRunsWith(objects, places, invocation);
  return [{ runs: await lastRun(places, invocation), names: [] }];
}

/** RUN is the name of a run, or the path of a run's own folder. Only a path may be another cluster's. */
async function namedRun(text: string, places: Places, invocation: Invocation): Promise<Omit<Source, 'names'>> {
  const { args, client, terminal } = invocation;
  // Looking at a backup does no harm, whichever cluster it is from.
  const originOf = async (run: Run): Promise<Origin> =>
    client ? (await originsIn(places, [run], invocation))(run) : 'this-cluster';

  const local = runNames(places.dir).includes(text) ? readRun(join(places.dir, text)) : undefined;
  if (!local && Object.values(FILES).some((file) => existsSync(join(text, file)))) {
    const run = readRun(resolve(text));
    const origin = await originOf(run);
    const caution = origin === 'this-cluster' ? undefined : `backup ${run.name} ${describeOrigin(run, origin)}`;
    return { runs: [run], caution };
  }
  if (timeOfRun(text) === undefined)
    throw new Failure(
      `"${text}" is not the name of a run, the path of a backup, or KIND/NAME; to see the runs, use kubectl cfg-gc restore --list`,
    );

  const origin = local && (await originOf(local));
  const usable = local && origin === 'this-cluster' ? [local] : [];
  if (usable.some(({ problem, objects }) => !problem && objects.every(({ saved }) => saved))) return { runs: usable };
  const { runs: inCluster, unsearched } = await places.inCluster();
  const runs = [...usable, ...inCluster.filter(({ name }) => name === text)];
  if (runs.length === 0)
    throw new Failure(
      local && origin && origin !== 'this-cluster'
        ? passedOver(local, origin, args, invocation.operands.objects)
        : noBackup(`run ${text}`, places.dir, args.flags.namespace, unsearched),
    );
  if (unsearched) terminal.warn(`${unsearched}.`);
  return { runs };
}

async function lastRun(places: Places, invocation: Invocation): Promise<Run[]> {
  const { args, flags, terminal } = invocation;
  const { namespace } = flags;
  const { runs: inCluster, unsearched } = await places.inCluster();
  // What a damaged run deleted is not known. It is not passed over, or an older one would be restored in its place.
  const runs = newestFirst([...readRuns(places.dir), ...inCluster]).filter(
    (run) => run.problem ?? deletedBy(run).some((object) => isIn(namespace, object)),
  );
  const originOf = await originsIn(places, runs, invocation);
  const whyNot = (run: Run): string | undefined => {
    if (run.isUnfinished) return `passed over backup ${run.name}${placeOfRun(run)}: ${run.problem}`;
    if (run.namespace !== undefined) return namespace === undefined ? onlyByName(run, args, []) : undefined;
    const origin = originOf(run);
    return origin === 'this-cluster' ? undefined : passedOver(run, origin, args, []);
  };
  const last = runs.find((run) => whyNot(run) === undefined || (run.folder !== undefined && !run.cluster));
  const taken = runs.filter((run) => run.name === last?.name && whyNot(run) === undefined);

  // Most people have backups of several clusters, so another's is worth a word only if it looks like this one's.
  const here = await places.client?.identity();
  const isNear = (run: Run): boolean => originOf(run) !== 'other-cluster' || (!!here && hasAddress(run, here));
  const newer = runs.filter((run) => run.name >= (last?.name ?? '') && !taken.includes(run));
  const notable = taken.length > 0 ? newer.find(isNear) : (last ?? newer.find(isNear) ?? newer[0]);
  const remark = notable && whyNot(notable);
  if (taken.length === 0 && !remark) throw new Failure(noBackup('backup', places.dir, namespace, unsearched));
  if (unsearched) terminal.warn(`${unsearched}.`);
  if (remark && taken.length === 0) throw new Failure(remark);
  if (remark) terminal.warn(remark);
  return taken;
}

async function newestRunsWith(
  names: readonly NamedObject[],
  places: Places,
  invocation: Invocation,
): Promise<Source[]> {
  const { args, flags, terminal } = invocation;
  const { namespace } = flags;
  const wanted = new Set(names.map(kindAndName));
  const isWanted = (object: ConfigName): boolean => wanted.has(kindAndName(object)) && isIn(namespace, object);
  const { runs: inCluster, unsearched } = await places.inCluster();
  const deletions = await findDeletions(
    newestFirst([...readRuns(places.dir), ...(namespace === undefined ? [] : inCluster)]),
    isWanted,
    (runs) => originsIn(places, runs, invocation),
  );
  const chosen = names.map((named) => {
    const name = kindAndName(named);
    const found = deletions.filter(({ object }) => kindAndName(object) === name);
    // The same name is often needed in one namespace and unused in the next.
    const namespaces = namespacesOf(
      found.filter(({ origin }) => origin !== 'other-cluster').map(({ object }) => object),
    );
    if (namespaces.length > 1)
      throw new Failure(`${name} was deleted in the namespaces ${someOf(namespaces.sort(), 5)}; choose one with -n`);
    const best = bestOf(found);
    if (best?.origin === 'this-cluster' && best.hasCopy) return best;

    const untaken = newestFirst(namespace === undefined ? inCluster : []).find(({ objects }) =>
      objects.some((object) => kindAndName(object) === name),
    );
    if (untaken) throw new Failure(onlyByName(untaken, args, [named]));
    if (!best) throw new Failure(noBackup(`backup of ${name}`, places.dir, namespace, unsearched));
    if (unsearched) terminal.warn(`${unsearched}.`);
    if (best.origin !== 'this-cluster') throw new Failure(passedOver(best.run, best.origin, args, [named]));
    return best;
  });
  return [...groupBy(chosen, ({ run }) => run)].map(([run, group]) => ({
    runs: [run],
    names: group.map(({ object }) => object),
  }));
}

function originsIn(
  { client }: Places,
  runs: readonly Run[],
  { flags, signal }: Invocation,
): Promise<(run: Run) => Origin> {
  return client ? originsOf(runs, client, [flags.namespace ?? []].flat(), signal) : Promise.resolve(() => 'unknown');
}

/** Without `-n`, a restore is for all namespaces. */
export function isIn(namespace: string | undefined, object: ConfigName): boolean {
  return namespace === undefined || namespace === object.namespace;
}
