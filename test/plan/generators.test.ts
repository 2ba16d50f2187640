// Objects that share a base name, and may be from several generators.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { config, deployment, history, MANAGED, nameOf, object, range, revisionName } from '../../harness/objects.ts';
import { merge } from '../../src/model/merge.ts';
import { toDelete } from '../../src/model/plan.ts';
import { versionsToTouch } from '../../src/plan/loaded.ts';
import { judge } from '../../src/plan/needed.ts';
import { application, fromArgo, fromFlux, kustomization, writtenBy } from '../support/deployers.ts';
import { aged, optionsOf, planAfter, planOf } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';
import { scratchFolders } from '../support/saved-files.ts';

const folderOf = scratchFolders();

/** Version `number` of `config`, with a key for each letter. */
function version(number, keys = 'a', labels = {}, metadata = {}) {
  const data = Object.fromEntries([...keys].map((key) => [key, 'value']));
  return config('ConfigMap', 'shop', revisionName('config', number), {
    labels: { ...MANAGED, ...labels },
    metadata,
    data,
  });
}
const numberOf = (name) => range(1, 40).find((number) => name.endsWith(revisionName('config', number)));
const numbersOf = (names) => names.map(numberOf).sort((a, b) => a - b);
const web = (...uses) => deployment('shop', 'web', uses);
const deletedOf = (objects, ...flags) => numbersOf(planOf(aged(objects), ...flags).deleted);
const deletedAfter = (build, objects, ...flags) => numbersOf(planAfter(build, aged(objects), ...flags).deleted);

/** As in `12 3`: the versions of each family. */
function familiesOf(objects, ...flags) {
  const families = new Set(planOf(aged(objects), ...flags).plan.verdicts.map(({ family }) => family));
  return [...families]
    .map(({ members }) => numbersOf(members.map(({ name }) => name)).join(''))
    .sort()
    .join(' ');
}

const [PAY, SHOP] = [{ app: 'pay' }, { app: 'shop' }];
const argo = (number, app) => fromArgo('ConfigMap', 'shop', revisionName('config', number), app);
const flux = (name, namespace = 'flux') => ({
  'kustomize.toolkit.fluxcd.io/name': name,
  'kustomize.toolkit.fluxcd.io/namespace': namespace,
});
const helm = (number, name) => version(number, 'a', {}, { annotations: { 'meta.helm.sh/release-name': name } });
const [a1, b2, a3, b4] = [version(1, 'a'), version(2, 'b'), version(3, 'a'), version(4, 'b')];

// prettier-ignore
test.for([
  ['no key in common', '13 24', [a1, b2, a3, b4]],
  ['keys that change one at a time', '1234', [version(1, 'a'), version(2, 'ab'), version(3, 'bc'), version(4, 'c')]],
  ['a key that moves to binaryData', '12', [a1, { ...b2, data: undefined, binaryData: { a: 'AA==' } }]],
  ['no data at all', '12', [version(1, ''), version(2, '')]],
  ['a version label', '12', [1, 2].map((number) => version(number, 'a', { 'app.kubernetes.io/version': `v${number}` }))],
  ['app labels that were added later', '123', [a1, version(2, 'a', PAY), version(3, 'a', { ...PAY, 'app.kubernetes.io/part-of': 'bank' })]],
  ['different labels that each name an app', '12', [version(1, 'a', PAY), version(2, 'a', { 'app.kubernetes.io/name': 'shop' })]],
  ...['app', 'app.kubernetes.io/name', 'app.kubernetes.io/instance', 'app.kubernetes.io/part-of', 'kapp.k14s.io/app'].map((key) =>
    [`two values of ${key}`, '1 2', [version(1, 'a', { [key]: 'pay' }), version(2, 'a', { [key]: 'shop' })]]),
  ['two Argo CD apps', '13 2', [argo(1, 'pay'), argo(2, 'shop'), argo(3, 'pay')]],
  ['two Flux Kustomizations', '1 2 3', [version(1, 'a', flux('pay')), version(2, 'a', flux('shop')), version(3, 'a', flux('pay', 'other'))]],
  ['two Helm releases', '1 2', [helm(1, 'pay'), helm(2, 'shop')]],
  ['no app, and the keys of one of two apps', '13 2', [a1, version(2, 'b', PAY), version(3, 'a', SHOP)]],
  ['no app, and the keys of both', '1 2 3', [a1, version(2, 'a', PAY), version(3, 'a', SHOP)]],
  ['a label that two apps share', '1 2 3', [version(1, 'a', { 'app.kubernetes.io/part-of': 'bank' }), ...[PAY, SHOP].map((app, index) => version(2 + index, 'a', { ...app, 'app.kubernetes.io/part-of': 'bank' }))]],
  ['revisions of one workload with other keys', '12', [a1, b2, web(b2), history(web(), 1, [a1])]],
  ['revisions of one workload with other apps', '12', [version(1, 'a', PAY), version(2, 'a', SHOP), web(b2), history(web(), 1, [a1])]],
  ['a workload that uses two at once', '13 24', [a1, b2, a3, b4, web(a3, b4), history(web(), 1, [a1, b2])]],
  ['two workloads', '1 2', [a1, b2, web(a1), deployment('shop', 'pay', [b2])]],
  ['other keys, under an exact --family', '12', [a1, b2], '--family=config'],
  ['other keys, under a wildcard', '1 2', [a1, b2], '--family=conf*'],
  ['other apps, under an exact --family', '1 2', [version(1, 'a', PAY), version(2, 'a', SHOP)], '--family=config'],
])('with %s, the families are %s', ([, expected, objects, ...flags]) => {
  expect(familiesOf(objects, ...flags)).toBe(expected);
});

