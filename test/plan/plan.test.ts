import { describe, expect, test } from 'vitest';
import { aged, NOW, planOf } from '../support/in-memory.ts';
import {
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

const members = family('ConfigMap', 'shop', 'app', 5);
const [v1, v2, v3, , v5] = members;
const web = (uses, limit) => deployment('shop', 'web', uses, { limit });
const codesWith = (others, ...flags) => planOf(aged([...members, ...others]), ...flags).codes;
const [GOES, LIMIT, USED] = ['superseded', 'history-limit', 'in-use+newest'];

describe('the limit', () => {
  // prettier-ignore
  test.for([
    ['goes to the newest unreferenced members', [web([v5], 2)], [], [GOES, GOES, LIMIT, LIMIT, USED]],
    ['counts history first', [web([v5], 2), history(web([]), 1, [v1])], [], ['rollback', GOES, GOES, LIMIT, USED]],
    ['counts what only a pod names as old', [web([v5], 1), pod('shop', 'p', podSpec([v1]))], [], ['in-use', GOES, GOES, GOES, USED]],
    ['does not count a second current member', [web([v5, v1], 1)], [], ['in-use', GOES, GOES, LIMIT, USED]],
    ['is the largest among the workloads', [web([v5], 1), deployment('shop', 'api', [v5], { limit: 3 })], [], [GOES, LIMIT, LIMIT, LIMIT, USED]],
    ['comes through history too', [deployment('shop', 'api', [v5]), web([], 2), history(web([]), 1, [v1])], [], ['rollback', GOES, GOES, LIMIT, USED]],
    ['is 10 where unset', [web([v5], null)], [], [LIMIT, LIMIT, LIMIT, LIMIT, USED]],
    ['is 10 for an owner that was not read', [web([v5], 0), history(object('example.com/v1', 'CloneSet', 'shop', 'web'), 1, [v1])], [], ['rollback', LIMIT, LIMIT, LIMIT, USED]],
    ['is none where negative', [workload('StatefulSet', 'shop', 'db', podSpec([v5]), { limit: -1 })], [], [LIMIT, LIMIT, LIMIT, LIMIT, USED]],
    ['is not taken from what has no history', [object('argoproj.io/v1alpha1', 'Application', 'shop', 'a', { spec: { revisionHistoryLimit: 0, x: nameOf(v5) } })], [], [LIMIT, LIMIT, LIMIT, LIMIT, 'mentioned+newest']],
    ['is replaced by --keep, which frees nothing referenced', [web([v5], 4), history(web([]), 1, [v1])], ['--keep=0'], ['rollback', GOES, GOES, GOES, USED]],
    ['never takes the newest', [web([v2], 0)], [], [GOES, 'in-use', GOES, GOES, 'newest']],
    ['does not apply to orphans', [], ['--keep=1'], ['orphaned', 'orphaned', 'orphaned', 'orphaned', 'orphaned+newest+history-limit']],
  ])('%s', ([, others, flags, codes]) => {
    expect(codesWith(others, ...flags)).toEqual(codes);
  });
});

describe('a rule keeps an object that would otherwise go', () => {
  const minutesAgo = (minutes) => new Date(NOW - minutes * 60_000).toISOString();
  const putBack = { 'cfg-gc/created': '2001-01-01T00:00:00Z' };
  // prettier-ignore
  const cases = [
    ['pinned', { metadata: { labels: { ...MANAGED, 'cfg-gc/keep': 'no' } } }],
    ['pinned', { metadata: { labels: { ...MANAGED, 'cfg-gc/keep': 'false' }, annotations: { 'cfg-gc/keep': '' } } }],
    [GOES, { metadata: { annotations: { 'cfg-gc/keep': 'false' } } }],
    ['owned', { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'p' }] } }],
    ['owned', { metadata: { finalizers: ['a/b'] } }],
    ['owned', { metadata: { deletionTimestamp: minutesAgo(1) } }],
    ['protected-type', { type: 'kubernetes.io/service-account-token' }],
    ['protected-type', { type: 'bootstrap.kubernetes.io/token' }],
    ['protected-type', { type: 'helm.sh/release.v1', data: { key: '', release: btoa(btoa('{}')) } }],
    ['protected-type', { metadata: { labels: { ...MANAGED, 'applyset.kubernetes.io/id': 'x' } } }],
    ['selected', { metadata: { labels: { ...MANAGED, 'argocd.argoproj.io/secret-type': 'repository' } } }],
    ['too-young', { metadata: { creationTimestamp: minutesAgo(59), annotations: putBack } }],
    [GOES, { metadata: { creationTimestamp: minutesAgo(60), annotations: putBack } }],
    ['too-young', { metadata: { creationTimestamp: null } }],
    ['too-young', { metadata: { creationTimestamp: '1' } }],
  ];
  test.for(cases)('%s: %j', ([code, fields]) => {
    const [old, newest] = family('Secret', 'shop', 'keys', 2);
    const changed = config('Secret', 'shop', nameOf(old), fields);
    expect(planOf(aged([changed, newest, web([newest], 0)])).codes).toEqual([code, USED]);
    // --delete-orphaned lifts none of these.
    expect(planOf(aged([changed, newest]), '--delete-orphaned').items.map(({ action }) => action)).toEqual([
      'delete',
      code === GOES ? 'delete' : 'keep',
    ]);
  });

  test.for([
    [['--include-unlabeled'], { team: 'a' }, 'unverified'],
    [['--include-unlabeled'], MANAGED, GOES],
    [['-l', 'team!=b'], { team: 'a' }, 'unverified'],
    [['-l', '!tier'], MANAGED, 'unverified'],
    [['-l', 'team'], { team: 'a' }, GOES],
  ])('without proof, under %j with the labels %j: %s', ([flags, labels, code]) => {
    expect(
      planOf(aged([config('ConfigMap', 'shop', nameOf(v1), { labels }), v5, web([v5], 0)]), ...flags).codes[0],
    ).toBe(code);
  });
});

