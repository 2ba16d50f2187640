import { resourceName, type Resource } from '../cluster/api/list.ts';
import { groupKindOf, idOf, qualifiedKind, type GroupKind } from '../model/names.ts';
import type { Unchecked } from '../model/snapshot.ts';
import { knownKind } from '../references/known-kinds.ts';
import { objectAt, stringAt, type JsonObject } from '../util/json.ts';

/** The built-in `view` role can list them all. */
export const REQUIRED_SOURCES: readonly Resource[] = (
  [
    ['', 'ConfigMap', 'configmaps'],
    ['', 'Pod', 'pods'],
    ['apps', 'Deployment', 'deployments'],
    ['apps', 'ReplicaSet', 'replicasets'],
    ['apps', 'DaemonSet', 'daemonsets'],
    ['apps', 'StatefulSet', 'statefulsets'],
    ['apps', 'ControllerRevision', 'controllerrevisions'],
    ['', 'ReplicationController', 'replicationcontrollers'],
    ['batch', 'Job', 'jobs'],
    ['batch', 'CronJob', 'cronjobs'],
    ['', 'ServiceAccount', 'serviceaccounts'],
    ['networking.k8s.io', 'Ingress', 'ingresses'],
  ] as const
).map(([group, kind, resource]) => ({ group, kind, resource, versions: ['v1'], namespaced: true }));

/** `Kind.group`, or a group that has no other kinds: these describe objects without using them. */
const IGNORED = new Set([
  'Event',
  'ComponentStatus',
  'events.k8s.io',
  'metrics.k8s.io',
  'custom.metrics.k8s.io',
  'external.metrics.k8s.io',
  'wgpolicyk8s.io',
  'openreports.io',
  'reports.kyverno.io',
  'status.gatekeeper.sh',
  'Result.core.k8sgpt.ai',
  'Report.apps.projectsveltos.io',
  'spdx.softwarecomposition.kubescape.io',
  'packages.operators.coreos.com',
  // Its list is no list, but the answer to whether one may ask for a project.
  'ProjectRequest.project.openshift.io',
]);

/** These groups also have kinds that do use objects, such as the operator's own settings. */
const REPORTS = /Reports?\.(kyverno\.io|aquasecurity\.github\.io)$/;

export function isIgnored(groupOrQualifiedKind: string): boolean {
  return IGNORED.has(groupOrQualifiedKind) || REPORTS.test(groupOrQualifiedKind);
}

export function isRequired(resource: Resource): boolean {
  return REQUIRED_SOURCES.some((required) => resourceName(required) === resourceName(resource));
}

/** Whether a `--skip-source` value, `RESOURCE.GROUP` or `GROUP`, covers a kind. */
export function covers(skip: string, resource: { resource: string; group: string }): boolean {
  return skip === resource.group || skip === resourceName(resource);
}

export function skippedSource(source: string, flag = '--skip-source'): Unchecked {
  return { source, message: `left out by ${flag}`, skipped: true };
}

export const POD_SPEC_SOURCES = REQUIRED_SOURCES.filter((source) => knownKind(source).podSpec);

/** The message of a kind that is unchecked because no object of it was saved. */
export const NOT_IN_INPUT = 'the input has none';

const NAMESPACED_KINDS = new Set([...REQUIRED_SOURCES.map(qualifiedKind), 'Secret']);

/** Of any other kind, only the cluster can tell. */
export function isSurelyNamespaced(type: GroupKind): boolean {
  return NAMESPACED_KINDS.has(qualifiedKind(type));
}

export interface Placed {
  id: string;
  type: GroupKind;
  namespace: string;
  object: JsonObject;
}

/** Any other kind without a namespace is taken for cluster-scoped, so that what it names counts everywhere. */
export function placed(object: JsonObject, defaultNamespace: string): Placed {
  const type = groupKindOf(object);
  const namespace = stringAt(object, 'metadata', 'namespace') ?? (isSurelyNamespaced(type) ? defaultNamespace : '');
  const id = idOf({ ...type, namespace, name: stringAt(object, 'metadata', 'name') ?? '' });
  return { id, type, namespace, object: { ...object, metadata: { ...objectAt(object, 'metadata'), namespace } } };
}
