// What Argo CD and Flux want, and what they have retired.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { codesOf } from '../../harness/driver.js';
import { deployment, family, history, nameOf, revisionName } from '../../harness/objects.ts';
import { application, entryFor, fromArgo, fromFlux, kustomization, writtenBy } from '../support/deployers.ts';
import { aged, planOf } from '../support/in-memory.ts';
import { MemoryCluster } from '../support/memory-cluster.ts';
import { previewOf } from '../support/plugin.ts';

const LATER = '2025-06-01T00:00:00Z';

/** `old` is from a generator that was renamed, so only evidence takes it. */
function argo() {
  const [old, current] = ['old', 'new'].map((base) => fromArgo('ConfigMap', 'shop', revisionName(base, 1)));
  const app = application([current], [old]);
  const { resources, operationState: last } = app.status;
  return { old, current, app, deployer: app, entry: resources[1], last, lastEntry: last.syncResult.resources[1] };
}

function flux() {
  const [old, current] = ['old', 'new'].map((base) => fromFlux('Secret', 'shop', revisionName(base, 1)));
  const deployer = kustomization([current]);
  return { old, current, deployer, spec: deployer.spec, status: deployer.status };
}

const objectsOf = ({ old, current, deployer }) => aged([old, current, deployer]);
const verdictOn = (scene, ...flags) =>
  planOf(objectsOf(scene), ...flags).items.find(({ name }) => name === nameOf(scene.old));
const changed = (make, change) => {
  const scene = make();
  change(scene);
  return scene;
};

test.for([
  [argo, 'retired: no longer in Argo CD app shop'],
  [flux, 'retired: no longer in Flux Kustomization apps'],
])('%o retires a renamed generator, and only with the flag', ([make, message]) => {
  expect(verdictOn(make(), '--delete-retired')).toMatchObject({
    action: 'delete',
    reasons: [{ code: 'retired', message }],
  });
  expect([verdictOn(make()).action, planOf(objectsOf(make()), '--delete-retired').deleted.length]).toEqual(['keep', 1]);
});

// prettier-ignore
const OF_ANY_OBJECT = [
  ['it has no managedFields', ({ old }) => delete old.metadata.managedFields],
  ['a copier wrote it', ({ old }) => (old.metadata.managedFields = [writtenBy('copier')])],
  ['another applier has written it since', ({ old }) => old.metadata.managedFields.push(writtenBy('kubectl', LATER, {}, 'Apply'))],
  ['another applier wrote it in the same second', ({ old }) => old.metadata.managedFields.push(writtenBy('helm'))],
  ['kubectl apply has written it since', ({ old }) => old.metadata.managedFields.push(writtenBy('kubectl-client-side-apply', LATER, { 'f:metadata': { 'f:annotations': { 'f:kubectl.kubernetes.io/last-applied-configuration': {} } } }))],
  ['its deployer is being deleted', ({ deployer }) => (deployer.metadata.deletionTimestamp = LATER)],
  ['its deployer has another name', ({ deployer }) => (deployer.metadata.name = 'other')],
  ['it is pinned', ({ old }) => (old.metadata.labels = { ...old.metadata.labels, 'cfg-gc/keep': 'true' })],
];

