// Builders for Kubernetes objects.
export const MANAGED = { 'cfg-gc/managed': 'true' };

/** A name in kustomize's alphabet. Higher revisions also sort higher. */
export function revisionName(base, revision) {
  return `${base}-${String(revision)
    .padStart(10, '0')
    .replace(/\d/g, (digit) => '2456789bcd'[digit])}`;
}

export const nameOf = (object) => object.metadata.name;
export const namesOf = (objects) => objects.map(nameOf).sort();
export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
export const base64 = (text) => Buffer.from(text).toString('base64');

export function object(apiVersion, kind, namespace, name, { metadata, ...rest } = {}) {
  return { apiVersion, kind, metadata: { namespace, name, ...metadata }, ...rest };
}

export function config(kind, namespace, name, { labels = MANAGED, value = 'some value', metadata, ...rest } = {}) {
  const data = { key: kind === 'Secret' ? base64(value) : value };
  return object('v1', kind, namespace, name, { metadata: { labels, ...metadata }, data, ...rest });
}

/** Oldest first. */
export function family(kind, namespace, base, size, options) {
  return range(1, size).map((revision) => config(kind, namespace, revisionName(base, revision), options));
}

export function podSpec(uses = [], { container, ...rest } = {}) {
  const envFrom = uses.map((each) => ({
    [each.kind === 'Secret' ? 'secretRef' : 'configMapRef']: { name: nameOf(each) },
  }));
  return { containers: [{ name: 'app', image: 'app', ...(envFrom.length > 0 && { envFrom }), ...container }], ...rest };
}

export function pod(namespace, name, spec) {
  return object('v1', 'Pod', namespace, name, { spec });
}

export function workload(kind, namespace, name, spec, { limit = 0, replicas = 0, ...rest } = {}) {
  const labels = { app: name };
  return object('apps/v1', kind, namespace, name, {
    spec: {
      ...(kind !== 'ReplicaSet' && limit !== null && { revisionHistoryLimit: limit }),
      ...(kind !== 'DaemonSet' && { replicas }),
      ...(kind === 'StatefulSet' && { serviceName: name }),
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
      ...rest,
    },
  });
}

export function deployment(namespace, name, uses, options) {
  return workload('Deployment', namespace, name, podSpec(uses), options);
}

/** A ReplicaSet as the controller of `owner` would leave it. */
export function history(owner, revision, uses, annotation = 'deployment.kubernetes.io/revision') {
  const { apiVersion, kind, metadata } = owner;
  const replicaSet = workload('ReplicaSet', metadata.namespace, `${metadata.name}-r${revision}`, podSpec(uses));
  replicaSet.metadata.annotations = { [annotation]: String(revision) };
  replicaSet.metadata.ownerReferences = [
    { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? 'uid', controller: true },
  ];
  return replicaSet;
}

export function customResourceDefinition(apiVersion, kind, plural, { scope = 'Namespaced', ...rest } = {}) {
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', undefined, `${plural}.${group}`, {
    spec: { group, scope, names: { kind, plural }, versions: [{ name, served: true, storage: true, schema }], ...rest },
  });
}

export function roleBinding(namespace, clusterRole, user) {
  const apiGroup = 'rbac.authorization.k8s.io';
  return object(`${apiGroup}/v1`, 'RoleBinding', namespace, `${user}-${clusterRole}`, {
    roleRef: { apiGroup, kind: 'ClusterRole', name: clusterRole },
    subjects: [{ apiGroup, kind: 'User', name: user }],
  });
}
