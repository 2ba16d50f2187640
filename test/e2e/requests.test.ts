// What can be counted of speed and of good manners. Times are the benchmark's job.
import pMap from 'p-map';
import { expect, test } from 'vitest';
import { VERSION } from '../../src/cluster/http/client.ts';
import { onCluster, ownCluster } from '../support/suites.ts';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { FAULTS, runBehindProxy } from '../../harness/fault-proxy.js';
import { config, deployment, family, nameOf, namesOf, range } from '../../harness/objects.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster('requests', () => {
  const own = ownCluster();

  test('a dry run under -A makes no request per namespace or per object', async () => {
    await sceneWithGarbage(own);
    const few = await runBehindProxy(own, ['-A', ...PREVIEW]);
    await pMap(range(1, 15), () => sceneWithGarbage(own), { concurrency: 8 });
    const many = await runBehindProxy(own, ['-A', ...PREVIEW]);
    expect([few.items.length, many.items.length]).toEqual([6, 96]);
    expect(many.proxy.requests.length).toBe(few.proxy.requests.length);
    expect(new Set(many.proxy.requests.map(({ headers }) => headers['user-agent']))).toEqual(
      new Set([`kubectl-cfg-gc/${VERSION}`]),
    );
  });

  test('deletes go side by side on few connections, with preconditions and a fresh read before each batch', async () => {
    const namespace = await own.namespace();
    const members = family('ConfigMap', namespace, 'app', 602);
    const created = await pMap(members.slice(0, -1), own.api.create, { concurrency: 16 });
    await own.api.createAll([members.at(-1), deployment(namespace, 'web', members.slice(-1))]);
    const { proxy, summary } = await runBehindProxy(own, ['-n', namespace, ...NOW, '--skip-other-namespaces']);

    expect(summary.deleted).toBe(601);
    expect(proxy.connections).toBeLessThanOrEqual(32);
    expect(proxy.mostInFlight).toBeGreaterThan(4);
    expect(proxy.mostInFlight).toBeLessThanOrEqual(32);
    expect(
      Object.fromEntries(proxy.sent('DELETE').map(({ resource, body }) => [resource, JSON.parse(body).preconditions])),
    ).toEqual(
      Object.fromEntries(
        created.map(({ metadata: { name, uid, resourceVersion } }) => [name, { uid, resourceVersion }]),
      ),
    );
    const steps = proxy.requests
      .map(
        ({ method, resource }) => ({ replicasets: 'r', ingresses: 'i' })[resource] ?? (method === 'DELETE' ? 'D' : ''),
      )
      .join('');
    // Only a read of every source has the Ingresses. One comes before the deletes, and one after them.
    expect(steps).toMatch(/^r+(ri|ir){2}r(r*D){500}r+(r*D){101}r*(ri|ir)$/);
  });

  test('deletes in many namespaces make no read per namespace', async () => {
    const labels = { spread: 'yes' };
    await pMap(range(1, 60), () => sceneWithGarbage(own, { labels, kinds: ['ConfigMap'], size: 2 }), {
      concurrency: 8,
    });
    const { proxy, summary } = await runBehindProxy(own, ['-A', '-l', 'spread', ...NOW]);
    expect(summary.deleted).toBe(60);
    // The backup looks at a few, to recognize the cluster later.
    expect(proxy.sent('GET').filter(({ path }) => path.includes('/namespaces/')).length).toBeLessThanOrEqual(6);
  });

  test('pages of small objects grow, unless --chunk-size is given', async () => {
    const namespace = await own.namespace();
    await pMap(range(1, 1600), (number) => own.api.create(config('ConfigMap', namespace, `small${number}`)), {
      concurrency: 16,
    });
    const pages = async (...flags) => {
      const { proxy } = await runBehindProxy(own, ['-n', namespace, ...PREVIEW, '--skip-other-namespaces', ...flags]);
      return proxy.requests.filter(({ resource }) => resource === 'configmaps').length;
    };
    expect(await pages()).toBeLessThan(4);
    expect(await pages('--chunk-size=500')).toBe(4);
  });

  test('a page that times out is asked for again at a quarter of the size', async () => {
    const scene = await sceneWithGarbage(own);
    const isTooSlow = ({ resource, url }) => resource === 'configmaps' && url.includes('limit=500');
    const report = await runBehindProxy(
      own,
      [...scene.flags, ...PREVIEW, '--skip-other-namespaces', '--request-timeout=3s'],
      (request) => (isTooSlow(request) ? FAULTS.stall() : undefined),
    );
    const limits = report.proxy.requests
      .filter(({ resource }) => resource === 'configmaps')
      .map(({ url }) => /limit=(\d+)/.exec(url)[1]);
    expect([named(report, 'delete'), limits.slice(-2)]).toEqual([namesOf(scene.garbage), ['500', '125']]);
  });

  test('an oversized page, with more possible mentions than are worth holding, is still searched to its end', async () => {
    const namespace = await own.namespace();
    const [garbage, mentioned, newest] = await own.api.createAll(family('ConfigMap', namespace, 'app', 3));
    const lookalikes = range(1, 60_000)
      .map((number) => `pod-${String(number).padStart(8, '0')}`)
      .join(' é ');
    const bulk = range(1, 19).map((number) => config('ConfigMap', namespace, `bulk${number}`, { value: lookalikes }));
    await own.api.createAll([
      ...bulk,
      config('ConfigMap', namespace, 'z-last', { value: nameOf(mentioned) }),
      deployment(namespace, 'web', [newest]),
    ]);
    const report = await runBehindProxy(own, ['-n', namespace, ...PREVIEW, '--skip-other-namespaces', '--strict']);
    expect([named(report, 'delete'), codesOf(report, nameOf(mentioned))]).toEqual([[nameOf(garbage)], ['mentioned']]);
    expect(report.proxy.requests.filter(({ resource }) => resource === 'configmaps')).toHaveLength(2);
  });
});
