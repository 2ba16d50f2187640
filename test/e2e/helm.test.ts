import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onClusterWith } from '../support/suites.ts';
import { recipeWith } from '../support/recipes.ts';
import { named, NOW } from '../../harness/driver.js';
import { config, deployment, family, nameOf, namesOf } from '../../harness/objects.ts';
import { succeed, until } from '../../harness/processes.js';
import { findPrograms, howToGet } from '../../harness/programs.js';

const helm = inject('kubernetes') && findPrograms('helm')?.helm;
const helm3 = inject('kubernetes') && findPrograms('helm3')?.helm;

/** Waits until the controller has left one ReplicaSet, so that only Helm still knows the older names. */
function historyIsOnly(namespace, name) {
  return until('the history to be trimmed', async () => {
    const replicaSets = await cluster.api.list('apps/v1', 'ReplicaSet', namespace);
    return replicaSets.length === 1 && JSON.stringify(replicaSets[0].spec).includes(name);
  });
}

onClusterWith(helm, 'helm', howToGet('helm')).concurrent('with real Helm', () => {
  test.for(['secret', 'configmap'])(
    "what only an old release names stays, as do the chart's objects (%s driver)",
    async (storage) => {
      const { api } = cluster;
      const [namespace, chart] = [await cluster.namespace(), cluster.tempFolder()];
      const [garbage, old, current] = await api.createAll(family('ConfigMap', namespace, `settings-${namespace}`, 3));
      const web = deployment(namespace, 'web', [config('ConfigMap', namespace, '{{ .Values.settings }}')]);
      web.spec.template.metadata.annotations = { 'checksum/config': '{{ .Values.settings | sha256sum }}' };
      mkdirSync(join(chart, 'templates'));
      writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: web\nversion: 1.0.0\n');
      writeFileSync(join(chart, 'templates/web.yaml'), JSON.stringify(web));
      writeFileSync(join(chart, 'templates/config.yaml'), JSON.stringify(config('ConfigMap', namespace, 'web-nginx')));
      const runHelm = (...args) =>
        succeed(cluster.start(helm, [...args, '-n', namespace], { env: { HELM_DRIVER: storage } }));
      await runHelm('install', 'web', chart, '--set', `settings=${nameOf(old)}`);
      await runHelm('upgrade', 'web', chart, '--set', `settings=${nameOf(current)}`);
      await historyIsOnly(namespace, nameOf(current));

      const before = await api.configs(namespace);
      const report = await cluster.report(['-n', namespace, ...NOW, '--include-unlabeled', '--delete-orphaned']);
      expect(report.items.find(({ name }) => name === nameOf(old)).reasons).toEqual([
        { code: 'mentioned', message: expect.stringMatching(/\/sh\.helm\.release\.v1\.web\.v1 at data\.release$/) },
      ]);
      expect(await api.configs(namespace)).toEqual(before.filter((each) => nameOf(each) !== nameOf(garbage)));
      await runHelm('rollback', 'web', '1');
    },
  );

  test('a release that is stored in another namespace still rolls back after a run with -n', async () => {
    const { api } = cluster;
    const [namespace, storage, chart] = [await cluster.namespace(), await cluster.namespace(), cluster.tempFolder()];
    const [, old, current] = await api.createAll(family('ConfigMap', namespace, `settings-${namespace}`, 3));
    const web = deployment(namespace, 'web', [config('ConfigMap', namespace, '{{ .Values.settings }}')]);
    mkdirSync(join(chart, 'templates'));
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: web\nversion: 1.0.0\n');
    writeFileSync(join(chart, 'templates/web.yaml'), JSON.stringify(web));
    const runHelm = (...args) => succeed(cluster.start(helm, [...args, '-n', storage]));
    for (const settings of [old, current])
      await runHelm('upgrade', '--install', 'web', chart, `--set=settings=${nameOf(settings)}`);
    await historyIsOnly(namespace, nameOf(current));

    const report = await cluster.report(['-n', namespace, ...NOW]);
    expect([report.code, await api.names(namespace)]).toEqual([0, namesOf([old, current])]);
    await runHelm('rollback', 'web', '1');
    expect(JSON.stringify((await api.get(web)).spec)).toContain(nameOf(old));
    expect(await cluster.report(['check', '-n', namespace])).toMatchObject({ code: 0, items: [] });
  });
});

const KEEP = 'helm.sh/resource-policy: keep';
const HOOK = 'helm.sh/hook:';
const FLAGS = [...NOW, '--keep=0', '--name-pattern', /--name-pattern '(.+?)'/.exec(recipeWith('--name-pattern'))[1]];

/** Three revisions of the manual's chart, with this annotation on its ConfigMap. Helm remembers the last two. */
async function releaseWith(program, annotation) {
  const [namespace, chart] = [await cluster.namespace(), cluster.tempFolder()];
  const template = recipeWith(KEEP).replace(KEEP, annotation);
  const [, name] = /^ {2}name: (.+)$/m.exec(template);
  const web = deployment(namespace, 'web', [config('ConfigMap', namespace, name)]);
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: web\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'templates/config.yaml'), template);
  writeFileSync(join(chart, 'templates/web.yaml'), `# A comment, so that this is YAML.\n${JSON.stringify(web)}`);

  const runHelm = (...args) => cluster.start(program, [...args, '-n', namespace]);
  const inUse = async () => (await cluster.api.get(web)).spec.template.spec.containers[0].envFrom[0].configMapRef.name;
  const revisions = [];
  // Names of its own: Helm stores a release before its objects, and a name that is not there yet counts everywhere.
  for (const value of ['one', 'two', 'three'].map((word) => `${word}-${namespace}`)) {
    await succeed(runHelm('upgrade', '--install', 'web', chart, '--history-max=2', `--set=settings=${value}`));
    revisions.push(await inUse());
  }
  await historyIsOnly(namespace, revisions[2]);
  return { namespace, revisions, runHelm, inUse };
}

onClusterWith(helm && helm3, 'Helm 3 and 4', howToGet('helm3')).concurrent('a chart that hashes its own names', () => {
  test.for([
    ['Helm 4', KEEP, helm],
    ['Helm 3', HOOK, helm3],
    ['Helm 4', HOOK, helm],
  ])('rolls back after a clean-up, with %s and %s', async ([, recipe, program]) => {
    const annotation = recipeWith(recipe).match(new RegExp(`${recipe}.*`))[0];
    const { namespace, revisions, runHelm, inUse } = await releaseWith(program, annotation);
    // cdk8s gives different objects names like these. Taken for revisions, the older one would be deleted.
    const cdk8s = ['app-c8a1b2c3', 'app-c8d4e5f6'].map((name) => config('ConfigMap', namespace, name));
    await cluster.api.createAll([...cdk8s, deployment(namespace, 'app', cdk8s.slice(1))]);

    const report = await cluster.report(['-n', namespace, ...FLAGS]);
    expect(named(report, 'deleted'), report.stderr).toEqual([revisions[0]]);
    await succeed(runHelm('rollback', 'web', '2'));
    expect(await inUse()).toBe(revisions[1]);
    expect(await cluster.api.names(namespace)).toEqual(expect.arrayContaining([revisions[1], ...namesOf(cdk8s)]));
  });

  test('cannot roll back with Helm 3 and resource-policy: keep, as the manual warns', async () => {
    const { runHelm } = await releaseWith(helm3, KEEP);
    const { code, stderr } = await runHelm('rollback', 'web', '2');
    expect([code, stderr]).toEqual([1, expect.stringContaining('no ConfigMap with the name')]);
  });
});
