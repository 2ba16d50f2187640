import { describe, expect, test } from 'vitest';
import { toDelete } from '../../src/model/plan.ts';
import { referencesTo } from '../../src/model/snapshot.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { aged, optionsOf, planOf } from '../support/in-memory.ts';
import { helmRelease } from '../support/needed-cases.ts';
import { firstScan, StubClient } from '../support/stub-client.ts';
import { custom } from '../../harness/custom-kinds.js';
import { config, deployment, family, nameOf, pod, podSpec } from '../../harness/objects.ts';
import { workloadSources } from '../../src/scan/focus.ts';

const everythingIn = ({ snapshot }) => ({
  namespaces: ['shop'],
  includes: () => true,
  objects: [...snapshot.generated.values()],
});
const members = aged(family('ConfigMap', 'shop', 'app', 3));
const [garbage, x, current] = members;
const X = { id: `shop/ConfigMap/${nameOf(x)}` };
const web = deployment('shop', 'web', [current]);
const edge = pod('edge', 'proxy', podSpec([], { container: { args: [`--config=shop/${nameOf(x)}`] } }));
const gateway = (namespace, spec = {}) => custom('Gateway', namespace, 'www', { spec });
const rescan = (client, scan, more) => firstScan(client, scan, { earlier: scan, focus: everythingIn(scan), ...more });

async function prune(client, ...flags) {
  const options = optionsOf(['-n', 'shop', ...flags]);
  const scan = await firstScan(client, options);
  const deleted = toDelete(makePlan(scan.snapshot, options.selection, options.policy)).map(({ name }) => name);
  return { scan, deleted: deleted.sort(), unchecked: scan.snapshot.unchecked };
}

const listsElsewhere = (client) => client.lists.filter((path) => !/\/namespaces(\/shop\/|$)/.test(path));

describe('under -n', () => {
  test('other namespaces are read before anything is deleted', async () => {
    expect(await prune(new StubClient([...members, web, edge]))).toMatchObject({
      deleted: [nameOf(garbage)],
      unchecked: [],
    });
  });

  test('a family that looks orphaned is looked for elsewhere', async () => {
    expect((await prune(new StubClient([...members, edge]), '--keep=0')).deleted).toEqual([nameOf(garbage)]);
  });

  test('--skip-other-namespaces reads only their custom kinds, and is listed as skipped', async () => {
    const objects = [...members, web, edge, gateway('edge', { name: nameOf(garbage) })];
    const client = new StubClient(objects);
    expect(await prune(client, '--skip-other-namespaces')).toMatchObject({
      deleted: [nameOf(x)],
      unchecked: [{ source: 'other-namespaces', skipped: true }],
    });
    expect(listsElsewhere(client)).toEqual(['/apis/networking.istio.io/v1/gateways']);
    expect(planOf(objects, '-n', 'shop', '--skip-other-namespaces').deleted).toEqual([X.id]);
  });
});

