import type { V1Ingress, V1PersistentVolumeSpec, V1PodSpec, V1ServiceAccount } from '@kubernetes/client-node';
import { qualifiedKind, type ConfigKind, type GroupKind } from '../model/names.ts';
import type { Reference, Referrer } from '../model/snapshot.ts';
import { at, formatPath, isObject, type FieldPath, type JsonObject } from '../util/json.ts';

/** A path to a name, where `*` stands for every item or key, and the kind of object that it names. */
type FieldPattern = readonly [path: readonly string[], kind?: ConfigKind];

/** Every path from one of Kubernetes' own types to a string, so that the compiler finds a mistyped one. */
type PathIn<T> = T extends string
  ? ''
  : T extends (infer Item)[]
    ? `.*${PathIn<Item>}`
    : {
        [Key in Exclude<keyof T & string, 'metadata'>]: NonNullable<T[Key]> extends number | boolean | Date
          ? never
          : `.${Key}${PathIn<NonNullable<T[Key]>>}`;
      }[Exclude<keyof T & string, 'metadata'>];

const steps = (path: string): string[] => path.split('.').slice(1);

const configMap = <T>(path: PathIn<T> & string): FieldPattern => [steps(path), 'ConfigMap'];
const secret = <T>(path: PathIn<T> & string): FieldPattern => [steps(path), 'Secret'];

function under(root: readonly string[], patterns: readonly FieldPattern[]): FieldPattern[] {
  return patterns.map(([path, kind]) => [[...root, ...path], kind]);
}

const CONTAINER_LISTS = ['containers', 'initContainers', 'ephemeralContainers'] as const;
const VOLUME_TYPES = ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'] as const;
const CSI_STEPS = ['controllerPublish', 'controllerExpand', 'nodeStage', 'nodePublish', 'nodeExpand'] as const;

const POD_SPEC_FIELDS: readonly FieldPattern[] = [
  ...CONTAINER_LISTS.flatMap((list) => [
    configMap<V1PodSpec>(`.${list}.*.env.*.valueFrom.configMapKeyRef.name`),
    secret<V1PodSpec>(`.${list}.*.env.*.valueFrom.secretKeyRef.name`),
    configMap<V1PodSpec>(`.${list}.*.envFrom.*.configMapRef.name`),
    secret<V1PodSpec>(`.${list}.*.envFrom.*.secretRef.name`),
  ]),
  secret<V1PodSpec>('.imagePullSecrets.*.name'),
  configMap<V1PodSpec>('.volumes.*.configMap.name'),
  secret<V1PodSpec>('.volumes.*.secret.secretName'),
  configMap<V1PodSpec>('.volumes.*.projected.sources.*.configMap.name'),
  secret<V1PodSpec>('.volumes.*.projected.sources.*.secret.name'),
  secret<V1PodSpec>('.volumes.*.azureFile.secretName'),
  secret<V1PodSpec>('.volumes.*.csi.nodePublishSecretRef.name'),
  ...VOLUME_TYPES.map((type) => secret<V1PodSpec>(`.volumes.*.${type}.secretRef.name`)),
];

const PERSISTENT_VOLUME_FIELDS: readonly FieldPattern[] = [
  secret<V1PersistentVolumeSpec>('.azureFile.secretName'),
  ...VOLUME_TYPES.map((type) => secret<V1PersistentVolumeSpec>(`.${type}.secretRef.name`)),
  ...CSI_STEPS.map((step) => secret<V1PersistentVolumeSpec>(`.csi.${step}SecretRef.name`)),
];

interface KnownKind {
  role?: Referrer['role'];
  podSpec?: readonly string[];
  fields?: readonly FieldPattern[];
}

const nginxAnnotations = (kind: ConfigKind, names: string[]): FieldPattern[] =>
  names.map((name) => [['metadata', 'annotations', `nginx.ingress.kubernetes.io/${name}`], kind]);

const TEMPLATE = ['spec', 'template', 'spec'];
const WORKLOAD: KnownKind = { role: 'workload', podSpec: TEMPLATE };
const POLICY_BINDING: KnownKind = { fields: [[['spec', 'paramRef', 'name']]] };

