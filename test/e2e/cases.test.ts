// In each case X is an old revision whose newest relative a Deployment with limit 0 uses. Garbage stands beside it.
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { lacksAdmissionPolicies, onCluster } from '../support/suites.ts';
import { custom } from '../../harness/custom-kinds.js';
import { codesOf, NOW, PREVIEW } from '../../harness/driver.js';
import { historyOf, rolledOut } from '../../harness/kustomize-app.js';
import {
  config,
  deployment,
  family,
  history,
  MANAGED,
  nameOf,
  namesOf,
  object,
  pod,
  podSpec,
  revisionName,
  workload,
} from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';

const { api } = cluster;

/** `arrange` creates what it likes, and may give objects to create. */
async function prune(kind, arrange) {
  const ns = await cluster.namespace();
  // A base name of its own, since a cluster-scoped mention reaches all namespaces.
  const [garbage, x, newest] = await api.createAll(family(kind, ns, `app-${ns}`, 3));
  await api.create(deployment(ns, 'web', [newest]));
  const objects = await arrange({ ns, x, name: nameOf(x), newest });
  if (objects) await api.createAll([objects].flat());
  // Within one second the resourceVersion orders a family, so an edit must not make X the newest.
  await change(newest, { annotations: { touched: 'last' } });
  // Without putting back, which would hide a wrong verdict.
  const report = await cluster.report(['-n', ns, '--yes', '--min-age=0', '--settle=none']);
  expect(report).toMatchObject({ code: 0, errors: [] });
  expect(await api.get(garbage)).toBeUndefined();
  expect(await api.get(newest)).toBeDefined();
  return { kept: (await api.get(x)) !== undefined, codes: codesOf(report, nameOf(x)) };
}

const podWith = (ns, fields) => pod(ns, 'user', podSpec([], fields));
const initContainer = (ns, fields) => podWith(ns, { initContainers: [{ name: 'init', image: 'app', ...fields }] });
const jobSpec = (uses, rest) => ({ template: { spec: podSpec(uses, { restartPolicy: 'Never' }) }, ...rest });
const cronJob = (ns, uses) =>
  object('batch/v1', 'CronJob', ns, 'nightly', {
    spec: { schedule: '0 0 29 2 *', jobTemplate: { spec: jobSpec(uses) } },
  });
const ingress = (ns, spec, annotations) =>
  object('networking.k8s.io/v1', 'Ingress', ns, 'web', {
    metadata: { annotations },
    spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } }, ...spec },
  });
const change = (x, metadata) => api.patch(x, { metadata }).then(() => {});
const application = (ns, name, rest) =>
  custom('Application', 'default', ns, {
    status: { resources: [{ kind: 'ConfigMap', namespace: ns, name, ...rest }] },
  });
const binding = (ns, paramRef) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', undefined, ns, {
    spec: {
      policyName: 'absent',
      validationActions: ['Audit'],
      paramRef: { namespace: ns, parameterNotFoundAction: 'Allow', ...paramRef },
    },
  });

async function rollFromTo(kind, { ns, x, newest }, options, finalSpec = podSpec([newest])) {
  const first = await api.apply(workload(kind, ns, 'other', podSpec([x]), { replicas: 1, ...options }));
  await rolledOut(api, first);
  await api.apply(workload(kind, ns, 'other', finalSpec, { replicas: 1, ...options }));
  await until('two revisions', async () => (await historyOf(api, first)).length === 2);
  return first;
}

const rollWithHistory = (kind) => async (scene) =>
  void (await rolledOut(api, await rollFromTo(kind, scene, { limit: 1 })));