test("another generator's only version stays, and the document still has the base name", async () => {
  const objects = [version(1, 'r', { 'app.kubernetes.io/part-of': 'pay' }), version(2), a3, web(a3)];
  const report = await previewOf(aged(objects));
  expect(numbersOf(named(report, 'delete'))).toEqual([2]);
  expect(report.items.map(({ family }) => family)).toEqual(['config', 'config', 'config']);
});

test('each family has its own limit', () => {
  expect(deletedOf([a1, b2, a3, b4, web(a3), deployment('shop', 'pay', [b4], { limit: 1 })])).toEqual([1]);
});

test('--trim, --delete-orphaned and --all gain nothing from a split', () => {
  const objects = [a1, b2, a3, b4, web(a3)];
  expect(deletedOf(objects, '--keep=0', '--trim=orphaned,selected')).toEqual([1]);
  expect(deletedOf(objects, '--delete-orphaned')).toEqual([1]);
  expect(deletedAfter([a3], objects, '--delete-retired', '--all')).toEqual([1]);
  const build = config('Secret', 'shop', revisionName('keys', 1));
  expect(deletedAfter([build], [...objects, build], '--delete-retired', '--all')).toEqual([]);
  expect(deletedOf([a1, b2, a3, b4], '--delete-orphaned')).toEqual([1, 2, 3, 4]);
});

test('adding another generator costs it no live version, and the first one nothing more', () => {
  const generator = fc.record({
    ages: fc.uniqueArray(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 6 }),
    user: fc.constantFrom('workload', 'workload', 'custom', 'sidecar', 'script'),
    limit: fc.nat(2),
  });
  const objectsOf = ({ ages, user, limit }, name, keys, labels, offset) => {
    const all = { ...labels, ...(user === 'sidecar' && { grafana_dashboard: '1' }) };
    const versions = ages
      .toSorted((a, b) => b - a)
      .map((age) => version(offset + age, keys, all, { creationTimestamp: new Date(2025, 0, 30 - age).toISOString() }));
    const live = versions.at(-1);
    const users = {
      workload: [deployment('shop', name, [live], { limit })],
      custom: [object('example.com/v1', 'Widget', 'shop', name, { spec: { uses: nameOf(live) } })],
    };
    return { live, versions, objects: [...versions, ...(users[user] ?? [])] };
  };
  let runsThatDelete = 0;
  const holds = (first, second, difference, flags, withBuild) => {
    const ours = objectsOf(first, 'ours', 'ab', difference === 'app' ? SHOP : {}, 0);
    const theirs = objectsOf(second, 'theirs', difference === 'app' ? 'ab' : 'cd', difference === 'app' ? PAY : {}, 20);
    const run = (objects) =>
      withBuild ? deletedAfter([ours.live], objects, ...flags, '--delete-retired') : deletedOf(objects, ...flags);
    const [alone, together] = [run(ours.objects), run([...ours.objects, ...theirs.objects])];
    expect(together).not.toContain(numberOf(nameOf(theirs.live)));
    expect(together.filter((number) => (withBuild || number <= 20) && !alone.includes(number))).toEqual([]);
    runsThatDelete += Number(together.length > 0);
  };
  const flags = fc.subarray(['--keep=0', '--trim=orphaned,selected']);
  fc.assert(fc.property(generator, generator, fc.constantFrom('app', 'keys'), flags, fc.boolean(), holds), {
    seed: 30,
    numRuns: 400,
  });
  expect(runsThatDelete).toBeGreaterThan(200);
});