// prettier-ignore
describe.for([
  [argo, [
    ['an operation is asked for', ({ app }) => (app.operation = { sync: {} })],
    ...['Running', 'Terminating', 'Failed', 'Error', undefined].map((phase) => [`the phase is ${phase}`, ({ last }) => (last.phase = phase)]),
    ['a condition is an error', ({ app }) => (app.status.conditions = [{ type: 'ComparisonError' }])],
    ['the app renders nothing', ({ app }) => app.status.resources.shift()],
    ['the app is Unknown', ({ app }) => (app.status.sync.status = 'Unknown')],
    ['the app has changes to sync', ({ app, current }) => ((app.status.sync.status = 'OutOfSync'), app.status.resources.push(entryFor(current, { name: 'next', status: 'OutOfSync' })))],
    ['the destination is another server', ({ app }) => (app.spec.destination = { server: 'https://other.example' })],
    ['the destination has another name', ({ app }) => (app.spec.destination = { name: 'prod' })],
    ['the entry is Unknown', ({ entry }) => (entry.status = 'Unknown')],
    ['the entry has no status', ({ entry }) => delete entry.status],
    ['the entry is not for pruning', ({ entry }) => delete entry.requiresPruning],
    ['the entry is a hook', ({ entry }) => (entry.hook = true)],
    ['the entry is for another namespace', ({ entry }) => (entry.namespace = 'staging')],
    ['the entry is for another kind', ({ entry }) => (entry.kind = 'Secret')],
    ['it has skip-reconcile', ({ app }) => (app.metadata.annotations = { 'argocd.argoproj.io/skip-reconcile': 'True' })],
    ['the app does not list it', ({ app }) => app.status.resources.pop()],
    ['it has no tracking id', ({ old }) => (old.metadata.annotations = {})],
    ["its tracking id is another object's", ({ old, current }) => (old.metadata.annotations = current.metadata.annotations)],
  ]],
  [flux, [
    ...['False', 'Unknown'].map((value) => [`Ready is ${value}`, ({ status }) => (status.conditions[0].status = value)]),
    ['it has no conditions', ({ status }) => delete status.conditions],
    ['it is reconciling', ({ status }) => status.conditions.push({ type: 'Reconciling', status: 'True' })],
    ['it has a newer generation', ({ deployer }) => deployer.metadata.generation++],
    ['Ready is of an older generation', ({ status }) => status.conditions[0].observedGeneration--],
    ['it has attempted a later revision than it applied', ({ status }) => Object.assign(status, { lastAttemptedRevision: 'C', lastAppliedRevision: 'B' })],
    ["it deploys elsewhere, and only has the name of a hub's", ({ status }) => (status.inventory.entries = [{ id: 'other_web__Service' }, { id: '_shop__Namespace' }])],
    ['it is suspended', ({ spec }) => (spec.suspend = true)],
    ['it has a kubeConfig', ({ spec }) => (spec.kubeConfig = { secretRef: { name: 'remote' } })],
    ['its inventory is empty', ({ status }) => (status.inventory.entries = [])],
    ['its inventory is missing', ({ status }) => delete status.inventory],
    ['its inventory has the object', ({ status, old }) => status.inventory.entries.push({ id: `shop_${nameOf(old)}__Secret` })],
    ['its inventory has an odd entry', ({ status }) => status.inventory.entries.push({ id: 7 })],
    ['it is in another namespace', ({ deployer }) => (deployer.metadata.namespace = 'other')],
  ]],
])('%o retires nothing if', ([make, conditions]) => {
  test.for([...conditions, ...OF_ANY_OBJECT])('%s', ([, change]) => {
    expect(verdictOn(changed(make, change), '--delete-retired').action).toBe('keep');
  });
});

// prettier-ignore
test.for([
  ['somebody has annotated it', flux, ({ old }) => old.metadata.managedFields.push(writtenBy('kubectl-annotate', LATER, { 'f:metadata': { 'f:annotations': { 'f:note': {} } } }))],
  ['the tool took it over from kubectl', flux, ({ old }) => old.metadata.managedFields.push(writtenBy('kubectl', '2024-01-01T00:00:00Z'))],
  ['Argo CD 2 tracks it by label', argo, ({ old }) => ((old.metadata.annotations = {}), (old.metadata.labels = { ...old.metadata.labels, 'app.kubernetes.io/instance': 'shop' }))],
  ['the app is OutOfSync only for pruning', argo, ({ app }) => (app.status.sync.status = 'OutOfSync')],
  ...['argocd', 'argocd-application-controller'].map((manager) => [`Replace=true has written it as ${manager}`, argo, ({ old }) => old.metadata.managedFields.push(writtenBy(manager, LATER))]),
  ['skip-reconcile is false', argo, ({ app }) => (app.metadata.annotations = { 'argocd.argoproj.io/skip-reconcile': 'false' })],
  ['the last attempt was applied', flux, ({ status }) => Object.assign(status, { lastAttemptedRevision: 'C', lastAppliedRevision: 'C' })],
  ['the destination is in-cluster', argo, ({ app }) => (app.spec.destination = { name: 'in-cluster' })],
  ['a condition is a warning', argo, ({ app }) => (app.status.conditions = [{ type: 'OrphanedResourceWarning' }])],
  ['a manual sync has skipped pruning it', argo, ({ app, last }) => (delete app.spec.syncPolicy, (last.operation = {}))],
])('it is retired all the same if %s', ([, make, change]) => {
  expect(verdictOn(changed(make, change), '--delete-retired').action).toBe('delete');
});

