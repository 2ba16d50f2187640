// Overlays on deploy/, as the manual shows them and has shown them. They need kubectl, and no server.
import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { load, loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { succeed } from '../../harness/processes.js';
import { ROOT } from '../../harness/programs.js';
import { VERSION } from '../../src/cluster/http/client.ts';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { overlay, releasedFiles } from '../support/cronjob.ts';
import { recipeWith } from '../support/recipes.ts';

const ARGS = '/spec/jobTemplate/spec/template/spec/containers/0/args';
const ROLLOUTS = { apiGroups: ['argoproj.io'], resources: ['rollouts'], verbs: ['list'] };

async function build(base, components, rest) {
  const all = loadAll(await cluster.kubectl(['kustomize', overlay(cluster, base, components, rest)]));
  const [container] = all.find(({ kind }) => kind === 'CronJob').spec.jobTemplate.spec.template.spec.containers;
  return {
    ...container,
    rules: all.find(({ rules, metadata }) => rules && metadata.name === 'cfg-gc').rules,
  };
}

const patchOf = (kind, ...operations) => ({ target: { kind, name: 'cfg-gc' }, patch: JSON.stringify(operations) });

onCluster.concurrent('deploy/', () => {
  test.for(
    ['cluster', 'namespace', 'tenant'].flatMap((base) =>
      [
        [],
        ['backup-in-cluster', 'delete'],
        ['openshift', 'delete-retired', 'delete', 'backup-in-cluster'],
        ['configmaps-only', 'delete'],
        ['delete', 'configmaps-only', 'openshift'],
      ].map((components) => ({ base, components })),
    ),
  )('$base with $components takes an image, a flag and a rule', async ({ base, components }) => {
    const { image, args, rules } = await build(base, components, {
      namespace: 'shop',
      images: [{ name: 'kubectl-cfg-gc', newName: 'registry.example.com/gc' }],
      patches: [
        patchOf('CronJob', { op: 'add', path: `${ARGS}/-`, value: '--namespace-limit=500' }),
        patchOf('(Cluster)?Role', { op: 'add', path: '/rules/-', value: ROLLOUTS }),
      ],
    });
    expect({ image, lastArgument: args.at(-1), lastRule: rules.at(-1) }).toEqual({
      image: `registry.example.com/gc:${VERSION}`,
      lastArgument: '--namespace-limit=500',
      lastRule: ROLLOUTS,
    });
    const has = (component) => components.includes(component);
    const flags = {
      '--dry-run': !has('delete'),
      '--yes': has('delete'),
      '--backup-in-cluster': has('backup-in-cluster'),
      '--backup-dir=/backups': !has('backup-in-cluster'),
      '--delete-retired': has('delete-retired'),
      '--kinds=configmaps': has('configmaps-only'),
      '--all-namespaces': base === 'cluster',
      '--skip-other-namespaces': base !== 'cluster',
      '--strict=false': base === 'tenant' || has('configmaps-only'),
    };
    expect(Object.fromEntries(Object.keys(flags).map((flag) => [flag, args.includes(flag)]))).toEqual(flags);
  });

  test("the manual's patch for 150,000 Pods leaves the grace period between --timeout and the deadline", async () => {
    const patches = load(recipeWith('--timeout=30m', 'docs/cronjob.md'));
    const objects = loadAll(await cluster.kubectl(['kustomize', overlay(cluster, 'cluster', [], { patches })]));
    const job = objects.find(({ kind }) => kind === 'CronJob').spec.jobTemplate.spec;
    const { containers, terminationGracePeriodSeconds } = job.template.spec;
    expect([containers[0].args.at(-1), terminationGracePeriodSeconds]).toEqual(['--timeout=30m', 600]);
    expect(job.activeDeadlineSeconds).toBe(30 * 60 + terminationGracePeriodSeconds);
  });

  test("the manual's remote base gives install.yaml, with its patch", async () => {
    const repository = cluster.tempFolder();
    cpSync(join(ROOT, 'deploy'), join(repository, 'deploy'), { recursive: true });
    const commit = 'git -c user.name=test -c user.email=test@example.com commit -qm test';
    const script = `git init -q && git add -A && ${commit} && git tag v${VERSION}`;
    await succeed(cluster.start('sh', ['-c', script], { cwd: repository }));
    const [, recipe] = /```yaml\n(resources:\n {2}- REPOSITORY.*?)```/s.exec(
      readFileSync(join(ROOT, 'docs/cronjob.md'), 'utf8'),
    );
    const file = cluster.tempFile(recipe.replaceAll('REPOSITORY', `file://${repository}`), 'kustomization.yaml');

    const release = await releasedFiles(cluster, 'registry.example.com/kubectl-cfg-gc');
    const install = readFileSync(join(release, 'install.yaml'), 'utf8');
    expect(loadAll(await cluster.kubectl(['kustomize', dirname(file)]))).toEqual(
      loadAll(install.replace(/^( *- )--events\n/m, '$&$1--namespace-limit=500\n')),
    );
  });
});
