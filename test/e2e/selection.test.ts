import { load } from 'js-yaml';
import { beforeAll, expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy, status } from '../../harness/fault-proxy.js';
import { config, deployment, family, MANAGED, nameOf, namesOf, range } from '../../harness/objects.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

const { api } = cluster;

onCluster.concurrent('selection and output', () => {
  let scene;
  beforeAll(async () => {
    scene = await sceneWithGarbage(cluster);
  });

  test('-A prunes all namespaces but the excluded one, and shows only the rows to delete', async () => {
    const labels = { suite: `of-${scene.namespace}` };
    const scenes = await Promise.all(
      range(1, 3).map(() => sceneWithGarbage(cluster, { labels, kinds: ['ConfigMap'], size: 2 })),
    );
    const flags = ['-A', '-l', `suite=${labels.suite}`, '--exclude-namespace', scenes[2].namespace];
    const { stdout } = await cluster.cfgGc([...flags, ...NOW]);
    expect(
      stdout
        .split('\n\n')[0]
        .split('\n')
        .map((line) => line.split(/ +/)[0]),
    ).toEqual([
      'NAMESPACE',
      ...scenes
        .slice(0, 2)
        .map(({ namespace }) => namespace)
        .sort(),
    ]);
    expect(await Promise.all(scenes.map((each) => each.existing()))).toEqual([
      namesOf(scenes[0].used),
      namesOf(scenes[1].used),
      scenes[2].all,
    ]);
  });

  test('-l picks what kubectl picks', async () => {
    const namespace = await cluster.namespace();
    const labelSets = [{}, { tier: 'web' }, { tier: 'db', n: '3' }, { tier: '', 'example.com/n': '10' }, { n: '10' }];
    await api.createAll(
      family('ConfigMap', namespace, 'app', 5).map((each, index) =>
        config('ConfigMap', namespace, nameOf(each), { labels: labelSets[index] }),
      ),
    );
    for (const selector of ['tier in (web, db),n!=3', 'tier notin (web),!example.com/n', 'n>3', 'tier==', 'tier,n<4']) {
      const theirs = (await cluster.kubectl(['get', 'cm', '-n', namespace, '-l', selector, '-o', 'name'])).match(
        /app-\w+/g,
      );
      expect(named(await cluster.report(['-n', namespace, ...PREVIEW, '-l', selector]), 'keep')).toEqual(theirs);
    }
  });

  test('-l narrows candidates, never families', async () => {
    const namespace = await cluster.namespace();
    const members = family('ConfigMap', namespace, 'app', 3);
    members[2].metadata.labels = { ...MANAGED, stage: 'new' };
    await api.createAll([...members, deployment(namespace, 'web', [members[2]])]);
    const report = await cluster.report(['-n', namespace, ...PREVIEW, '-l', 'cfg-gc/managed,!stage']);
    expect(report.items.map(({ reasons }) => reasons[0].code)).toEqual(['superseded', 'superseded']);
  });

  test('--family narrows, and -o name prints only what would go', async () => {
    const { stdout } = await cluster.cfgGc([`-n${scene.namespace}`, ...PREVIEW, '--family', 'keys', '-oname']);
    expect(stdout).toBe('secret/keys-2222222225\nsecret/keys-2222222224\n');
  });

  test("the context's namespace is the default, and the table says why", async () => {
    const { stdout, stderr } = await cluster.cfgGc(
      [...PREVIEW, '--kinds=cm'],
      cluster.via({ namespace: scene.namespace }),
    );
    expect(stdout.replace(/\d+s +/g, 'Ns    ')).toBe(
      [
        'KIND        NAME                AGE   ACTION   REASON',
        'ConfigMap   config-2222222226   Ns    keep     in use by Deployment/web',
        'ConfigMap   config-2222222225   Ns    delete   superseded, beyond the limit of 0 (Deployment/web)',
        'ConfigMap   config-2222222224   Ns    delete   superseded, beyond the limit of 0 (Deployment/web)',
        '',
        `Context: test, at ${cluster.plane.url}`,
        'Would delete 2 of 3 objects (20 B); keeping 1 in use. Dry run: nothing was changed.',
        '',
      ].join('\n'),
    );
    expect(stderr).toBe('');
  });

  test('-o yaml is the same document as -o json, and -o wide has all reasons', async () => {
    const output = async (...flags) => (await cluster.cfgGc([...scene.flags, ...PREVIEW, '-o', ...flags])).stdout;
    expect(load(await output('yaml'))).toEqual(JSON.parse(await output('json')));
    const rows = (await output('wide', '--no-headers')).trimEnd().split('\n');
    expect(rows).toHaveLength(6);
    expect(rows[0]).toMatch(
      /config +10B .* in use by Deployment\/web; rollback to Deployment\/web revision 1; newest of its family$/,
    );
  });

  test('--kinds configmaps sends no request for Secrets, and satisfies --strict', async () => {
    const own = await sceneWithGarbage(cluster);
    const { code, proxy, unchecked, stderr } = await runBehindProxy(cluster, [
      ...own.flags,
      ...NOW,
      '--kinds=configmaps',
      '--strict',
    ]);
    expect([code, stderr, unchecked.map(({ source }) => source)]).toEqual([0, '', ['secrets']]);
    expect(proxy.requests.filter(({ path, body }) => /secret/i.test(path + body))).toEqual([]);
    expect(await own.existing()).toEqual(own.all.filter((name) => !/^config-.*[45]$/.test(name)));
  });

  test('paged lists give the same plan, also when a token expires', async () => {
    // One object at a time, the namespaces of all the other tests would take minutes. Their Gateways come and go.
    const flags = [...scene.flags, ...PREVIEW, '--skip-other-namespaces', '--skip-source=networking.istio.io'];
    const whole = await cluster.report(flags);
    let expired = 0;
    const paged = await runBehindProxy(
      cluster,
      [...flags, '--chunk-size=1', '--skip-source=rbac.authorization.k8s.io'],
      ({ resource, url }) =>
        resource === 'secrets' && url.includes('continue=') && expired++ === 1 ? status(410) : undefined,
    );
    expect(paged.items).toEqual(whole.items);
    const pages = paged.proxy.requests.filter(({ resource }) => resource === 'secrets');
    // The third page is refused, so the list starts over.
    expect(pages.slice(0, 4).map(({ url }) => (url.includes('continue=') ? 'next' : 'first'))).toEqual([
      'first',
      'next',
      'next',
      'first',
    ]);
  });

  test("age is taken from the server's clock", async () => {
    const date = new Date(Date.now() + 2 * 3600_000).toUTCString();
    const report = await runBehindProxy(cluster, [...scene.flags, '--dry-run'], async ({ forward }) => {
      const answer = await forward();
      return { ...answer, headers: { ...answer.headers, date } };
    });
    expect(named(report, 'delete')).toEqual(namesOf(scene.garbage));
  });

  test('the older form of discovery finds the same sources', async () => {
    const listsOf = async (intercept) => {
      const { proxy, code } = await runBehindProxy(cluster, [...scene.flags, ...PREVIEW], intercept);
      expect(code).toBe(0);
      return proxy.requests
        .map(({ url }) => url)
        .filter((url) => url.includes('limit=') && !url.includes('continue='))
        .sort();
    };
    const older = await listsOf(({ forward }) => forward({ headers: { accept: 'application/json' } }));
    expect(older).toEqual(await listsOf());
    expect(older).toContain('/apis/helm.toolkit.fluxcd.io/v2/helmreleases?limit=500');
    expect(older).toContain('/api/v1/podtemplates?limit=500');
    expect(older.filter((url) => /events|policyreports/.test(url))).toEqual([]);
  });
});
