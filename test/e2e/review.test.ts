import { readFileSync } from 'node:fs';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy, status } from '../../harness/fault-proxy.js';
import { config, nameOf, namesOf, revisionName } from '../../harness/objects.ts';
import { onCluster, ownCluster } from '../support/suites.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster.concurrent('a reviewed clean-up', () => {
  const own = ownCluster();
  const savedPlan = async (...flags) => JSON.parse((await own.cfgGc([...flags, ...PREVIEW, '-o', 'json'])).stdout);
  const carryOut = (file, ...flags) => own.report(['--plan', file, '--yes', '--settle=0', ...flags]);

  test('deletes no more than its plan: what is re-created, needed again, struck out or unused only later stays', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['ConfigMap'], size: 7 });
    const [recreated, needed, struck, setToKeep, removed, approved] = scene.garbage;
    const plan = await savedPlan('-n', scene.namespace);
    plan.items = plan.items
      .filter(({ name }) => name !== nameOf(struck))
      .map((item) => (item.name === nameOf(setToKeep) ? { ...item, action: 'keep' } : item));
    const file = own.tempFile(
      Buffer.from(`\uFEFF${dump(plan, { sortKeys: true }).replaceAll('\n', '\r\n')}`, 'utf16le'),
    );

    await Promise.all([own.api.remove(recreated), own.api.remove(removed)]);
    const [, next] = await own.api.createAll([
      recreated,
      config('ConfigMap', scene.namespace, revisionName('config', 8)),
    ]);
    await scene.revertTo([next, needed]);

    expect(named(await own.report(['--plan', file, '--dry-run']), 'delete')).toEqual([nameOf(approved)]);
    const report = await carryOut(file);
    expect([report.code, ...['deleted', 'skipped', 'gone'].map((outcome) => named(report, outcome))]).toEqual([
      0,
      [nameOf(approved)],
      namesOf([recreated, needed]),
      [nameOf(removed)],
    ]);
    expect(await scene.existing()).toEqual(namesOf([recreated, needed, struck, setToKeep, ...scene.used, next]));
  });

  test('a damaged plan deletes nothing, and a plan remembers what was declared', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['ConfigMap'] });
    const plan = await savedPlan('-n', scene.namespace, '--declared', own.tempFile(JSON.stringify(scene.oldest[0])));
    const cutOff = await carryOut(own.tempFile(JSON.stringify(plan, null, 2).slice(0, -30)));
    expect([cutOff.code, await scene.existing()]).toEqual([1, scene.all]);
    const edited = { ...plan, items: plan.items.map((item) => ({ ...item, action: 'delete' })) };
    expect(named(await carryOut(own.tempFile(JSON.stringify(edited))), 'deleted')).toEqual([nameOf(scene.garbage[1])]);
  });

  test('from a summary of some namespaces to the Events that say what went', async () => {
    const [a, b, c] = await Promise.all(
      ['pay-a', 'pay-b', 'pay-test-c', 'unlabeled'].map(async (name) =>
        sceneWithGarbage(own, { namespace: await own.namespace(name, name === 'unlabeled' ? {} : { team: 'pay' }) }),
      ),
    );
    const flags = ['-A', '--namespace-selector', 'team=pay', '--exclude-namespace', '*-test-*'];
    const totals =
      'NAMESPACE   KEEP   DELETE   SECRETS   SIZE\npay-a       2      4        2         40B\npay-b       2      4        2         40B\n';
    const end = `${totals}\nContext: test, at ${own.plane.url}\nWould delete 8 of 12 objects (80 B); keeping 4 in use. Dry run: nothing was changed.\n`;
    expect((await own.cfgGc([...flags, ...PREVIEW, '-o', 'summary'])).stdout).toBe(end);
    expect((await own.cfgGc([...flags, ...PREVIEW])).stdout.slice(-end.length - 2)).toBe(`\n\n${end}`);
    expect((await own.cfgGc(['-n', 'pay-a', ...PREVIEW, '-o', 'summary', '--family', 'k*'])).stdout).toMatch(
      /^KIND +FAMILY +KEEP.*\nSecret +keys +1 +2 +2 +20B\n\n/,
    );
    expect((await own.cfgGc(['-A', '--exclude-namespace', 'tset-*', ...NOW, '-l', 'no=match'])).stderr).toMatch(
      /^error: .*tset-\* matches no namespace/,
    );

    const report = await carryOut(own.tempFile(JSON.stringify(await savedPlan(...flags))), '--events');
    expect([report.context, await a.existing(), await b.existing(), await c.existing()]).toEqual([
      'test',
      namesOf(a.used),
      namesOf(b.used),
      c.all,
    ]);
    const events = await own.kubectl([
      'get',
      'events',
      '-n',
      'pay-a',
      '--field-selector',
      'reason=ConfigPruned',
      '-o',
      'json',
    ]);
    expect(JSON.parse(events).items.map(({ involvedObject, message }) => [involvedObject.name, message])).toEqual([
      [
        nameOf(a.used[0]),
        `Deleted 2 unused ConfigMaps (backup ${report.backup.run}): config-2222222225, config-2222222224`,
      ],
      [nameOf(a.used[1]), `Deleted 2 unused Secrets (backup ${report.backup.run}): keys-2222222225, keys-2222222224`],
    ]);
    expect(readFileSync(`${report.backup.folder}/objects.jsonl`, 'utf8').trim().split('\n')).toHaveLength(4);
  });

  test('an Event that is refused is a warning', async () => {
    const scene = await sceneWithGarbage(own);
    const report = await runBehindProxy(own, [...scene.flags, ...NOW, '--events'], ({ resource }) =>
      resource === 'events' ? status(403) : undefined,
    );
    expect([report.code, report.summary.deleted, report.warnings]).toEqual([
      0,
      4,
      [expect.stringContaining('cannot record Events')],
    ]);
  });
});
