// `check`, `explain` and `graph` where a needed object does not exist.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { config, deployment, family, history, nameOf, object, podSpec, workload } from '../../harness/objects.ts';
import { spellsKind } from '../../src/cli/graph/graph.ts';
import { backupFolder, writeRun } from '../support/backups.ts';
import { aged } from '../support/in-memory.ts';
import { cfgGc, previewOf } from '../support/plugin.ts';

const [gone, old, current] = family('ConfigMap', 'shop', 'web', 3);
const web = deployment('shop', 'web', [gone]);
const broken = aged([old, current, web]);
const text = (objects: object[], ...args: string[]) => cfgGc([...args, '-f', '-'], { input: JSON.stringify(objects) });

describe('check', () => {
  test('reports a bare base name, and other fixed names only with --all-names', async () => {
    const uses = ['web', 'settings'].map((name) => config('ConfigMap', 'shop', name));
    const objects = aged([old, current, deployment('shop', 'web', uses)]);
    expect(await previewOf(objects, 'check')).toMatchObject({
      code: 2,
      items: [{ name: 'web', generatedAs: nameOf(current) }],
    });
    expect((await text(objects, 'check')).stderr).toContain(`base name of ${nameOf(current)}`);
    expect((await previewOf(objects, 'check', '--all-names')).items).toMatchObject([
      { name: 'settings' },
      { name: 'web' },
    ]);
  });

  test('takes no base name from another namespace or kind', async () => {
    const users = [
      deployment('pay', 'web', [config('ConfigMap', 'pay', 'web')]),
      deployment('shop', 'web', [config('Secret', 'shop', 'web')]),
    ];
    expect(await previewOf([current, config('Secret', 'shop', 'other'), ...users], 'check')).toMatchObject({
      code: 0,
      items: [],
    });
  });

  test('draws no conclusion from a kind that is not in the input, and says so', async () => {
    const objects = [config('Secret', 'shop', 'other'), web];
    const { code, stdout, stderr } = await text(objects, 'check');
    expect([code, stdout]).toEqual([0, expect.stringContaining('needs a generated Secret that is missing')]);
    expect(stderr).toContain('cannot tell whether any ConfigMap is missing');
    expect((await text(objects, 'graph')).stdout).toBe('');
    expect((await text(objects, 'explain', `cm/${nameOf(gone)}`)).stderr).toContain('ConfigMaps were not read');
  });

  test('does not deny a backup that it did not look for', async () => {
    expect((await text(broken, 'check')).stderr).toContain(
      'Backups in the cluster were not searched (-f reads only files).',
    );
  });

  test('gives one command for what one run has, and says that the cluster is not sure', async () => {
    const dir = backupFolder();
    const { run } = await writeRun(dir, [gone, old]);
    const { stderr } = await text([current, deployment('shop', 'web', [gone, old])], 'check', '--backup-dir', dir);
    expect(stderr).toContain('may have been in another cluster');
    expect(stderr.match(/kubectl cfg-gc restore.*/g)).toEqual([
      `kubectl cfg-gc restore --backup-dir ${dir} -n shop ${run} ConfigMap/${nameOf(gone)} ConfigMap/${nameOf(old)}`,
    ]);
  });

  test('finds the object in a backup whose manifest is damaged', async () => {
    const dir = backupFolder();
    const { folder } = await writeRun(dir, [gone]);
    writeFileSync(join(folder, 'run.json'), '{');
    expect((await previewOf(broken, 'check', '--backup-dir', dir)).items[0].restore).toContain(` ${folder} `);
  });

  test('still reports when the backups cannot be read', async () => {
    const { code, stderr } = await text(broken, 'check', '--backup-dir', import.meta.filename);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/cannot read the backups[^]*Found no record/)]);
  });
});

describe('explain', () => {
  test('says who needs an object that is missing', async () => {
    const { code, stdout } = await text(broken, 'explain', `cm/${nameOf(gone)}`);
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining('in shop: missing\n\nReferenced by\n  Deployment/web\n'),
    ]);
    expect((await previewOf(broken, 'explain', `cm/${nameOf(gone)}`)).items).toMatchObject([
      { missing: true, references: [{ workload: { name: 'web' } }] },
    ]);
  });

  test('knows an object that only a backup has', async () => {
    const dir = backupFolder();
    const { run } = await writeRun(dir, [gone]);
    const { code, items } = await previewOf([current], 'explain', `cm/${nameOf(gone)}`, '--backup-dir', dir);
    expect([code, items]).toMatchObject([
      0,
      [{ missing: true, references: [], restore: expect.stringContaining(run) }],
    ]);
  });

  test('refuses a name that nobody knows, and looks only in the selected namespace', async () => {
    const objects = [...broken, config('ConfigMap', 'pay', 'settings')];
    const errorOf = async (...args: string[]) => (await previewOf(objects, 'explain', ...args)).errors[0].message;
    expect(await errorOf('cm/setings')).toContain('did you mean settings?');
    expect(await errorOf('cm/setings', '-n', 'shop')).toContain('check the name and -n');
    expect(await errorOf('cm/settings', '-n', 'shop')).toContain('did you mean -n pay?');
    expect(await errorOf(`cm/${nameOf(gone)}`, '-n', 'pay')).toContain('was not found in namespace pay');
  });
});

