// What `check` and `explain` say of an object that does not exist: what happened to it, and how to get it back.
import { timeOfRun } from '../../backup/format.ts';
import type { DeletedObject } from '../../backup/reader.ts';
import type { Trace } from '../../backup/trace.ts';
import type { ConfigName } from '../../model/names.ts';
import { formatAge, formatTime, plain, wrapWords } from '../../util/text.ts';
import { restoreCommand } from '../flags/command-line.ts';
import type { Arguments } from '../flags/parse.ts';
import { couldBeInSecrets, passedOver } from './backups.ts';

export interface Missing extends Trace {
  /** Its name is the base name of this generated object. */
  generatedAs?: string;
  isDeclared?: boolean;
}

/** The sentences do not name the object, so that objects with the same story can share them. */
interface Advice {
  happened: string;
  remedy: string;
  /** What the remedy says to run. A script must not run it if it is for another user, or may be another cluster's. */
  restore?: { run: string; needsKey: boolean; isForScripts: boolean };
}

export interface MissingFields {
  deleted?: { time?: string; run?: string; source: 'backup' | 'event' };
  generatedAs?: string;
  restore?: string;
  message: string;
}

export function missingFields(missing: Missing, args: Arguments, now: number): MissingFields {
  const { object, deleted, generatedAs } = missing;
  const { happened, remedy, restore } = adviceOn(missing, now);
  const command = restore && commandFor(restore, [object], args);
  return {
    deleted: deleted && {
      time: deleted.at === undefined ? undefined : toTheSecond(deleted.at),
      run: deleted.run,
      source: deleted.source,
    },
    generatedAs,
    restore: restore?.isForScripts ? command : undefined,
    message: [happened, remedy, command].filter(Boolean).join(' '),
  };
}

/** The objects are in one namespace. */
export function commandFor(
  restore: NonNullable<Advice['restore']>,
  objects: readonly ConfigName[],
  args: Arguments,
): string {
  return restoreCommand(args, { ...restore, namespace: objects[0]?.namespace }, objects);
}

/** There are four stories: a backup has it, we deleted it and have none at hand, it never existed, or we do not know. */
export function adviceOn(missing: Missing, now: number): Advice {
  const { deleted, copy, unsearched, generatedAs, isDeclared } = missing;
  const hasOtherCause = deleted !== undefined || isDeclared || generatedAs !== undefined;
  if (copy && !(copy.run.origin === 'other-cluster' && hasOtherCause)) return adviceOnCopy(copy, missing, now);

  const applyAgain = isDeclared ? 'apply the declared manifests' : 'apply the original manifests again';
  const elsewhere = `If cfg-gc keeps its backups on another computer or a CronJob's volume, copy them here and pass --backup-dir. Otherwise, ${applyAgain}.`;
  const doubt = unsearched === undefined ? '' : ` Backups in the cluster were not searched (${unsearched}).`;
  if (deleted) {
    const { run, source, isInCluster } = deleted;
    const happened = `Deleted by cfg-gc${when(deleted.at, now)}.`;
    if (run === undefined)
      return { happened: `${happened} The Event names no backup.`, remedy: `To recover, ${applyAgain}.` };
    if (unsearched !== undefined && (isInCluster || source === 'backup'))
      return {
        happened: happened + doubt,
        remedy: 'Someone who may list Secrets there can run:',
        restore: { run, needsKey: false, isForScripts: false },
      };
    const isOutOfReach = source === 'event' && !isInCluster;
    return {
      happened: `${happened} The backup ${run} ${isOutOfReach ? 'is not here' : 'has no usable copy'}.`,
      remedy: isOutOfReach ? elsewhere : `To recover, ${applyAgain}.`,
    };
  }

  if (isDeclared) return { happened: 'The manifests have probably not been applied yet.', remedy: 'Apply them.' };
  if (generatedAs)
    return {
      happened: `This is the base name of ${generatedAs}, so the generated suffix was probably never added to the reference.`,
      remedy:
        'With kustomize, check that the generator and the workload are in the same build and have the same namespace, then apply again.',
    };
  return { happened: `Found no record of a deletion by cfg-gc.${doubt}`, remedy: elsewhere };
}

function adviceOnCopy({ run, availability }: DeletedObject, { deleted, isFromFiles }: Missing, now: number): Advice {
  const { name, origin, cluster, folder = name } = run;
  const needsKey = availability === 'encrypted';
  const runThis = needsKey ? 'run this with your age key file as KEYFILE:' : 'run:';
  if (origin === 'this-cluster')
    return {
      happened: `Deleted by cfg-gc${when(deleted?.at, now)}.`,
      remedy: `To restore, ${runThis}`,
      restore: { run: name, needsKey, isForScripts: true },
    };

  // Given a name, `restore` finds out for itself whether the backup is this cluster's. A path overrides that.
  const mayFindOut = isFromFiles && cluster !== undefined;
  const doubt = origin === 'other-cluster' ? 'seems to have been' : 'may have been';
  return {
    happened: `A run of cfg-gc deleted an object with this name${when(timeOfRun(name), now)}, but it ${doubt} in another cluster.`,
    remedy: `The backup was made through ${cluster?.server ?? 'an unknown server'}. If the object belongs here, ${runThis}`,
    restore: { run: mayFindOut ? name : folder, needsKey, isForScripts: origin === 'unknown' },
  };
}

/** For a name that nothing refers to: what speaks against a typing error. */
export function doubtsAbout(traces: readonly Trace[], args: Arguments): string | undefined {
  const { object, copy } = traces.find((trace) => trace.copy) ?? {};
  if (object && copy && copy.run.origin !== 'this-cluster') return passedOver(copy.run, args, [object]);
  const unsearched = traces.flatMap(({ object: { namespace }, unsearched: cause, isFromFiles }) =>
    cause === undefined || isFromFiles ? [] : [[namespace, cause] as const],
  );
  return couldBeInSecrets(new Map(unsearched));
}

/** Wrapped to fit the screen when they are indented by two. */
export function adviceLines(sentences: readonly string[], screenWidth: number | undefined): string[] {
  return sentences.map(plain).flatMap((text) => (screenWidth ? wrapWords(text, Math.max(20, screenWidth - 2)) : text));
}

function when(time: number | undefined, now: number): string {
  return time === undefined ? '' : ` ${formatAge(time, now)} ago, at ${toTheSecond(time)}`;
}

function toTheSecond(time: number): string {
  return formatTime(time - (time % 1000));
}
