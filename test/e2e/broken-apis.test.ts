import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { onCluster, ownCluster } from '../support/suites.ts';
import { codesOf, named, NOW, PREVIEW } from '../../harness/driver.js';
import { runBehindProxy, status } from '../../harness/fault-proxy.js';
import { base64, config, customResourceDefinition, nameOf, namesOf, object } from '../../harness/objects.ts';
import { freePorts, until } from '../../harness/processes.js';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster('with parts of the API broken', () => {
  const own = ownCluster();
  const olderDiscovery = ({ forward }) => forward({ headers: { accept: 'application/json' } });

  /** Its Service does not exist, so the API server connects nowhere. */
  async function addDeadApi(group) {
    const spec = {
      group,
      version: 'v1beta1',
      groupPriorityMinimum: 100,
      versionPriority: 100,
      insecureSkipTLSVerify: true,
      service: { namespace: 'default', name: 'absent' },
    };
    const service = await own.api.create(
      object('apiregistration.k8s.io/v1', 'APIService', undefined, `v1beta1.${group}`, { spec }),
    );
    await until('the group', async () =>
      (await own.api.request('GET', '/apis')).groups.some(({ name }) => name === group),
    );
    return service;
  }

  test('a dead metrics server changes nothing', async () => {
    await addDeadApi('metrics.k8s.io');
    const scene = await sceneWithGarbage(own);
    expect(await runBehindProxy(own, [...scene.flags, ...PREVIEW], olderDiscovery)).toMatchObject({
      code: 0,
      stderr: '',
    });
    expect(await own.report([...scene.flags, ...NOW, '--strict'])).toMatchObject({
      code: 0,
      stderr: '',
      unchecked: [],
    });
    expect(await scene.existing()).toEqual(namesOf(scene.used));
  });

  test('another dead group stops the run, and names the flag that gets past it', async () => {
    const service = await addDeadApi('dead.example.com');
    const scene = await sceneWithGarbage(own);
    for (const intercept of [undefined, olderDiscovery]) {
      const stopped = await runBehindProxy(own, [...scene.flags, ...NOW], intercept);
      expect([stopped.code, await scene.existing()]).toEqual([1, scene.all]);
      expect(stopped.stderr).toMatch(/^error: .*--skip-source dead\.example\.com\n$/);
    }
    const report = await own.report([...scene.flags, ...NOW, '--strict', '--skip-source', 'dead.example.com']);
    expect(report).toMatchObject({ code: 0, unchecked: [{ source: 'dead.example.com', skipped: true }] });
    expect(await scene.existing()).toEqual(namesOf(scene.used));
    await own.api.remove(service);
    await until('the group to go', async () => (await own.cfgGc([...scene.flags, ...PREVIEW])).code === 0);
  });

  test('a kind behind a dead conversion webhook is read through its storage version, or stops the run', async () => {
    const scene = await sceneWithGarbage(own);
    const [port] = await freePorts(1);
    const conversion = {
      strategy: 'Webhook',
      webhook: { conversionReviewVersions: ['v1'], clientConfig: { url: `https://127.0.0.1:${port}/` } },
    };
    const definition = customResourceDefinition('example.com/v1', 'Widget', 'widgets', { conversion });
    definition.spec.versions.push({ ...definition.spec.versions[0], name: 'v2', storage: false });
    await own.api.create(definition);
    const name = nameOf(scene.oldest[0]);
    await until('the kind', () =>
      own.api.create(object('example.com/v1', 'Widget', scene.namespace, 'one', { spec: { config: name } })),
    );

    const read = await runBehindProxy(own, [...scene.flags, ...PREVIEW]);
    expect([read.code, codesOf(read, name)]).toEqual([0, ['mentioned']]);
    expect(
      new Set(
        read.proxy.requests.filter(({ resource }) => resource === 'widgets').map(({ path }) => path.split('/')[3]),
      ),
    ).toEqual(new Set(['v2', 'v1']));

    // Who may not read the CRD tries each version, and the webhook's own error shows that there is one.
    const blind = await runBehindProxy(own, [...scene.flags, ...PREVIEW], ({ resource }) =>
      resource === 'customresourcedefinitions' ? status(403) : undefined,
    );
    expect([blind.code, codesOf(blind, name)]).toEqual([0, ['mentioned']]);

    const withoutStorageVersion = ({ path }) => (path === '/apis/example.com/v1/widgets' ? status(404) : undefined);
    const stopped = await runBehindProxy(own, [...scene.flags, ...NOW], withoutStorageVersion);
    expect([stopped.code, await scene.existing()]).toEqual([1, scene.all]);
    expect(stopped.stderr).toMatch(/^error: cannot list widgets\.example\.com.*--skip-source widgets\.example\.com\n$/);
    expect(
      named(await own.report([...scene.flags, ...PREVIEW, '--skip-source=widgets.example.com']), 'delete'),
    ).toHaveLength(4);
    await own.api.patch(definition, { spec: { conversion: { strategy: 'None', webhook: null } } });
    await until('the kind to be readable', () => own.api.list('example.com/v2', 'Widget'));
  });

  test('a field that only the stored version has keeps what it names, also when it comes during the run', async () => {
    const scene = await sceneWithGarbage(own, { kinds: ['ConfigMap'] });
    const [early, late] = scene.garbage.map(nameOf);
    const definition = customResourceDefinition('stored.example.com/v1beta2', 'Gadget', 'gadgets');
    const schema = { openAPIV3Schema: { type: 'object' } };
    definition.spec.versions.push({ name: 'v1', served: true, storage: false, schema });
    await own.api.create(definition);
    const mention = (name) =>
      own.api.create(object('stored.example.com/v1beta2', 'Gadget', scene.namespace, name, { spec: { config: name } }));
    await until('the kind', () => mention(early));
    expect(JSON.stringify((await own.api.list('stored.example.com/v1', 'Gadget'))[0].spec)).toBeUndefined();

    const noDefinitions = ({ resource }) => (resource === 'customresourcedefinitions' ? status(403) : undefined);
    for (const intercept of [undefined, noDefinitions]) {
      const preview = await runBehindProxy(own, [...scene.flags, ...PREVIEW], intercept);
      expect([preview.code, codesOf(preview, early), named(preview, 'delete')]).toEqual([0, ['mentioned'], [late]]);
    }
    const report = await runBehindProxy(own, [...scene.flags, ...NOW], async ({ method }) => {
      if (method === 'DELETE') await mention(late);
    });
    expect([named(report, 'restored'), await scene.existing()]).toEqual([[late], scene.all]);
  });

  test('a Helm release that cannot be decoded, or is too large, is unchecked', async () => {
    const scene = await sceneWithGarbage(own);
    const releases = {
      garbled: 'not a release',
      huge: base64(gzipSync(JSON.stringify({ manifest: ' '.repeat(40 * 2 ** 20) }))),
    };
    for (const [name, release] of Object.entries(releases)) {
      await own.api.create(
        config('Secret', scene.namespace, name, { type: 'helm.sh/release.v1', data: { release: base64(release) } }),
      );
    }
    const report = await own.report([...scene.flags, ...PREVIEW]);
    expect([report.code, report.unchecked.map(({ source }) => source)]).toEqual([
      0,
      Object.keys(releases).map((name) => `secrets/${scene.namespace}/${name}`),
    ]);
    expect([(await own.report([...scene.flags, ...NOW, '--strict'])).code, (await scene.existing()).length]).toEqual([
      1, 8,
    ]);
  });
});
