import { describe, expect, test } from 'vitest';
import { aged, planOf } from '../support/in-memory.ts';
import { CASES } from '../support/needed-cases.ts';
import { previewOf } from '../support/plugin.ts';
import { custom } from '../../harness/custom-kinds.js';
import { config, deployment, family, nameOf, podSpec, range, workload } from '../../harness/objects.ts';

describe('from files', () => {
  for (const { title, objects, shop, flags, verdicts, verdictsIn } of CASES)
    test(title, () => {
      expect(verdictsIn(planOf(aged(objects), ...flags).items)).toEqual(verdicts);
      expect(verdictsIn(planOf(aged(objects), '-n', shop, ...flags).items)).toEqual(verdicts);
    });
});

test('check counts a bare ReplicaSet with replicas as live', async () => {
  const uses = family('ConfigMap', 'shop', 'app', 1);
  const impactWith = async (replicas) =>
    (
      await previewOf(
        [workload('ReplicaSet', 'shop', 'bare', podSpec(uses), { replicas }), config('ConfigMap', 'shop', 'other')],
        'check',
      )
    ).items.map(({ impact }) => impact);
  expect([await impactWith(3), await impactWith(0)]).toEqual([['live'], ['rollback']]);
});

test('the same overlay in 200 namespaces, at different versions, loses its garbage in each', () => {
  const overlays = range(1, 200).map((number) => {
    const namespace = `tenant-${number}`;
    const members = family('ConfigMap', namespace, 'app', 2 + (number % 7));
    const [current, name] = [members.at(-1), nameOf(members.at(-1))];
    const web = deployment(namespace, 'web', [current]);
    web.spec.template.spec.containers[0].args = [`--config=${name}`];
    const release = custom('HelmRelease', namespace, 'web', { spec: { valuesFrom: [{ name }] } });
    const objects = [...members, web, release];
    for (const each of objects)
      each.metadata.annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(each) };
    return { objects, garbage: members.slice(0, -1).map((each) => `${namespace}/ConfigMap/${nameOf(each)}`) };
  });
  const objects = aged(overlays.flatMap((each) => each.objects)).map((each) => ({
    ...each,
    metadata: { ...each.metadata, creationTimestamp: '2020-01-01T00:00:00Z' },
  }));
  expect(planOf(objects).deleted).toEqual(overlays.flatMap(({ garbage }) => garbage).sort());
  expect(planOf(objects, '-n', 'tenant-6').deleted).toEqual(overlays[5].garbage);
});

describe('a chain of mentions is followed to its end', () => {
  // Each link is the oldest of its family, and comes after the one that it names.
  const links = range(1, 6).map((number) => family('ConfigMap', 'shop', `link${number}`, 3));
  links.slice(1).forEach(([oldest], index) => (oldest.data.key = nameOf(links[index][0])));
  const head = links.at(-1)[0];
  const codesOfLink1 = (objects, ...flags) => planOf(aged(objects), ...flags).codes.slice(-3);

  test('from an object in use, so that no family on the way is an orphan', () => {
    expect(codesOfLink1([...links.flat(), deployment('shop', 'web', [head])], '--keep=0')).toEqual([
      'mentioned',
      'superseded',
      'newest',
    ]);
  });

  test('from an object that stays for another reason', () => {
    const pinned = config('ConfigMap', 'shop', nameOf(head), { data: head.data, labels: { 'cfg-gc/keep': '' } });
    const web = deployment(
      'shop',
      'web',
      links.map((members) => members[2]),
    );
    expect(codesOfLink1([...links.flat().map((each) => (each === head ? pinned : each)), web])).toEqual([
      'mentioned',
      'superseded',
      'in-use+newest',
    ]);
  });
});

describe('selection', () => {
  const families = [
    family('ConfigMap', 'shop', 'app', 2),
    family('ConfigMap', 'shop', 'db', 2),
    family('Secret', 'shop', 'app', 2),
    family('Secret', 'team', 'app', 2),
  ];
  const objects = aged(
    families.flatMap((members, index) => [
      ...members,
      deployment(members[0].metadata.namespace, `w${index}`, [members[1]]),
    ]),
  );

  test.for([
    [[], ['shop/ConfigMap/app', 'shop/ConfigMap/db', 'shop/Secret/app', 'team/Secret/app']],
    [['--family=db'], ['shop/ConfigMap/db']],
    [['--kinds=secrets'], ['shop/Secret/app', 'team/Secret/app']],
    [['--kinds=configmaps'], ['shop/ConfigMap/app', 'shop/ConfigMap/db']],
    [['-n', 'team'], ['team/Secret/app']],
    [['-A', '--exclude-namespace=shop'], ['team/Secret/app']],
  ])('%j deletes from %j', ([flags, expected]) => {
    expect(planOf(objects, ...flags).deleted.map((id) => id.slice(0, -11))).toEqual(expected);
  });
});

test('an object without a label goes if its suffix is the hash of its content, and not once it was edited', () => {
  const [, current] = family('ConfigMap', 'shop', 'app', 2, { data: { a: 'z' } });
  const codeWith = (data) => {
    const old = config('ConfigMap', 'shop', 'app-4h2mbtbbt6', { labels: {}, data });
    return planOf(aged([old, current, deployment('shop', 'web', [current])]), '--include-unlabeled').codes[0];
  };
  expect([codeWith({ a: 'b' }), codeWith({ a: 'c' })]).toEqual(['superseded', 'unverified']);
});