// prettier-ignore
const KEPT = [
  ["an init container's env", 'ConfigMap', 'in-use', ({ ns, name }) => initContainer(ns, { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name, key: 'key' } } }] })],
  ["an init container's envFrom", 'Secret', 'in-use', ({ ns, name }) => initContainer(ns, { envFrom: [{ secretRef: { name } }] })],
  ['a projected volume', 'ConfigMap', 'in-use', ({ ns, name }) => podWith(ns, { volumes: [{ name: 'v', projected: { sources: [{ configMap: { name, optional: true } }] } }] })],
  ['an ephemeral container', 'Secret', 'in-use', async ({ ns, name }) => {
    const ephemeralContainers = [{ name: 'debug', image: 'app', envFrom: [{ secretRef: { name } }] }];
    await api.patch(await api.create(podWith(ns)), { spec: { ephemeralContainers } }, '/ephemeralcontainers');
  }],
  ["a CSI volume's nodePublishSecretRef", 'Secret', 'in-use', ({ ns, name }) => podWith(ns, { volumes: [{ name: 'v', csi: { driver: 'csi.example.com', nodePublishSecretRef: { name } } }] })],
  ["a pod's imagePullSecrets", 'Secret', 'in-use', ({ ns, name }) => podWith(ns, { imagePullSecrets: [{ name }] })],
  ["an old ReplicaSet's imagePullSecrets", 'Secret', 'rollback', ({ ns, name }) => workload('ReplicaSet', ns, 'old', podSpec([], { imagePullSecrets: [{ name }] }))],
  ["a ServiceAccount's imagePullSecrets", 'Secret', 'in-use', ({ ns, name }) => object('v1', 'ServiceAccount', ns, 'puller', { imagePullSecrets: [{ name }] })],
  ["an Ingress's TLS block", 'Secret', 'in-use', ({ ns, name }) => ingress(ns, { tls: [{ secretName: name }] })],
  ["an Ingress's auth-secret annotation", 'Secret', 'in-use', ({ ns, name }) => ingress(ns, {}, { 'nginx.ingress.kubernetes.io/auth-secret': `${ns}/${name}` })],
  ['a CronJob between runs', 'ConfigMap', 'in-use', ({ ns, x }) => cronJob(ns, [x])],
  ['a suspended Job', 'ConfigMap', 'in-use', ({ ns, x }) => object('batch/v1', 'Job', ns, 'once', { spec: jobSpec([x], { suspend: true }) })],
  ['a running Job whose CronJob has moved on', 'ConfigMap', 'in-use', async ({ ns, x, newest }) => {
    await api.apply(cronJob(ns, [x]));
    await cluster.kubectl(['create', 'job', '-n', ns, 'run', '--from=cronjob/nightly']);
    await api.apply(cronJob(ns, [newest]));
  }],
  ['a pod that has finished', 'ConfigMap', 'in-use', async ({ ns, x }) => {
    const created = await api.create(pod(ns, 'done', podSpec([x], { container: { image: 'never-ready' } })));
    await api.patch(created, { status: { phase: 'Succeeded' } }, '/status');
  }],
  ['a ReplicationController', 'ConfigMap', 'in-use', ({ ns, x }) => object('v1', 'ReplicationController', ns, 'old', { spec: { replicas: 0, template: { metadata: { labels: { app: 'rc' } }, spec: podSpec([x]) } } })],
  ['a ReplicaSet with no replicas', 'ConfigMap', 'rollback', ({ ns, x }) => workload('ReplicaSet', ns, 'old', podSpec([x]))],
  ['the old ReplicaSet of a rollout in progress', 'ConfigMap', 'in-use', async (scene) => void (await rollFromTo('Deployment', scene, {}, podSpec([scene.newest], { container: { image: 'never-ready' } })))],
  ["a DaemonSet's ControllerRevision", 'ConfigMap', 'rollback', rollWithHistory('DaemonSet')],
  ["a StatefulSet's ControllerRevision", 'Secret', 'rollback', rollWithHistory('StatefulSet')],
  ['a ControllerRevision below a partition', 'ConfigMap', 'in-use', async (scene) => void (await rollFromTo('StatefulSet', scene, { updateStrategy: { rollingUpdate: { partition: 1 } } }))],
  ["a paused Deployment's template", 'ConfigMap', 'in-use', ({ ns, x }) => deployment(ns, 'paused', [x], { paused: true, replicas: 1 })],
  ['a workload scaled to zero', 'Secret', 'in-use', ({ ns, x }) => workload('StatefulSet', ns, 'idle', podSpec([x]))],
  ['a PodTemplate', 'ConfigMap', 'in-use', ({ ns, x }) => object('v1', 'PodTemplate', ns, 'template', { template: { spec: podSpec([x]) } })],
  ["a Role's resourceNames", 'ConfigMap', 'mentioned', ({ ns, name }) => object('rbac.authorization.k8s.io/v1', 'Role', ns, 'reader', { rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'], resourceNames: [name] }] })],
  ["an Istio Gateway's credentialName", 'Secret', 'mentioned', ({ ns, name }) => custom('Gateway', ns, 'web', { spec: { servers: [{ tls: { credentialName: name } }] } })],
  ["a HelmRelease's valuesFrom", 'ConfigMap', 'mentioned', ({ ns, name }) => custom('HelmRelease', ns, 'web', { spec: { valuesFrom: [{ kind: 'ConfigMap', name }] } })],
  ["a Prometheus's secrets", 'Secret', 'mentioned', ({ ns, name }) => custom('Prometheus', ns, 'main', { spec: { secrets: [name] } })],
  ['a HelmRelease elsewhere, with targetNamespace', 'ConfigMap', 'mentioned', ({ ns, name }) => custom('HelmRelease', 'default', ns, { spec: { targetNamespace: ns, values: { existingConfigMap: name } } })],
  ["a Flux Kustomization's inventory", 'ConfigMap', 'mentioned', ({ ns, name }) => custom('Kustomization', 'default', ns, { status: { inventory: { entries: [{ id: `${ns}_${name}__ConfigMap`, v: 'v1' }] } } })],
  ["an Argo CD Application's live resources", 'ConfigMap', 'mentioned', ({ ns, name }) => application(ns, name, { status: 'Synced' })],
  ['a cluster-scoped custom resource', 'Secret', 'mentioned', ({ ns, name }) => custom('ClusterIssuer', undefined, ns, { spec: { ca: { secretName: name } } })],
  ['a PersistentVolume', 'Secret', 'in-use', ({ ns, name }) => object('v1', 'PersistentVolume', undefined, ns, { spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], csi: { driver: 'csi.example.com', volumeHandle: ns, nodeStageSecretRef: { name, namespace: ns } } } })],
  ['a StorageClass', 'Secret', 'in-use', ({ ns, name }) => object('storage.k8s.io/v1', 'StorageClass', undefined, ns, { provisioner: 'csi.example.com', parameters: { namespace: 'tenant', 'csi.storage.k8s.io/provisioner-secret-name': name } })],
  ['a container argument', 'ConfigMap', 'mentioned', ({ ns, name }) => podWith(ns, { container: { args: [`--configmap=$(POD_NAMESPACE)/${name}`] } })],
  ['a fixed-name ConfigMap', 'Secret', 'mentioned', ({ ns, name }) => config('ConfigMap', ns, 'settings', { labels: {}, value: `tls:\n  secret: ${name}\n` })],
  ["a Secret's value", 'ConfigMap', 'mentioned', ({ ns, name }) => config('Secret', ns, 'values', { labels: {}, value: `existingConfigMap: ${name}` })],
  ['a chain of generated ConfigMaps', 'ConfigMap', 'mentioned', ({ ns, name, newest }) => {
    const [middle, newer] = family('ConfigMap', ns, 'middle', 2);
    middle.data.key = name;
    return api.patch(newest, { data: { include: nameOf(middle) } }).then(() => [middle, newer, deployment(ns, 'other', [newer])]);
  }],
  ['nothing, with the label grafana_dashboard', 'ConfigMap', 'selected', ({ x }) => change(x, { labels: { grafana_dashboard: '1' } })],
  ['nothing, with a pin', 'Secret', 'pinned', ({ x }) => change(x, { annotations: { 'cfg-gc/keep': '' } })],
  ['nothing, with a finalizer', 'Secret', 'owned', ({ x }) => change(x, { finalizers: ['example.com/hold'] })],
];

