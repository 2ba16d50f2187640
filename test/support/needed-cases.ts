// Layouts with their right verdicts, which a quick test plans from files and a cluster test prunes for real.
import { gzipSync } from 'node:zlib';
import { custom } from '../../harness/custom-kinds.js';
import {
  base64,
  config,
  deployment,
  family,
  history,
  MANAGED,
  nameOf,
  object,
  pod,
  podSpec,
  workload,
} from '../../harness/objects.ts';

const GOES = 'goes';
const ORPHANS = ['--delete-orphaned', '--strict=false'];
const REFLECTOR = 'reflector.v1.k8s.emberstack.com';
const REPLICATOR = 'replicator.v1.mittwald.de';
const REFLECTED = { [`${REFLECTOR}/reflection-allowed`]: 'true', [`${REFLECTOR}/reflection-auto-enabled`]: 'true' };
const REPLICATED = { [`${REPLICATOR}/replicated-from-version`]: '7' };

const running = (namespace, name, container) => workload('Deployment', namespace, name, podSpec([], { container }));
const widget = (namespace, name, spec) => object('example.com/v1', 'Widget', namespace, name, { spec });
const fleet = (kind, namespace, name, status) => object('fleet.cattle.io/v1alpha1', kind, namespace, name, { status });
const annotate = (members, annotations) => members.forEach((each) => (each.metadata.annotations = annotations));
const copyOf = (source, namespace, annotations) =>
  config(source.kind, namespace, nameOf(source), { labels: {}, metadata: { annotations } });
const reflectionOf = (source, namespace) =>
  copyOf(source, namespace, {
    [`${REFLECTOR}/reflects`]: `${source.metadata.namespace}/${nameOf(source)}`,
    [`${REFLECTOR}/auto-reflects`]: 'True',
  });

export function helmRelease(namespace, name, release) {
  return config('Secret', namespace, `sh.helm.release.v1.${name}.v1`, {
    labels: { owner: 'helm' },
    type: 'helm.sh/release.v1',
    data: { release: base64(base64(gzipSync(JSON.stringify(release)))) },
  });
}

/**
 * A family of three in `shop`: garbage, X, and the one that a Deployment with limit 0 uses. X has the label `ID: on`.
 * `others` gives the rest of the layout, and `verdict` is what becomes of X.
 */
function aboutX(kind, verdict, others) {
  return (place) => {
    const { shop, id } = place;
    const members = family(kind, shop, id, 3);
    const [, x, current] = members;
    x.metadata.labels = { ...MANAGED, [id]: 'on' };
    return {
      members,
      verdicts: [GOES, verdict, 'in-use'],
      others: [deployment(shop, id, [current]), others({ ...place, members, x, name: nameOf(x) })].flat(),
    };
  };
}

/** `variables` gives a sidecar's environment, in which an object stands for `valueFrom`. */
function sidecar(namespace, verdict, variables) {
  return aboutX('ConfigMap', verdict, (place) => {
    const env = Object.entries(variables(place)).map(([name, value]) =>
      typeof value === 'string' ? { name, value } : { name, valueFrom: value },
    );
    return running(place[namespace], `${place.id}-loader`, { env });
  });
}

/** A Deployment in `team` that uses X's copy. */
function copied(annotations, copy) {
  return aboutX('Secret', 'mentioned', ({ team, id, members, x }) => {
    annotate(members, annotations);
    return [...members.map((each) => copy(each, team)), deployment(team, id, [x])];
  });
}

/** The ControllerRevision of a StatefulSet or DaemonSet, and a pod with this label. */
function revisionWithPod(kind, verdict, hashOf) {
  return aboutX('ConfigMap', verdict, ({ shop, id, x }) => {
    const ownerReferences = [{ apiVersion: 'apps/v1', kind, name: id, uid: 'uid', controller: true }];
    const revision = object('apps/v1', 'ControllerRevision', shop, `${id}-abc`, {
      metadata: { ownerReferences },
      revision: 1,
      data: { spec: { template: { spec: podSpec([x]) } } },
    });
    const user = pod(shop, `${id}-0`, podSpec([x]));
    Object.assign(user.metadata, { ownerReferences, labels: { 'controller-revision-hash': hashOf(id) } });
    return [workload(kind, shop, id, podSpec()), revision, user];
  });
}

