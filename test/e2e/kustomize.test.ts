import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { historyOf, kustomizeApp, rolledOut } from '../../harness/kustomize-app.js';
import { config, nameOf, namesOf, object, podSpec, range, workload } from '../../harness/objects.ts';
import { until } from '../../harness/processes.js';
import { neededBy } from '../../harness/stand-in-node.js';
import { onCluster, ownCluster } from '../support/suites.ts';

onCluster('-k', () => {
  const own = ownCluster({});
  const uses = (kind, name) => [config(kind, undefined, name)];
  const job = (used) => ({ template: { spec: podSpec(used, { restartPolicy: 'Never' }) } });
  const workloads = (namespace) => [
    workload('Deployment', namespace, 'web', podSpec(uses('ConfigMap', 'web')), { limit: 2, replicas: 1 }),
    workload('StatefulSet', namespace, 'db', podSpec(uses('Secret', 'db')), { limit: 1, replicas: 1 }),
  ];

  /** An overlay over a base whose generators have no label of ours. */
  function overlay(namespace, version) {
    const folder = own.tempFolder();
    const write = (name, ...documents) =>
      writeFileSync(join(folder, name), documents.map((each) => JSON.stringify(each)).join('\n---\n'));
    for (const name of ['base', 'overlay']) mkdirSync(join(folder, name));
    const generator = (name, rest) => ({ name, literals: [`APP=${name}`, `VERSION=${version}`], ...rest });
    write(
      'base/objects.yaml',
      ...workloads(),
      object('batch/v1', 'CronJob', undefined, 'report', {
        spec: { schedule: '0 0 29 2 *', jobTemplate: { spec: job(uses('ConfigMap', 'report')) } },
      }),
      object('batch/v1', 'Job', undefined, 'migrate', {
        spec: { ttlSecondsAfterFinished: 0, ...job(uses('Secret', 'migrate')) },
      }),
    );
    write('base/kustomization.yaml', {
      resources: ['objects.yaml'],
      configMapGenerator: [
        generator('web'),
        generator('report'),
        generator('params'),
        generator('dashboard', { options: { labels: { grafana_dashboard: '1' } } }),
      ],
      secretGenerator: [generator('db'), generator('migrate')],
    });
    write('overlay/kustomization.yaml', { namespace, resources: ['../base'] });
    return join(folder, 'overlay');
  }

  async function rollOut(namespace, version) {
    await own.kubectl(['apply', '--validate=false', '-k', overlay(namespace, version)]);
    await until('the Job to finish, and its TTL to remove it', async () => {
      const pods = (await own.api.list('v1', 'Pod', namespace)).filter((pod) => nameOf(pod).startsWith('migrate'));
      for (const pod of pods.filter(({ status }) => status.phase === 'Running'))
        await own.api.patch(pod, { status: { phase: 'Succeeded' } }, '/status');
      return pods.length === 0 && (await own.api.list('batch/v1', 'Job', namespace)).length === 0;
    });
    for (const each of workloads(namespace)) {
      await rolledOut(own.api, each);
      await until(
        'the history to be trimmed',
        async () => (await historyOf(own.api, each)).length <= each.spec.revisionHistoryLimit + 1,
      );
    }
  }

  const versions = async (namespace) => {
    const text = ({ kind, data }, key) => (kind === 'Secret' ? atob(data[key]) : data[key]);
    const left = {};
    for (const each of await own.api.configs(namespace))
      (left[text(each, 'APP')] ??= []).push(Number(text(each, 'VERSION')));
    return Object.fromEntries(Object.entries(left).map(([name, numbers]) => [name, numbers.sort((a, b) => a - b)]));
  };

  let ns;
  beforeAll(async () => {
    ns = await own.namespace();
    const theirs = kustomizeApp(own, ns, { theirs: 'Deployment' }, { limit: 0 });
    for (const version of range(1, 3)) await theirs.rollOut(version);
    for (const version of [...range(1, 15), 4]) await rollOut(ns, version);
  });

  test("each hint's count is what its command then shows", async () => {
    const { hints, summary } = await own.report(['-k', overlay(ns, 4), '--dry-run']);
    expect([summary.delete, hints.map(({ command }) => command.replace(/.*-k \S+ /, ''))]).toEqual([
      0,
      // The build is a revert, so its newer versions that nothing names are not retired.
      ['', ' --trim selected'].map((more) => `--delete-retired --keep 0 --min-age 0${more} --dry-run`),
    ]);
    for (const { command, count } of hints)
      expect((await own.report(command.split(' ').slice(2))).summary.delete).toBe(count);
  });

  test.for([
    ['ahead of the cluster', () => overlay(ns, 16), 0, /Warning: 6 declared objects do not exist in namespace/],
    ['behind it', () => overlay(ns, 2), 0, /Warning: workloads use versions that are not in the declared manifests/],
    [
      'for another namespace',
      () => overlay('default', 4),
      0,
      /6 declared objects do not exist in namespace default[^]*/,
    ],
    ['for a namespace that does not exist', () => overlay('absent', 4), 0, /do not exist in namespace absent/],
    [
      'broken',
      () => join(own.tempFile('resources: [absent.yaml]', 'kustomization.yaml'), '..'),
      1,
      /kubectl kustomize .* failed[^]*\n {2}\S*absent\.yaml: no such file/,
    ],
    ['empty', () => join(own.tempFile('resources: []\nkind: Kustomization', 'kustomization.yaml'), '..'), 1, /empty/],
  ])('a build that is %s deletes nothing that is needed, and says what it found', async ([, folder, code, message]) => {
    const report = await own.report(['-k', folder(), ...PREVIEW, '--keep=0']);
    expect([report.code, report.stderr]).toEqual([code, expect.stringMatching(message)]);
    const templates = await Promise.all(
      ['ReplicaSet', 'ControllerRevision'].map((kind) => own.api.list('apps/v1', kind, ns)),
    );
    const needed = namesOf(templates.flat().flatMap((each) => neededBy((each.data ?? each).spec.template.spec)));
    expect([needed.length, named(report, 'delete').filter((name) => needed.includes(name))]).toEqual([6, []]);
  });

  test('a build that generates nothing is refused, also beside one that does', async () => {
    const plain = { configMapGenerator: [{ name: 'web', options: { disableNameSuffixHash: true } }] };
    const folder = join(own.tempFile(JSON.stringify(plain), 'kustomization.yaml'), '..');
    const { code, stderr, items } = await own.report(['-k', overlay(ns, 4), '-k', folder, ...PREVIEW]);
    expect([code, stderr, items]).toEqual([1, expect.stringContaining('with a generated name'), []]);
  });

  test('another namespace than -n is an error, and a build without one goes to -n', async () => {
    expect((await own.cfgGc(['-k', overlay(ns, 4), '-n', 'default', ...NOW])).stderr).toMatch(
      /^error: .* does not match -n default/,
    );
    const input = await own.kubectl(['kustomize', overlay(undefined, 4)]);
    const piped = await own.report(['--declared', '-', '-n', ns, ...PREVIEW], { input });
    expect([piped.items.length, piped.items]).toEqual([
      90,
      (await own.report(['-k', overlay(ns, 4), ...PREVIEW])).items,
    ]);
  });

  test("after 15 versions and a revert, it leaves the build, what history names and each family's newest", async () => {
    const report = await own.report(['-k', overlay(ns, 4), ...NOW, '--keep=0', '--trim=selected']);
    expect([report.code, report.warnings]).toEqual([0, []]);
    expect(await versions(ns)).toEqual({
      web: [4, 14, 15],
      db: [4, 15],
      report: [4, 15],
      migrate: [4, 15],
      params: [4, 15],
      dashboard: [4, 15],
      theirs: [1, 2, 3],
    });
    const params = (await own.api.configs(ns)).find(({ data }) => data.APP === 'params' && data.VERSION === '4');
    expect(codesOf(report, nameOf(params))).toEqual(['declared']);
    expect((await own.cfgGc(['explain', `cm/${nameOf(params)}`, '-k', overlay(ns, 4)])).stdout).toContain('[declared]');
  });
});