// prettier-ignore
const KEPT_BY_BINDINGS = [
  ['an admission binding, by name', 'ConfigMap', 'in-use', ({ ns, name }) => binding(ns, { name })],
  ['an admission binding, by selector', 'ConfigMap', 'selected', async ({ ns, x }) => (await change(x, { labels: { params: 'on' } }), binding(ns, { selector: { matchLabels: { params: 'on' } } }))],
];

// prettier-ignore
const GOING = [
  ["it has Flux's prune: disabled", ({ x }) => change(x, { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } })],
  ["it has Argo CD's Prune=false", ({ x }) => change(x, { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } })],
  ["it has Helm's and kpt's markers", ({ x }) => change(x, { annotations: { 'helm.sh/resource-policy': 'keep', 'cli-utils.sigs.k8s.io/on-remove': 'keep' } })],
  ['an Event names it', ({ ns, name }) => object('v1', 'Event', ns, 'event', { involvedObject: { kind: 'ConfigMap', namespace: ns, name }, message: name })],
  ['a policy report names it', ({ ns, name }) => custom('PolicyReport', ns, 'report', { scope: { kind: 'ConfigMap', namespace: ns, name } })],
  ['an Argo CD Application lists it with requiresPruning', ({ ns, name }) => application(ns, name, { requiresPruning: true })],
  ['a Secret of the same name is in use', ({ ns, name }) => pod(ns, 'user', podSpec([config('Secret', ns, name)]))],
  ['it was superseded before any rollout used it', () => {}],
  ['only other garbage mentions it', async ({ ns, name }) => void (await api.patch(config('ConfigMap', ns, revisionName(`app-${ns}`, 1)), { data: { next: name } }))],
];

