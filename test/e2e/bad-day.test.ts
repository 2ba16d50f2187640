import { setTimeout as sleep } from 'node:timers/promises';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { expect, test } from 'vitest';
import { installKind } from '../../harness/custom-kinds.js';
import { named, NOW } from '../../harness/driver.js';
import { runBehindProxy, status } from '../../harness/fault-proxy.js';
import { nameOf, namesOf, object, roleBinding } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { lacksAdmissionPolicies, onCluster, ownCluster } from '../support/cluster.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster.concurrent('on a bad day', () => {
  // The quota's usage comes from the real controller.
  const own = ownCluster({});
  const revertingAtDelete =
    (scene) =>
    async ({ method }) =>
      void (method === 'DELETE' && (await scene.revertTo(scene.oldest)));

  test('after an outage of 75 s the needed Secret is back, and none of the other 98', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['Secret'], size: 100 });
    const needed = scene.garbage[90];
    let deletes = 0;
    let upAgainAt = 0;
    const report = await runBehindProxy(
      own,
      [...scene.flags, '--yes', '--min-age=0', '--settle=1s'],
      async ({ method, forward }) => {
        if (method !== 'DELETE') return Date.now() < upAgainAt ? status(503) : undefined;
        const answer = await forward();
        if (++deletes === 99) await scene.revertTo([needed]).then(() => (upAgainAt = Date.now() + 75_000));
        return answer;
      },
    );
    expect([report.code, named(report, 'restored'), await scene.existing()]).toEqual([
      0,
      [nameOf(needed)],
      namesOf([needed, ...scene.used]),
    ]);
  });

  test('a Secret whose creation got through during an outage is reported as put back', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['Secret'] });
    const report = await runBehindProxy(own, [...scene.flags, ...NOW], async (request) => {
      const { method, url, resource, round, forward } = request;
      if (method !== 'POST' || resource !== 'secrets' || url.includes('dryRun'))
        return revertingAtDelete(scene)(request);
      if (round === 1) await forward();
      return round <= 5 ? status(503) : undefined;
    });
    expect([report.code, named(report, 'restored')]).toEqual([0, namesOf(scene.oldest)]);
  });

  test.skipIf(lacksAdmissionPolicies())(
    'a Secret that a policy would not let in again is deleted only with a backup',
    async () => {
      const scene = await sceneWithGarbage(own, { kinds: ['Secret'] });
      const [lacking, labeled] = scene.garbage;
      for (const each of [labeled, ...scene.used]) await own.api.patch(each, { metadata: { labels: { team: 'a' } } });
      const admission = (kind, spec) =>
        object('admissionregistration.k8s.io/v1', kind, undefined, scene.namespace, { spec });
      const matchConstraints = {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': scene.namespace } },
      };
      await own.api.createAll([
        admission('ValidatingAdmissionPolicy', {
          matchConstraints,
          validations: [{ expression: "'team' in object.metadata.labels" }],
        }),
        admission('ValidatingAdmissionPolicyBinding', { policyName: scene.namespace, validationActions: ['Deny'] }),
      ]);
      await until('the policy', () => own.api.create(lacking).catch((error) => error.status === 422));

      const report = await own.report([...scene.flags, ...NOW]);
      expect([report.code, named(report, 'skipped'), named(report, 'deleted')]).toEqual([
        0,
        [nameOf(lacking)],
        [nameOf(labeled)],
      ]);
      expect(report.stderr).toMatch(/Warning: skipped Secret\/keys-.*422.*--backup-recipient.*--settle none/);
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
  ])('with a quota that is %s, a reverted Secret is not lost', async ([, limits, outcome]) => {
    const scene = await sceneWithGarbage(own, { kinds: ['Secret'], size: 5 });
    for (const [index, limit] of limits.entries()) {
      const quota = await own.api.create(
        object('v1', 'ResourceQuota', scene.namespace, `q${index}`, { spec: { hard: { secrets: String(limit) } } }),
      );
      await until('the usage', async () => (await own.api.get(quota)).status.used.secrets === '5');
    }
    const report = await runBehindProxy(own, [...scene.flags, ...NOW], revertingAtDelete(scene));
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
    await own.api.create(roleBinding(scene.namespace, 'admin', 'alice'));
    await until('the role', () =>
      own.kubectl(['get', 'deployments', '-n', scene.namespace], own.via({ user: { token: 'alice-token' } })),
    );
    const spec = {
      defaultBackend: { service: { name: 'web', port: { number: 80 } } },
      tls: [{ secretName: nameOf(scene.oldest[0]) }],
    };
    const change = () =>
      Promise.all([
        own.api.create(object('networking.k8s.io/v1', 'Ingress', scene.namespace, 'web', { spec })),
        installKind(own.api, 'example.com/v1', 'Widget'),
      ]).then(() => sleep(500));
    let changed;
    const intercept = async ({ method }) => void (method === 'DELETE' && (await (changed ??= change())));
    const report = await runBehindProxy(own, [...scene.flags, ...NOW], intercept, { user: { token: 'alice-token' } });
    expect([report.code, named(report, 'restored'), named(report, 'deleted').length]).toEqual([
      0,
      namesOf(scene.oldest),
      1,
    ]);
    expect(report.proxy.requests.map(({ resource }) => resource)).toContain('widgets');
  });
});
