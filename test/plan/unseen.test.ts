// What a run keeps because of what it could not see: a source that was not read, or a deploy that it cannot follow.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { base64, config, deployment, family, nameOf, object, revisionName } from '../../harness/objects.ts';
import { merge } from '../../src/model/merge.ts';
import { judge } from '../../src/plan/needed.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { buildSnapshot } from '../../src/scan/snapshot.ts';
import { application, fromArgo, fromFlux, kustomization, writtenBy } from '../support/deployers.ts';
import { aged, NOW, optionsOf, planOf } from '../support/in-memory.ts';
import { MemoryCluster } from '../support/memory-cluster.ts';
import { previewOf } from '../support/plugin.ts';
import { firstScan, StubClient } from '../support/stub-client.ts';

const withMetadata = (each, metadata) => ({ ...each, metadata: { ...each.metadata, ...metadata } });

describe('unchecked', () => {
  const [old, current] = family('ConfigMap', 'shop', 'web', 2);
  const web = deployment('shop', 'web', [current]);
  const anySecret = config('Secret', 'shop', 'any', { labels: {} });
  const copied = (key, value = 'true') => withMetadata(old, { annotations: { [key]: value } });
  const REFLECTED = copied('reflector.v1.k8s.emberstack.com/reflection-allowed');
  const fromHelm = withMetadata(web, { annotations: { 'meta.helm.sh/release-name': 'web' } });
  const release = (namespace, content) =>
    config('Secret', namespace, 'sh.helm.release.v1.web.v1', {
      type: 'helm.sh/release.v1',
      data: { release: base64(content) },
    });
  const NEARBY = ['-n', 'shop', '--skip-other-namespaces'];

  // prettier-ignore
  test.for([
    ['Reflector may copy it, and other namespaces are unread', 'unchecked', [REFLECTED, current, web], ...NEARBY],
    ['kubernetes-replicator pushes it', 'unchecked', [copied('replicator.v1.mittwald.de/replicate-to', 'team'), current, web], ...NEARBY],
    ['it may be copied, and all is read', 'superseded', [REFLECTED, current, web]],
    ['it may not be copied', 'superseded', [copied('reflector.v1.k8s.emberstack.com/reflection-allowed', 'false'), current, web], ...NEARBY],
    ['Helm manages its workload, under --kinds configmaps', 'unchecked', [old, current, fromHelm], '--kinds=configmaps'],
    ['the same under the boldest flags', 'unchecked', [old, current, fromHelm], '--skip-source=secrets', '--delete-orphaned', '--keep=0', '--min-age=0'],
    ['Helm manages its workload, and Secrets are read', 'superseded', [old, current, fromHelm]],
    ['Helm manages only another workload', 'superseded', [old, current, web, withMetadata(deployment('shop', 'db', []), { annotations: fromHelm.metadata.annotations })], '--kinds=configmaps'],
    ['a release in its namespace cannot be decoded', 'unchecked', [old, current, web, release('shop', 'junk')]],
    ['a release elsewhere cannot be decoded', 'superseded', [old, current, web, release('team', 'junk')]],
    ['its release can be decoded', 'superseded', [old, current, web, release('shop', gzipSync('{}').toString('base64'))]],
  ])('where %s, an old version is %s', ([, code, objects, ...flags]) => {
    const { snapshot, items } = planOf(aged([...objects, anySecret]), ...flags);
    expect(items.find(({ name }) => name === nameOf(old)).reasons[0].code).toBe(code);

    // A read of the workloads alone has nothing unchecked, and must not make the run forget.
    const later = buildSnapshot([], [], { now: NOW, present: new Set(), unchecked: [], kindsRead: new Map(), refusedNamespaces: new Set() });
    const candidate = snapshot.generated.get(`shop/ConfigMap/${nameOf(old)}`);
    expect(judge(merge(snapshot, later), optionsOf(flags).policy, [candidate])[0].reasons[0].code).toBe(code);
  });

  test('a user who may not list other namespaces keeps what Reflector has copied there', async () => {
    const copy = config('ConfigMap', 'team', nameOf(old), { labels: {} });
    const client = new StubClient(aged([REFLECTED, current, web, copy, deployment('team', 'web', [copy])]));
    client.refuses = (path) => !path.includes('/namespaces/shop/') && 403;
    const options = optionsOf(['-n', 'shop', '--strict=false']);
    const { verdicts } = makePlan((await firstScan(client, options)).snapshot, options.selection, options.policy);
    expect(verdicts.at(-1).reasons).toEqual([{ code: 'unchecked', unread: { what: 'its-copies' } }]);
  });

  test('a Namespace that was refused may have a pin, in whichever read that was', () => {
    const { snapshot } = planOf(aged([old, current, web]));
    const refusing = (name) => ({ ...snapshot, refusedNamespaces: new Set([name]) });
    const { selection, policy } = optionsOf([]);
    const codeIn = (seen) => makePlan(seen, selection, policy).verdicts.at(-1).reasons[0].code;
    expect({
      earlier: codeIn(merge(refusing('shop'), snapshot)),
      later: codeIn(merge(snapshot, refusing('shop'))),
      another: codeIn(refusing('team')),
    }).toEqual({ earlier: 'unchecked', later: 'unchecked', another: 'superseded' });
  });

  test('one warning counts the objects that nothing else keeps', async () => {
    const versions = family('ConfigMap', 'shop', 'web', 4);
    const workload = { ...deployment('shop', 'web', [versions[3]]), metadata: fromHelm.metadata };
    const { warnings } = await previewOf(aged([...versions, workload]), '--kinds=configmaps');
    expect(warnings.filter((text) => text.includes('kept as'))).toEqual([
      expect.stringMatching(/^3 objects are kept as unchecked, because Helm manages Deployment\/web,/),
    ]);
  });
});

