// What programs load by label or copy, and the other side: what looks like that and keeps nothing.
import { describe, expect, test } from 'vitest';
import { config, deployment, family, MANAGED, nameOf, object, podSpec, workload } from '../../harness/objects.ts';
import { application, fromFlux, kustomization } from '../support/deployers.ts';
import { aged, planAfter, planOf } from '../support/in-memory.ts';

const labeled = (labels, kind = 'ConfigMap') =>
  family(kind, 'shop', 'policy', 3, { labels: { ...MANAGED, ...labels } });
const GOES = ['superseded', 'superseded'];

describe('a family that only a build refers to', () => {
  const oldOnes = (members, ...others) =>
    planAfter([members[2]], aged([...members, ...others]), '--keep=0').codes.slice(0, 2);

  test.for(['openpolicyagent.org/policy', 'example.com/load-me'])('is selected by the label %s', (key) => {
    expect(oldOnes(labeled({ [key]: 'rego' }))).toEqual(['selected', 'selected']);
  });

  test('is selected whole if one version has such a label, and goes under --trim selected', () => {
    const members = labeled({});
    members[2].metadata.labels = { ...MANAGED, plugin: 'on' };
    expect(oldOnes(members)).toEqual(['selected', 'selected']);
    expect(planAfter([members[2]], aged(members), '--keep=0', '--trim=selected').deleted).toHaveLength(2);
  });

  test.for([
    'cfg-gc/anything',
    'app.kubernetes.io/name',
    'kustomize.toolkit.fluxcd.io/name',
    'argocd.argoproj.io/instance',
    'helm.sh/chart',
    'kapp.k14s.io/app',
  ])('is not selected by %s', (key) => expect(oldOnes(labeled({ [key]: 'x' }))).toEqual(GOES));

  test("is not selected by kustomize's common labels, unless only another namespace's workloads have them", () => {
    const worker = (namespace) => ({
      ...deployment(namespace, 'worker', []),
      metadata: { namespace, name: 'worker', labels: { team: 'pay' } },
    });
    expect(oldOnes(labeled({ team: 'pay' }), worker('shop'))).toEqual(GOES);
    expect(oldOnes(labeled({ team: 'pay' }), worker('other'))).toEqual(['selected', 'selected']);
  });

  test('is not selected once a workload names it', () => {
    const members = labeled({ plugin: 'on' });
    expect(oldOnes(members, deployment('shop', 'web', [members[2]]))).toEqual(GOES);
  });

  test.for([
    ['Flux', (newest) => kustomization([newest])],
    ['Argo CD', (newest) => application([newest], [])],
    [
      'kpt',
      (newest) =>
        object('kpt.dev/v1alpha1', 'ResourceGroup', 'shop', 'g', { spec: { resources: [{ name: nameOf(newest) }] } }),
    ],
  ])('is selected in the same way if only the inventory of %s does', ([, inventory]) => {
    const codesWith = (members) => planOf(aged([...members, inventory(members[2])]), '--keep=0').codes.slice(0, 2);
    expect([codesWith(labeled({ plugin: 'on' })), codesWith(labeled({}))]).toEqual([['selected', 'selected'], GOES]);
  });
});

test.for([[[]], [['--trim=selected']], [['--delete-retired']]])('old sealing keys stay, with %j', ([flags]) => {
  const keys = labeled({ 'sealedsecrets.bitnami.com/sealed-secrets-key': 'active' }, 'Secret');
  const { deleted, items } = planAfter([keys[2]], aged(keys), '--keep=0', ...flags);
  expect([deleted, items[2].reasons.at(-1)]).toEqual([
    [],
    { code: 'protected-type', message: 'protected: a Sealed Secrets key' },
  ]);
});

