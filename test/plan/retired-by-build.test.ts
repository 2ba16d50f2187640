import { describe, expect, test } from 'vitest';
import { config, deployment, family, history, MANAGED, nameOf, namesOf, object } from '../../harness/objects.ts';
import { aged, planAfter } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';
import { scratchFolders } from '../support/saved-files.ts';

const folderOf = scratchFolders();
const app = family('ConfigMap', 'shop', 'app', 4);
const keys = family('Secret', 'shop', 'keys', 2);
const web = deployment('shop', 'web', [app[2], keys[1]], { limit: 10 });
const widget = (spec, status) => object('example.com/v1', 'Widget', 'shop', 'w', { spec, status });
const BUILD = [app[2], keys[1], web];
const CLUSTER = [...app, ...keys, web, history(web, 1, [app[1]])];
const RETIRED = namesOf([app[0], app[3], keys[0]]);

const deletedAfter = (build, objects, ...flags) =>
  planAfter(build, aged(objects), '--delete-retired', ...flags)
    .deleted.map((id) => id.split('/')[2])
    .sort();

test('of its families, only the build and what history names stay', () => {
  expect(deletedAfter(BUILD, CLUSTER)).toEqual(RETIRED);
});

// prettier-ignore
test.for([
  ['a generated object is missing', BUILD, CLUSTER.filter((each) => each !== keys[1])],
  ['that object is outside --family', BUILD, CLUSTER.filter((each) => each !== keys[1]), '--family=app'],
  ['its Secrets are not read', BUILD, CLUSTER, '--kinds=configmaps'],
  ['its workload uses another version', BUILD, [...app, ...keys, deployment('shop', 'web', [app[3], keys[1]], { limit: 10 })]],
  ['its custom resource uses another version', [...BUILD, widget({ uses: nameOf(app[2]) })], [...CLUSTER, widget({ uses: nameOf(app[1]) })]],
  ['that resource has no namespace in the build', [...BUILD, { ...widget({}), metadata: { name: 'w' } }], [...CLUSTER, widget({ uses: nameOf(app[1]) })]],
  ['kustomize gave that resource a namespace, although its kind has none', [...BUILD, widget({ uses: nameOf(app[2]) })], [...CLUSTER, { ...widget({ uses: nameOf(app[1]) }), metadata: { name: 'w' } }]],
  ['only another of its manifests names the version that its workload uses', [...BUILD, widget({ uses: nameOf(app[1]) })], [...app, ...keys, widget({}), deployment('shop', 'web', [app[1]], { limit: 10 })]],
  ['the kind of a user is not read', [...BUILD, widget({ uses: nameOf(app[2]) })], CLUSTER],
])('a build is not applied if %s', ([, build, objects, ...flags]) => {
  expect(deletedAfter(build, objects, ...flags)).toEqual([]);
});

test('a build is applied although a status, or a workload outside it, names another version', () => {
  const mine = widget({ uses: nameOf(app[2]) }, { previous: nameOf(app[1]) });
  const objects = [...CLUSTER, mine, deployment('shop', 'neighbor', [app[1]])];
  expect(deletedAfter([...BUILD, widget(mine.spec)], objects)).toEqual(RETIRED);
});