// prettier-ignore
test.for([
  ['the version that shared keys with both', [a1, version(2, 'ab'), version(3, 'b'), web(a3)], (each) => nameOf(each) !== nameOf(b2)],
  ['the ReplicaSet that joined two versions', [a1, version(2, 'a'), version(3, 'b'), web(a3), history(web(), 1, [b2])], ({ kind }) => kind !== 'ReplicaSet'],
])('a check on merged snapshots finds the same family once %s is gone', ([, objects, isLeft]) => {
  const { snapshot, plan } = planOf(aged(objects));
  const later = planOf(aged(objects).filter(isLeft)).snapshot;
  const goingIn = (seen) => toDelete({ verdicts: judge(seen, optionsOf([]).policy, toDelete(plan)) }).map(({ name }) => name);
  expect(goingIn(merge(snapshot, later))).toEqual(toDelete(plan).map(({ name }) => name));
  expect(goingIn(snapshot)).toContain(nameOf(a1));
  expect(goingIn(later)).not.toContain(nameOf(a1));
});

const dashboard = (number, keys = 'a', metadata = {}) => version(number, keys, { grafana_dashboard: '1' }, metadata);

describe('a build', () => {
  const [d1, d2, d3] = [1, 2, 3].map((number) => dashboard(number));
  const declaring = (...objects) => ['--declared', `${folderOf({ 'build.json': JSON.stringify(objects) })}/build.json`];

  test("has no say on another overlay's dashboard", async () => {
    const objects = [dashboard(1, 'b'), d2, d3];
    expect(numbersOf(planAfter([d3], aged(objects), '--delete-retired').items.map(({ name }) => name))).toEqual([2, 3]);
    expect(deletedAfter([d3], objects, '--delete-retired')).toEqual([2]);
    const { items } = await previewOf(aged(objects), 'explain', `cm/${nameOf(d1)}`, ...declaring(d3));
    expect(items[0].noCandidate).toContain("another generator's");
  });

  test('that is not applied yet opts in the family that its manifest fits', () => {
    expect(deletedAfter([version(5)], [a1, b2, a3, b4, web(a3), deployment('shop', 'pay', [b4])])).toEqual([1]);
  });

  test('retires no newer version while nothing in the cluster names its own', async () => {
    expect(deletedAfter([d2], [d1, d2, d3], '--delete-retired')).toEqual([1]);
    expect(deletedAfter([d2], [d1, d2, d3, web(), history(web(), 1, [d2])], '--delete-retired')).toEqual([1]);
    expect(deletedAfter([d2], [d1, d2, d3, web(d2)], '--delete-retired')).toEqual([1, 3]);
    expect(deletedAfter([d2], [d1, d2, d3], '--delete-retired', '--family=config')).toEqual([1, 3]);
    const { warnings } = await previewOf(aged([d1, d2]), ...declaring(d1), '--delete-retired');
    expect(warnings).toContainEqual(expect.stringContaining('after a revert, pass --family config'));
  });

  test('is saved with its --family', async () => {
    const { settings } = await previewOf(aged([d1, d2]), ...declaring(d1), '--delete-retired', '--family=config');
    expect(settings.flags.family).toEqual(['config']);
  });

  test('vouches for a family whose hashes all fail, as after envsubst', () => {
    const unlabeled = (name, a, labels = {}) => config('ConfigMap', 'shop', name, { labels, data: { a } });
    const codeBeside = (own) => planAfter([own], aged([unlabeled(nameOf(a1), 'x'), own]), '--delete-retired').codes[0];
    expect({
      hashFails: codeBeside(unlabeled('config-4h2mbtbbt6', 'substituted')),
      labeledSince: codeBeside(unlabeled('config-4h2mbtbbt6', 'substituted', MANAGED)),
      hashHolds: codeBeside(unlabeled('config-4h2mbtbbt6', 'b')),
    }).toEqual({ hashFails: 'retired', labeledSince: 'retired', hashHolds: 'unverified' });
  });

  test('that has turned the hash off is told the command for what is left', async () => {
    const fixed = config('ConfigMap', 'shop', 'config');
    const objects = aged([a1, a3, fixed, web(fixed)]);
    const { code, errors } = await previewOf(objects, ...declaring(fixed), '--delete-retired', '--strict=false');
    const [, command] = errors[0].message.split('kubectl cfg-gc ');
    expect({ code, command }).toEqual({
      code: 1,
      command: '--strict=false -f - -n shop --include-unlabeled --delete-orphaned --family config --dry-run',
    });
    expect(numbersOf(named(await previewOf(objects, ...command.replace('-f - ', '').split(' ')), 'delete'))).toEqual([
      1, 3,
    ]);
  });

  test('names objects in every namespace through a cluster-scoped kind, whatever namespace that has', async () => {
    const issuer = (namespace, spec) => object('cert-manager.io/v1', 'ClusterIssuer', namespace, 'ca', { spec });
    const namesake = config('ConfigMap', 'other', nameOf(a1));
    const objects = aged([a1, a3, namesake, web(a3), issuer(undefined, {})]);
    const report = await previewOf(objects, '-n', 'shop', ...declaring(a3, issuer('other', { uses: nameOf(a1) })));
    expect({ errors: report.errors, going: named(report, 'delete') }).toEqual({ errors: [], going: [] });
  });
});