test.for([
  ['Prune=false', argo, ({ old }) => (old.metadata.annotations['argocd.argoproj.io/sync-options'] = 'Prune=false')],
  [
    'prune: disabled',
    flux,
    ({ old }) => (old.metadata.annotations = { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' }),
  ],
  ['automated.prune: false', argo, ({ app }) => (app.spec.syncPolicy.automated.prune = false)],
  ...[
    ['resources.gardener.cloud/keep-object', 'True'],
    ['resources.gardener.cloud/keep-object', '1'],
    ['fluxcd.controlplane.io/prune', 'disabled'],
  ].map(([key, value]) => [`${key}: ${value}`, flux, ({ old }) => (old.metadata.annotations = { [key]: value })]),
  ['prune: false', flux, ({ spec }) => (spec.prune = false)],
])('%s is overruled only by our label', ([, make, change]) => {
  const scene = changed(make, change);
  scene.old.metadata.labels = { ...scene.old.metadata.labels, team: 'pay' };
  const action = () => verdictOn(scene, '--delete-retired', '-l', 'team=pay').action;
  expect(action()).toBe('delete');
  delete scene.old.metadata.labels['cfg-gc/managed'];
  expect(action()).toBe('keep');
});

// prettier-ignore
test.for([
  ['a rollback waits between waves', ({ app, lastEntry }) => ((app.operation = {}), (lastEntry.status = 'Synced'))],
  ['a sync is running', ({ last }) => (last.phase = 'Running')],
  ['it is a hook of the last sync', ({ lastEntry }) => (lastEntry.hookType = 'PreSync')],
  ['a manual sync applied it', ({ last, lastEntry }) => ((last.operation = {}), (lastEntry.status = 'Synced'))],
  ['auto-sync was turned off since', ({ app, lastEntry }) => ((app.spec.syncPolicy.automated = { enabled: false }), (lastEntry.status = 'Synced'))],
  ['a later sync failed', ({ last, lastEntry }) => ((last.phase = 'Failed'), (lastEntry.status = 'Synced'))],
  ['a manual sync did not cover it', ({ last }) => ((last.operation = {}), last.syncResult.resources.pop()), 'may be deployed by Argo CD app shop, whose last sync did not cover it'],
  ['Git is down', ({ entry }) => (entry.status = 'Unknown'), 'Argo CD cannot compare app shop'],
])('Argo CD wants an object that it lists for pruning if %s', ([, change, message = 'wanted by Argo CD app shop']) => {
  const { reasons } = verdictOn(changed(argo, change), '--delete-orphaned', '--delete-retired');
  expect(reasons[0]).toEqual({ code: 'mentioned', message });
});

test('under auto-sync, a commit that only removes a generator retires what the last sync applied', () => {
  expect(
    verdictOn(
      changed(argo, ({ lastEntry }) => (lastEntry.status = 'Synced')),
      '--delete-retired',
    ).action,
  ).toBe('delete');
});

test("a hook of the last sync stays without letting its family's old versions go", () => {
  const hooks = family('ConfigMap', 'shop', 'hook', 13);
  const { app, last, current } = argo();
  last.syncResult.resources.push(entryFor(hooks[12], { hookType: 'PreSync' }));
  const objects = aged([...hooks, current, app]);
  expect([planOf(objects).deleted, planOf(objects, '--delete-orphaned').deleted]).toEqual([[], []]);
});

test('--delete-orphaned takes nothing that an unsettled Application lists', () => {
  const rendersNothing = changed(argo, ({ app }) => app.status.resources.shift());
  expect([argo(), rendersNothing].map((scene) => verdictOn(scene, '--delete-orphaned').action)).toEqual([
    'delete',
    'keep',
  ]);
});

test('what a rollback needs, and a limit that somebody set, hold for what is retired', () => {
  const scene = flux();
  const web = deployment('shop', 'web', [scene.current]);
  expect(planOf([...objectsOf(scene), web, history(web, 1, [scene.old])], '--delete-retired').deleted).toEqual([]);
  expect(verdictOn(scene, '--delete-retired', '--keep=1').reasons.map(({ code }) => code)).toEqual(['history-limit']);
  scene.old.metadata.annotations = { 'cfg-gc/keep-versions': '1' };
  expect(verdictOn(scene, '--delete-retired').action).toBe('keep');
});

test.for([argo, flux])('a deployer of %o with a part of any odd shape is no crash, and keeps what it has', (make) => {
  const pathsIn = (value, path = []) =>
    typeof value === 'object'
      ? [path, ...Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))]
      : [path];
  const paths = pathsIn(make().deployer).filter(([top]) => top === 'spec' || top === 'status');
  const survives = (path, junk) => {
    const scene = make();
    path.slice(0, -1).reduce((holder, key) => holder[key], scene.deployer)[path.at(-1)] = junk;
    const { deleted } = planOf(objectsOf(scene), '--delete-retired');
    expect(deleted.filter((id) => id.endsWith(nameOf(scene.current)))).toEqual([]);
    if (path.join() === 'status') expect(deleted).toEqual([]);
  };
  fc.assert(fc.property(fc.constantFrom(...paths), fc.jsonValue({ maxDepth: 2 }), survives), {
    seed: 22,
    numRuns: 400,
  });
});

