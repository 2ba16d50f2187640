import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { named, NOW } from '../../harness/driver.js';
import { FAULTS, runBehindProxy, startProxy } from '../../harness/fault-proxy.js';
import { afterPlan, atDelete, duringBackup } from '../../harness/moments.js';
import { nameOf, namesOf } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster.concurrent('a run that is stopped', () => {
  test.for([
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ])('by %s starts no more deletes, puts back, and reports the truth', async ([signal, code]) => {
    const scene = await sceneWithGarbage(cluster, { size: 40, kinds: ['Secret'] });
    let wanted;
    let stopping;
    let underWay = 0;
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], async ({ method, resource }, child) => {
      if (method !== 'DELETE') return;
      wanted ??= scene.garbage.find((each) => nameOf(each) === resource);
      underWay++;
      await until('all lanes to be deleting', () => underWay >= 16);
      // Impatient people send it twice.
      await (stopping ??= scene
        .revertTo([wanted])
        .then(() => child.kill(signal))
        .then(() => sleep(500))
        .then(() => child.kill(signal)));
    });
    expect([report.code, report.errors]).toEqual([code, [{ message: `stopped by ${signal}` }]]);
    expect(named(report, 'restored')).toEqual([nameOf(wanted)]);
    expect([named(report, 'deleted').length, named(report, 'skipped').length]).toEqual([15, 23]);
    expect(await scene.existing()).toEqual(scene.all.filter((name) => !named(report, 'deleted').includes(name)));
  });

  test('by a signal during the scan ends at once, with a document', async () => {
    const scene = await sceneWithGarbage(cluster);
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], ({ resource }, child) =>
      resource === 'pods' && child.kill('SIGINT') ? FAULTS.stall() : undefined,
    );
    expect([report.code, report.items, await scene.existing()]).toEqual([130, [], scene.all]);
  });

  test('by --timeout still puts back, and exits 1', async () => {
    const scene = await sceneWithGarbage(cluster, { size: 20, kinds: ['ConfigMap'] });
    const deadline = sleep(24_000);
    let wanted;
    const report = await runBehindProxy(
      cluster,
      [...scene.flags, ...NOW, '--timeout=20s'],
      async ({ method, resource }) => {
        if (method !== 'DELETE') return;
        await (wanted ??= scene.revertTo(scene.garbage.filter((each) => nameOf(each) === resource)));
        await deadline;
      },
    );
    expect([report.code, named(report, 'restored').length, named(report, 'skipped').length]).toEqual([1, 1, 3]);
    expect(report.errors).toEqual([{ message: expect.stringContaining('--timeout') }]);
  });

  const isLaterDelete = (request, seen) => atDelete(request) && seen.filter(atDelete).length === 18;
  const isReadAfterDeleting = ({ path }, seen) => path === '/apis/batch/v1/jobs' && seen.some(atDelete);
  test.for([
    ['the end of the plan', afterPlan, false],
    ['the backup', duringBackup, false],
    ['the first delete', atDelete, true],
    ['a later delete', isLaterDelete, true],
    ['the read after deleting', isReadAfterDeleting, true],
  ])('by SIGKILL at %s leaves a backup of all that it deleted', async ([, isMoment, hasDeleted]) => {
    const scene = await sceneWithGarbage(cluster, { size: 13 });
    const forwarded = [];
    const proxy = await startProxy(cluster.plane, async (request) => {
      const kills = isMoment(request, proxy.requests);
      const answer = request.forward();
      forwarded.push(answer);
      if (kills) running.child.kill('SIGKILL');
      return answer;
    });
    const running = cluster.cfgGc([...scene.flags, ...NOW], cluster.via(proxy));
    expect((await running).signal).toBe('SIGKILL');
    await sleep(300);
    await Promise.allSettled(forwarded);
    expect((await scene.existing()).length < scene.all.length).toBe(hasDeleted);
    await cluster.cfgGc(['restore', ...scene.flags, '--yes'], cluster.via(proxy)).finally(proxy.close);
    expect(await scene.existing()).toEqual(scene.all);
  });

  test('by nothing but a closed pipe goes on to its end', async () => {
    const scene = await sceneWithGarbage(cluster);
    const proxy = await startProxy(
      cluster.plane,
      async ({ method }) => void (method === 'DELETE' && (await scene.revertTo(scene.oldest))),
    );
    const running = cluster.cfgGc([...scene.flags, ...NOW, '-v'], cluster.via(proxy));
    running.child.stdout.destroy();
    running.child.stderr.destroy();
    expect((await running.finally(proxy.close)).code).toBe(0);
    expect([await scene.existing(), readdirSync(scene.backupDir).length]).toEqual([
      namesOf([...scene.oldest, ...scene.used]),
      1,
    ]);
  });
});
