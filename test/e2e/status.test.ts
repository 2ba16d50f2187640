// The month of nights has `status` after each run. These are the users who see less, and the trouble that stays.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { named, NOW } from '../../harness/driver.js';
import { config, namesOf, object } from '../../harness/objects.ts';
import { succeed, until } from '../../harness/processes.js';
import { ROOT } from '../../harness/programs.js';
import { requireOf } from '../support/admission.ts';
import { lacksAdmissionPolicies, onClusterWith, ownCluster } from '../support/suites.ts';
import { night, overlay, releasedFiles, startJob } from '../support/cronjob.ts';
import { CAN_MOUNT, MOUNT_REMEDY } from '../support/mounts.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

onClusterWith(
  CAN_MOUNT,
  "a pod's paths",
  MOUNT_REMEDY,
)('status, and the night', () => {
  const own = ownCluster({});
  const sceneIn = async (name) => sceneWithGarbage(own, { namespace: await own.namespace(name), base: name });

  describe('in a namespace that has been cleaned by hand', () => {
    const figures = { namespace: 'shop', versions: 4, marked: 2, problems: [] };
    let asAdmin, asViewer;
    beforeAll(async () => {
      await sceneIn('shop');
      await own.kubectl(['cfg-gc', '-n', 'shop', ...NOW, '--kinds=secrets']);
      await own.kubectl(['cfg-gc', '-n', 'shop', ...NOW, '--grace=20h']);
      [asAdmin, asViewer] = [await own.grant('alice', 'admin', 'shop'), await own.grant('bob', 'view', 'shop')];
    });

    test('somebody with no CronJob gets the figures', async () => {
      const { code, stdout, stderr } = await own.cfgGc(['status', '-A']);
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
      expect(stdout).toMatch(/^No CronJob of cfg-gc was found\.\n\nNAMESPACE .*\nshop +4 +2 +2 +\S+B\n$/);
    });

    test.for([[[]], [['-A']]])('its admin gets them with %j, and one line on what is left out', async ([flags]) => {
      expect(await own.report(['status', ...flags], asAdmin)).toMatchObject({
        code: 0,
        items: [{ ...figures, deleted: 2 }],
        cronJobs: [],
        warnings: [expect.stringMatching(/^left out .*other namespaces/)],
      });
    });

    test('a user with only view gets those of the ConfigMaps, and no guess at the rest', async () => {
      const viewer = { env: { ...asViewer.env, HOME: own.tempFolder() } };
      const { code, items, warnings } = await own.report(['status'], viewer);
      expect({ code, items, warnings }).toEqual({
        code: 0,
        items: [{ ...figures, versions: 3 }],
        warnings: [expect.stringMatching(/^left out .*Secrets/)],
      });
    });

    test("both see that the namespace's own CronJob was killed", async () => {
      const kustomization = overlay(own, 'tenant', [], { namespace: 'shop' });
      await own.kubectl(['apply', '-k', kustomization], asAdmin);
      const { job, end } = await startJob(own, 'shop', asAdmin);
      await end(137, 'OOMKilled');
      for (const user of [asAdmin, asViewer]) {
        expect(await own.cfgGc(['status'], user)).toMatchObject({
          code: 2,
          stdout: expect.stringMatching(/^CronJob shop\/cfg-gc: last run .* ago, failed: OOMKilled\.$/m),
          stderr: expect.stringContaining(`kubectl logs -n shop job/${job}`),
        });
      }
      await own.kubectl(['delete', '-k', kustomization, '--wait=false'], asAdmin);
    });
  });

  describe('with install.yaml', () => {
    let release;
    beforeAll(async () => {
      release = await releasedFiles(own);
      await own.kubectl(['apply', '-f', join(release, 'install.yaml')]);
    });

    test('a namespace that is stuck in Terminating is no failure', async () => {
      const [stuck, healthy] = [await sceneIn('stuck'), await sceneIn('healthy')];
      const held = { metadata: { finalizers: ['example.com/hold'] } };
      for (const each of [...stuck.garbage, ...stuck.used]) await own.api.patch(each, held);
      await own.api.remove(object('v1', 'Namespace', undefined, stuck.namespace));
      await until(
        'its workload to go',
        async () => (await own.api.list('apps/v1', 'Deployment', 'stuck')).length === 0,
      );

      const { runJob, end } = await startJob(own, 'cfg-gc');
      for (const number of [1, 2])
        expect(await runJob(night(number), { flags: ['--settle=0'] })).toMatchObject({ code: 0, warnings: [] });
      expect(await healthy.existing()).toEqual(namesOf(healthy.used));
      await end(0);
      const { code, items, cronJobs } = await own.report(['status', '-A']);
      expect({ code, cronJobs }).toMatchObject({ code: 0, cronJobs: [{ namespace: 'cfg-gc', succeeded: true }] });
      expect(items.map(({ namespace }) => namespace)).toEqual(['healthy', 'shop']);
    });

    test.skipIf(lacksAdmissionPolicies())(
      'where a policy refuses marks, the error has a command that works',
      async () => {
        const scene = await sceneIn('frozen');
        const probe = await own.api.create(config('ConfigMap', 'frozen', 'probe', { labels: {} }));
        await requireOf(own.api, 'frozen', 'configmaps', 'UPDATE', 'false');
        await until('the policy', () =>
          own.api.patch(probe, {}).then(
            () => false,
            ({ status }) => status === 422,
          ),
        );
        await own.api.remove(probe);

        const tried = await own.cfgGc(['-n', 'frozen', '--dry-run=server', '--min-age=0', '--grace=20h']);
        expect(tried).toMatchObject({ code: 1, stderr: expect.stringMatching(/cannot mark ConfigMap.* in frozen/) });
        expect(JSON.stringify(await own.api.configs('frozen'))).not.toContain('unused-since');

        const { runJob } = await startJob(own, 'cfg-gc');
        const report = await runJob(night(1), { flags: ['--settle=0'] });
        expect({ code: report.code, failed: named(report, 'failed'), errors: report.errors }).toEqual({
          code: 1,
          failed: namesOf(scene.garbage.filter(({ kind }) => kind === 'ConfigMap')),
          errors: [{ message: expect.stringMatching(/^cannot mark ConfigMap.* in frozen/) }],
        });
        // The night's clock was put forward, and this one is not.
        await succeed(own.runPrinted(report.errors[0].message, '--yes --min-age=0'));
        expect(await scene.existing()).toEqual(namesOf(scene.used));
      },
    );

    test("the manual's steps for uninstalling leave no backup, no mark and none of its objects", async () => {
      const scene = await sceneIn('last');
      const { runJob } = await startJob(own, 'cfg-gc');
      await runJob(night(1), { flags: ['--settle=0'] });
      await own.kubectl(['cfg-gc', '-n', scene.namespace, ...NOW, '--kinds=secrets']);
      const traces = async () => {
        const everything = await own.kubectl([
          'get',
          'configmaps,secrets',
          '-A',
          '-o',
          'json',
          '--show-managed-fields',
        ]);
        return ['cfg-gc/backup', 'cfg-gc/unused-since'].filter((text) => everything.includes(text));
      };
      expect(await traces()).toHaveLength(2);
      const before = await scene.existing();

      const [, section] = /^## Uninstall\n(.*?)(?=^## |$(?!\n))/ms.exec(
        readFileSync(join(ROOT, 'docs/cronjob.md'), 'utf8'),
      );
      for (const [, steps] of section.matchAll(/^```sh\n(.*?)^```/gms)) await succeed(own.start('sh', ['-ec', steps]));

      const installed = await own.kubectl(['get', '-f', join(release, 'install.yaml'), '--ignore-not-found']);
      expect({ installed, traces: await traces(), existing: await scene.existing() }).toEqual({
        installed: '',
        traces: [],
        existing: before,
      });
    });
  });
});