describe("a sidecar's LABEL", () => {
  const rules = family('ConfigMap', 'shop', 'rules', 4);
  rules[1].metadata.labels = { ...MANAGED, team_rules: '1' };
  rules[2].metadata.labels = { ...MANAGED, other: '1' };
  const settings = (kind, data) => ({ ...config(kind, 'shop', 'env', { labels: {} }), data });
  const from = (key) => ({ env: [{ name: 'LABEL', valueFrom: { configMapKeyRef: { name: 'env', key } } }] });
  const ONE = ['superseded', 'selected', 'superseded'];

  test.for([
    [
      'envFrom a ConfigMap',
      { envFrom: [{ configMapRef: { name: 'env' } }] },
      settings('ConfigMap', { LABEL: 'team_rules' }),
      ONE,
    ],
    [
      'envFrom a Secret',
      { envFrom: [{ secretRef: { name: 'env' } }] },
      settings('Secret', { LABEL: btoa('team_rules') }),
      ONE,
    ],
    [
      'envFrom with a prefix',
      { envFrom: [{ prefix: 'MY_', configMapRef: { name: 'env' } }] },
      settings('ConfigMap', { LABEL: 'team_rules' }),
      Array(3).fill('superseded'),
    ],
    ['valueFrom', from('rules.label'), settings('ConfigMap', { 'rules.label': 'team_rules' }), ONE],
    [
      'valueFrom that cannot be known',
      from('what'),
      settings('ConfigMap', { what: 'team_rules' }),
      ['superseded', 'selected', 'selected'],
    ],
  ])('may come from %s', ([, container, source, codes]) => {
    const loader = workload('Deployment', 'shop', 'loader', podSpec([], { container }));
    expect(planOf(aged([...rules, source, loader, deployment('shop', 'web', [rules[3]])])).codes.slice(0, 3)).toEqual(
      codes,
    );
  });
});

describe('a namesake in another namespace', () => {
  const UID = '0a1b2c3d-1111-2222-3333-444455556666';
  const members = family('Secret', 'shop', 'registry', 2);
  members[0].metadata.uid = UID;
  const sourceGoes = (metadata, { kind = 'Secret', isUsed = true } = {}) => {
    const copy = config(kind, 'team', nameOf(members[0]), { labels: {}, metadata });
    const users = [deployment('shop', 'web', [members[1]]), deployment('team', 'user', isUsed ? [copy] : [])];
    return planOf(aged([...members, copy, ...users])).deleted.length > 0;
  };

  test.for([
    { labels: { 'generate.kyverno.io/source-namespace': 'shop' } },
    { labels: { 'hnc.x-k8s.io/inherited-from': 'shop' } },
    { annotations: { 'never-heard-of.example.com/from': 'shop' } },
    { annotations: { 'never-heard-of.example.com/from': UID } },
  ])('with %j keeps its source only while it is used', (metadata) => {
    expect([sourceGoes(metadata), sourceGoes(metadata, { isUsed: false })]).toEqual([false, true]);
  });

  test('keeps its source without letting the rest of an orphaned family go', () => {
    const sources = family('Secret', 'shop', 'registry', 13);
    const copy = config('Secret', 'team', nameOf(sources[12]), { labels: { from: 'shop' } });
    const objects = aged([...sources, copy, deployment('team', 'user', [copy])]);
    expect([planOf(objects).deleted, planOf(objects, '--delete-orphaned').deleted]).toEqual([[], []]);
  });

  test('keeps nothing if its namespace applied it for itself, or it is of the other kind', () => {
    expect(sourceGoes({ labels: { app: 'web', env: 'team' }, annotations: { note: 'like shop' } })).toBe(true);
    expect(sourceGoes({ labels: { from: 'shop' } }, { kind: 'ConfigMap' })).toBe(true);
  });
});

test('an automatic copy that stays keeps what its data names, and not its source', () => {
  const keys = family('Secret', 'shop', 'key', 2);
  const sources = family('ConfigMap', 'source', 'copied', 2);
  const prefix = 'reflector.v1.k8s.emberstack.com';
  const annotations = { [`${prefix}/auto-reflects`]: 'True', [`${prefix}/reflects`]: `source/${nameOf(sources[0])}` };
  const copy = config('ConfigMap', 'shop', nameOf(sources[0]), { value: nameOf(keys[0]), metadata: { annotations } });
  const users = [deployment('shop', 'web', [keys[1]]), deployment('source', 'web', [sources[1]])];
  expect(planOf(aged([...keys, ...sources, copy, ...users])).deleted).toEqual([
    `source/ConfigMap/${nameOf(sources[0])}`,
  ]);
});

test.for([
  ['Argo CD', (wanted) => application(wanted, [])],
  ['Flux', kustomization],
])('an entry of %s counts in its own namespace, in each that it has, and in no other', ([, inventory]) => {
  const members = family('ConfigMap', 'shop', 'web', 2);
  const elsewhere = (namespace) => fromFlux('ConfigMap', namespace, nameOf(members[0]));
  const others = [...'abcdefghijk'].map(elsewhere);
  const deletedWith = (wanted) =>
    planOf(aged([...members, deployment('shop', 'web', [members[1]]), inventory(wanted)])).deleted;
  expect([deletedWith(others).length, deletedWith([...others, members[0]]).length]).toEqual([1, 0]);
});