describe('the warnings', () => {
  const warningsOf = async (objects, ...flags) =>
    (await previewOf(objects, ...flags)).warnings.filter((text) => !text.includes('the input'));

  test('say once why evidence is withheld', async () => {
    const syncing = changed(argo, ({ app }) => (app.operation = {}));
    expect(await warningsOf(objectsOf(syncing), '--delete-retired')).toEqual([
      expect.stringContaining('app shop is syncing'),
    ]);
    expect([await warningsOf(objectsOf(syncing)), await warningsOf(objectsOf(argo()), '--delete-retired')]).toEqual([
      [],
      [],
    ]);
  });
});

test('the first hint offers the flag, and explain names each way with its risk', async () => {
  const scene = argo();
  const { hints } = await previewOf(objectsOf(scene));
  expect(hints.map(({ command, count }) => [command, count])).toEqual([['kubectl cfg-gc -f - --delete-retired', 1]]);
  const report = await previewOf(objectsOf(scene), 'explain', `cm/${nameOf(scene.old)}`);
  expect([codesOf(report, nameOf(scene.old))?.[0], report.items[0].ways]).toEqual([
    'orphaned',
    [
      { flags: '--delete-retired', risk: expect.any(String) },
      { flags: '--delete-orphaned', risk: expect.stringContaining('live') },
    ],
  ]);
});

describe('during a run', () => {
  const reconciling = ({ status }) => (status.conditions[0].status = 'Unknown');

  test.for(['--settle=5s', '--settle=none'])(
    'a reconciliation does not undo a delete that has had its check (%s)',
    async (flag) => {
      const scene = flux();
      const later = fromFlux('Secret', 'shop', revisionName('later', 1));
      scene.old.metadata.creationTimestamp = '2020-01-01T00:00:00Z';
      const cluster = Object.assign(new MemoryCluster([scene.old, later, scene.current, scene.deployer]), {
        pace: { partBytes: 1, batchSize: 1 },
      });
      // The second part's backup is slow enough for the first delete to have its check.
      cluster.before = async ({ call, body }) => {
        if (call !== 'backup' || !cluster.count('delete') || body.preconditions) return;
        await cluster.clock.sleep(15_000);
        reconciling(scene);
        cluster.apply(scene.deployer);
      };
      const { names, errors } = await cluster.run('--delete-retired', flag);
      expect([names('deleted'), names('skipped'), errors]).toEqual([[nameOf(scene.old)], [nameOf(later)], []]);
    },
  );

  test.for([
    ['after the plan', argo, ({ app }) => (app.operation = {})],
    ['during the backup', argo, ({ app }) => (app.operation = {})],
    ['during the backup', flux, reconciling],
  ])('a sync that starts %s spares its objects', async ([moment, make, start]) => {
    const scene = make();
    const cluster = new MemoryCluster([scene.old, scene.current, scene.deployer]);
    cluster.at(moment, () => (start(scene), cluster.apply(scene.deployer)));
    expect([(await cluster.run('--delete-retired')).names('skipped'), cluster.count('delete')]).toEqual([
      [nameOf(scene.old)],
      0,
    ]);
  });

  test.for([
    ['stays deleted when Argo CD stops listing it', argo, ({ app }) => app.status.resources.pop(), 'deleted'],
    ['comes back when a rollback starts', argo, ({ app }) => (app.operation = {}), 'restored'],
    ['comes back while Flux may be applying it', flux, reconciling, 'restored'],
  ])('a retired object %s', async ([, make, change, code]) => {
    const scene = make();
    const cluster = new MemoryCluster([scene.old, scene.current, scene.deployer]);
    cluster.at('at the first delete', () => (change(scene), cluster.apply(scene.deployer)));
    expect((await cluster.run('--delete-retired')).names(code)).toEqual([nameOf(scene.old)]);
  });
});
