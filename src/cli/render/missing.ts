// What `check` and `explain` say of an object that does not exist: what happened to it, and how to get it back.
import { timeOfRun } from '../../backup/run-name.ts';
import type { Deletion } from '../../backup/search.ts';
import type { Searched, Trace } from '../../backup/trace.ts';
import type { ConfigName } from '../../model/names.ts';
import { plain, wrapWords } from '../../util/text.ts';
import { count, formatAge, formatTime } from '../../util/units.ts';
import type { Arguments } from '../flags/argv.ts';
import { restoreCommand, type RestoreFrom } from '../flags/command-line.ts';
import { couldBeInSecrets, passedOver } from './backups.ts';

/** Where docs/cronjob.md has people copy the CronJob's backups to. */
const COPIED_BACKUPS = './backups';
const WITH_KEY = 'run this with your age key file as KEYFILE:';
const SECRETS_NEED_A_FLAG = 'Secrets are backed up only with --backup-in-cluster or --backup-recipient.';

export interface Missing extends Trace {
  /** Its name is the base name of this generated object. */
  generatedAs?: string;
  isDeclared?: boolean;
}

/** The sentences do not name the object, so that objects with the same story can share them. */
export interface Advice {
  happened: string;
  remedy: string;
  /** What the remedy says to run. */
  restore?: RestoreFrom & {
    /** `to-fetch` is on another disk, `forbidden` is for another user, and `doubtful` may be another cluster's. */
    obstacle?: 'to-fetch' | 'forbidden' | 'doubtful';
  };
}

export interface MissingFields {
  deleted?: { time?: string; run?: string; source: 'backup' | 'event' };
  generatedAs?: string;
  /** Only if nothing stands in its way, since a script may run it. */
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
    restore: restore?.obstacle ? undefined : command,
    message: [happened, remedy, command].filter(Boolean).join(' '),
  };
}

export function commandFor(
  restore: NonNullable<Advice['restore']>,
  objects: readonly ConfigName[],
  args: Arguments,
): string {
  const given = restore.obstacle === 'to-fetch' ? new Map(args.given).set('backup-dir', [COPIED_BACKUPS]) : args.given;
  return restoreCommand({ ...args, given }, restore, ...objects);
}

export function adviceOn(missing: Missing, now: number): Advice {
  const { deleted, copy, searched, generatedAs, isDeclared } = missing;
  const happened = deleted ? `Deleted by cfg-gc${when(deleted.at, now)}.` : '';
  const applyAgain = isDeclared ? 'apply the declared manifests' : 'apply the original manifests again';
  const hasOtherCause = deleted ? deleted.run !== copy?.run.name : isDeclared || generatedAs !== undefined;
  if (copy && !(copy.origin === 'other-cluster' && hasOtherCause)) return adviceOnCopy(copy, happened, searched, now);
  if (deleted) return adviceWithoutCopy(missing, deleted, happened, applyAgain);
  if (isDeclared) return { happened: 'The manifests have probably not been applied yet.', remedy: 'Apply them.' };
  if (generatedAs)
    return {
      happened: `This is the base name of ${generatedAs}, so the generated suffix was probably never added to the reference.`,
      remedy:
        'With kustomize, check that the generator and the workload are in the same build and have the same namespace, then apply again.',
    };
  return {
    happened: `Found no record of a deletion by cfg-gc. ${describeSearch(searched)}`,
    remedy: `If cfg-gc keeps its backups in another folder, such as a CronJob's, pass that with --backup-dir. Otherwise, ${applyAgain}.`,
  };
}

function adviceOnCopy(
  { run, origin, isEncrypted }: Deletion,
  happened: string,
  searched: Searched,
  now: number,
): Advice {
  const { name, cluster, folder = name } = run;
  const runThis = isEncrypted ? WITH_KEY : 'run:';
  if (origin === 'this-cluster')
    return { happened, remedy: `To restore, ${runThis}`, restore: { run: name, needsKey: isEncrypted } };
  if (origin === 'other-cluster')
    return {
      happened: `${happened || `Found no record of a deletion by cfg-gc in this cluster. ${describeSearch(searched)}`} The backup ${name} has an object with this name, but seems to be from another cluster.`,
      remedy: `If you are sure that the object belongs here, ${runThis}`,
      restore: { run: folder, needsKey: isEncrypted, obstacle: 'doubtful' },
    };
  // Given a name, `restore` finds out for itself whether the backup is this cluster's. A path overrides that.
  const mayFindOut = searched.events === 'not-searched' && cluster !== undefined;
  return {
    happened:
      happened ||
      `A run of cfg-gc deleted an object with this name${when(timeOfRun(name), now)}, but it may have been in another cluster.`,
    remedy: `The backup was made through ${cluster?.server ?? 'an unknown server'}. If that is this cluster, ${runThis}`,
    restore: { run: mayFindOut ? name : folder, needsKey: isEncrypted },
  };
}

