import { groupKindOf, idOf, isBuiltIn, resourceOf, type GroupKind } from '../model/names.ts';
import type { Referrer } from '../model/snapshot.ts';
import { managerOf } from '../tools/markers.ts';
import { arrayAt, at, numberAt, objectAt, stringAt, type JsonObject } from '../util/json.ts';

export function referrerOf(
  type: GroupKind & { resource?: string },
  object: JsonObject,
  role: Referrer['role'],
): Referrer {
  const { group, kind } = type;
  const namespace = stringAt(object, 'metadata', 'namespace') ?? '';
  const name = stringAt(object, 'metadata', 'name') ?? '';
  const controller =
    role === 'pod' || role === 'history'
      ? arrayAt(object, 'metadata', 'ownerReferences').find((owner) => at(owner, 'controller') === true)
      : undefined;
  const owner = controller
    ? { ...groupKindOf(controller), namespace, name: stringAt(controller, 'name') ?? '' }
    : undefined;
  return {
    id: idOf({ group, kind, namespace, name }),
    group,
    kind,
    namespace,
    name,
    role,
    owner,
    revision: role === 'history' ? revisionOf(object) : undefined,
    live: kind === 'ReplicaSet' && hasReplicas(object),
    finished: role === 'pod' ? isFinishedPod(object) : kind === 'Job' && isFinishedJob(object),
    managedBy: managerOf(objectAt(object, 'metadata')),
    source: isBuiltIn(type) ? undefined : `${type.resource ?? resourceOf(kind)}.${group}`,
  };
}

/** A StatefulSet's pods have the revision's name as a label, and a DaemonSet's only its ending. */
export function revisionOfPod(pod: JsonObject, { role, namespace, owner, finished }: Referrer): string | undefined {
  const label =
    role === 'pod' && !finished ? stringAt(pod, 'metadata', 'labels', 'controller-revision-hash') : undefined;
  if (label === undefined || !owner) return undefined;
  const name = label.startsWith(`${owner.name}-`) ? label : `${owner.name}-${label}`;
  return idOf({ group: 'apps', kind: 'ControllerRevision', namespace, name });
}

function hasReplicas(replicaSet: JsonObject): boolean {
  return (numberAt(replicaSet, 'spec', 'replicas') ?? 1) > 0 || (numberAt(replicaSet, 'status', 'replicas') ?? 0) > 0;
}

function revisionOf(history: JsonObject): number | undefined {
  const annotations = at(history, 'metadata', 'annotations');
  return (
    numberAt(history, 'revision') ??
    numberAt(annotations, 'deployment.kubernetes.io/revision') ??
    numberAt(annotations, 'rollout.argoproj.io/revision')
  );
}

function isFinishedPod(pod: JsonObject): boolean {
  const phase = stringAt(pod, 'status', 'phase');
  return phase === 'Succeeded' || phase === 'Failed';
}

function isFinishedJob(job: JsonObject): boolean {
  return arrayAt(job, 'status', 'conditions').some(
    (condition) =>
      ['Complete', 'Failed'].includes(stringAt(condition, 'type') ?? '') && at(condition, 'status') === 'True',
  );
}
