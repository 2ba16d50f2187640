import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { VERSION } from '../../src/cluster/http/client.ts';
import { parseDuration } from '../../src/util/text.ts';
import { onClusterWith, ownCluster } from '../support/suites.ts';
import { codesOf, named } from '../../harness/driver.js';
import { status } from '../../harness/fault-proxy.js';
import { night, overlay, releasedFiles, reportLater, startJob } from '../support/cronjob.ts';
import { CAN_MOUNT, MOUNT_REMEDY } from '../support/mounts.ts';
import { nameOf, namesOf, object } from '../../harness/objects.ts';
import { run, succeed } from '../../harness/processes.js';
import { onPath, ROOT } from '../../harness/programs.js';
import { sceneWithGarbage } from '../support/scenes.ts';

const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };
const BACKUPS_POD = join(ROOT, 'deploy/backups-pod.yaml');
const HOUR = 3600_000;
const [FIRST_NIGHT, SECOND_NIGHT] = [night(1), night(2)];
const SETTLE_AND_WAIT_FOR_SERVER = 5 + 4 * 60;

/** Runs the manual's line that starts with `kubectl logs`. There is no kubelet to serve the log, so it comes as input. */
function deletedNamesIn(log) {
  const [line] = /^kubectl logs .*"deleted".*$/m.exec(readFileSync(join(ROOT, 'docs/cronjob.md'), 'utf8'));
  return succeed(run('sh', ['-c', `kubectl() { cat; }; ${line}`], { input: log }));
}