function adviceWithoutCopy(
  { object, searched }: Missing,
  { run, source, isInCluster }: NonNullable<Trace['deleted']>,
  happened: string,
  applyAgain: string,
): Advice {
  const isSecret = object.kind === 'Secret';
  const { backups, inCluster } = searched;
  const unread = inCluster && 'unread' in inCluster ? inCluster.unread : undefined;
  if (source === 'event' && run !== undefined && !isInCluster)
    return {
      happened: `${happened} An Event names the backup ${run}${backups ? `, but ${backups.dir} has no copy` : ''}.`,
      remedy: `Copy that backup from where cfg-gc ran into ${COPIED_BACKUPS}. For the CronJob, apply deploy/backups-pod.yaml in its namespace and use kubectl cp NAMESPACE/cfg-gc-backups:/backups ${COPIED_BACKUPS} (see docs/cronjob.md). Then ${isSecret ? WITH_KEY : 'run:'}`,
      restore: { run, needsKey: isSecret, obstacle: 'to-fetch' },
    };
  if (run !== undefined && isInCluster && unread !== undefined)
    return {
      happened: `${happened} An Event names the backup ${run}, which is in the namespace's Secrets. They were not searched (${unread}).`,
      remedy: 'Someone who may list Secrets there can run:',
      restore: { run, needsKey: false, obstacle: 'forbidden' },
    };
  const sentences = [
    happened,
    run === undefined ? 'The Event names no backup.' : `The backup ${run} has no usable copy.`,
    isSecret && !isInCluster && SECRETS_NEED_A_FLAG,
    unread !== undefined && describeNamespace({ unread }),
  ];
  return { happened: sentences.filter(Boolean).join(' '), remedy: `To recover, ${applyAgain}.` };
}

/** For a name that nothing refers to: what speaks against a typing error. */
export function doubtsAbout(traces: readonly Trace[], args: Arguments): string | undefined {
  const { object, copy } = traces.find((trace) => trace.copy) ?? {};
  if (object && copy && copy.origin !== 'this-cluster') return passedOver(copy.run, copy.origin, args, [object]);
  const unread = traces.flatMap(({ object: { namespace }, searched: { inCluster } }) =>
    inCluster && 'unread' in inCluster ? [[namespace, inCluster.unread] as const] : [],
  );
  return couldBeInSecrets(new Map(unread));
}

/** Wrapped to fit the screen when they are indented by two. */
export function adviceLines(sentences: readonly string[], screenWidth: number | undefined): string[] {
  return sentences.map(plain).flatMap((text) => (screenWidth ? wrapWords(text, Math.max(20, screenWidth - 2)) : text));
}

function describeSearch({ backups, inCluster, events }: Searched): string {
  const ofFolder = !backups
    ? `Backups${inCluster ? ' in a folder' : ''} were not searched.`
    : describeRuns(backups, backups.dir);
  const ofEvents = {
    searched: 'No Event records one, but Events usually expire after an hour.',
    unreadable: 'Events could not be listed.',
    'not-searched': 'Events are not searched with -f.',
  }[events];
  return [ofFolder, inCluster && describeNamespace(inCluster), ofEvents].filter(Boolean).join(' ');
}

function describeNamespace(inCluster: NonNullable<Searched['inCluster']>): string {
  return 'unread' in inCluster
    ? `A backup could be in the namespace's Secrets, which were not searched (${inCluster.unread}).`
    : describeRuns(inCluster, "the namespace's Secrets");
}

function describeRuns({ runs, damaged }: { runs: number; damaged: number }, place: string): string {
  const unreadable = damaged > 0 ? `, of which ${damaged} could not be read completely` : '';
  return runs === 0
    ? `There are no backups in ${place}.`
    : `Searched ${count(runs, 'backup')} in ${place}${unreadable}.`;
}

function when(time: number | undefined, now: number): string {
  return time === undefined ? '' : ` ${formatAge(time, now)} ago, at ${toTheSecond(time)}`;
}

function toTheSecond(time: number): string {
  return formatTime(time - (time % 1000));
}