test('within a second, the larger resourceVersion is newer', () => {
  const at = (member, resourceVersion) => ({
    ...member,
    metadata: { ...member.metadata, creationTimestamp: '2020-01-01T00:00:00Z', resourceVersion },
  });
  const { items } = planOf([at(v1, '9007199254740993'), at(v2, '9007199254740992'), at(v3, '99')]);
  expect(items.map(({ name }) => name)).toEqual([v1, v2, v3].map(nameOf));
});

test('what kept candidates mention stays, transitively; garbage keeps nothing, even in a circle', () => {
  const mentioning = (member, other) => ({ ...member, data: { key: nameOf(other) } });
  const v4 = members[3];
  const objects = [mentioning(v1, v2), mentioning(v2, v1), v3, mentioning(v4, v3), mentioning(v5, v4), web([v5], 0)];
  expect(planOf(aged(objects)).codes).toEqual([GOES, GOES, 'mentioned', 'mentioned', USED]);
});

test("a binding's selector counts unless its policy is known to take another kind", () => {
  const admission = (kind, spec) => object('admissionregistration.k8s.io/v1', kind, undefined, 'limits', { spec });
  const binding = (paramRef) => admission('ValidatingAdmissionPolicyBinding', { policyName: 'limits', paramRef });
  const policy = (kind) => admission('ValidatingAdmissionPolicy', { paramKind: { kind } });
  const oldest = (...others) => codesWith([web([v5], 0), ...others])[0];
  expect(oldest(binding({ selector: {} }))).toBe('selected');
  expect(oldest(binding({ selector: {} }), policy('ConfigMap'))).toBe('selected');
  expect(oldest(binding({ selector: {} }), policy('Widget'))).toBe(GOES);
  expect(oldest(binding({ selector: {}, namespace: 'other' }))).toBe(GOES);
  expect(
    oldest(binding({ selector: { matchExpressions: [{ key: 'cfg-gc/managed', operator: 'DoesNotExist' }] } })),
  ).toBe(GOES);
});

test("a controller's pods that name the same objects are one referrer, and one that names another still counts", () => {
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'web-1', controller: true }];
  const replica = (name, uses) =>
    object('v1', 'Pod', 'shop', name, { metadata: { ownerReferences }, spec: podSpec([uses]) });
  const { snapshot, codes } = planOf(
    aged([...members, web([v5], 0), replica('a', v1), replica('b', v1), replica('c', v2)]),
  );
  expect([codes.slice(0, 3), snapshot.references.get(`shop/ConfigMap/${nameOf(v1)}`)?.length]).toEqual([
    ['in-use', 'in-use', GOES],
    1,
  ]);
});