onCluster.concurrent('what other tools got wrong', () => {
  const stays = async ([, kind, code, arrange]) => {
    expect(await prune(kind, arrange)).toEqual({ kept: true, codes: expect.arrayContaining([code]) });
  };
  test.for(KEPT)('X stays when it is named only by %s', stays);
  test.skipIf(lacksAdmissionPolicies()).for(KEPT_BY_BINDINGS)('X stays when it is named only by %s', stays);

  test.for(GOING)('X goes although %s', async ([, arrange]) => {
    expect(await prune('ConfigMap', arrange)).toEqual({ kept: false, codes: ['superseded'] });
  });

  test('X goes although a pod in another namespace mounts an object of the same name', async () => {
    const [ns, other] = [await cluster.namespace(), await cluster.namespace()];
    const [x, newest] = await api.createAll(family('ConfigMap', ns, 'app', 2));
    const twin = await api.create(config('ConfigMap', other, nameOf(x)));
    await api.create(deployment(ns, 'web', [newest]));
    const user = pod(other, 'user', podSpec([], { volumes: [{ name: 'v', configMap: { name: nameOf(x) } }] }));
    user.metadata.annotations = { 'example.com/peer-namespace': ns };
    await cluster.kubectl(['apply', '--validate=false', '-f', '-'], { input: JSON.stringify(user) });
    expect(await cluster.report(['-n', ns, '--strict', ...NOW])).toMatchObject({ code: 0 });
    expect([await api.get(x), await api.get(twin)]).toEqual([undefined, twin]);
  });

  test('a fixed name is never a candidate, even with the label', async () => {
    const ns = await cluster.namespace();
    const names = ['aws-auth', 'kubeadm-config', 'operator-state', 'web-nginx-config'];
    await api.createAll([
      ...names.map((name) => config('ConfigMap', ns, name)),
      config('Secret', ns, 'sh.helm.release.v1.web.v3'),
    ]);
    await api.patch(config('ConfigMap', ns, 'kube-root-ca.crt'), { metadata: { labels: MANAGED } });
    const report = await cluster.report(['-n', ns, ...NOW, '--keep=0', '--delete-orphaned', '--include-unlabeled']);
    expect(report).toMatchObject({ code: 0, items: [] });
    expect(await api.names(ns)).toHaveLength(5);
  });

  test('an Argo Rollout is a workload with a limit of its own', async () => {
    const ns = await cluster.namespace();
    const members = await api.createAll(family('ConfigMap', ns, 'app', 6));
    const spec = { revisionHistoryLimit: 2, template: { spec: podSpec([members[5]]) } };
    const rollout = await api.create(custom('Rollout', ns, 'web', { spec }));
    await api.create(history(rollout, 1, [members[0]], 'rollout.argoproj.io/revision'));
    const report = await cluster.report(['-n', ns, ...NOW]);
    expect(report.items.map(({ reasons }) => reasons[0].message)).toEqual([
      'in use by Rollout/web',
      'within the limit of 2 (Rollout/web)',
      ...Array(3).fill('superseded, beyond the limit of 2 (Rollout/web)'),
      'rollback to Rollout/web revision 1',
    ]);
    expect(await api.names(ns)).toEqual(namesOf([members[0], members[4], members[5]]));
  });

  test.for([
    [
      'kapp',
      ['app-ver-9', 'app-ver-10', 'app-ver-11'],
      { annotations: { 'kapp.k14s.io/versioned': '' } },
      ['--include-unlabeled'],
    ],
    [
      'pulumi',
      ['app-77c2e9fa', 'app-a1b2c3d4', 'app-00dd11ee'],
      { annotations: { 'pulumi.com/autonamed': 'true' }, labels: { stack: 'shop' } },
      ['-l', 'stack=shop'],
    ],
    [
      'gardener',
      ['app-0a1b2c3d', 'app-ffee0011', 'app-12345678'],
      { labels: { 'resources.gardener.cloud/garbage-collectable-reference': 'true' } },
      ['--include-unlabeled'],
    ],
    ['name-pattern', ['app.v1', 'app.v2', 'app.v3'], { labels: MANAGED }, [String.raw`--name-pattern=(.+)\.v\d+`]],
  ])('the %s scheme finds families and mentions', async ([scheme, names, metadata, flags]) => {
    const ns = await cluster.namespace();
    const members = await api.createAll(names.map((name) => config('ConfigMap', ns, name, { labels: {}, metadata })));
    await api.createAll([
      deployment(ns, 'web', [members[2]]),
      config('ConfigMap', ns, 'index', { labels: {}, value: `use ${names[1]}.` }),
    ]);
    expect((await cluster.report(['-n', ns, ...PREVIEW])).items).toEqual([]);
    const report = await cluster.report(['-n', ns, ...NOW, ...flags]);
    expect(report.items.map((item) => [item.scheme, item.family, item.reasons[0].code])).toEqual(
      ['in-use', 'mentioned', 'superseded'].map((code) => [scheme, 'app', code]),
    );
    expect(await api.names(ns)).toEqual([names[1], names[2], 'index'].sort());
  });
});
