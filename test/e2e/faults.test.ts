// Breaks each request of a real run in turn. `npm run test:faults` tries every way on every request;
// `npm test` gives each write half of them, and every third read one.
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster, ownCluster } from '../support/suites.ts';
import { custom, installKind } from '../../harness/custom-kinds.js';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { FAULTS, narrowedDiscovery, runBehindProxy, status } from '../../harness/fault-proxy.js';
import { atDelete, atPutBack, duringBackup } from '../../harness/moments.js';
import { deployment, family, nameOf, namesOf, podSpec, workload } from '../../harness/objects.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const { api } = cluster;
const EVERY_WAY = process.env.CFG_GC_FAULTS === 'all';
const WAYS = Object.keys(FAULTS);
const MARK = 'cfg-gc/unused-since';

/**
 * Each of a Deployment, history and a custom resource is the only one to name an object. Beside these, two objects
 * are due, one is to be marked, and one that is needed is to lose its mark.
 */
async function runWithFault(own, step, way) {
  const namespace = await own.namespace();
  const [maps, secrets] = [family('ConfigMap', namespace, 'config', 4), family('Secret', namespace, 'keys', 3)];
  const [unmarked, due] = [maps.shift(), [maps[0], secrets[0]]];
  await own.api.apply(unmarked);
  await Promise.all([own.api.createAll(maps.slice(0, 2)), own.api.createAll(secrets.slice(0, 2))]);
  const metadata = { annotations: { [MARK]: new Date(Date.now() + 1000).toISOString() } };
  await Promise.all([...due, maps[1]].map((each) => own.api.patch(each, { metadata }, '?fieldManager=cfg-gc')));
  const others = [
    deployment(namespace, 'web', [maps[2], secrets[2]]),
    workload('ReplicaSet', namespace, 'old', podSpec([maps[1]])),
    custom('Gateway', namespace, 'web', { spec: { credentialName: nameOf(secrets[1]) } }),
  ];
  await own.api.createAll([maps[2], secrets[2], ...others]);

  const stepOf = ({ method, url, round, body }) =>
    `${method} ${url.replace(namespace, 'NS')} #${round}${/"verb":"\w+"/.exec(body)?.[0] ?? ''}`;
  let injected = false;
  const flags = ['-n', namespace, ...NOW, '--grace=0', `--request-timeout=${way === 'stall' ? '3s' : '1m'}`];
  const report = await runBehindProxy(own, flags, async (request) => {
    const forward = async () => (await narrowedDiscovery(request, ['gateways'])) ?? request.forward();
    if (stepOf(request) !== step) return forward();
    injected = true;
    return FAULTS[way]({ forward });
  });
  const [left, backups] = [await own.api.configs(namespace), await own.api.backups(namespace)];
  // Every run reads the whole cluster, which would otherwise grow with each.
  await Promise.all([...others, ...left, ...backups].map((each) => own.api.remove(each)));
  return {
    report,
    injected,
    staying: namesOf([unmarked, ...maps.slice(1), ...secrets.slice(1)]),
    existing: namesOf(left),
    hasBackup: backups.length > 0,
    secretIsGone: !namesOf(left).includes(nameOf(secrets[0])),
    marked: namesOf(left.filter((each) => each.metadata.annotations?.[MARK])),
    steps: report.proxy.requests.map(stepOf),
  };
}

