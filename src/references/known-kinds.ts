import type { V1Ingress, V1ServiceAccount } from '@kubernetes/client-node';
import { qualifiedKind, type ConfigKind, type GroupKind } from '../model/names.ts';
import type { Referrer } from '../model/snapshot.ts';
import { PERSISTENT_VOLUME_FIELDS, secret, under, type FieldPattern } from './field-patterns.ts';

export interface KnownKind {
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
