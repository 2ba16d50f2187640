// What a run that nobody watches does about trouble, and about what teams write on their objects and Namespaces.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { afterPlan, before } from '../../harness/moments.js';
import { nameOf, namesOf, object } from '../../harness/objects.ts';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { breakWebhook, WEBHOOK } from '../support/dead-webhook.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const messagesOf = ({ errors }) => errors.map(({ message }) => message);
const annotate = (target, annotations) => cluster.api.patch(target, { metadata: { annotations } });

/** Two namespaces with garbage, and the flags for a run in both. The troubled one sorts first. */
async function twoScenes(group) {
  const [troubled, healthy] = await Promise.all(
    ['a', 'b'].map(async (letter) =>
      sceneWithGarbage(cluster, { namespace: await cluster.namespace(`${group}-${letter}`, { group }), base: group }),
    ),
  );
  return { troubled, healthy, flags: ['-A', `--namespace-selector=group=${group}`, '--backup-dir', healthy.backupDir] };
}

/**
 * A run whose time is up at the first request that `isLate`, and that has hung until then. A signal ends it as
 * --timeout does, and at the same point on any machine. The month of nights has the flag itself.
 */
async function runOutOfTime(args, isLate) {
  let stopping;
  const report = await runBehindProxy(cluster, args, async (request, plugin) => {
    if (!isLate(request)) return;
    await (stopping ??= sleep(1000).then(() => plugin.kill('SIGTERM')));
  });
  expect(report.code).toBe(143);
  return report;
}

onCluster.concurrent('unattended', () => {
  test('a dead webhook stops its own namespace, and the error names both', async (context) => {
    const { troubled, healthy, flags } = await twoScenes('dead-webhook');
    context.onTestFinished(await breakWebhook(cluster.api, troubled.namespace, ['CREATE']));
    const report = await cluster.report([...flags, ...NOW]);
    expect([report.code, await healthy.existing()]).toEqual([1, namesOf(healthy.used)]);
    expect(messagesOf(report)).toEqual([expect.stringMatching(`^(?=.*${troubled.namespace}).*${WEBHOOK}`)]);
    // Their backup could not be written.
    expect(await troubled.existing()).toEqual(
      expect.arrayContaining(namesOf(troubled.garbage.filter(({ kind }) => kind === 'Secret'))),
    );
  });

  test('marks that hang in one namespace do not hold up the deletes that are due in another', async () => {
    const { troubled, healthy, flags } = await twoScenes('hanging-marks');
    await cluster.kubectl(['cfg-gc', ...healthy.flags, ...NOW, '--grace=0']);
    expect(await healthy.existing()).toEqual(healthy.all);
    await runOutOfTime([...flags, ...NOW, '--grace=0'], ({ method }) => method === 'PATCH');
    expect([await healthy.existing(), await troubled.existing()]).toEqual([namesOf(healthy.used), troubled.all]);
  });

  test("a run that takes another run's marks off says so", async () => {
    const scene = await sceneWithGarbage(cluster);
    const nightly = (keep) => cluster.report([...scene.flags, ...NOW, '--grace=20h', `--keep=${keep}`]);
    expect(named(await nightly(0), 'marked')).toEqual(namesOf(scene.garbage));
    const other = await nightly(5);
    expect([other.code, named(other, 'unmarked')]).toEqual([0, namesOf(scene.garbage)]);
    expect(other.warnings).toEqual([expect.stringContaining('--keep')]);
  });

  test.for(['its ConfigMaps', 'its Namespace'])('cfg-gc/keep=3 on %s pins, and says what may be meant', async (on) => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'] });
    const targets = on === 'its Namespace' ? [object('v1', 'Namespace', undefined, scene.namespace)] : scene.garbage;
    for (const target of targets) await annotate(target, { 'cfg-gc/keep': '3' });
    const report = await cluster.report([...scene.flags, ...PREVIEW]);
    expect(scene.garbage.map((each) => codesOf(report, nameOf(each))[0])).toEqual(['pinned', 'pinned']);
    expect(report.warnings).toContainEqual(expect.stringContaining('cfg-gc/keep-versions'));
  });

  test('a Namespace that is pinned while a run is under way loses nothing', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'] });
    const pin = () => annotate(object('v1', 'Namespace', undefined, scene.namespace), { 'cfg-gc/keep': 'true' });
    const report = await runBehindProxy(cluster, [...scene.flags, ...NOW], before(afterPlan, pin));
    expect([named(report, 'skipped'), await scene.existing()]).toEqual([namesOf(scene.garbage), scene.all]);
  });
});
