import { arrayAt, at, type JsonObject } from '../util/json.ts';
import { qualifiedKind, type ConfigKind, type GroupKind, type Referrer } from './model.ts';

/** A path to a name, where `*` stands for every item or key, and the kind of object that it names. */
export type FieldPattern = readonly [path: readonly string[], kind?: ConfigKind];

export interface KnownKind {
  role?: Referrer['role'];
  podSpec?: readonly string[];
  fields?: readonly FieldPattern[];
  /** The part that is searched for mentions, where the rest lists objects that are not in use. */
  searched?: (object: JsonObject) => JsonObject;
}

const configMap = (path: string): FieldPattern => [path.split('.'), 'ConfigMap'];
const secret = (path: string): FieldPattern => [path.split('.'), 'Secret'];

export const POD_SPEC_FIELDS: readonly FieldPattern[] = [
  ...['containers', 'initContainers', 'ephemeralContainers'].flatMap((list) => [
    configMap(`${list}.*.env.*.valueFrom.configMapKeyRef.name`),
    secret(`${list}.*.env.*.valueFrom.secretKeyRef.name`),
    configMap(`${list}.*.envFrom.*.configMapRef.name`),
    secret(`${list}.*.envFrom.*.secretRef.name`),
  ]),
  secret('imagePullSecrets.*.name'),
  configMap('volumes.*.configMap.name'),
  secret('volumes.*.secret.secretName'),
  configMap('volumes.*.projected.sources.*.configMap.name'),
  secret('volumes.*.projected.sources.*.secret.name'),
  secret('volumes.*.azureFile.secretName'),
  secret('volumes.*.csi.nodePublishSecretRef.name'),
  // cephfs, cinder, flexVolume, iscsi, rbd, scaleIO and storageos
  secret('volumes.*.*.secretRef.name'),
];

const persistentVolumeFields = (spec: string): FieldPattern[] => [
  secret(`${spec}.*.secretRef.name`),
  secret(`${spec}.azureFile.secretName`),
  ...['controllerPublish', 'controllerExpand', 'nodeStage', 'nodePublish', 'nodeExpand'].map((step) =>
    secret(`${spec}.csi.${step}SecretRef.name`),
  ),
];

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
    ServiceAccount: { fields: [secret('secrets.*.name'), secret('imagePullSecrets.*.name')] },
    'Ingress.networking.k8s.io': {
      fields: [
        secret('spec.tls.*.secretName'),
        ...nginxAnnotations('Secret', ['auth-secret', 'auth-tls-secret', 'proxy-ssl-secret']),
        ...nginxAnnotations('ConfigMap', ['auth-proxy-set-headers', 'custom-headers', 'fastcgi-params-configmap']),
      ],
    },
    'IngressClass.networking.k8s.io': { fields: [[['spec', 'parameters', 'name']]] },
    PersistentVolume: { fields: persistentVolumeFields('spec') },
    'VolumeAttachment.storage.k8s.io': { fields: persistentVolumeFields('spec.source.inlineVolumeSpec') },
    'StorageClass.storage.k8s.io': { fields: [[['parameters', '*']]] },
    'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io': POLICY_BINDING,
    'MutatingAdmissionPolicyBinding.admissionregistration.k8s.io': POLICY_BINDING,
    'Application.argoproj.io': {
      searched: (application) => ({
        spec: application.spec,
        status: {
          resources: arrayAt(application, 'status', 'resources').map((resource) =>
            at(resource, 'requiresPruning') === true ? null : resource,
          ),
        },
      }),
    },
  } satisfies Record<string, KnownKind>),
);

/** A kind without an entry is still searched for mentions. */
export function knownKind(type: GroupKind): KnownKind {
  return KNOWN_KINDS.get(qualifiedKind(type)) ?? {};
}