describe.for([
  ['Argo CD app shop', fromArgo],
  ['Flux Kustomization apps', fromFlux],
])('where %s is on a hub', ([title, make]) => {
  const [old, current] = [1, 2].map((number) => make('ConfigMap', 'shop', revisionName('web', number)));
  const plain = family('ConfigMap', 'shop', 'db', 2);
  const objects = [old, current, ...plain, deployment('shop', 'web', [current, plain[1]])];

  test('its old version is marked, and deleted --min-age later, while others go at once', async () => {
    const cluster = new MemoryCluster(objects);
    const first = await cluster.run();
    expect({ marked: first.names('marked'), deleted: first.names('deleted') }).toEqual({
      marked: [nameOf(old)],
      deleted: [nameOf(plain[0])],
    });

    const codeAfter = (minutes) => {
      const annotations = {
        ...old.metadata.annotations,
        'cfg-gc/unused-since': new Date(NOW - minutes * 60_000).toISOString(),
      };
      const managedFields = old.metadata.managedFields.map(({ manager }) => writtenBy(manager));
      return planOf(aged([withMetadata(old, { annotations, managedFields }), ...objects.slice(1)])).codes[0];
    };
    expect({ early: codeAfter(59), due: codeAfter(60) }).toEqual({ early: 'grace', due: 'superseded' });
  });

  test('the reason says why, and no warning repeats it', async () => {
    const { items, warnings } = await previewOf(aged(objects));
    expect(items.find(({ name }) => name === nameOf(old)).reasons).toEqual([
      { code: 'grace', message: `unused; due 1h after it is marked, because cfg-gc cannot see ${title}` },
    ]);
    expect(warnings.filter((text) => !text.includes('the input'))).toEqual([]);
  });

  test.for(['--grace=none', '--min-age=0'])('%s deletes at once, and changes no mark', (flag) => {
    const { deleted, plan } = planOf(aged(objects), flag);
    expect({ deleted: deleted.length, marks: plan.markChanges }).toEqual({ deleted: 2, marks: [] });
  });

  test('only its own objects lose a mark, and none under a saved plan', () => {
    const marked = (each) =>
      withMetadata(each, {
        annotations: { ...each.metadata.annotations, 'cfg-gc/unused-since': '2025-06-01T00:00:00Z' },
      });
    const { plan, snapshot } = planOf(
      aged(objects.map((each) => (each === current || each === plain[1] ? marked(each) : each))),
    );
    expect(plan.markChanges.map(({ object: { name }, change }) => `${change} ${name}`)).toEqual([
      `unmark ${nameOf(current)}`,
      `mark ${nameOf(old)}`,
    ]);
    const { selection, policy } = optionsOf([]);
    expect(makePlan(snapshot, { ...selection, reviewed: snapshot.generated }, policy).markChanges).toEqual([]);
  });

  test('what waits keeps what it mentions', () => {
    const naming = { ...old, data: { key: nameOf(plain[0]) } };
    expect(
      planOf(aged([naming, ...objects.slice(1)])).items.find(({ name }) => name === nameOf(plain[0])).reasons[0].code,
    ).toBe('mentioned');
  });
});

describe('a deployer in sight', () => {
  const [byArgo, byFlux] = [fromArgo, fromFlux].map((make) =>
    [1, 2].map((number) => make('ConfigMap', 'shop', revisionName('web', number))),
  );
  const flux = (status) => {
    const ready = kustomization([byFlux[1]]);
    return { ...ready, status: { ...ready.status, ...status } };
  };
  const byCopier = byFlux.map((each) => withMetadata(each, { managedFields: [writtenBy('copier')] }));

  // prettier-ignore
  test.for([
    ['an Application', 'superseded', byArgo, application([byArgo[1]], [byArgo[0]])],
    ['a Kustomization that is ready', 'superseded', byFlux, flux({})],
    ['one that is reconciling', 'grace', byFlux, flux({ conditions: [{ type: 'Ready', status: 'Unknown' }] })],
    ['one whose inventory is of an earlier revision', 'grace', byFlux, flux({ lastAttemptedRevision: 'C', lastAppliedRevision: 'B' })],
    ["one that only has the name of the hub's", 'grace', byFlux, kustomization([object('v1', 'Service', 'other', 'web')])],
    ["none, where a copier took over Flux's labels", 'superseded', byCopier, object('v1', 'Service', 'shop', 'web')],
  ])('beside %s, an old version is %s', ([, code, versions, deployer]) => {
    expect(planOf(aged([...versions, deployment('shop', 'web', [versions[1]]), deployer])).codes[0]).toBe(code);
  });
});
