// Overlays on deploy/, also those that were written for 0.1 and 0.2. They need kubectl, and no server.
import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { succeed } from '../../harness/processes.js';
import { ROOT } from '../../harness/programs.js';
import { VERSION } from '../../src/cluster/http/client.ts';
import { cluster, onCluster } from '../support/cluster.ts';
import { overlay, releasedFiles } from '../support/cronjob.ts';

const ARGS = '/spec/jobTemplate/spec/template/spec/containers/0/args';
const ROLLOUTS = { apiGroups: ['argoproj.io'], resources: ['rollouts'], verbs: ['list'] };

/** What 0.2 built from each base and its components. */
const released = readFileSync(join(ROOT, 'test/fixtures/released-0.2/deploy.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

async function build(base, components, rest) {
  const all = loadAll(await cluster.kubectl(['kustomize', overlay(cluster, base, components, rest)]));
  const [container] = all.find(({ kind }) => kind === 'CronJob').spec.jobTemplate.spec.template.spec.containers;
  return {
    ...container,
    objects: all.map(({ kind, metadata }) => `${kind}/${metadata.name}`),
    rules: all.find(({ rules, metadata }) => rules && metadata.name === 'cfg-gc').rules,
  };
}

const patchOf = (kind, ...operations) => ({ target: { kind, name: 'cfg-gc' }, patch: JSON.stringify(operations) });

onCluster.concurrent('deploy/', () => {
  test.for(released)('$base with $components has every argument and rule where 0.2 had it', async (old) => {
    const { objects, args, rules } = await build(old.base, old.components);
    expect(objects).toEqual(expect.arrayContaining(old.objects));
    expect(args).toEqual(old.args.with(1, '--namespace-limit=200'));
    // A list of resources may have grown, at its end.
    const asFarAsReleased = rules.map((rule, index) => ({
      ...rule,
      resources: rule.resources.slice(0, old.rules[index]?.resources.length),
    }));
    expect(asFarAsReleased).toEqual(old.rules);
  });

  test('an overlay for 0.1 replaces arguments and rules by their position, and adds its own', async () => {
    const { image, args, rules } = await build('namespace', ['delete'], {
      namespace: 'shop',
      images: [{ name: 'kubectl-cfg-gc', newName: 'registry.example.com/gc', newTag: 'mine' }],
      patches: [
        patchOf(
          'CronJob',
          { op: 'replace', path: `${ARGS}/1`, value: '--max-delete=50' },
          { op: 'replace', path: `${ARGS}/2`, value: '--timeout=5m' },
          { op: 'remove', path: `${ARGS}/6` },
          { op: 'add', path: `${ARGS}/-`, value: '--keep=3' },
        ),
        patchOf(
          'Role',
          { op: 'replace', path: '/rules/1/apiGroups', value: ['', 'apps'] },
          { op: 'add', path: '/rules/-', value: ROLLOUTS },
        ),
      ],
    });
    expect(image).toBe('registry.example.com/gc:mine');
    expect(args.join(' ')).toBe(
      '--yes --max-delete=50 --timeout=5m --request-timeout=20s --backup-dir=/backups --output=json --grace=20h --events --keep=3',
    );
    expect([rules[1], rules.at(-1)]).toEqual([
      { apiGroups: ['', 'apps'], resources: ['*'], verbs: ['list'] },
      ROLLOUTS,
    ]);
  });

  test.for([
    ['namespace', 7],
    ['tenant', 7],
    ['cluster', 8],
  ])('an overlay for 0.2 on %s changes --grace, and takes Events away', async ([base, grace]) => {
    const { args, rules } = await build(base, ['delete', 'openshift'], {
      patches: [
        patchOf(
          'CronJob',
          { op: 'replace', path: `${ARGS}/${grace}`, value: '--grace=6d' },
          { op: 'remove', path: `${ARGS}/${grace + 1}` },
        ),
        patchOf('(Cluster)?Role', { op: 'replace', path: '/rules/2', value: ROLLOUTS }),
      ],
    });
    expect(args.filter((arg) => /grace|events/.test(arg))).toEqual(['--grace=6d']);
    expect(rules.slice(2)).toEqual([ROLLOUTS]);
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
