import { describe, expect, test } from 'vitest';
import { config, nameOf, namesOf } from '../../harness/objects.ts';
import { markOf, withoutMark } from '../../src/cluster/api/marks.ts';
import { freePlacesInQuota, freePlacesInRefusal } from '../../src/model/quota.ts';
import { aged, planOf } from '../support/in-memory.ts';
import { clusterWithGarbage } from '../support/memory-cluster.ts';

const MARK = 'cfg-gc/unused-since';
const GRACE = '--grace=1h';
const wait = (cluster, minutes) => cluster.clock.advance(minutes * 60_000);

test('one run marks, a run within the grace period changes nothing, and a later one deletes', async () => {
  const { cluster, garbage } = clusterWithGarbage();
  expect((await cluster.run(GRACE)).names('marked')).toEqual(namesOf(garbage));
  wait(cluster, 59);
  const waiting = await cluster.run(GRACE);
  expect(cluster.writes()).toHaveLength(3);
  expect(waiting.itemOf(garbage[0]).reasons).toEqual([
    { code: 'grace', message: expect.stringContaining('due in 60s') },
  ]);
  wait(cluster, 1);
  expect((await cluster.run(GRACE)).names('deleted')).toEqual(namesOf(garbage));
});

test('an apply with a minute between its ConfigMap and its workload never misses it, and does without --grace', async () => {
  const isThere = async (...flags) => {
    const { cluster, oldest, revertTo } = clusterWithGarbage('ConfigMap');
    await cluster.run(GRACE);
    wait(cluster, 120);
    cluster.apply(oldest);
    await cluster.run(...flags);
    wait(cluster, 1);
    revertTo(oldest);
    return cluster.has(oldest);
  };
  expect([await isThere(GRACE), await isThere()]).toEqual([true, false]);
});

test('what another rule keeps loses its mark, but only in a run with --grace', async () => {
  const { cluster, oldest, newest, revertTo } = clusterWithGarbage('Secret', 2);
  await cluster.run(GRACE);
  revertTo(oldest, newest);
  expect((await cluster.run()).names('unmarked')).toEqual([]);
  expect([(await cluster.run(GRACE)).names('unmarked'), cluster.get(oldest).metadata.annotations]).toEqual([
    [nameOf(oldest)],
    {},
  ]);
});

test('a run that is stopped at its first delete has taken the mark off what is in use again', async () => {
  const { cluster, oldest, newest, revertTo } = clusterWithGarbage();
  await cluster.run(GRACE);
  wait(cluster, 60);
  revertTo(oldest, newest);
  cluster.before = ({ call }) => call === 'discover' && cluster.clock.sleep(10);
  cluster.at('at the first delete', () => cluster.signal());
  expect((await cluster.run(GRACE)).names('unmarked')).toEqual([nameOf(oldest)]);
});

test('unused objects that mention each other wait together, and one that is applied again holds the other', async () => {
  const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap');
  const [a, b, c] = garbage;
  mention(a, b);
  mention(b, a);
  expect((await cluster.run(GRACE)).names('marked')).toEqual(namesOf(garbage));
  wait(cluster, 60);
  mention(a, b);
  const second = await cluster.run(GRACE);
  expect(['deleted', 'marked', 'unmarked'].map(second.names)).toEqual([[nameOf(c)], [nameOf(a)], []]);
  wait(cluster, 60);
  expect((await cluster.run(GRACE)).names('deleted')).toEqual(namesOf([a, b]));
});

test('who may not patch is told so before anything changes', async () => {
  const { cluster, oldest } = clusterWithGarbage();
  await cluster.run(GRACE);
  wait(cluster, 60);
  cluster.apply(oldest);
  cluster.forbidden = ['patch'];
  expect((await cluster.run(GRACE)).errors).toEqual([
    expect.stringMatching(/may not patch secrets in namespace shop.*--grace/),
  ]);
  expect([cluster.count('delete'), cluster.count('mark')]).toEqual([0, 3]);
});

test("a mark does not change a family's order", () => {
  const member = (name, resourceVersion, annotations = {}) =>
    config('ConfigMap', 'shop', name, {
      metadata: { creationTimestamp: '2020-01-01T00:00:00Z', resourceVersion, annotations },
    });
  const { items } = planOf(
    aged([member('app-2222222222', '9', { 'cfg-gc/first-version': '1' }), member('app-2222222224', '2')]),
  );
  expect(items.map(({ name }) => name)).toEqual(['app-2222222224', 'app-2222222222']);
});

describe('a mark', () => {
  const since = '2026-01-01T00:00:10Z';
  const lastApplied = (annotations) => ({
    'kubectl.kubernetes.io/last-applied-configuration': `${JSON.stringify({ metadata: { annotations } })}\n`,
  });
  const entry = (operation, second, ownsMark = false) => ({
    manager: 'other',
    operation,
    time: `2026-01-01T00:00:${second}Z`,
    fieldsV1: { 'f:data': {}, ...(ownsMark && { 'f:metadata': { 'f:annotations': { [`f:${MARK}`]: {} } } }) },
  });

  // prettier-ignore
  test.for([
    ['stands alone', {}, [], true],
    ['stands after an earlier write, and our own', {}, [entry('Update', '09'), { ...entry('Update', '11'), manager: 'cfg-gc' }], true],
    ['is voided by a write in its own second', {}, [entry('Update', '10')], false],
    ['stands if every applier owns it', {}, [entry('Apply', '01', true), entry('Apply', '02', true)], true],
    ['is voided if one applier has dropped it', {}, [entry('Apply', '01', true), entry('Apply', '02')], false],
    ['stands if last-applied has it', lastApplied({ [MARK]: since }), [], true],
    ['is voided if last-applied lacks it', lastApplied({}), [], false],
    ['is void if it is no time', { [MARK]: '1' }, [], false],
  ])('%s', ([, annotations, managedFields, stands]) => {
    expect(markOf({ annotations: { [MARK]: since, ...annotations }, managedFields })).toEqual({ since: stands ? Date.parse(since) : undefined });
  });

  test('leaves no trace in what is created again', () => {
    const marked = {
      annotations: { [MARK]: since, ...lastApplied({ [MARK]: since, a: 'b' }) },
      managedFields: [entry('Apply', '01', true)],
    };
    expect(withoutMark(marked)).toEqual({
      annotations: lastApplied({ a: 'b' }),
      managedFields: [entry('Apply', '01')],
    });
  });
});

test("a quota's free places are read from its refusal or its status", () => {
  const refusal =
    'secrets "a" is forbidden: exceeded quota: q, requested: count/secrets=1,secrets=1, used: count/secrets=1200,secrets=1200, limited: count/secrets=1k,secrets=1200';
  expect(freePlacesInRefusal(refusal)).toBe(-200);
  expect(freePlacesInRefusal('secrets is forbidden')).toBeUndefined();
  const quota = { status: { hard: { secrets: '5', configmaps: '9' }, used: { secrets: '5', configmaps: '1' } } };
  expect(freePlacesInQuota(quota, 'Secret')).toBe(0);
  expect(freePlacesInQuota(quota, 'ConfigMap')).toBe(8);
});