describe('a later read', () => {
  async function readAgain(change, read = (client, scan) => rescan(client, scan)) {
    const client = new StubClient([...members, web, gateway('shop')]);
    const { scan } = await prune(client);
    change(client);
    const { snapshot, failures, reads } = await read(client, scan);
    const isOutage = reads.every(({ error }) => error !== undefined);
    const users = referencesTo(snapshot, X).map(({ referrer }) => referrer.name);
    return { users, failures: failures.map(({ message }) => message), isOutage };
  }
  const user = pod('shop', 'late', podSpec([x]));

  test.for([
    ['is forbidden', (client) => (client.refuses = (path) => path.endsWith('/gateways') && 403)],
    [
      'is forbidden in the other namespaces',
      (client) => (client.refuses = (path) => path.endsWith('v1/gateways') && 403),
    ],
    ['is broken', (client) => (client.refuses = (path) => path.endsWith('/gateways') && 500)],
    ['has a stale API group', (client) => client.staleGroups.push('networking.istio.io')],
  ])('reports a source that now %s, and still has what the others show', async ([, lose]) => {
    expect(await readAgain((client) => (lose(client), client.objects.push(user)))).toEqual({
      users: ['late'],
      failures: [expect.stringContaining('cannot list gateways.networking.istio.io')],
      isOutage: false,
    });
  });

  test('finds the name of an object that is gone, even if ConfigMaps cannot be listed', async () => {
    const reading = await readAgain((client) => {
      client.objects = [current, web, user];
      client.refuses = (path) => path.endsWith('/configmaps') && 500;
    });
    expect(reading).toMatchObject({ users: ['late'], failures: [expect.stringContaining('cannot list configmaps')] });
  });

  test.for([undefined, 403, 500])('takes a new kind for no loss, when listing it gives %s', async (status) => {
    const reading = await readAgain((client) => {
      client.objects.push(custom('Prometheus', 'shop', 'new', { spec: { configMaps: [nameOf(x)] } }));
      client.refuses = (path) => path.endsWith('/prometheuses') && status;
    });
    expect(reading).toMatchObject({ users: status ? [] : ['new'], failures: [] });
  });

  test('takes a kind that was uninstalled for no loss', async () => {
    expect((await readAgain((client) => client.objects.pop())).failures).toEqual([]);
  });

  test('unpacks a Helm release again only if it has changed', async () => {
    const releaseNaming = (name, resourceVersion) => {
      const release = helmRelease('shop', 'web', { manifest: name });
      return { ...release, metadata: { ...release.metadata, uid: 'a', resourceVersion } };
    };
    const client = new StubClient([...members, web, releaseNaming(nameOf(x), '1')]);
    const { scan } = await prune(client);
    // No server changes the content without the version, so this shows whether it was looked at.
    const namesXAt = async (resourceVersion) => {
      client.objects.splice(-1, 1, releaseNaming('nothing', resourceVersion));
      return referencesTo((await rescan(client, scan)).snapshot, X).length > 0;
    };
    expect([await namesXAt('1'), await namesXAt('2')]).toEqual([true, false]);
  });

  test('shares the generated objects that have not changed with the first, and sees those that have', async () => {
    const stored = members.map((each) => ({ ...each, metadata: { ...each.metadata, uid: nameOf(each) } }));
    const client = new StubClient([...stored, web]);
    const { scan } = await prune(client);
    Object.assign(stored[1].metadata, { resourceVersion: '2', annotations: { 'cfg-gc/keep': 'true' } });
    Object.assign(stored[2].metadata, { uid: 'another' });
    const { generated } = (await rescan(client, scan)).snapshot;
    expect(
      [...generated.values()].map((each) => [
        each === scan.snapshot.generated.get(each.id),
        each.keepSettings?.pinned ?? false,
      ]),
    ).toEqual([
      [true, false],
      [false, true],
      [false, false],
    ]);
  });

  test('tells an outage from a lost source', async () => {
    expect((await readAgain((client) => (client.refuses = () => 503))).isOutage).toBe(true);
  });

  test('of the workloads alone goes on past a kind that fails', async () => {
    const reading = await readAgain(
      (client) => {
        client.objects.push(user);
        client.refuses = (path) => path.endsWith('/deployments') && 500;
      },
      (client, scan) =>
        rescan(client, scan, {
          namespaces: ['shop'],
          sources: workloadSources(scan.reads, scan.snapshot, everythingIn(scan)),
        }),
    );
    expect(reading).toEqual({
      users: ['late'],
      failures: [expect.stringContaining('cannot list deployments.apps')],
      isOutage: false,
    });
  });
});

test('past 32 MiB of possible mentions, ConfigMaps and Secrets are read again, and every mention counts', async () => {
  // A field's path is charged for each word in it, so a long key helps to fill the budget.
  const words = Array.from({ length: 63_000 }, (_, index) => `word${index}-7hd244gf2d`).join(' ');
  const bulk = config('ConfigMap', 'shop', 'bulk', { data: { ['k'.repeat(400)]: words } });
  const naming = (kind, name) => config(kind, 'shop', name, { value: nameOf(x) });
  const read = async (...more) => {
    const client = new StubClient([
      ...members,
      naming('ConfigMap', 'before'),
      ...more,
      naming('ConfigMap', 'after'),
      naming('Secret', 'values'),
    ]);
    const { snapshot } = await firstScan(client, optionsOf(['-A']));
    return {
      users: referencesTo(snapshot, X).map(({ referrer }) => referrer.name),
      lists: client.lists.filter((path) => /configmaps|secrets/.test(path)).length,
    };
  };
  expect(await read()).toEqual({ users: ['after', 'before', 'values'], lists: 2 });
  expect(await read(bulk)).toEqual({ users: ['after', 'before', 'values'], lists: 4 });
});

test("a source that only one of a run's namespaces allows is lost if it fails there", async () => {
  const client = new StubClient([...members, web, config('Secret', 'shop', 'values')]);
  client.refuses = (path) => path.endsWith('/secrets') && !path.includes('/shop/') && 403;
  const first = await firstScan(client, { scope: { ...optionsOf([]).scope, namespaces: ['shop', 'team'] } });
  expect((await rescan(client, first)).failures).toEqual([]);
  client.refuses = (path) => path.endsWith('/secrets') && 403;
  expect((await rescan(client, first)).failures).toHaveLength(1);
});