function falseOrphan(verdicts) {
  return ({ shop, id }) => {
    const members = family('Secret', shop, id, 4);
    const [app] = family('ConfigMap', shop, `${id}-app`, 1, { value: `key: ${nameOf(members[2])}` });
    return { members, verdicts, others: [app, deployment(shop, id, [app])] };
  };
}

// prettier-ignore
const TABLE = [
  // Other namespaces.
  ["an Istio Gateway elsewhere keeps the certificate beside the gateway's pod", aboutX('Secret', 'mentioned', ({ team, id, name }) => custom('Gateway', team, id, { spec: { servers: [{ tls: { credentialName: name } }] } }))],
  ['a script elsewhere keeps what it reads with -n', aboutX('ConfigMap', 'mentioned', ({ shop, team, id, name }) => running(team, id, { command: ['sh', '-c', `kubectl -n ${shop} get cm ${name}`] }))],
  ["an ingress controller's argument keeps ns/name", aboutX('Secret', 'mentioned', ({ shop, team, id, name }) => running(team, id, { args: [`--default-ssl-certificate=${shop}/${name}`] }))],
  ['a Helm release that is stored elsewhere keeps what it names', aboutX('ConfigMap', 'mentioned', ({ shop, team, id, x }) => [config(x.kind, team, nameOf(x), { labels: {} }), helmRelease(team, id, { namespace: shop, manifest: `name: ${nameOf(x)}` })])],
  ["an Ingress's annotation keeps ns/name, though it has that name nearby", aboutX('Secret', 'in-use', ({ shop, team, id, x, name }) => [copyOf(x, team), object('networking.k8s.io/v1', 'Ingress', team, id, { metadata: { annotations: { 'nginx.ingress.kubernetes.io/auth-secret': `${shop}/${name}` } }, spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } } })])],
  ['a PersistentVolume keeps its Secret', aboutX('Secret', 'in-use', ({ shop, id, name }) => object('v1', 'PersistentVolume', undefined, id, { spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], csi: { driver: 'csi.example.com', volumeHandle: id, nodeStageSecretRef: { name, namespace: shop } } } }))],
  ['a mention that resolves nearby stays there', aboutX('Secret', GOES, ({ team, id, x, name }) => [copyOf(x, team), widget(team, id, { uses: name })])],
  ['a pod spec never leaves its namespace', aboutX('ConfigMap', GOES, ({ team, id, x }) => [deployment(team, id, [x]), pod(team, id, podSpec([x])), history(deployment(team, id, []), 1, [x])])],
  ['the history of a namespaced custom resource stays in its namespace', aboutX('ConfigMap', GOES, ({ team, id, x }) => [widget(team, id, {}), history(widget(team, id), 1, [x])])],
  ['the history of a cluster-scoped owner counts everywhere', aboutX('ConfigMap', 'rollback', ({ team, id, x }) => [object('example.com/v1', 'ClusterAgent', undefined, id, { spec: { revisionHistoryLimit: 0 } }), copyOf(x, team), history(object('example.com/v1', 'ClusterAgent', team, id), 1, [x])])],
  ['a workload that only may mean a family does not lower its limit', ({ shop, team, id }) => {
    const members = family('ConfigMap', shop, id, 12);
    return { members, verdicts: [GOES, 'mentioned', ...Array(9).fill('history-limit'), 'newest'], others: [running(team, id, { args: [nameOf(members[1])] })] };
  }],

  // Copies.
  ["Reflector's copy keeps its source only while it is used", copied(REFLECTED, reflectionOf)],
  ["kubernetes-replicator's pushed copy keeps its source only while it is used", copied({ [`${REPLICATOR}/replicate-to`]: '.*' }, (source, team) => copyOf(source, team, REPLICATED))],
  ['a copy that was pushed by a namespace selector keeps its source while it is used', copied({ [`${REPLICATOR}/replicate-to-matching`]: 'tier=web' }, (source, team) => copyOf(source, team, REPLICATED))],
  ['a pushed copy keeps no namesake that pushes nothing', aboutX('Secret', GOES, ({ team, id, x }) => [copyOf(x, team, REPLICATED), deployment(team, id, [x])])],
  ['a copy that was pulled keeps its source, used or not', aboutX('Secret', 'mentioned', ({ shop, team, x, name }) => copyOf(x, team, { ...REPLICATED, [`${REPLICATOR}/replicate-from`]: `${shop}/${name}` }))],
  ['a mirror with a fixed name keeps its source', aboutX('Secret', 'mentioned', ({ shop, team, id, name }) => config('Secret', team, id, { labels: {}, metadata: { annotations: { [`${REFLECTOR}/reflects`]: `${shop}/${name}` } } }))],
  ['an automatic copy that a sidecar loads keeps its source', aboutX('ConfigMap', 'mentioned', ({ team, id, x }) => {
    const copy = reflectionOf(x, team);
    copy.metadata.labels = { [id]: 'on' };
    return [copy, running(team, id, { env: [{ name: 'LABEL', value: id }] })];
  })],

  ['a copy by any tool keeps its source while it is used', aboutX('Secret', 'mentioned', ({ shop, team, id, x }) => [config(x.kind, team, nameOf(x), { labels: { 'hnc.x-k8s.io/inherited-from': shop } }), deployment(team, id, [x])])],
  ["a sidecar's LABEL may come from envFrom", aboutX('ConfigMap', 'selected', ({ shop, id }) => [object('v1', 'ConfigMap', shop, `${id}-env`, { data: { LABEL: id } }), running(shop, `${id}-loader`, { envFrom: [{ configMapRef: { name: `${id}-env` } }] })])],

  // Labels.
  ['a sidecar keeps what has its LABEL', sidecar('shop', 'selected', ({ id }) => ({ LABEL: id }))],
  ['a sidecar keeps what has its LABEL_VALUE', sidecar('shop', 'selected', ({ id }) => ({ LABEL: id, LABEL_VALUE: 'on' }))],
  ['a sidecar does not keep another value', sidecar('shop', GOES, ({ id }) => ({ LABEL: id, LABEL_VALUE: 'off' }))],
  ['an empty LABEL_VALUE is any', sidecar('shop', 'selected', ({ id }) => ({ LABEL: id, LABEL_VALUE: '' }))],
  ['a LABEL_VALUE that comes from another variable is any', sidecar('shop', 'selected', ({ id }) => ({ LABEL: id, LABEL_VALUE: '$(STAGE)' }))],
  ['LABEL may be a whole selector', sidecar('shop', 'selected', ({ id }) => ({ LABEL: `${id} in (on,auto),!draft` }))],
  ['LABEL_VALUE may have more requirements after it', sidecar('shop', 'selected', ({ id }) => ({ LABEL: id, LABEL_VALUE: 'on,!draft' }))],
  ['a sidecar looks in its own namespace by default', sidecar('team', GOES, ({ id }) => ({ LABEL: id }))],
  ['a NAMESPACE that comes from the pod is its own', sidecar('team', GOES, ({ id }) => ({ LABEL: id, NAMESPACE: { fieldRef: { fieldPath: 'metadata.namespace' } } }))],
  ['NAMESPACE may be ALL', sidecar('team', 'selected', ({ id }) => ({ LABEL: id, NAMESPACE: 'ALL' }))],
  ['NAMESPACE may be a list', sidecar('team', 'selected', ({ shop, id }) => ({ LABEL: id, NAMESPACE: `other,${shop}` }))],
  ["NAMESPACE may leave out the sidecar's own", sidecar('shop', GOES, ({ team, id }) => ({ LABEL: id, NAMESPACE: team }))],
  ['a NAMESPACE that cannot be known is any', sidecar('team', 'selected', ({ id }) => ({ LABEL: id, NAMESPACE: { configMapKeyRef: { name: 'loader', key: 'where' } } }))],
  ["a PushSecret's selector keeps Secrets", aboutX('Secret', 'selected', ({ shop, id }) => object('external-secrets.io/v1alpha1', 'PushSecret', shop, id, { spec: { selector: { secret: { selector: { matchLabels: { [id]: 'on' } } } } } }))],
  ['a selector for Secrets keeps no ConfigMap', aboutX('ConfigMap', GOES, ({ shop, id }) => widget(shop, id, { secretSelector: { matchLabels: { [id]: 'on' } } }))],
  ['a selector may be a plain map', aboutX('ConfigMap', 'selected', ({ shop, id }) => widget(shop, id, { configMapSelector: { [id]: 'on' } }))],
  ['a selector may be a text', aboutX('ConfigMap', 'selected', ({ shop, id }) => widget(shop, id, { configMaps: [{ labelSelector: `${id}=on` }] }))],
  ['a selector stays in its namespace', aboutX('ConfigMap', GOES, ({ team, id }) => widget(team, id, { configMapSelector: { [id]: 'on' } }))],
  ['a selector with a namespaceSelector beside it counts everywhere', aboutX('ConfigMap', 'selected', ({ team, id }) => widget(team, id, { configMapSelector: { [id]: 'on' }, namespaceSelector: {} }))],
  ["a Service's and a ServiceMonitor's selectors keep nothing", aboutX('ConfigMap', GOES, ({ shop, id }) => [
    object('v1', 'Service', shop, id, { spec: { clusterIP: 'None', selector: { [id]: 'on' } } }),
    object('monitoring.coreos.com/v1', 'ServiceMonitor', shop, id, { spec: { selector: { matchLabels: { [id]: 'on' } } } }),
  ])],
  ["the selectors of nodes, pods and keys in a chart's values keep nothing", aboutX('Secret', GOES, ({ shop, id }) => custom('HelmRelease', shop, id, { spec: { values: {
    'external-secrets': { nodeSelector: {}, serviceMonitor: { selector: {} }, topologySpreadConstraints: [{ labelSelector: { matchLabels: { [id]: 'on' } } }] },
    secretKeySelector: {},
  } } }))],

  // Records of surplus.
  ['what Fleet would delete goes', aboutX('ConfigMap', GOES, ({ shop, team, id, name }) => {
    const modifiedStatus = [{ apiVersion: 'v1', kind: 'ConfigMap', namespace: shop, name, delete: true }];
    const conditions = [{ type: 'Ready', message: `configmap.v1 ${shop}/${name} extra` }];
    return [
      fleet('BundleDeployment', team, id, { modifiedStatus, conditions }),
      fleet('GitRepo', team, id, { summary: { nonReadyResources: [{ modifiedStatus }] }, resources: [{ id: `${shop}/${name}`, namespace: shop, name, state: 'Orphaned' }] }),
    ];
  })],
  ['what Fleet would patch stays', aboutX('ConfigMap', 'mentioned', ({ shop, team, id, name }) => fleet('BundleDeployment', team, id, { modifiedStatus: [{ namespace: shop, name, patch: '{}' }] }))],
  ['what Fleet has deployed stays', aboutX('ConfigMap', 'mentioned', ({ shop, team, id, name }) => fleet('GitRepo', team, id, { resources: [{ namespace: shop, name, state: 'Ready' }] }))],
  ["what only kapp-controller's inspection lists goes", aboutX('ConfigMap', GOES, ({ shop, id, name }) => object('kappctrl.k14s.io/v1alpha1', 'App', shop, id, { status: { inspect: { stdout: `${shop}  ${name}  ConfigMap` } } }))],
  ['what a kapp-controller App takes values from stays', aboutX('Secret', 'mentioned', ({ shop, id, name }) => object('kappctrl.k14s.io/v1alpha1', 'App', shop, id, { spec: { template: [{ ytt: { valuesFrom: [{ secretRef: { name } }] } }] } }))],
  ['what Argo CD would prune goes', aboutX('ConfigMap', GOES, ({ shop, team, id, name }) => custom('Application', team, id, { status: { resources: [{ namespace: shop, name, status: 'OutOfSync', requiresPruning: true }] } }))],

  // History that is live.
  ['a bare ReplicaSet with replicas is a user', aboutX('ConfigMap', 'in-use', ({ shop, id, x }) => workload('ReplicaSet', shop, id, podSpec([x]), { replicas: 3 }))],
  ['the argument of a ReplicaSet with replicas is a mention', aboutX('ConfigMap', 'mentioned', ({ shop, id, name }) => workload('ReplicaSet', shop, id, podSpec([], { container: { args: [name] } }), { replicas: 3 }))],
  ['a ReplicaSet without replicas is for a rollback', aboutX('ConfigMap', 'rollback', ({ shop, id, x }) => workload('ReplicaSet', shop, id, podSpec([x])))],
  ["a template's mention is no rollback, though its history repeats it", aboutX('ConfigMap', 'mentioned', ({ shop, id, name }) => {
    const reader = running(shop, `${id}-reader`, { args: [name] });
    const revision = history(reader, 1, []);
    revision.spec.template.spec = reader.spec.template.spec;
    return [reader, revision];
  })],
  ["a StatefulSet's revision that a pod runs on is no rollback", revisionWithPod('StatefulSet', 'in-use!', (id) => `${id}-abc`)],
  ["a DaemonSet's revision that a pod runs on is no rollback", revisionWithPod('DaemonSet', 'in-use!', () => 'abc')],
  ['a revision that no pod runs on is for a rollback', revisionWithPod('DaemonSet', 'in-use+rollback!', () => 'def')],

  // With flags that delete more.
  ['Argo CD in a Git outage keeps all that it lists', ({ shop, team, id }) => {
    const members = family('ConfigMap', shop, id, 1);
    const resources = [{ kind: 'ConfigMap', namespace: shop, name: nameOf(members[0]), status: 'Unknown', requiresPruning: true }];
    return { members, verdicts: ['mentioned'], others: [custom('Application', team, id, { spec: {}, status: { resources } })] };
  }, ORPHANS],
  ['a sidecar keeps a family that nothing names', ({ shop, id }) => ({
    members: family('ConfigMap', shop, id, 3, { labels: { ...MANAGED, [id]: '1' } }),
    verdicts: Array(3).fill('selected'),
    others: [running(shop, id, { env: [{ name: 'LABEL', value: id }] })],
  }), ORPHANS],
  ['a family that only another namespace uses is no orphan', ({ shop, team, id }) => {
    const members = family('Secret', shop, id, 3);
    return { members, verdicts: ['history-limit', 'mentioned', 'newest'], others: [custom('Gateway', team, id, { spec: { credentialName: nameOf(members[1]) } })] };
  }, ORPHANS],
  ['a family whose copies nothing uses is an orphan', ({ shop, team, id }) => {
    const members = family('Secret', shop, id, 2, { metadata: { annotations: REFLECTED } });
    return { members, verdicts: [GOES, GOES], others: members.map((each) => reflectionOf(each, team)) };
  }, ORPHANS],
  ['an orphan that a pinned object mentions keeps its whole family', ({ shop, id }) => {
    const members = family('Secret', shop, id, 3);
    const others = family('ConfigMap', shop, `${id}-pin`, 1, { value: nameOf(members[1]), labels: { ...MANAGED, 'cfg-gc/keep': 'true' } });
    return { members, verdicts: ['orphaned', 'mentioned', 'orphaned'], others };
  }, ORPHANS],
  ['a family that a generated ConfigMap in use names is no orphan', falseOrphan([GOES, GOES, 'mentioned', 'newest']), [...ORPHANS, '--keep=1']],
  ['a family that a generated ConfigMap in use names loses its old members', falseOrphan([GOES, GOES, 'mentioned', 'newest']), ['--keep=0']],
  ['--family deletes no more of a family that another one names', falseOrphan([GOES, GOES, 'mentioned', 'newest']), ['--keep=0', '--family=ID,ID-beside']],
  ["fixed names with Pulumi's annotation are not generated", ({ shop, id }) => {
    const members = ['settings', 'features', 'frontend'].map((word) => config('ConfigMap', shop, `${id}-${word}`, { labels: {}, metadata: { annotations: { 'pulumi.com/autonamed': 'true' } } }));
    return { members, verdicts: Array(3).fill('no candidate'), others: [deployment(shop, id, [members[2]])] };
  }, ['--include-unlabeled']],
];

