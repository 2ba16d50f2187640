// --delete-retired with a build as the evidence. Flux is in flux.test.ts, and Argo CD in test/argo.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { custom } from '../../harness/custom-kinds.js';
import { codesOf, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { config, deployment, nameOf, object, podSpec } from '../../harness/objects.ts';
import { succeed, until } from '../../harness/processes.js';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { afterPlan, before } from '../../harness/moments.js';
import { generators, nextSecond, versionsIn, web, webRolledOut } from '../support/versions.ts';

const { api } = cluster;
const RETIRE = ['--delete-retired', ...NOW];
const SAVED = 'cm,secrets,pods,deploy,rs,ds,sts,controllerrevisions,rc,jobs,cronjobs,sa,ingresses';
const VALUES_FROM = { nameReference: [{ kind: 'ConfigMap', fieldSpecs: [{ path: 'spec/valuesFrom/name' }] }] };

function build(namespace, versions, resources = [], rest = {}) {
  const folder = cluster.tempFolder();
  const write = (name, ...documents) =>
    writeFileSync(join(folder, name), documents.map((each) => JSON.stringify(each)).join('\n---\n'));
  write('resources.yaml', ...resources);
  write('references.yaml', VALUES_FROM);
  const files = { resources: ['resources.yaml'], configurations: ['references.yaml'] };
  write('kustomization.yaml', { namespace, ...files, ...generators(namespace, versions), ...rest });
  return folder;
}

async function apply(namespace, ...rest) {
  const folder = build(namespace, ...rest);
  await cluster.kubectl(['apply', '--validate=false', '-k', folder]);
  await nextSecond();
  if (await api.get(deployment(namespace, 'web'))) await webRolledOut(api, namespace);
  return folder;
}

async function idsAfter(namespace, flags) {
  const report = await cluster.report(flags);
  expect(report.code, report.stderr).toBe(0);
  return (await versionsIn(api, namespace)).ids;
}

function jobFinished(namespace) {
  return until('the Job to finish, and its TTL to remove it', async () => {
    const pods = (await api.list('v1', 'Pod', namespace)).filter((pod) => nameOf(pod).startsWith('migrate'));
    for (const pod of pods.filter(({ status }) => status.phase === 'Running'))
      await api.patch(pod, { status: { phase: 'Succeeded' } }, '/status');
    return pods.length === 0 && (await api.list('batch/v1', 'Job', namespace)).length === 0;
  });
}

onCluster.concurrent('-k with --delete-retired', () => {
  test('leaves the build and what history names, whatever uses a family', async () => {
    const namespace = await cluster.namespace();
    const others = ['dashboard', 'migrate', 'unused', 'values'];
    const release = custom('HelmRelease', undefined, 'chart', {
      spec: { valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] },
    });
    const template = { spec: podSpec([config('Secret', undefined, 'migrate')], { restartPolicy: 'Never' }) };
    const job = object('batch/v1', 'Job', undefined, 'migrate', { spec: { ttlSecondsAfterFinished: 0, template } });
    let folder;
    const rollOut = async (...steps) => {
      for (const [version, image] of steps) {
        const versions = Object.fromEntries(['web', ...others].map((name) => [name, version]));
        folder = await apply(namespace, versions, [web({ limit: 1, image }), release, job]);
        await jobFinished(namespace);
      }
      return idsAfter(namespace, ['-k', folder, ...RETIRE]);
    };
    const at = (version) => others.map((name) => `${name}@${version}`);

    expect(await rollOut([1], [2], [3])).toEqual([...at(3), 'web@2', 'web@3']);
    // Nothing in the cluster names these three, so an old checkout would look the same.
    const unnamed = ['dashboard', 'migrate', 'unused'];
    const reverted = [...at(3), 'web@3', 'web@4'];
    expect(await rollOut([4], [3]), 'after a revert').toEqual(
      [...reverted, ...unnamed.map((name) => `${name}@4`)].sort(),
    );
    expect(await idsAfter(namespace, ['-k', folder, ...RETIRE, `--family=${unnamed}`])).toEqual(reverted);
    expect(await rollOut([3, 'app:2']), 'after a rollout of the image alone').toEqual([...at(3), 'web@3']);
  });

  test("with --all, renamed and removed generators go too, and a neighbor's objects stay", async () => {
    const namespace = await cluster.namespace();
    const theirs = deployment(undefined, 'theirs', [config('ConfigMap', undefined, 'theirs')]);
    const tracked = { generatorOptions: { annotations: { 'meta.helm.sh/release-name': 'chart' } } };
    await apply(namespace, { theirs: 1 });
    await apply(namespace, { theirs: 2 }, [theirs]);
    await apply(namespace, { tracked: 1 }, [], tracked);
    await apply(namespace, { web: 1, removed: 1, dashboard: 1 }, [web({ limit: 1 })]);
    const renamed = (version) => apply(namespace, { site: version }, [web({ uses: 'site', limit: 1 })]);
    const neighbors = ['theirs@1', 'theirs@2', 'tracked@1'];

    let flags = ['-k', await renamed(2), ...RETIRE];
    const { hints, summary } = await cluster.report(flags);
    expect([summary.deleted, hints]).toEqual([
      0,
      [expect.objectContaining({ command: expect.stringContaining('--all') })],
    ]);
    expect(await idsAfter(namespace, [...flags, '--all'])).toEqual(['dashboard@1', 'site@2', ...neighbors, 'web@1']);

    flags = ['-k', await renamed(3), ...RETIRE, '--all'];
    expect(await idsAfter(namespace, flags)).toEqual(['dashboard@1', 'site@2', 'site@3', ...neighbors]);
    expect(await idsAfter(namespace, [...flags, '--family=dashboard'])).toEqual(['site@2', 'site@3', ...neighbors]);
  });

  test("another overlay's generator of the same name stays", async () => {
    const namespace = await cluster.namespace();
    const overlay = (file, version) => {
      const options = { labels: { grafana_dashboard: '1' } };
      return apply(namespace, {}, [], {
        configMapGenerator: [{ name: 'dashboards', literals: [`${file}=${version}`], options }],
      });
    };
    await overlay('pay.json', 1);
    await overlay('cart.json', 1);
    await succeed(cluster.cfgGc(['-k', await overlay('cart.json', 2), ...RETIRE]));
    const left = (await api.configs(namespace)).map(({ data }) => Object.entries(data).join());
    expect(left.sort()).toEqual(['cart.json,2', 'pay.json,1']);
  });

  test('old versions go although envsubst has changed each after it was hashed', async () => {
    const namespace = await cluster.namespace();
    let folder;
    for (const version of [1, 2, 3]) {
      const configMapGenerator = [{ name: 'params', literals: [`id=params@${version}`, 'host=${HOST}'] }];
      folder = build(namespace, {}, [], { configMapGenerator });
      const input = (await cluster.kubectl(['kustomize', folder])).replaceAll('${HOST}', 'shop.example');
      await cluster.kubectl(['apply', '-f', '-'], { input });
      await nextSecond();
    }
    expect(await idsAfter(namespace, ['-k', folder, ...RETIRE])).toEqual(['params@3']);
  });

  test('a build that is ahead of the cluster or behind it retires nothing', async () => {
    const namespace = await cluster.namespace();
    for (const version of [1, 2]) await apply(namespace, { web: version, unused: version, removed: 1 }, [web()]);
    const versions = await versionsIn(api, namespace);
    for (const version of [3, 1]) {
      const folder = build(namespace, { web: version, unused: version }, [web()]);
      const report = await cluster.report(['-k', folder, '--delete-retired', '--all', ...PREVIEW]);
      expect(report.warnings).toContainEqual(expect.stringMatching(/retire/));
      expect(versions.with('keep', report)).toEqual(expect.arrayContaining(['unused@1', 'unused@2', 'web@2']));
      expect(versions.with('delete', report)).not.toContain('removed@1');
    }
  });

  test('explain, graph, -f, --plan and --grace agree', async () => {
    const namespace = await cluster.namespace();
    await apply(namespace, { dashboard: 1, removed: 1 });
    await apply(namespace, { dashboard: 2 });
    const flags = [
      '-k',
      await apply(namespace, { dashboard: 1 }),
      '--delete-retired',
      '--all',
      '--min-age=0',
      '--family=dashboard,removed',
    ];
    const versions = await versionsIn(api, namespace);
    const retired = ['dashboard@2', 'removed@1'];
    const text = (...args) => succeed(cluster.cfgGc([...args, ...flags]));

    const plan = JSON.parse(await text('--dry-run', '-o', 'json'));
    expect([versions.with('delete', plan), codesOf(plan, versions.nameOf('dashboard@2'))]).toEqual([
      retired,
      ['retired'],
    ]);
    expect(plan.warnings).toEqual([]);
    expect(await text('explain', `cm/${versions.nameOf('removed@1')}`)).toContain('retired');
    expect(await text('graph')).toMatch(new RegExp(`${versions.nameOf('dashboard@2')}.*delete`));
    const saved = cluster.tempFile(await cluster.kubectl(['get', SAVED, '-n', namespace, '-o', 'json']));
    expect(versions.with('delete', await cluster.report(['-f', saved, ...flags, '--strict=false']))).toEqual(retired);

    const approved = { ...plan, items: plan.items.filter(({ name }) => name !== versions.nameOf('dashboard@2')) };
    const carryOut = ['--plan', cluster.tempFile(JSON.stringify(approved)), '--yes', '--settle=0'];
    expect(await idsAfter(namespace, carryOut)).toEqual(['dashboard@1', 'dashboard@2']);

    const withGrace = [...flags, '--yes', '--settle=0', '--grace=1s'];
    expect(versions.with('marked', await cluster.report(withGrace))).toEqual(['dashboard@2']);
    await sleep(2000);
    expect(await idsAfter(namespace, withGrace)).toEqual(['dashboard@1']);
  });

  test('an apply of another version during the run spares what the build had retired', async () => {
    const namespace = await cluster.namespace();
    const applyVersion = (version) => apply(namespace, { web: version, dashboard: version }, [web()]);
    await applyVersion(1);
    const flags = ['-k', await applyVersion(2), ...RETIRE];
    const versions = await versionsIn(api, namespace);
    const report = await runBehindProxy(
      cluster,
      flags,
      before(afterPlan, () => applyVersion(1)),
    );
    expect([report.code, versions.with('skipped', report)]).toEqual([0, ['dashboard@1', 'web@1']]);
    expect((await versionsIn(api, namespace)).ids).toEqual(versions.ids);
  });
});
