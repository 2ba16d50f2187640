// The CronJobs that run cfg-gc, and how their last runs went.
import pMap from 'p-map';
import { includesNamespace, type Namespaces } from '../../model/names.ts';
import { arrayAt, at, objectAt, stringAt, stringsAt, type JsonObject } from '../../util/json.ts';
import { parseTime } from '../../util/text.ts';
import type { Client } from '../http/client.ts';
import { coreResource, type Reducer, type Resource } from './list.ts';
import { listIn } from './namespaces.ts';

/** The name of the CronJob in `deploy/`, of its label's value, and of the namespace of `install.yaml`. */
const OUR_NAME = 'cfg-gc';

const batch = (kind: string): Resource => ({ ...coreResource(kind), group: 'batch' });

export interface CronJobState {
  namespace: string;
  name: string;
  isSuspended: boolean;
  createdAt: number;
  lastSuccessAt?: number;
  /** The last run that has ended. */
  lastRun?: { at: number; succeeded: boolean; job?: string; message?: string };
}

/** The CronJobs in these namespaces, and those elsewhere that clean all. `isWhole` is false if some may not be listed. */
export async function readCronJobs(
  client: Client,
  namespaces: Namespaces,
  signal: AbortSignal,
): Promise<{ cronJobs: CronJobState[]; isWhole: boolean }> {
  const fallback = [...new Set([...(namespaces === 'all' ? [] : namespaces), OUR_NAME])];
  const ifOurs: Reducer<JsonObject> = (each) => (isOurs(each) && concerns(each, namespaces) ? each : undefined);
  const { results, refusal } = await listIn(client, batch('CronJob'), { namespaces: 'all', fallback, signal }, ifOurs);
  const cronJobs = await pMap(results, (cronJob) => stateOf(cronJob, client, signal), { concurrency: 4 });
  return { cronJobs, isWhole: refusal === undefined };
}

function isOurs({ metadata }: JsonObject): boolean {
  return at(metadata, 'name') === OUR_NAME || at(metadata, 'labels', 'app.kubernetes.io/name') === OUR_NAME;
}

function concerns({ metadata, spec }: JsonObject, namespaces: Namespaces): boolean {
  const containers = arrayAt(spec, 'jobTemplate', 'spec', 'template', 'spec', 'containers');
  const words = containers.flatMap((container) => [
    ...stringsAt(container, 'command'),
    ...stringsAt(container, 'args'),
  ]);
  const cleansAll = words.some((word) => /^(-A|--all-namespaces)(=true)?$/.test(word));
  return cleansAll || includesNamespace(namespaces, stringAt(metadata, 'namespace') ?? '');
}

async function stateOf(cronJob: JsonObject, client: Client, signal: AbortSignal): Promise<CronJobState> {
  const { metadata, spec, status } = cronJob;
  const [namespace = '', name = ''] = ['namespace', 'name'].map((field) => stringAt(metadata, field));
  const listed = async <T>(resource: Resource, reduce: Reducer<T>, labelSelector?: string): Promise<T[]> =>
    (await listIn(client, resource, { namespaces: [namespace], labelSelector, signal }, reduce)).results;

  const runs = await listed(batch('Job'), (job) => (isOwnedBy(name, job) ? runOf(job) : undefined));
  const [last] = runs.sort((a, b) => b.at - a.at);
  const [message] = last ? await listed(coreResource('Pod'), terminationMessageOf, `job-name=${last.job}`) : [];

  const [scheduledAt, recordedSuccessAt] = ['lastScheduleTime', 'lastSuccessfulTime'].map((field) =>
    parseTime(at(status, field)),
  );
  const successes = [recordedSuccessAt ?? [], runs.filter(({ succeeded }) => succeeded).map((run) => run.at)].flat();
  // Where the last Job has been removed, the CronJob's own status still tells how it went.
  const isLastJobGone =
    scheduledAt !== undefined && scheduledAt > (last?.at ?? 0) && arrayAt(status, 'active').length === 0;
  return {
    namespace,
    name,
    isSuspended: at(spec, 'suspend') === true,
    createdAt: parseTime(at(metadata, 'creationTimestamp')) ?? 0,
    lastSuccessAt: successes.length > 0 ? Math.max(...successes) : undefined,
    lastRun: isLastJobGone
      ? { at: scheduledAt, succeeded: (recordedSuccessAt ?? 0) >= scheduledAt }
      : last && { ...last, message: message ?? last.message },
  };
}

function isOwnedBy(cronJob: string, { metadata }: JsonObject): boolean {
  return arrayAt(metadata, 'ownerReferences').some(
    (owner) => at(owner, 'kind') === 'CronJob' && at(owner, 'name') === cronJob,
  );
}

/** Undefined for a Job that has not ended. */
function runOf({ metadata, status }: JsonObject): CronJobState['lastRun'] {
  const end = arrayAt(status, 'conditions').find(
    (condition) =>
      ['Complete', 'Failed'].includes(stringAt(condition, 'type') ?? '') && at(condition, 'status') === 'True',
  );
  if (!end) return undefined;
  const succeeded = at(end, 'type') === 'Complete';
  return {
    at: parseTime(at(end, 'lastTransitionTime')) ?? parseTime(at(metadata, 'creationTimestamp')) ?? 0,
    succeeded,
    job: stringAt(metadata, 'name'),
    message: succeeded ? undefined : stringAt(end, 'message'),
  };
}

/** A run that was killed has left no message, and the kubelet's reason, such as OOMKilled, is all there is. */
function terminationMessageOf({ status }: JsonObject): string | undefined {
  const ends = arrayAt(status, 'containerStatuses').map((container) => objectAt(container, 'state', 'terminated'));
  const failure = ends.find(({ exitCode }) => exitCode !== undefined && exitCode !== 0);
  return ends.flatMap((end) => stringAt(end, 'message') ?? [])[0]?.trim() ?? stringAt(failure, 'reason');
}
