import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, test } from 'vitest';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { installFluxKinds } from '../../harness/flux.js';
import { config, deployment, family, nameOf, namesOf, object, roleBinding } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { findPrograms, howToGet } from '../../harness/programs.js';
import { onCluster, onClusterWith, ownCluster } from '../support/suites.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const MARK = 'cfg-gc/unused-since';
const flux = inject('kubernetes') && findPrograms('flux')?.flux;

onCluster.concurrent('--grace', () => {
  const own = ownCluster();
  const markOn = async (target) => (await own.api.get(target)).metadata.annotations?.[MARK];
  const kubectl = (verb, items) =>
    own.kubectl([...verb, '--validate=false', '-f', '-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  const [CLIENT, SERVER] = [['apply'], ['apply', '--server-side']];

  test.for([
    [CLIENT, CLIENT],
    [CLIENT, SERVER],
    [SERVER, SERVER],
    [SERVER, [...SERVER, '--field-manager=another']],
    [['create'], CLIENT],
  ])('what %j wrote and %j applies again is never missing, however late its workload comes', async ([first, again]) => {
    const namespace = await own.namespace();
    const [maps, secrets] = [
      family('ConfigMap', namespace, 'config', 3),
      family('Secret', namespace, 'keys', 3, { immutable: true }),
    ];
    const [reverted, unused, current] = [0, 1, 2].map((index) => [maps[index], secrets[index]]);
    await kubectl(first, [...reverted, ...unused]);
    await sleep(1000);
    await kubectl(first, current);
    await kubectl(SERVER, [deployment(namespace, 'web', current)]);
    const uids = async () => (await Promise.all(reverted.map(own.api.get))).map(({ metadata }) => metadata.uid);
    const before = await uids();
    const run = () => own.report(['-n', namespace, ...NOW, '--grace=1s']);

    expect(named(await run(), 'marked')).toEqual(namesOf([...reverted, ...unused]));
    await sleep(2000);
    await kubectl(again, reverted);
    const between = await run();
    expect([between.code, named(between, 'deleted'), named(between, 'marked')]).toEqual([
      0,
      namesOf(unused),
      namesOf(reverted),
    ]);
    await kubectl(SERVER, [deployment(namespace, 'web', reverted)]);
    const after = await run();
    expect([named(after, 'unmarked'), await uids(), await markOn(reverted[0])]).toEqual([
      namesOf(reverted),
      before,
      undefined,
    ]);
    // The applier still owns what it did.
    await kubectl(again, [{ ...maps[0], data: { ...maps[0].data, more: 'data' } }]);
  });

  test('the table says when an object is due, a dry run marks nothing, and marks change no order and no proof', async () => {
    const namespace = await own.namespace();
    const folder = own.tempFolder();
    const configMapGenerator = [1, 2, 3].map((version) => ({ name: `v${version}`, literals: [`VERSION=${version}`] }));
    writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify({ namespace, configMapGenerator }));
    await own.kubectl(['create', '-f', '-'], {
      input: (await own.kubectl(['kustomize', folder])).replace(/name: v\d/g, 'name: app'),
    });
    const members = (await own.api.configs(namespace)).sort((a, b) => a.data.VERSION - b.data.VERSION);
    await own.api.create(deployment(namespace, 'web', members.slice(-1)));
    const flags = ['-n', namespace, '--include-unlabeled'];
    const plain = await own.report([...flags, ...PREVIEW]);

    expect(codesOf(await own.report([...flags, ...PREVIEW, '--grace=1d']), nameOf(members[0]))).toEqual(['grace']);
    expect(await markOn(members[0])).toBeUndefined();
    expect((await own.cfgGc([...flags, ...NOW, '--grace=1d'])).stdout).toContain(
      'Deleted 0 of 3 objects; 2 marked; keeping 1 in use, 2 in the grace period.',
    );
    expect((await own.cfgGc([...flags, ...PREVIEW, '--grace=1d'])).stdout).toMatch(
      new RegExp(`unused since ${await markOn(members[0])}; due in 2[34]h, at `),
    );
    expect(named(plain, 'delete')).toHaveLength(2);
    expect((await own.report([...flags, ...PREVIEW])).items).toMatchObject(plain.items);
  });

  test('any other write starts the wait again, and what is put back has no mark', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['Secret'] });
    const [reverted, labeled] = scene.garbage;
    const flags = [...scene.flags, ...NOW, '--grace=1s'];
    await own.report(flags);
    await own.api.patch(labeled, { metadata: { labels: { touched: 'yes' } } });
    await sleep(2000);
    const report = await runBehindProxy(
      own,
      flags,
      async ({ method }) => void (method === 'DELETE' && (await scene.revertTo([reverted, ...scene.used]))),
    );
    expect([named(report, 'marked'), named(report, 'restored'), await markOn(reverted)]).toEqual([
      [nameOf(labeled)],
      [nameOf(reverted)],
      undefined,
    ]);
  });

  test('an object with no room for a mark is named in a warning, and the others are marked', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['ConfigMap'] });
    await own.api.patch(scene.oldest[0], { metadata: { annotations: { a: 'x'.repeat(256 * 1024 - 21) } } });
    await own.api.patch(scene.used[0], { metadata: { annotations: { touched: 'last' } } });
    const report = await own.report([...scene.flags, ...NOW, '--grace=1h']);
    expect([report.code, named(report, 'marked').length, report.warnings]).toEqual([
      0,
      1,
      [expect.stringContaining('no room for a mark')],
    ]);
  });

  test('who may not patch gets an error, and nothing changes', async () => {
    const scene = await sceneWithGarbage(own);
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'create', 'delete'] }];
    await own.api.createAll([
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', undefined, scene.namespace, { rules }),
      roleBinding(scene.namespace, scene.namespace, 'alice'),
    ]);
    const asAlice = own.via({ user: { token: 'alice-token' } });
    await until('the role', () => own.kubectl(['get', 'deployments', '-n', scene.namespace], asAlice));
    const before = await own.api.configs(scene.namespace);
    const { code, stderr } = await own.cfgGc([...scene.flags, ...NOW, '--grace=1h', '--strict=false'], asAlice);
    expect([code, stderr, await own.api.configs(scene.namespace)]).toEqual([
      1,
      expect.stringMatching(/error: you may not patch configmaps .*--grace/),
      before,
    ]);
  });

  onClusterWith(
    flux,
    'flux',
    howToGet('flux'),
  )('with Flux', () => {
    test('flux diff sees the mark as drift, and a plain annotation not', async () => {
      await installFluxKinds(own, flux);
      const [namespace, folder] = [await own.namespace(), own.tempFolder()];
      const [old, newest] = family('ConfigMap', namespace, 'config', 2);
      writeFileSync(join(folder, 'config.yaml'), JSON.stringify(old));
      const spec = { interval: '1h', prune: false, sourceRef: { kind: 'GitRepository', name: 'none' } };
      await own.api.create(object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', namespace, 'app', { spec }));
      const runFlux = (verb) => own.start(flux, [verb, 'kustomization', 'app', '-n', namespace, '--path', folder]);
      await own.kubectl([...SERVER, '--field-manager=kustomize-controller', '-f', '-'], {
        input: (await runFlux('build')).stdout,
      });
      await own.api.patch(old, { metadata: { annotations: { plain: 'yes' } } });
      await own.api.createAll([config('ConfigMap', namespace, nameOf(newest)), deployment(namespace, 'web', [newest])]);
      expect((await runFlux('diff')).code).toBe(0);

      expect(named(await own.report(['-n', namespace, ...NOW, '--grace=1h']), 'marked')).toEqual([nameOf(old)]);
      expect(await runFlux('diff')).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/drifted[^]*unused-since/),
      });
    });
  });
});
