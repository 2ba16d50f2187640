// Argo CD's Applications are most of the bytes, and each of their entries has to be read.
import assert from 'node:assert/strict';
import pMap from 'p-map';
import { ARGO_API, ARGO_NAMESPACE } from '../../../harness/argo-cd.js';
import { pathOf } from '../../../harness/api.js';
import { installKind } from '../../../harness/custom-kinds.js';
import { deployment, family, object, range } from '../../../harness/objects.ts';
import { curl, plugin, THREE_LISTS } from '../contenders.js';
import { createNamespaces } from '../fill.js';
import { garbageIn, idsOf } from '../garbage.js';
import { compare } from '../measure.js';
import { amount, memory, report, timeOver } from '../report.js';
import { scaled } from '../scale.js';

const ENTRIES = 100;
const APPS_PER_NAMESPACE = 10;
const OTHER_KINDS = [
  { version: 'v1', kind: 'Service' },
  { version: 'v1', kind: 'ServiceAccount' },
  { version: 'v1', kind: 'ConfigMap' },
  { group: 'rbac.authorization.k8s.io', version: 'v1', kind: 'RoleBinding' },
  { group: 'networking.k8s.io', version: 'v1', kind: 'NetworkPolicy' },
];

/** As Argo CD 3 leaves it after an automated sync: every entry is in the result of that sync as well. */
function application(namespace, name, wanted, unwanted) {
  const entryOf = ({ kind, metadata }) => ({ version: 'v1', kind, namespace, name: metadata.name });
  const others = range(1, ENTRIES - wanted.length - unwanted.length).map((number) => ({
    ...OTHER_KINDS[number % OTHER_KINDS.length],
    namespace,
    name: `${name}-part-${number}`,
  }));
  const [synced, extra] = [[...wanted.map(entryOf), ...others], unwanted.map(entryOf)];
  const result = (status, message) => (entry) => ({
    group: '',
    ...entry,
    status,
    message: message(entry),
    hookPhase: 'Succeeded',
    syncPhase: 'Sync',
  });
  const revision = '0123456789'.repeat(4);
  const source = { repoURL: 'https://git.example.com/fleet.git', path: name, targetRevision: 'main' };
  const destination = { server: 'https://kubernetes.default.svc', namespace };
  return object(ARGO_API, 'Application', ARGO_NAMESPACE, name, {
    spec: { project: 'default', source, destination, syncPolicy: { automated: { prune: true } } },
    status: {
      sync: { status: 'Synced', revision, comparedTo: { source, destination } },
      health: { status: 'Healthy' },
      resources: [
        ...synced.map((entry) => ({ ...entry, status: 'Synced' })),
        ...extra.map((entry) => ({ ...entry, status: 'OutOfSync', requiresPruning: true })),
      ],
      operationState: {
        phase: 'Succeeded',
        operation: { initiatedBy: { automated: true }, sync: { prune: true, revision } },
        syncResult: {
          revision,
          source,
          resources: [
            ...synced.map(result('Synced', (entry) => `${entry.kind.toLowerCase()}/${entry.name} unchanged`)),
            ...extra.map(result('PruneSkipped', () => 'ignored (no prune)')),
          ],
        },
      },
    },
  });
}

/** Gives the garbage: the old versions of a family that a Deployment uses, and all of a removed generator's. */
async function addApp(api, [namespace, name]) {
  const versions = family('ConfigMap', namespace, `${name}-config`, 3);
  const removed = family('ConfigMap', namespace, `${name}-removed`, 2);
  for (const each of [...versions, ...removed]) {
    const tracking = `${name}:/ConfigMap:${namespace}/${each.metadata.name}`;
    each.metadata.annotations = { 'argocd.argoproj.io/tracking-id': tracking };
    await api.request('PATCH', `${pathOf(each)}?fieldManager=argocd-controller`, each, 'application/apply-patch+yaml');
  }
  const [current, superseded] = [versions.slice(-1), versions.slice(0, -1)];
  await api.create(deployment(namespace, name, current));
  await api.create(application(namespace, name, current, [...superseded, ...removed]));
  return { superseded, removed };
}

export async function applications(driver) {
  const { api } = driver;
  const apps = range(1, scaled(1000)).map((number) => [`ns${Math.ceil(number / APPS_PER_NAMESPACE)}`, `app${number}`]);
  await installKind(api, ARGO_API, 'Application');
  await createNamespaces(api, [ARGO_NAMESPACE, ...new Set(apps.map(([namespace]) => namespace))]);
  const garbage = await pMap(apps, (app) => addApp(api, app), { concurrency: 16 });

  const { floor, plain, retired } = await compare(3, {
    floor: curl(driver, [...THREE_LISTS, `/apis/${ARGO_API}/applications`]),
    plain: plugin(driver, '-A --dry-run -o json'),
    retired: plugin(driver, '-A --delete-retired --dry-run -o json'),
  });
  assert.deepEqual(garbageIn(plain), idsOf(garbage.flatMap(({ superseded }) => superseded)));
  assert.deepEqual(
    garbageIn(retired),
    idsOf(garbage.flatMap(({ superseded, removed }) => [...superseded, ...removed])),
  );
  report(
    `A dry run with ${amount(apps.length)} Argo CD Applications of ${ENTRIES} entries`,
    timeOver(plain, floor, 'curl'),
  );
  report('The same with `--delete-retired`', timeOver(retired, floor, 'curl'), memory(retired));
}
