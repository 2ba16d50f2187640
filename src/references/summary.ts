import { keepSettingsIn, LAST_APPLIED_ANNOTATION, type KeepSettings } from '../model/metadata.ts';
import { configKindOf, groupKindOf, idOf, isBuiltIn, resourceOf, type GroupKind } from '../model/names.ts';
import type { Deployer, Referrer } from '../model/snapshot.ts';
import { copyingOf, type Copying } from '../tools/copiers.ts';
import { inventoryIn } from '../tools/inventories.ts';
import { isHelmRelease, managerOf } from '../tools/markers.ts';
import type { SidecarSettings } from '../tools/sidecar.ts';
import { arrayAt, at, formatPath, numberAt, objectAt, stringAt, type JsonObject } from '../util/json.ts';
import { decodeData, UNDECODED_RELEASE, unpackRelease } from './encoded-data.ts';
import { knownKind, typedNamesIn, type TypedName } from './known-kinds.ts';
import { labelConsumersIn, type FoundConsumer } from './label-consumers.ts';
import { mentionsInInventory, possibleMentionsIn, type PossibleMention, type PossibleMentions } from './mentions.ts';

/** What an object says besides names. */
export interface Details {
  referrer: Referrer;
  labelConsumers: FoundConsumer[];
  historyLimit?: number;
  /** Of a workload, and of its pod template. */
  labelKeys?: readonly string[];
  /** Of a pod: the id of the ControllerRevision that it was made from. */
  runsOn?: string;
  /** Of an admission policy. */
  paramKind?: string;
  deployer?: Deployer;
  /** Of a Namespace. */
  keepSettings?: KeepSettings;
  /** Why a part of the object could not be searched. */
  problem?: string;
}

/** An object cut down to what may bear on a plan. It is made without knowing which objects exist. */
export interface Summary extends PossibleMentions {
  details: Details;
  typedNames: TypedName[];
  copying?: Copying;
}

const LAST_APPLIED = formatPath(['metadata', 'annotations', LAST_APPLIED_ANNOTATION]);
const NO_SETTINGS: SidecarSettings = new Map();

/** `endings` is a pattern for the places in a text where a generated name may end. */
export function summarize(type: GroupKind, object: JsonObject, endings: RegExp, settings = NO_SETTINGS): Summary {
  const known = knownKind(type);
  const referrer = referrerOf(type, object, known.role ?? 'other');
  const typedNames = typedNamesIn(object, known);
  const configKind = configKindOf(type);
  const release = configKind && isHelmRelease(object) ? unpackRelease(configKind, object) : undefined;
  const searched = configKind ? decodeData(configKind, object, release) : object;
  const inventory = release ? { listedAt: 'data' } : inventoryIn(object, referrer);
  const found = inventory ? mentionsInInventory(searched, inventory, endings) : possibleMentionsIn(searched, endings);

  // A typed field, and its echo in last-applied, says exactly what it names; as a mention it would name more.
  const isTyped = ({ text, field, qualifier }: PossibleMention): boolean =>
    typedNames.some(
      (typed) => typed.name === text && (typed.field === field || (field === LAST_APPLIED && !qualifier)),
    );
  const isOwnName = ({ text, field, qualifier }: PossibleMention): boolean =>
    configKind !== undefined && text === referrer.name && field.startsWith('metadata.annotations') && !qualifier;
  const mentions = found.mentions.filter((mention) => !isTyped(mention) && !isOwnName(mention));
  const { podSpec } = known;
  const details: Details = {
    referrer,
    labelConsumers: labelConsumersIn(object, referrer, podSpec && at(object, ...podSpec), settings),
    labelKeys: podSpec && !referrer.owner ? labelKeysOf(object, podSpec) : undefined,
    runsOn: revisionOfPod(object, referrer),
    historyLimit: numberAt(object, 'spec', 'revisionHistoryLimit'),
    paramKind: stringAt(object, 'spec', 'paramKind', 'kind'),
    deployer: inventory?.deployer && {
      ...inventory.deployer,
      id: referrer.id,
      type: { group: type.group, kind: type.kind },
    },
    keepSettings: type.kind === 'Namespace' && !type.group ? keepSettingsIn(objectAt(object, 'metadata')) : undefined,
    problem: release && !release.json ? UNDECODED_RELEASE : found.problem,
  };
  return { details, typedNames, mentions, namespaces: found.namespaces, copying: configKind && copyingOf(object) };
}

function labelKeysOf(workload: JsonObject, podSpec: readonly string[]): string[] | undefined {
  const template = at(workload, ...podSpec.slice(0, -1));
  const keys = [workload, template].flatMap((each) => Object.keys(objectAt(each, 'metadata', 'labels')));
  return keys.length > 0 ? keys : undefined;
}

function referrerOf(type: GroupKind & { resource?: string }, object: JsonObject, role: Referrer['role']): Referrer {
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
function revisionOfPod(pod: JsonObject, { role, namespace, owner, finished }: Referrer): string | undefined {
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