test('versions that Velero restored in name order keep the order of their managedFields', () => {
  const restored = range(1, 12).map((number) =>
    dashboard(number, 'a', { managedFields: [writtenBy('kubectl', new Date(2020, 0, 20 - number).toISOString())] }),
  );
  expect(deletedOf(restored, '--trim=selected,orphaned')).toEqual([11, 12]);
  expect(deletedOf(restored, '--trim=selected,orphaned', '--min-age=1100d')).toEqual([]);
});

describe('the version to annotate, so that a sidecar loads it again,', () => {
  const touched = (build, objects, ...flags) => {
    const { plan, snapshot } = planAfter(build, aged(objects), ...flags);
    return numbersOf([...new Set(versionsToTouch(plan, snapshot).values())].map(({ object }) => object.name));
  };
  const labeled = (each) => ({
    ...each,
    metadata: { ...each.metadata, labels: { ...each.metadata.labels, grafana_dashboard: '1' } },
  });
  const [byArgo, byFlux] = [fromArgo, fromFlux].map((make) =>
    [1, 2].map((number) => labeled(make('ConfigMap', 'shop', revisionName('config', number)))),
  );
  const service = object('v1', 'Service', 'shop', 'web');

  // prettier-ignore
  test.for([
    ["is the build's", [1], [dashboard(1)], [dashboard(1), dashboard(2)]],
    ['is what Argo CD wants', [1], undefined, [...byArgo, application([byArgo[0]], [byArgo[1]])]],
    ['is what Flux wants', [1], undefined, [...byFlux, kustomization([byFlux[0]])]],
    ['is the newest of each family otherwise', [2, 3], undefined, [dashboard(1), dashboard(2), dashboard(3, 'b')]],
    ['is none if all are retired', [], undefined, [...byFlux, kustomization([service])], '--delete-retired', '--grace=1h'],
    ['is none for kapp', [], undefined, [labeled(version(1, 'a', { 'kapp.k14s.io/app': '1' }))]],
    ['is none where nothing loads by label', [], undefined, [a1, a3, web(a3)]],
  ])('%s', ([, expected, build, objects, ...flags]) => {
    expect(touched(build, objects, ...flags)).toEqual(expected);
  });
});
