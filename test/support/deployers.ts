// Argo CD's and Flux's own objects, and what they deploy, as those tools write them.
import { config, MANAGED, nameOf, object } from '../../harness/objects.ts';

export const writtenBy = (manager, time = '2025-01-01T00:00:00Z', fields = { 'f:data': {} }, operation = 'Update') => ({
  manager,
  operation,
  time,
  fieldsV1: fields,
});

export function fromArgo(kind, namespace, name, app = 'shop', options = {}) {
  const annotations = { 'argocd.argoproj.io/tracking-id': `${app}:/${kind}:${namespace}/${name}` };
  return config(kind, namespace, name, {
    ...options,
    metadata: { annotations, managedFields: [writtenBy('argocd-controller')] },
  });
}

export const entryFor = ({ kind, metadata: { namespace, name } }, fields) => ({
  version: 'v1',
  kind,
  namespace,
  name,
  ...fields,
});

/** Settled, under auto-sync. */
export function application(synced, surplus, name = 'shop') {
  return object('argoproj.io/v1alpha1', 'Application', 'argocd', name, {
    spec: { destination: { server: 'https://kubernetes.default.svc' }, syncPolicy: { automated: {} } },
    status: {
      sync: { status: 'Synced' },
      resources: [
        ...synced.map((each) => entryFor(each, { status: 'Synced' })),
        ...surplus.map((each) => entryFor(each, { status: 'OutOfSync', requiresPruning: true })),
      ],
      operationState: {
        phase: 'Succeeded',
        operation: { initiatedBy: { automated: true } },
        syncResult: {
          resources: [
            ...synced.map((each) => entryFor(each, { status: 'Synced' })),
            ...surplus.map((each) => entryFor(each, { status: 'PruneSkipped' })),
          ],
        },
      },
    },
  });
}

export function fromFlux(kind, namespace, name) {
  const labels = {
    ...MANAGED,
    'kustomize.toolkit.fluxcd.io/name': 'apps',
    'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
  };
  return config(kind, namespace, name, {
    labels,
    metadata: { managedFields: [writtenBy('kustomize-controller', undefined, undefined, 'Apply')] },
  });
}

/** Ready at its current generation. */
export function kustomization(inventory) {
  const entries = inventory.map((each) => ({
    id: `${each.metadata.namespace}_${nameOf(each)}__${each.kind}`,
    v: 'v1',
  }));
  return object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'flux-system', 'apps', {
    metadata: { generation: 3 },
    spec: { prune: true },
    status: {
      observedGeneration: 3,
      conditions: [{ type: 'Ready', status: 'True', observedGeneration: 3 }],
      inventory: { entries },
    },
  });
}