describe('--all', () => {
  const other = (labels = {}, annotations = {}) =>
    family('ConfigMap', 'shop', 'other', 13, { labels: { ...MANAGED, ...labels }, metadata: { annotations } });
  const othersDeleted = (objects, ...flags) =>
    deletedAfter(BUILD, [...CLUSTER, ...objects], '--all', ...flags).filter((name) => name.startsWith('other')).length;

  test('takes a renamed generator but for what history names, and nothing in another namespace', () => {
    const members = other();
    expect(
      othersDeleted([...members, history(web, 0, [members[12]]), ...family('ConfigMap', 'team', 'other', 2)]),
    ).toBe(12);
  });

  // prettier-ignore
  test.for([
    ['in use', (members) => [deployment('shop', 'neighbor', [members[12]])]],
    ['mentioned', (members) => [widget({ uses: nameOf(members[12]) })]],
    ['mentioned by a generated object that stays', (members) => family('Secret', 'shop', 'pin', 1, { value: nameOf(members[12]), labels: { 'cfg-gc/keep': 'true' } })],
  ])('leaves a family that is %s whole, and out of the table', ([, users]) => {
    const members = other();
    const { items } = planAfter(BUILD, aged([...CLUSTER, ...members, ...users(members)]), '--delete-retired', '--all');
    expect(items.filter(({ family }) => family === 'other')).toEqual([]);
  });

  test.for([
    [{ 'kustomize.toolkit.fluxcd.io/name': 'apps' }],
    [{ 'app.kubernetes.io/instance': 'shop' }],
    [{}, { 'argocd.argoproj.io/tracking-id': 'any' }],
    [{}, { 'meta.helm.sh/release-name': 'web' }],
    [{ 'kapp.k14s.io/app': '1' }],
    [{ 'resourceset.fluxcd.controlplane.io/name': 'apps' }],
    [{}, { 'pulumi.com/autonamed': 'true' }],
    [{}, { 'resources.gardener.cloud/origin': 'a/b' }],
  ])('leaves what a tool tracks by %j %j, even if --family names it', ([labels, annotations]) => {
    expect(othersDeleted(other(labels, annotations), '--family=other')).toBe(0);
  });

  test.for(['grafana_dashboard', 'example.com/load-me'])(
    'takes what has the label %s only if --family names it',
    (key) => {
      expect([othersDeleted(other({ [key]: '1' })), othersDeleted(other({ [key]: '1' }), '--family=other')]).toEqual([
        0, 13,
      ]);
    },
  );

  test('takes nothing while Secrets are left unread, since one may name it', () => {
    const objects = [...app, ...other()];
    const deleted = (...flags) => deletedAfter([app[3]], objects, '--all', ...flags).length;
    expect([deleted(), deleted('--kinds=configmaps')]).toEqual([16, 3]);
  });

  test('does not retire a copy in another namespace that --family happens to name', () => {
    const copy = config('ConfigMap', 'mon', nameOf(app[0]), { labels: { grafana_dashboard: '1', from: 'shop' } });
    expect(deletedAfter(BUILD, [...CLUSTER, copy], '--all', '--family=app')).toEqual([nameOf(app[3])]);
  });

  test('takes the mark off an object of a family that is in use again', () => {
    const members = other({}, { 'cfg-gc/unused-since': '2025-01-01T00:00:00Z' });
    const objects = aged([...CLUSTER, ...members, deployment('shop', 'neighbor', [members[12]])]);
    const { markChanges } = planAfter(BUILD, objects, '--delete-retired', '--all', '--grace=1h').plan;
    expect(markChanges.filter(({ change }) => change === 'unmark').map(({ object }) => object.name)).toEqual([
      nameOf(members[12]),
    ]);
  });

  test('takes nothing if the build is not applied, and nothing without proof', () => {
    expect(
      deletedAfter([...BUILD, config('Secret', 'shop', 'new-2222222222')], [...CLUSTER, ...other()], '--all'),
    ).toEqual([]);
    expect(othersDeleted(family('ConfigMap', 'shop', 'other', 2, { labels: {} }))).toBe(0);
  });
});

describe('what a preview says', () => {
  const preview = (objects, ...flags) =>
    previewOf(aged(objects), '--declared', `${folderOf({ 'build.json': JSON.stringify(BUILD) })}/build.json`, ...flags);
  const removed = family('ConfigMap', 'shop', 'removed', 2);

  test('it warns of a build that is not applied', async () => {
    expect(
      (
        await preview(
          CLUSTER.filter((each) => each !== app[2]),
          '--delete-retired',
        )
      ).warnings,
    ).toContainEqual(expect.stringContaining(`the build is not applied (ConfigMap/${nameOf(app[2])} does not exist)`));
  });

  test('its hints lead to --delete-retired and then --all, each with the count that its command shows', async () => {
    const { hints } = await preview([...CLUSTER, ...removed]);
    const flags = hints.map(({ command }) => command.replace(/.*build.json /, '').replace('-f - ', ''));
    expect([flags, hints[1].message]).toEqual([
      ['--delete-retired', '--delete-retired --all --strict=false'],
      expect.stringMatching(/^2 unused objects are from no generator/),
    ]);
    for (const [index, each] of flags.entries())
      expect((await preview([...CLUSTER, ...removed], ...each.split(' '))).summary.delete).toBe(hints[index].count);
  });

  test('--all implies --strict, and --include-unlabeled is said to change nothing', async () => {
    expect((await preview(CLUSTER, '--delete-retired', '--all')).errors).toEqual([
      { message: expect.stringContaining('--strict=false') },
    ]);
    expect((await preview(CLUSTER, '--include-unlabeled')).warnings).toContainEqual(
      expect.stringContaining('changes nothing'),
    );
  });
});