onClusterWith(
  CAN_MOUNT && onPath('jq'),
  "a pod's paths and jq",
  `install jq, and ${MOUNT_REMEDY}`,
)('the CronJob', () => {
  const own = ownCluster({});
  const restrictedScene = async (options) =>
    sceneWithGarbage(own, { ...options, namespace: await own.namespace(undefined, RESTRICTED) });

  const annotateNamespace = ({ namespace }, annotations) =>
    own.api.patch(object('v1', 'Namespace', undefined, namespace), { metadata: { annotations } });

  const asTenant = (namespace) => own.grant('alice', 'admin', namespace);

  const apply = (base, components, namespace, user) =>
    own.start('kubectl', ['apply', '-k', overlay(own, base, components, { namespace })], user);

  async function deploy(base, components, namespace) {
    const user = base === 'tenant' ? await asTenant(namespace) : undefined;
    const { code, stderr } = await apply(base, components, namespace, user);
    expect([code, stderr]).toEqual([0, '']);
    expect((await own.api.get(object('v1', 'Namespace', undefined, namespace))).metadata.labels).toMatchObject(
      RESTRICTED,
    );
    return { ...(await startJob(own, namespace, user)), user };
  }

  async function doesWhatItSays([base, components]) {
    const scene = await restrictedScene({ size: 4 });
    await annotateNamespace(scene, { 'cfg-gc/keep-versions': '1' });
    const { runJob, may } = await deploy(base, components, base === 'cluster' ? 'cfg-gc' : scene.namespace);
    const [deletes, secrets] = [components.includes('delete'), !components.includes('configmaps-only')];
    // Each base's account can read the Namespace, so the newest unused version of each family stays.
    const pruned = scene.garbage.filter(({ kind }, index) => index % 3 < 2 && (secrets || kind === 'ConfigMap'));
    const inScene = ({ items }) => ({ items: items.filter((item) => item.namespace === scene.namespace) });
    const runOn = (night) => runJob(night, { flags: ['--settle=0'] });

    let report = await runOn(FIRST_NIGHT);
    if (deletes) {
      expect([report.code, report.errors, await scene.existing()]).toEqual([0, [], scene.all]);
      expect(named(inScene(report), 'marked')).toEqual(namesOf(pruned));
      expect(named(inScene(report), 'keep')).toEqual(expect.arrayContaining(namesOf(pruned)));
      for (const each of pruned) {
        expect(codesOf(inScene(report), nameOf(each))).toEqual(['grace']);
        const since = Date.parse((await own.api.get(each)).metadata.annotations['cfg-gc/unused-since']);
        expect(Math.abs(since - Date.now() - FIRST_NIGHT)).toBeLessThan(HOUR / 4);
      }
      report = await runOn(SECOND_NIGHT);
    }
    expect([report.code, report.dryRun, report.errors]).toEqual([0, !deletes, []]);
    expect(named(inScene(report), 'delete')).toEqual(namesOf(pruned));
    expect(await scene.existing()).toEqual(scene.all.filter((name) => !deletes || !namesOf(pruned).includes(name)));
    const events = (await own.api.list('v1', 'Event', scene.namespace)).filter(
      ({ reason }) => reason === 'ConfigPruned',
    );
    // The scene has one family of each kind.
    const families = (deletes ? ['ConfigMap', 'Secret'] : [])
      .map((kind) => namesOf(pruned.filter((each) => each.kind === kind)))
      .filter((names) => names.length > 0);
    expect(events.map(({ message }) => scene.all.filter((name) => message.includes(name))).sort()).toEqual(families);
    const rights = [
      may('list', 'secrets'),
      may('create', 'secrets'),
      may('delete', 'configmaps'),
      may('create', 'events'),
    ];
    expect(await Promise.all(rights)).toEqual([secrets, secrets && deletes, deletes, deletes]);
    if (base === 'cluster' && secrets) expect(report.unchecked).toEqual([]);
    if (!deletes) return;
    const { namespaces } = JSON.parse(readFileSync(join(report.backup.folder, 'run.json'), 'utf8')).cluster;
    const uidOf = async (...name) => (await own.api.get(object('v1', ...name))).metadata.uid;
    expect(namespaces.find(({ name }) => name === scene.namespace)).toMatchObject({
      serviceAccountUid: await uidOf('ServiceAccount', scene.namespace, 'default'),
      ...(base === 'cluster' && secrets && { uid: await uidOf('Namespace', undefined, scene.namespace) }),
    });
  }

  // First, so that nothing is installed yet.
  test("preview.yaml previews, install.yaml over it deletes, and a namespace's admin restores a Secret", async () => {
    const [scene, release] = [await restrictedScene(), await releasedFiles(own, 'localhost:5000/team/gc')];
    const install = async (file) => {
      const { code, stderr } = await own.start('kubectl', ['apply', '-f', join(release, file)]);
      expect([code, stderr]).toEqual([0, '']);
      const job = await startJob(own, 'cfg-gc');
      expect(job.pod.spec.containers[0].image).toBe(`localhost:5000/team/gc:${VERSION}`);
      expect(job.pod.spec.volumes.map(({ name }) => name)).toEqual([expect.stringMatching(/^kube-api-access-/)]);
      expect(await own.api.list('v1', 'PersistentVolumeClaim', 'cfg-gc')).toEqual([]);
      return job;
    };

    const preview = await install('preview.yaml');
    const report = await preview.runJob(FIRST_NIGHT);
    expect([report.code, report.dryRun, named(report, 'delete')]).toEqual([0, true, namesOf(scene.garbage)]);
    for (const verb of ['create', 'patch', 'delete']) expect(await preview.may(verb, 'configmaps')).toBe(false);

    const { runJob } = await install('install.yaml');
    expect(named(await runJob(FIRST_NIGHT), 'marked')).toEqual(namesOf(scene.garbage));
    const second = await runJob(SECOND_NIGHT, { flags: ['--settle=0'] });
    expect([second.code, second.warnings, named(second, 'deleted')]).toEqual([0, [], namesOf(scene.garbage)]);

    await asTenant(scene.namespace);
    const nextWeek = (...args) =>
      reportLater(own, night(8), ['restore', '-n', scene.namespace, ...args], { token: 'alice-token' });
    expect((await nextWeek('--list', '--since=7d')).items).toMatchObject([{ run: second.backup.run, deleted: 4 }]);
    const [, secret] = scene.oldest;
    expect((await nextWeek(`secret/${nameOf(secret)}`, '--yes')).errors).toEqual([]);
    expect((await own.api.get(secret)).data).toEqual(secret.data);
  });

  // One at a time, since each of these prunes every namespace.
  test.for([
    ['cluster', []],
    ['cluster', ['configmaps-only', 'delete']],
    ['cluster', ['delete']],
  ])('%s with %j is admitted as restricted, and does what it says', doesWhatItSays);

  test.concurrent.for([
    ['namespace', []],
    ['namespace', ['delete', 'configmaps-only']],
    ['tenant', ['delete']],
    ['tenant', ['configmaps-only', 'delete']],
  ])('%s with %j is admitted as restricted, and does what it says', doesWhatItSays);

  test.concurrent('a tenant on OpenShift needs that base, and gets pods that ask for no uid or group', async () => {
    const namespace = await own.namespace(undefined, RESTRICTED);
    const { pod, user } = await deploy('tenant', ['openshift'], namespace);
    const patch = join(ROOT, 'deploy/components/openshift/backups-pod-patch.yaml');
    const input = await own.kubectl(['patch', '--local', '-f', BACKUPS_POD, '--patch-file', patch, '-o', 'yaml']);
    await own.kubectl(['apply', '-n', namespace, '-f', '-'], { ...user, input });
    for (const { spec } of [pod, await own.api.get(object('v1', 'Pod', namespace, 'cfg-gc-backups'))]) {
      expect(spec.securityContext).toEqual({
        runAsNonRoot: true,
        fsGroupChangePolicy: 'OnRootMismatch',
        seccompProfile: { type: 'RuntimeDefault' },
      });
    }
    expect((await apply('namespace', [], namespace, user)).stderr).toContain('not currently held');
  });

  test.concurrent('on call: a tenant learns what the CronJob deleted, and restores it from its backup', async () => {
    const scene = await restrictedScene({ kinds: ['ConfigMap'] });
    const { runJob, volume, user } = await deploy('tenant', ['delete'], scene.namespace);
    await runJob(FIRST_NIGHT, { flags: ['--settle=0'] });
    const { backup } = await runJob(SECOND_NIGHT, { flags: ['--settle=0'] });
    await scene.revertTo(scene.oldest);
    const [gone, laptop] = [nameOf(scene.oldest[0]), { ...user, cwd: own.tempFolder() }];

    // Only the Event knows so far.
    const first = await own.cfgGc(['check', '-n', scene.namespace], laptop);
    expect([first.code, first.stdout]).toEqual([2, expect.stringMatching(`live +Deployment/web +ConfigMap/${gone}`)]);
    expect(first.stderr).toMatch(new RegExp(`Deleted by cfg-gc .* ${backup.run} is not here[^]*--backup-dir`));

    cpSync(volume, join(laptop.cwd, 'backups'), { recursive: true });
    const flags = ['-n', scene.namespace, '--backup-dir', './backups'];
    const explained = await own.report(['explain', `cm/${gone}`, ...flags], laptop);
    expect(explained).toMatchObject({
      code: 0,
      items: [{ missing: true, deleted: { source: 'backup', run: backup.run } }],
    });
    await succeed(own.runPrinted(explained.items[0].restore, '--yes', laptop));
    expect(await scene.existing()).toEqual(namesOf([...scene.oldest, ...scene.used]));
    expect((await own.cfgGc(['check', ...flags], laptop)).code).toBe(0);
  });

  test.concurrent('a rotated token is picked up, the log names what went, and the backup restores', async () => {
    const scene = await restrictedScene({ kinds: ['ConfigMap'] });
    const { runJob, rotate, volume, pod } = await deploy('namespace', ['delete'], scene.namespace);
    expect((await runJob(FIRST_NIGHT, { flags: ['--settle=0'] })).code).toBe(0);
    let expired;
    let rotating;
    const report = await runJob(SECOND_NIGHT, {
      async intercept({ method, headers }) {
        if (method === 'DELETE') await (rotating ??= rotate().then(() => (expired = headers.authorization)));
        return headers.authorization === expired ? status(401) : undefined;
      },
    });
    expect([report.code, await scene.existing()]).toEqual([0, namesOf(scene.used)]);
    expect((await deletedNamesIn(report.stdout)).trim().split('\n').sort()).toEqual(
      namesOf(scene.garbage).map((name) => `${scene.namespace} ConfigMap/${name}`),
    );

    await own.kubectl(['apply', '-n', scene.namespace, '-f', BACKUPS_POD]);
    // The Job knew the server by the proxy's URL, so only the namespace shows that the backup is this cluster's.
    const operands = scene.garbage.map((each) => `cm/${nameOf(each)}`);
    await own.kubectl(['cfg-gc', 'restore', ...operands, '-n', scene.namespace, '--backup-dir', volume, '--yes']);
    expect(await scene.existing()).toEqual(scene.all);

    const { spec } = await own.api.get(object('batch/v1', 'CronJob', scene.namespace, 'cfg-gc'));
    const seconds = (flag) =>
      parseDuration(pod.spec.containers[0].args.find((arg) => arg.startsWith(`${flag}=`)).split('=')[1]) / 1000;
    expect(seconds('--request-timeout') + SETTLE_AND_WAIT_FOR_SERVER).toBeLessThan(
      pod.spec.terminationGracePeriodSeconds,
    );
    expect(spec.concurrencyPolicy).toBe('Forbid');
    expect(seconds('--timeout') + pod.spec.terminationGracePeriodSeconds).toBeLessThanOrEqual(
      spec.jobTemplate.spec.activeDeadlineSeconds,
    );
  });
});