onCluster('faults', () => {
  const own = ownCluster();

  test(
    'whichever request breaks, nothing referenced goes, and the report is true',
    { timeout: 3_600_000 },
    async () => {
      await installKind(own.api, 'networking.istio.io/v1', 'Gateway');
      const clean = await runWithFault(own);
      expect([clean.report.code, clean.existing, clean.marked.length]).toEqual([0, clean.staying, 1]);
      // A third read of a namespace's workloads comes only when the read of every source is slow.
      const steps = clean.steps.filter((step) => !/NS\/(?!configmaps|secrets).* #3/.test(step)).sort();
      expect([steps.length > 60, steps.filter((step) => step.startsWith('PATCH')).length]).toEqual([true, 3]);
      const waysFor = (step, index) => {
        if (EVERY_WAY) return WAYS;
        if (!/^GET|accessreviews/.test(step)) return WAYS.filter((_, way) => way % 2 === index % 2);
        return index % 3 === 0 || !step.startsWith('GET') ? [WAYS[index % WAYS.length]] : [];
      };
      const trials = steps.flatMap((step, index) => waysFor(step, index).map((way) => [step, way]));

      const check = async ([step, way]) => {
        const { report, injected, staying, existing, marked, hasBackup, secretIsGone } = await runWithFault(
          own,
          step,
          way,
        );
        const trial = `${way} on ${step}: ${report.stderr}`;
        expect(injected, trial).toBe(true);
        expect(existing, trial).toEqual(expect.arrayContaining(staying));
        if (secretIsGone) expect(hasBackup, trial).toBe(true);
        expect(report.code, trial).toBe(report.errors.length > 0 ? 1 : 0);
        for (const { name, outcome } of report.items) {
          expect(existing.includes(name), `${name} is ${outcome} after ${trial}`).toBe(outcome !== 'deleted');
          if (outcome?.endsWith('marked')) expect(marked.includes(name), trial).toBe(outcome === 'marked');
        }
        // A fault that passes is tried again, and costs nothing.
        if (way !== '403' && way !== '410') expect([report.code, existing], trial).toEqual([0, staying]);
        else if (report.code === 0 && report.warnings.length === 0) expect(existing, trial).toEqual(staying);
      };
      await pMap(trials, check, { concurrency: 4 });
      console.log(`${trials.length} runs, over ${steps.length} requests and ${WAYS.length} ways`);
    },
  );
});

onCluster.concurrent('lasting faults', () => {
  const deleteOf = (target, fault) => (request) =>
    request.method === 'DELETE' && request.resource === nameOf(target) ? fault(request) : undefined;

  test('one failed delete does not stop the others, and retries are bounded', async () => {
    const scene = await sceneWithGarbage(cluster);
    const [stuck] = scene.oldest;
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], deleteOf(stuck, FAULTS[500]));
    expect([report.code, named(report, 'failed'), await scene.existing()]).toEqual([
      1,
      [nameOf(stuck)],
      namesOf([stuck, ...scene.used]),
    ]);
    expect(report.proxy.sent('DELETE')).toHaveLength(3 + 5);
  });

  test('a delete whose answers are all lost is unknown, and is put back like any other', async () => {
    const scene = await sceneWithGarbage(cluster);
    const [map, secret] = scene.oldest;
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], async (request) => {
      if (request.method === 'DELETE') await scene.revertTo([secret]);
      return deleteOf(map, FAULTS.reset)(request) ?? deleteOf(secret, FAULTS.reset)(request);
    });
    expect([report.code, named(report, 'unknown'), named(report, 'restored')]).toEqual([
      1,
      [nameOf(map)],
      [nameOf(secret)],
    ]);
  });

  test("a proxy's own 404 does not mean that an object is gone", async () => {
    const scene = await sceneWithGarbage(cluster);
    const report = await runBehindProxy(
      cluster,
      [...scene.flags, ...NOW],
      deleteOf(scene.oldest[0], () => ({ ...FAULTS.HTML(), status: 404 })),
    );
    expect([report.code, named(report, 'failed')]).toEqual([1, [nameOf(scene.oldest[0])]]);
  });

  test('if the read after deleting fails, what a workload names is put back, and the rest stays in the backup', async () => {
    const scene = await sceneWithGarbage(cluster);
    let deleting;
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], async ({ method, resource }) => {
      if (method === 'DELETE') await (deleting ??= scene.revertTo([scene.oldest[0]]));
      return resource === 'rollouts' && deleting ? status(500) : undefined;
    });
    expect([report.code, named(report, 'restored')]).toEqual([1, [nameOf(scene.oldest[0])]]);
    expect(await scene.existing()).toEqual(namesOf([scene.oldest[0], ...scene.used]));
  });

  test.for(WAYS.filter((way) => way !== '403' && way !== '410'))('putting back survives %s', async (way) => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['Secret'], size: 2 });
    const before = await api.get(scene.oldest[0]);
    const flags = [...scene.flags, ...NOW, `--request-timeout=${way === 'stall' ? '5s' : '1m'}`];
    const broken = [];
    const report = await runBehindProxy(cluster, flags, async (request) => {
      if (request.method === 'DELETE') await scene.revertTo(scene.oldest);
      const puttingBack = atPutBack(request) || (request.method === 'PATCH' && !duringBackup(request));
      if (!puttingBack || broken.includes(request.method)) return undefined;
      broken.push(request.method);
      return FAULTS[way](request);
    });
    expect(broken).toEqual(['POST', 'PATCH']);
    expect([report.code, named(report, 'restored')]).toEqual([0, [nameOf(before)]]);
    expect(await api.get(before)).toMatchObject({
      data: before.data,
      metadata: { managedFields: before.metadata.managedFields },
    });
  });

  test('putting back outlasts an outage, and a 409 that does not mean "exists"', async () => {
    const scene = await sceneWithGarbage(cluster, { size: 2 });
    let upAgainAt;
    let conflicts = 0;
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], async (request) => {
      if (atDelete(request)) return void (await scene.revertTo(scene.oldest), (upAgainAt = Date.now() + 5000));
      if (Date.now() < upAgainAt) return status(503);
      return atPutBack(request) && conflicts++ < 2 ? status(409, 'quota conflict') : undefined;
    });
    expect([report.code, named(report, 'restored'), await scene.existing()]).toEqual([
      0,
      namesOf(scene.oldest),
      scene.all,
    ]);
  });

  test('a put-back that is refused is an error that names the restore command', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'], size: 2 });
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], async ({ method, resource }) => {
      if (method === 'DELETE') await scene.revertTo(scene.oldest);
      return method === 'POST' && resource === 'configmaps' ? status(403) : undefined;
    });
    expect([report.code, named(report, 'deleted')]).toEqual([1, namesOf(scene.oldest)]);
    expect(report.stderr).toMatch(
      /could not be put back .* kubectl cfg-gc restore --backup-dir \S+ -n \S+ \S+ ConfigMap\/config-/,
    );
  });

  test('Retry-After is obeyed', async () => {
    const scene = await sceneWithGarbage(cluster);
    let waiting = false;
    const early = [];
    const { code } = await runBehindProxy(cluster, [...scene.flags, ...PREVIEW], ({ path, round }) => {
      if (path !== '/api/v1/pods') return undefined;
      if (round > 1) return void early.push(waiting);
      waiting = true;
      void sleep(1500).then(() => (waiting = false));
      return { status: 429, headers: { 'retry-after': '2' }, body: 'Too many requests' };
    });
    expect([code, early]).toEqual([0, [false]]);
  });
});
