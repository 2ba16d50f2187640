// The manual's patches, built by real kustomize. Argo CD's is deployed in test/argo, and Flux's in flux.test.ts.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump, loadAll } from 'js-yaml';
import { describe, expect, inject, test } from 'vitest';
import { named, NOW } from '../../harness/driver.js';
import { config, deployment, MANAGED, nameOf, namesOf } from '../../harness/objects.ts';
import { succeed, until } from '../../harness/processes.js';
import { findPrograms, howToGet } from '../../harness/programs.js';
import { cluster } from '../support/cluster.ts';
import { onClusterWith } from '../support/suites.ts';
import { recipeWith } from '../support/recipes.ts';

const oldest = inject('kubernetes') && findPrograms('kustomize4')?.kubectl;
const newest = inject('kubernetes') && findPrograms('kustomize')?.kustomize;

const PATCH = recipeWith('needsHashSuffix', 'README.md');
const ARGO_PATCH = recipeWith('argocd.argoproj.io/sync-options: Prune=false');
const ARGO_ANNOTATIONS = {
  'argocd.argoproj.io/sync-options': 'Prune=false',
  'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
};
const HASHED = ['base', 'base-keys', 'dashboard', 'merged', 'overlay'];

/** An overlay that ends in `recipe`, over a base. Each has objects with a hash, and without. */
function overlay(recipe, { namespace, version = 1 } = {}) {
  const folder = cluster.tempFolder();
  const generator = (name, rest) => ({ name, literals: [`${name}=${namespace}-${version}`], ...rest });
  const files = {
    'base/web.yaml': dump(deployment(undefined, 'web', [config('ConfigMap', undefined, 'base')])),
    'base/plain.yaml': dump(config('ConfigMap', undefined, 'plain', { labels: {} })),
    'base/kustomization.yaml': dump({
      resources: ['web.yaml', 'plain.yaml'],
      configMapGenerator: [
        generator('base'),
        generator('merged'),
        generator('dashboard', { options: { labels: { grafana_dashboard: '1' } } }),
        generator('fixed', { options: { disableNameSuffixHash: true } }),
      ],
      secretGenerator: [generator('base-keys')],
    }),
    'overlay/kustomization.yaml':
      dump({
        namespace,
        resources: ['../base'],
        configMapGenerator: [generator('overlay'), generator('merged', { behavior: 'merge' })],
      }) + recipe,
  };
  for (const name of ['base', 'overlay']) mkdirSync(join(folder, name));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return join(folder, 'overlay');
}

const baseNameOf = (object) => nameOf(object).replace(/-\w{10}$/, '');
const managed = (objects) => objects.filter(({ metadata }) => metadata.labels?.['cfg-gc/managed'] === 'true');

onClusterWith(
  oldest && newest,
  'kustomize 4 and 5',
  howToGet('kustomize'),
)('opting in by label', () => {
  describe.concurrent.for([
    ['4.5', oldest, 'kustomize'],
    ['5.8', newest, 'build'],
  ])('with kustomize %s', ([, program, command]) => {
    const build = async (recipe) => loadAll(await succeed(cluster.start(program, [command, overlay(recipe)])));

    test.for([
      ["the README's patch", PATCH, undefined],
      ["Argo CD's patch", ARGO_PATCH, ARGO_ANNOTATIONS],
    ])('%s marks exactly the hashed objects, and changes nothing else', async ([, recipe, annotations]) => {
      const expected = await build('');
      for (const { metadata } of expected.filter((each) => HASHED.includes(baseNameOf(each))))
        Object.assign(metadata, { labels: { ...metadata.labels, ...MANAGED }, annotations });
      expect(managed(expected)).toHaveLength(HASHED.length);
      expect(await build(recipe)).toEqual(expected);
    });

    test('the label selector leaves dashboards out', async () => {
      const built = await build(ARGO_PATCH.replace('  - target:\n', `$&      ${recipeWith('labelSelector')}`));
      expect(managed(built).map(baseNameOf).sort()).toEqual(HASHED.filter((name) => name !== 'dashboard'));
    });

    test("generatorOptions reaches only its own file's generators", async () => {
      const built = await build(recipeWith('generatorOptions', 'README.md'));
      expect(managed(built).map(baseNameOf).sort()).toEqual(['merged', 'overlay']);
    });
  });

  test("with the README's patch, a run without -k finds the old version of a base's generator", async () => {
    const namespace = await cluster.namespace();
    const apply = async (version) => {
      await cluster.kubectl(['apply', '--validate=false', '-k', overlay(PATCH, { namespace, version })]);
      return (await cluster.api.configs(namespace)).filter((each) => baseNameOf(each) === 'base');
    };
    const old = await apply(1);
    await apply(2);
    await until('the history to be trimmed', async () => {
      const replicaSets = await cluster.api.list('apps/v1', 'ReplicaSet', namespace);
      return replicaSets.length === 1 && !JSON.stringify(replicaSets).includes(nameOf(old[0]));
    });
    expect(named(await cluster.report(['-n', namespace, ...NOW]), 'deleted')).toEqual(namesOf(old));
  });
});
