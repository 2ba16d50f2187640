import type { CoreV1Event } from '@kubernetes/client-node';
import { CONFIG_KINDS, type ConfigName } from '../../model/names.ts';
import type { SweepResult } from '../../model/outcome.ts';
import type { Plan, Policy } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { groupBy } from '../../util/collections.ts';
import { messageOf } from '../../util/failure.ts';
import { at, stringAt, type JsonObject } from '../../util/json.ts';
import { count, formatTime, parseTime, someOf } from '../../util/text.ts';
import { sideBySide } from '../../util/waiting.ts';
import type { Client } from '../http/client.ts';
import { RequestError } from '../http/request-error.ts';
import { collectionPath, coreResource } from './list.ts';
import { listIn } from './namespaces.ts';

const REASON = 'ConfigPruned';
const RUN_ANNOTATION = 'cfg-gc/run';
const IN_CLUSTER_ANNOTATION = 'cfg-gc/backup-in-cluster';

async function record(
  client: Client,
  { kind, namespace, name, uid }: Generated,
  reason: string,
  message: string,
  annotations?: Record<string, string>,
): Promise<void> {
  const now = Math.floor(client.now() / 1000) * 1000;
  const body = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: {
      namespace,
      name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${crypto.randomUUID().slice(-12)}`,
      annotations,
    },
    involvedObject: { apiVersion: 'v1', kind, namespace, name, uid },
    type: 'Normal',
    reason,
    message,
    source: { component: 'cfg-gc' },
    count: 1,
    firstTimestamp: new Date(now),
    lastTimestamp: new Date(now),
  } satisfies CoreV1Event;
  await client
    .json({ method: 'POST', path: collectionPath(coreResource('Event'), 'v1', namespace), body }, 'Event')
    .catch((error: unknown) => {
      // From our own attempt, whose response was lost.
      if (!(error instanceof RequestError && error.alreadyExists)) throw error;
    });
}

export interface PrunedRecord {
  object: ConfigName;
  at?: number;
  run?: string;
  isInCluster?: boolean;
}

/** What our Events say was deleted in these namespaces, newest first, as far as they can be listed. */
export async function readPrunedEvents(
  client: Client,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<PrunedRecord[]> {
  const options = { namespaces, fieldSelector: `reason=${REASON}`, signal };
  try {
    const { results } = await listIn(client, coreResource('Event'), options, prunedIn);
    return results.flat().sort((a, b) => (b.at ?? 0) - (a.at ?? 0));
  } catch (error) {
    if (error instanceof RequestError) return [];
    throw error;
  }
}

function prunedIn(event: JsonObject): PrunedRecord[] {
  const kind = CONFIG_KINDS.find((each) => each === at(event, 'involvedObject', 'kind'));
  const namespace = stringAt(event, 'metadata', 'namespace');
  if (event.reason !== REASON || !kind || !namespace) return [];
  const names = stringAt(event, 'message')?.split(': ')[1]?.split(', ') ?? [];
  const run = stringAt(event, 'metadata', 'annotations', RUN_ANNOTATION);
  const isInCluster = at(event, 'metadata', 'annotations', IN_CLUSTER_ANNOTATION) === 'true';
  const time = parseTime(event.lastTimestamp);
  return names.map((name) => ({ object: { kind, namespace, name }, at: time, run, isInCluster }));
}

// The Events of `--events`: one for each family that lost members, and one for each in which objects were marked.

/** Gives a warning if a namespace refused one. Such a namespace costs no other its Events. */
export async function recordEvents(
  { verdicts }: Plan,
  { outcomes, backup }: SweepResult,
  { grace, minAge }: Policy,
  client: Client,
): Promise<string[]> {
  const changed = verdicts.filter(({ object }) => outcomes.has(object.id));
  const listOf = (objects: readonly Generated[]): string => objects.map(({ name }) => name).join(', ');
  // Without --grace, only a deploy that cannot be followed makes a run mark, and --min-age is then the wait.
  const due = formatTime(Math.ceil((client.now() + (typeof grace === 'number' ? grace : minAge)) / 1000) * 1000);
  const errors = new Map<string, string>();
  await sideBySide(groupBy(changed, ({ family }) => family).keys(), async ({ members }) => {
    const having = (code: string): typeof members => members.filter(({ id }) => outcomes.get(id)?.code === code);
    const [deleted, marked] = [having('deleted'), having('marked')];
    // `kubectl describe` shows an Event at the object that it is about, so that is one which stays.
    const subject = members.find((object) => !deleted.includes(object)) ?? members[0];
    if (!subject || errors.has(subject.namespace)) return;
    try {
      if (deleted.length > 0) {
        const what = `${count(deleted.length, `unused ${subject.kind}`)}${backup ? ` (backup ${backup.run})` : ''}`;
        const isInCluster = backup?.namespaces.includes(subject.namespace);
        const annotations = backup && {
          [RUN_ANNOTATION]: backup.run,
          ...(isInCluster && { [IN_CLUSTER_ANNOTATION]: 'true' }),
        };
        await record(client, subject, REASON, `Deleted ${what}: ${listOf(deleted)}`, annotations);
      }
      if (marked.length > 0) {
        const what = `${count(marked.length, `unused ${subject.kind}`)}, due to be deleted from ${due}`;
        await record(client, subject, 'ConfigUnused', `Marked ${what}: ${listOf(marked)}`);
      }
    } catch (error) {
      errors.set(subject.namespace, messageOf(error));
    }
  });
  const [cause] = errors.values();
  if (cause === undefined) return [];
  const place = someOf([...errors.keys()].sort(), 3);
  return [`cannot record Events in namespace ${place}: ${cause}. That needs permission to create events.`];
}
