import { setTimeout as sleep } from 'node:timers/promises';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, test } from 'vitest';
import { installKind } from '../../harness/custom-kinds.js';
import { named, NOW } from '../../harness/driver.js';
import { runBehindProxy, status } from '../../harness/fault-proxy.js';
import { atDelete, atPutBack, before } from '../../harness/moments.js';
import { nameOf, namesOf, object } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { limitSecrets, requireOf } from '../support/admission.ts';
import { lacksAdmissionPolicies, onCluster, ownCluster } from '../support/suites.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster.concurrent('on a bad day', () => {
  // The quota's usage comes from the real controller.
  const own = ownCluster({});
  const revertingAtDelete = (scene) => before(atDelete, () => scene.revertTo(scene.oldest));

  test('a Secret whose creation got through during an outage is reported as put back', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['Secret'] });
    let creates = 0;
    const report = await runBehindProxy(own, [...scene.flags, ...NOW], async (request) => {
      if (!atPutBack(request)) return revertingAtDelete(scene)(request);
      if (++creates === 1) await request.forward();
      return creates <= 5 ? status(503) : undefined;
    });
    expect([report.code, named(report, 'restored')]).toEqual([0, namesOf(scene.oldest)]);
  });

  test.skipIf(lacksAdmissionPolicies())(
    'a Secret that a policy would not let in again is deleted only with a backup',
    async () => {
      const scene = await sceneWithGarbage(own, { kinds: ['Secret'] });
      const [lacking, labeled] = scene.garbage;
      for (const each of [labeled, ...scene.used]) await own.api.patch(each, { metadata: { labels: { team: 'a' } } });
      await requireOf(own.api, scene.namespace, 'secrets', 'CREATE', "'team' in object.metadata.labels");
      await until('the policy', () => own.api.create(lacking).catch((error) => error.status === 422));

      const report = await own.report(['-n', scene.namespace, ...NOW, '--no-backup']);
      expect([report.code, named(report, 'skipped'), named(report, 'deleted')]).toEqual([
        0,
        [nameOf(lacking)],
        [nameOf(labeled)],
      ]);
      expect(report.stderr).toMatch(/Warning: skipped Secret\/keys-.*422.*--settle none/);
      const recipient = await identityToRecipient(await generateIdentity());
      expect(named(await own.report([...scene.flags, ...NOW, '--backup-recipient', recipient]), 'deleted')).toEqual([
        nameOf(lacking),
      ]);
    },
  );

  test.for([
    ['full', [5], 'restored'],
    ['exceeded until the deletes', [2], 'restored'],
    ['still full after the deletes', [1], 'skipped'],
    ['full, beside another that stays full', [5, 1], 'skipped'],
  ])('under --no-backup, with a quota that is %s, a reverted Secret is not lost', async ([, limits, outcome]) => {
    const scene = await sceneWithGarbage(own, { kinds: ['Secret'], size: 5 });
    for (const [index, limit] of limits.entries()) await limitSecrets(own.api, scene.namespace, limit, `q${index}`);
    const report = await runBehindProxy(own, ['-n', scene.namespace, ...NOW, '--no-backup'], revertingAtDelete(scene));
    expect([report.code, named(report, outcome)]).toEqual([
      0,
      namesOf(outcome === 'skipped' ? scene.garbage : scene.oldest),
    ]);
    expect(await scene.existing()).toEqual(
      outcome === 'skipped' ? scene.all : namesOf([...scene.oldest, ...scene.used]),
    );
  });

  test("in a tenant's run, an Ingress gets its Secret back although a kind is installed meanwhile", async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['Secret'], base: 'tenant' });
    await own.grant('alice', 'admin', scene.namespace);
    const spec = {
      defaultBackend: { service: { name: 'web', port: { number: 80 } } },
      tls: [{ secretName: nameOf(scene.oldest[0]) }],
    };
    const change = () =>
      Promise.all([
        own.api.create(object('networking.k8s.io/v1', 'Ingress', scene.namespace, 'web', { spec })),
        installKind(own.api, 'example.com/v1', 'Widget'),
      ]).then(() => sleep(500));
    const report = await runBehindProxy(own, [...scene.flags, ...NOW, '--strict=false'], before(atDelete, change), {
      user: { token: 'alice-token' },
    });
    expect([report.code, named(report, 'restored'), named(report, 'deleted').length]).toEqual([
      0,
      namesOf(scene.oldest),
      1,
    ]);
    expect(report.proxy.requests.map(({ resource }) => resource)).toContain('widgets');
  });
});
