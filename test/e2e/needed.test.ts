// A cluster of its own, without controllers: the cases have kinds and selectors that would reach other tests.
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { onCluster, ownCluster } from '../support/suites.ts';
import { CASES } from '../support/needed-cases.ts';
import { build, NAMESPACES, world } from '../support/worlds.ts';
import { installKindsOf } from '../../harness/custom-kinds.js';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { deployment, family, nameOf, pod, podSpec } from '../../harness/objects.ts';

onCluster('what is needed', () => {
  const own = ownCluster();

  describe('in a real run with -n', () => {
    const reports = new Map();
    beforeAll(async () => {
      await installKindsOf(
        own.api,
        CASES.flatMap(({ objects }) => objects),
      );
      const namespaces = new Set(CASES.flatMap(({ shop, team }) => [shop, team]));
      await Promise.all([...namespaces].map((name) => own.namespace(name)));
      await Promise.all(CASES.map(({ objects }) => own.api.createAll(objects)));
      for (const { shop, flags } of CASES)
        if (!reports.has(shop)) reports.set(shop, await own.report(['-n', shop, ...NOW, ...flags]));
    });

    for (const { title, shop, judged, verdicts, verdictsIn } of CASES) {
      test(title, async () => {
        expect(reports.get(shop)).toMatchObject({ code: 0, unchecked: [] });
        expect(verdictsIn(reports.get(shop).items)).toEqual(verdicts);
        const left = await Promise.all(judged.map(own.api.get));
        expect(left.map((each) => each === undefined)).toEqual(verdicts.map((verdict) => verdict === 'goes'));
      });
    }
  });

  test('other namespaces are read for explain and before a delete, unless they are skipped', async () => {
    const [shop, edge] = [await own.namespace(), await own.namespace()];
    const [x, current] = family('Secret', shop, 'tls', 2);
    const args = [`--certificate=${shop}/${nameOf(x)}`, `--fallback=${shop}/${nameOf(current)}`];
    await own.api.createAll([
      x,
      current,
      deployment(shop, 'web', [current]),
      pod(edge, 'proxy', podSpec([], { container: { args } })),
    ]);
    const run = async (...flags) => {
      const report = await runBehindProxy(own, [...flags, '-n', shop]);
      const builtIn = /^\/(api\/v1|apis\/apps\/v1)\/(pods|configmaps|secrets|deployments|replicasets)$/;
      return { ...report, readsOthers: report.proxy.requests.some(({ path }) => builtIn.test(path)) };
    };

    expect(await run('--dry-run', '-l', 'no=candidate')).toMatchObject({ code: 0, readsOthers: false, unchecked: [] });
    expect(await run('explain', `secret/${nameOf(x)}`)).toMatchObject({
      readsOthers: true,
      items: [{ references: [{ referrer: { namespace: edge, name: 'proxy' } }] }],
    });
    expect(await run(...PREVIEW)).toMatchObject({ readsOthers: true, summary: { delete: 0 } });
    const skipping = await run(...PREVIEW, '--skip-other-namespaces', '--strict');
    expect(skipping).toMatchObject({
      code: 0,
      stderr: '',
      readsOthers: false,
      unchecked: [{ source: 'other-namespaces', skipped: true }],
    });
    expect(named(skipping, 'delete')).toEqual([nameOf(x)]);
  });

  test('-f on a full dump gives the live plan, and -n deletes nothing that -A keeps', async () => {
    const scenes = fc.sample(world, { seed: 20_260_101, numRuns: 20 });
    const worlds = scenes.map((scene, index) => build(scene, `w${index}-`).objects);
    // The server gives the versions.
    for (const { metadata } of worlds.flat()) delete metadata.resourceVersion;
    await Promise.all(scenes.flatMap((_, index) => NAMESPACES.map((name) => own.namespace(`w${index}-${name}`))));
    await installKindsOf(own.api, worlds.flat());
    await Promise.all(worlds.map(own.api.createAll));
    const kinds = (await own.kubectl(['api-resources', '--verbs=list', '-o', 'name'])).trim().split('\n');
    const dump = own.tempFile(await own.kubectl(['get', kinds.join(), '-A', '-o', 'json']), 'dump.json');

    const deleted = ({ items }) =>
      items.flatMap(({ action, namespace, kind, name }) => (action === 'delete' ? `${namespace}/${kind}/${name}` : []));
    for (const flags of [PREVIEW, [...PREVIEW, '--keep=0', '--delete-orphaned', '--strict=false']]) {
      const [live, saved] = await Promise.all([own.report(['-A', ...flags]), own.report(['-f', dump, ...flags])]);
      expect(deleted(live).length).toBeGreaterThan(5);
      expect(saved.items).toEqual(live.items);

      const { namespace } = live.items.findLast(({ action }) => action === 'delete');
      const narrow = deleted(await own.report(['-n', namespace, ...flags]));
      expect(narrow.length).toBeGreaterThan(0);
      expect(deleted(live)).toEqual(expect.arrayContaining(narrow));
    }
  });
});
