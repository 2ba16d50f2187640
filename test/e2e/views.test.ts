import { beforeAll, expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { custom } from '../../harness/custom-kinds.js';
import { NOW, PREVIEW } from '../../harness/driver.js';
import { startProxy } from '../../harness/fault-proxy.js';
import { kustomizeApp } from '../../harness/kustomize-app.js';
import { config, family, nameOf, pod, podSpec, range } from '../../harness/objects.ts';
import { succeed, until } from '../../harness/processes.js';
import { sceneWithGarbage } from '../support/scenes.ts';

const { api } = cluster;

onCluster.concurrent('views', () => {
  let ns;
  let names;
  /** Output with `v1` to `v4` for the ConfigMaps, and without what differs from run to run. */
  const view = async (...args) =>
    names
      .reduce(
        (text, name, index) => text.replaceAll(name, `v${index + 1}`),
        await succeed(cluster.cfgGc([...args, '-n', ns, '--min-age=0'])),
      )
      .replaceAll(ns, 'NS')
      .replace(/(ReplicaSet|Pod)\/web-[\w-]+/g, '$1/web-*');
  beforeAll(async () => {
    ns = await cluster.namespace();
    const app = kustomizeApp(cluster, ns, { web: 'Deployment' }, { limit: 1 });
    for (const version of range(1, 4)) await app.rollOut(version);
    await until('the old pods to go', async () => (await api.list('v1', 'Pod', ns)).length === 1);
    names = (await api.configs(ns)).sort((a, b) => a.data.VERSION - b.data.VERSION).map(nameOf);
  });

  test('explain shows the chain, the family, and what would have to change', async () => {
    const text = await view('explain', 'configmaps', names[2]);
    expect(text).toContain('ConfigMap/v3 in NS: keep\n\nWhy\n  rollback to Deployment/web revision 3 [rollback]\n');
    expect(text).toContain(
      '  Deployment/web\n  └── revision 3, ReplicaSet/web-*\n      └── spec.template.spec.containers[0].envFrom[0].configMapRef.name\n',
    );
    expect(text).toMatch(
      /limit of 1 \(Deployment\/web\)\n.*\n +v4 .* keep .*\n {2}> v3 .* keep .*\n +v2 .* delete .*\n +v1 .* delete /,
    );
    expect(text).toMatch(/It can be deleted when\n {2}the history that names it is trimmed/);
    const [{ references }] = JSON.parse(await view('explain', `cm/${names[3]}`, '-ojson')).items;
    expect(references.map(({ workload, referrer, revision }) => [workload.name, referrer.kind, revision])).toEqual([
      ['web', 'Deployment', undefined],
      ['web', 'Pod', undefined],
      ['web', 'ReplicaSet', 4],
    ]);
  });

  test('explain says why an object is no candidate, or is not there', async () => {
    expect(await view('explain', 'cm/kube-root-ca.crt')).toMatch(/not a candidate[^]*does not look generated/);
    expect(await view('explain', `cm/${names[0]}`, '-l', 'team=a')).toMatch(/not a candidate[^]*do not match team=a/);
    const { code, stderr } = await cluster.cfgGc(['explain', `cm/${names[0].slice(0, -1)}`, '-n', ns]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`did you mean ${names[0]}?`)]);
  });

  test('graph is a tree from workload to revision to object', async () => {
    expect(await view('graph')).toBe(`Deployment/web
├── template
│   └── ConfigMap/v4
├── 1 pod
│   └── ConfigMap/v4
├── revision 4 (latest)
│   └── ConfigMap/v4
└── revision 3
    └── ConfigMap/v3

Not referenced
├── ConfigMap/v2  delete: superseded, beyond the limit of 1 (Deployment/web)
└── ConfigMap/v1  delete: superseded, beyond the limit of 1 (Deployment/web)
`);
  });

  test("graph takes a custom kind's short name from the cluster, and explain finds what mentions a missing name", async () => {
    const namespace = await cluster.namespace();
    // A mention of a missing name counts in every namespace, so no other test may have these names.
    const [gone, current] = family('ConfigMap', namespace, namespace, 2);
    await api.createAll([
      current,
      custom('Gateway', namespace, 'edge', { spec: { from: [gone, current].map(nameOf) } }),
    ]);
    const withShortName = async ({ path, forward }) => {
      if (path !== '/apis') return undefined;
      const answer = await forward();
      return { ...answer, body: String(answer.body).replaceAll('"resource":"gateways",', '$&"shortNames":["gtw"],') };
    };
    const proxy = await startProxy(cluster.plane, withShortName);
    const [tree, { items }] = await Promise.all([
      succeed(cluster.cfgGc(['graph', 'gtw/edge', '-n', namespace], cluster.via(proxy))).finally(proxy.close),
      cluster.report(['explain', `cm/${nameOf(gone)}`, '-n', namespace]),
    ]);
    expect(tree).toBe(`Gateway/edge\n└── ConfigMap/${nameOf(current)}\n`);
    expect(items[0].missing).toBe(true);
    expect(items[0].references.map(({ referrer }) => referrer)).toContainEqual({
      kind: 'Gateway',
      namespace,
      name: 'edge',
    });
  });

  test('-f gives the plan that the cluster gives', async () => {
    const input = await cluster.kubectl(['get', 'all,cm,controllerrevisions,sa', '-n', ns, '-o', 'yaml']);
    const saved = await cluster.report(['-f', '-', '--min-age=0'], { input, env: { KUBECONFIG: '' } });
    expect([saved.items.length, saved.items]).toEqual([4, (await cluster.report(['-n', ns, ...PREVIEW])).items]);
  });

  test('check finds the rollbacks that apply --prune broke, and then the pods', async () => {
    const namespace = await cluster.namespace();
    const app = kustomizeApp(cluster, namespace, { web: 'Deployment' }, { limit: 2 });
    const flags = ['--prune', '--all', '--prune-allowlist=core/v1/ConfigMap', '-n', namespace];
    for (const version of range(1, 3)) await app.rollOut(version, { flags });
    const optional = { volumes: [{ name: 'v', configMap: { name: 'extra-2222222222', optional: true } }] };
    await api.create(pod(namespace, 'fine', podSpec([config('ConfigMap', namespace, 'fixed-name')], optional)));
    const findings = async () => {
      const { code, items } = await cluster.report(['check', '-n', namespace]);
      return [code, ...items.map(({ impact, referrer, revision }) => `${impact} ${revision ?? referrer.kind}`)];
    };
    await expect.poll(findings, { timeout: 60_000 }).toEqual([2, 'rollback 2', 'rollback 1']);
    await api.remove((await api.configs(namespace))[0]);
    expect(await findings()).toEqual([2, 'live Deployment', 'live Pod', 'rollback 2', 'rollback 1']);
  });

  test('check names a restore command that works', async () => {
    const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'] });
    await cluster.cfgGc([...scene.flags, ...NOW]);
    expect((await cluster.cfgGc(['check', ...scene.flags])).code).toBe(0);
    await scene.revertTo(scene.oldest);
    const { code, stdout, stderr } = await cluster.cfgGc(['check', ...scene.flags]);
    expect([code, stdout]).toEqual([2, expect.stringMatching(/live +Deployment\/web +ConfigMap\/config-2222222224/)]);
    await succeed(cluster.start('sh', ['-c', `${/kubectl cfg-gc restore .*/.exec(stderr)[0]} --yes`]));
    expect((await cluster.cfgGc(['check', ...scene.flags])).code).toBe(0);
  });

  test.for([
    [['ex'], ['explain']],
    [['--dry'], ['--dry-run']],
    [['restore', '--pi'], ['--pin']],
    [['--dry-run=s'], ['server']],
    [
      ['graph', '-o', ''],
      ['tree', 'dot'],
    ],
    [['--context', ''], ['test']],
    [['-n', 'kube-p'], ['kube-public']],
    [['--context', 'nope', '-n', ''], []],
  ])('kubectl completes %j', async ([words, expected]) => {
    const lines = (await cluster.kubectl(['__complete', 'cfg-gc', ...words])).trim().split('\n');
    expect(lines.map((line) => line.split('\t')[0])).toEqual([...expected, ':4']);
  });

  test('--help has examples and fits 80 columns, and --version is the version', async () => {
    for (const command of [[], ['restore']]) {
      const help = await succeed(cluster.cfgGc([...command, '--help']));
      expect(help).toMatch(/Examples:\n {2}# .*\n {2}kubectl cfg-gc/);
      expect(help.split('\n').filter((line) => line.length > 80)).toEqual([]);
    }
    expect(await succeed(cluster.cfgGc(['--version']))).toMatch(/^kubectl-cfg-gc v\d+\.\d+\.\d+\n$/);
  });
});