const KNOWN_KINDS = new Map<string, KnownKind>(
  Object.entries({
    Pod: { role: 'pod', podSpec: ['spec'] },
    'Deployment.apps': WORKLOAD,
    'DaemonSet.apps': WORKLOAD,
    'StatefulSet.apps': WORKLOAD,
    'Rollout.argoproj.io': WORKLOAD,
    'ReplicaSet.apps': { role: 'history', podSpec: TEMPLATE },
    'ControllerRevision.apps': { role: 'history', podSpec: ['data', ...TEMPLATE] },
    ReplicationController: { podSpec: TEMPLATE },
    'Job.batch': { podSpec: TEMPLATE },
    'CronJob.batch': { podSpec: ['spec', 'jobTemplate', ...TEMPLATE] },
    PodTemplate: { podSpec: ['template', 'spec'] },
    ServiceAccount: {
      fields: [secret<V1ServiceAccount>('.secrets.*.name'), secret<V1ServiceAccount>('.imagePullSecrets.*.name')],
    },
    'Ingress.networking.k8s.io': {
      fields: [
        secret<V1Ingress>('.spec.tls.*.secretName'),
        ...nginxAnnotations('Secret', ['auth-secret', 'auth-tls-secret', 'proxy-ssl-secret']),
        ...nginxAnnotations('ConfigMap', ['auth-proxy-set-headers', 'custom-headers', 'fastcgi-params-configmap']),
      ],
    },
    'IngressClass.networking.k8s.io': { fields: [[['spec', 'parameters', 'name']]] },
    PersistentVolume: { fields: under(['spec'], PERSISTENT_VOLUME_FIELDS) },
    'VolumeAttachment.storage.k8s.io': {
      fields: under(['spec', 'source', 'inlineVolumeSpec'], PERSISTENT_VOLUME_FIELDS),
    },
    'StorageClass.storage.k8s.io': { fields: [[['parameters', '*']]] },
    'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io': POLICY_BINDING,
    'MutatingAdmissionPolicyBinding.admissionregistration.k8s.io': POLICY_BINDING,
  } satisfies Record<string, KnownKind>),
);

/** A kind without an entry is still searched for mentions. */
export function knownKind(type: GroupKind): KnownKind {
  return KNOWN_KINDS.get(qualifiedKind(type)) ?? {};
}

/** A name in a field that is known to hold one. */
export interface TypedName extends Pick<Reference, 'field' | 'via' | 'optional'> {
  name: string;
  /** Absent where the field may name either kind. */
  kind?: ConfigKind;
  /** Given only by a value that reads `namespace/name`. */
  namespace?: string;
}

export function typedNamesIn(object: JsonObject, known: KnownKind): TypedName[] {
  const names: TypedName[] = [];
  const collect = (root: readonly string[], patterns: readonly FieldPattern[], via: Reference['via']): void => {
    const start = at(object, ...root);
    const path: FieldPath = [...root];
    for (const [pattern, kind] of patterns) {
      if (pattern[0] !== '*' && at(start, pattern[0] ?? '') === undefined) continue;
      visit(start, undefined, pattern, 0, path, (text, holder) => {
        // Annotations may read `namespace/name`; a pod spec never leaves its namespace.
        const slash = via === 'field' ? text.indexOf('/') : -1;
        const namespace = slash > 0 ? text.slice(0, slash) : undefined;
        const optional = at(holder, 'optional') === true;
        names.push({ kind, namespace, name: text.slice(slash + 1), field: formatPath(path), via, optional });
      });
    }
  };
  if (known.podSpec) collect(known.podSpec, POD_SPEC_FIELDS, 'pod-spec');
  if (known.fields) collect([], known.fields, 'field');
  return names;
}

function visit(
  value: unknown,
  holder: unknown,
  pattern: readonly string[],
  depth: number,
  path: FieldPath,
  found: (text: string, holder: unknown) => void,
): void {
  const step = pattern[depth];
  if (step === undefined) {
    if (typeof value === 'string' && value !== '') found(value, holder);
    return;
  }
  if (typeof value !== 'object' || value === null) return;
  const descend = (child: unknown, key: string | number): void => {
    if (child === undefined) return;
    path.push(key);
    visit(child, value, pattern, depth + 1, path, found);
    path.pop();
  };
  if (!isObject(value)) {
    if (step === '*' && Array.isArray(value)) value.forEach(descend);
  } else if (step === '*') {
    for (const key of Object.keys(value)) descend(value[key], key);
  } else {
    descend(value[step], step);
  }
}