describe('graph', () => {
  const [oldKeys, keys] = family('Secret', 'shop', 'keys', 2);
  const rollout = { ...workload('Rollout', 'shop', 'web', podSpec([keys])), apiVersion: 'argoproj.io/v1alpha1' };
  const elsewhere = [...family('ConfigMap', 'pay', 'web', 3).slice(1), deployment('pay', 'web', [gone])];
  const objects = aged([old, current, oldKeys, keys, web, history(web, 1, [current]), rollout, ...elsewhere]);

  test('shows a missing object as missing, and last-applied apart from the template', async () => {
    const applied = JSON.stringify(deployment('shop', 'web', [current]));
    const edited = {
      ...web,
      metadata: { ...web.metadata, annotations: { 'kubectl.kubernetes.io/last-applied-configuration': applied } },
    };
    expect((await text([current, edited], 'graph')).stdout).toBe(`Deployment/web
├── template
│   └── ConfigMap/${nameOf(gone)}  missing
└── last-applied annotation
    └── ConfigMap/${nameOf(current)}
`);
    expect((await text([current, edited], 'graph', '-odot')).stdout).toContain(String.raw`${nameOf(gone)}\nmissing"`);
  });

  test('shows only what is selected', async () => {
    expect((await text(objects, 'graph')).stdout).toContain('Deployment/web in pay');
    expect((await text(objects, 'graph', '-n', 'shop')).stdout).not.toContain(' in ');
    expect((await text(objects, 'graph', '--family', 'keys')).stdout).not.toContain('ConfigMap');
  });

  test.for(['deployment/web', 'deploy web', 'Deployments.v1.apps/web'])(
    '%s has that workload and its families',
    async (operand) => {
      expect((await text(objects, 'graph', ...operand.split(' '), '-n', 'shop')).stdout).toBe(`Deployment/web
├── template
│   └── ConfigMap/${nameOf(gone)}  missing
└── revision 1 (latest)
    └── ConfigMap/${nameOf(current)}

Not referenced
└── ConfigMap/${nameOf(old)}  delete: superseded, beyond the limit of 0 (Deployment/web)
`);
    },
  );

  test('takes custom kinds, and suggests a workload that is near', async () => {
    const policy = object('example.com/v1', 'Policy', 'shop', 'main', { spec: { from: nameOf(keys) } });
    expect((await text([...objects, policy], 'graph', 'policies.example.com/main')).stdout).toMatch(/^Policy\/main/);
    expect((await text(objects, 'graph', 'ro/web', '-n', 'shop')).stdout).toMatch(/^Rollout\/web\n(?![^]*ConfigMap)/);
    expect(await text(objects, 'graph', 'deploy/wb')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('did you mean Deployment/web?'),
    });
    expect((await text(objects, 'graph', 'web')).stderr).toContain('graph takes one workload');
    const kind = { group: 'example.com', kind: 'Octopus' };
    expect(
      ['octopi', 'octopi.example', 'octopi.apps'].map((word) =>
        spellsKind(word, kind, [{ ...kind, names: ['octopi'] }]),
      ),
    ).toEqual([true, true, false]);
  });

  test('graph and explain tell declared manifests from what is applied, and know --grace', async () => {
    const file = join(backupFolder(), 'declared.json');
    writeFileSync(file, JSON.stringify([current, deployment('shop', 'web', [current])]));
    const live = aged([gone, old, current, deployment('shop', 'web', [old]), keys]);
    const flags = ['--declared', file, '--grace=1h'];
    expect((await text(live, 'graph', ...flags)).stdout).toBe(`Deployment/web
├── declared in the manifests
│   └── ConfigMap/${nameOf(current)}
└── template
    └── ConfigMap/${nameOf(old)}

Not referenced
└── ConfigMap/${nameOf(gone)}  keep: unused; due 1h after it is marked
`);
    expect((await text(live, 'explain', `cm/${nameOf(current)}`, ...flags)).stdout).toContain(
      '  the manifests, which declare it\n  Deployment/web\n  └── declared in the manifests\n',
    );
  });
});
