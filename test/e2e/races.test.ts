import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { custom } from '../../harness/custom-kinds.js';
import { named, NOW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { kustomizeApp } from '../../harness/kustomize-app.js';
import { afterPlan, atDelete, before, duringBackup } from '../../harness/moments.js';
import { config, deployment, family, nameOf, namesOf } from '../../harness/objects.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const { api } = cluster;

onCluster.concurrent('a revert in flight, by kubectl apply -k', () => {
  test.for([
    ['before the re-check', afterPlan, 'skipped', []],
    ['while the backup is written', duringBackup, 'skipped', []],
    ['between the last read and the DELETE', atDelete, 'restored', []],
    ['between the last read and the DELETE, without a backup', atDelete, 'restored', ['--no-backup']],
  ])('%s', async ([, moment, outcome, flags]) => {
    const namespace = await cluster.namespace();
    const app = kustomizeApp(cluster, namespace, { web: 'Deployment' }, { limit: 0, secrets: true });
    for (const version of [1, 2, 3]) await app.rollOut(version);
    const report = await runBehindProxy(
      cluster,
      ['-n', namespace, ...NOW, ...flags],
      before(moment, () => app.apply(1)),
    );
    expect([report.code, named(report, outcome).length, named(report, 'deleted').length]).toEqual([0, 2, 2]);
    expect([await app.versions(), (await api.names(namespace)).length]).toEqual([[1, 3], 4]);
    await app.settled();
  });
});

onCluster.concurrent('changes during a run', () => {
  test('a revert inside the settle time ends with the objects present and whole', async () => {
    const scene = await sceneWithGarbage(cluster, { immutable: true });
    const originals = await Promise.all(scene.oldest.map(api.get));
    let reverted;
    const report = await runBehindProxy(cluster, [...scene.flags, '--yes', '--min-age=0'], ({ method }) => {
      if (method === 'DELETE') reverted ??= sleep(2000).then(() => scene.revertTo(scene.oldest));
    });
    expect([report.code, named(report, 'restored')]).toEqual([0, namesOf(scene.oldest)]);
    for (const { metadata, ...content } of originals) {
      const { labels, managedFields, creationTimestamp } = metadata;
      expect(await api.get({ ...content, metadata })).toMatchObject({
        ...content,
        metadata: { labels, managedFields, annotations: { 'cfg-gc/created': creationTimestamp } },
      });
    }
  });

  test.for([
    ['the re-check', afterPlan, 'skipped'],
    ['the read after deleting', atDelete, 'restored'],
  ])('%s also sees a custom resource', async ([, moment, outcome]) => {
    const scene = await sceneWithGarbage(cluster, { base: outcome });
    const name = nameOf(scene.oldest[1]);
    const act = () => api.create(custom('Gateway', scene.namespace, 'web', { spec: { credentialName: name } }));
    expect(named(await runBehindProxy(cluster, [...scene.flags, ...NOW], before(moment, act)), outcome)).toEqual([
      name,
    ]);
    expect(await scene.existing()).toContain(name);
  });

  test.for([
    ['spared', duringBackup, 'skipped'],
    ['put back', atDelete, 'restored'],
  ])('what a reverted ConfigMap mentions is %s with it', async ([, moment, outcome]) => {
    const namespace = await cluster.namespace();
    const [included, newer] = family('Secret', namespace, `${outcome}-included`, 2);
    const [old, newest] = family('ConfigMap', namespace, 'config', 2);
    old.data.key = nameOf(included);
    await api.createAll([included, newer, old, newest]);
    await api.apply(deployment(namespace, 'web', [newer, newest]));
    const report = await runBehindProxy(
      cluster,
      ['-n', namespace, ...NOW],
      before(moment, () => api.apply(deployment(namespace, 'web', [old, newer]))),
    );
    expect([named(report, outcome), (await api.names(namespace)).length]).toEqual([namesOf([old, included]), 4]);
  });

  test.for([
    ['after the plan', afterPlan],
    ['just before the DELETE', atDelete],
  ])('an object that is edited or re-created %s is skipped, and one that is removed is gone', async ([, moment]) => {
    const scene = await sceneWithGarbage(cluster);
    const [edited, recreated, removed, untouched] = scene.garbage;
    const act = async () => {
      await api.patch(edited, { metadata: { annotations: { edited: 'yes' } } });
      await Promise.all([api.remove(recreated), api.remove(removed)]);
      await api.create(recreated);
    };
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], before(moment, act));
    expect([report.code, ...['skipped', 'gone', 'deleted'].map((outcome) => named(report, outcome))]).toEqual([
      0,
      namesOf([edited, recreated]),
      [nameOf(removed)],
      [nameOf(untouched)],
    ]);
    expect(await scene.existing()).toEqual(namesOf([edited, recreated, ...scene.used]));
  });

  test('the plan never grows', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'], size: 2 });
    const next = config('ConfigMap', scene.namespace, 'config-tttttttttt');
    const report = await runBehindProxy(
      cluster,
      [...scene.flags, ...NOW],
      before(afterPlan, () =>
        api
          .create(next)
          .then(() => scene.revertTo([next]))
          .then(() => sleep(500)),
      ),
    );
    expect([named(report, 'deleted'), await scene.existing()]).toEqual([
      namesOf(scene.garbage),
      namesOf([next, ...scene.used]),
    ]);
  });

  test('two runs at once do no harm, even with a revert between them', async () => {
    const scene = await sceneWithGarbage(cluster, { size: 10 });
    let arrived = 0;
    let release;
    const both = new Promise((resolve) => (release = resolve)).then(() => scene.revertTo(scene.oldest));
    const start = () =>
      runBehindProxy(
        cluster,
        [...scene.flags, ...NOW],
        before(atDelete, () => (++arrived === 2 && release(), both)),
      );
    const reports = await Promise.all([start(), start()]);
    expect(reports.map(({ code }) => code)).toEqual([0, 0]);
    expect(await scene.existing()).toEqual(namesOf([...scene.oldest, ...scene.used]));
    expect(reports.flatMap((report) => named(report, 'deleted'))).toHaveLength(16);
  });
});