/**
 * Each case has names and labels of its own, and the cases with the same flags share two namespaces, so that one run
 * can judge them all. A verdict is `goes`, the first reason code, or all the codes with a `!` after them.
 */
export const CASES = TABLE.map(([title, build, flags = []], index) => {
  const id = `case${index}x`;
  const group = TABLE.findIndex(([, , other = []]) => other.join() === flags.join());
  const [shop, team] = [`shop-${group}`, `team-${group}`];
  const { members, verdicts, others } = build({ shop, team, id });
  // Garbage that does go, so that no case passes by keeping everything.
  const beside = family('ConfigMap', shop, `${id}-beside`, 3);
  const judged = [...members, beside[0]];
  return {
    title,
    shop,
    team,
    flags: flags.map((flag) => flag.replaceAll('ID', id)),
    objects: [...members, ...others, ...beside, deployment(shop, `${id}-beside`, [beside[2]])],
    judged,
    verdicts: [...verdicts, GOES],
    /** What the items of a report say, in the form of `verdicts`. */
    verdictsIn: (items) =>
      judged.map((member, place) => {
        const item = items.find(({ namespace, name }) => namespace === shop && name === nameOf(member));
        if (!item) return 'no candidate';
        const codes = item.reasons.map(({ code }) => code);
        return item.action === 'delete' ? GOES : verdicts[place]?.endsWith('!') ? `${codes.join('+')}!` : codes[0];
      }),
  };
});
