// What is missing from saved output, or not understood in it, is named, and nothing is concluded from it.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { config, deployment, family, MANAGED, nameOf, object, pod, podSpec } from '../../harness/objects.ts';
import { REQUIRED_SOURCES } from '../../src/scan/sources.ts';
import { aged } from '../support/in-memory.ts';
import { cfgGc, previewOf } from '../support/plugin.ts';
import { asJson, asYaml, listOf, scratchFolders, WAYS_TO_SAVE } from '../support/saved-files.ts';

const folderOf = scratchFolders();
const configs = aged(family('ConfigMap', 'shop', 'web', 3));
const [oldest, middle, newest] = configs;
const web = deployment('shop', 'web', [newest]);
const shop = [...configs, web];
const garbage = [nameOf(oldest), nameOf(middle)];
const apiVersionOf = (group) => (group ? `${group}/v1` : 'v1');
const oneOfEach = REQUIRED_SOURCES.map(({ group, kind }) => object(apiVersionOf(group), kind, 'shop', 'other'));

async function report(args, input = '') {
  const result = await cfgGc([...args, '-o', 'json'], { input });
  return { ...result, ...JSON.parse(result.stdout) };
}
const sourcesOf = ({ unchecked }) => unchecked.map(({ source }) => source);

describe('a kind that is not in the input', () => {
  const needsSecret = deployment('shop', 'api', family('Secret', 'shop', 'keys', 1));

  test('is no finding of check, unless the input shows that it was saved', async () => {
    const without = await previewOf([...shop, needsSecret], 'check');
    expect([without.code, without.items, sourcesOf(without)]).toEqual([0, [], expect.arrayContaining(['secrets'])]);
    for (const proof of [config('Secret', 'shop', 'other'), { apiVersion: 'v1', kind: 'SecretList', items: [] }])
      expect((await previewOf([...shop, needsSecret, proof], 'check')).code).toBe(2);
  });

  test.for(['--strict', '--delete-orphaned'])('does not fail %s if it is Secrets', async (flag) => {
    const result = await previewOf([...shop, ...oneOfEach], flag);
    expect([result.code, sourcesOf(result)]).toEqual([0, ['secrets']]);
    expect(result.warnings).toEqual([expect.stringContaining('kubectl get secrets -n shop')]);
  });

  test('gets no warning if a flag left it out', async () => {
    const result = await previewOf([...shop, ...oneOfEach], '--kinds=configmaps');
    expect([sourcesOf(result), result.warnings]).toEqual([['secrets'], []]);
  });

  test('is named with all the others, and with the command that saves them', async () => {
    const kinds =
      'controllerrevisions,cronjobs,daemonsets,ingresses,jobs,pods,replicasets,replicationcontrollers,secrets,serviceaccounts,statefulsets';
    const { stderr } = await previewOf(shop);
    expect(stderr).toContain(`the input has no ${kinds.replaceAll(',', ', ')}.`);
    expect(stderr).toContain(`: kubectl get ${kinds} -n shop -o yaml > more.yaml\n`);
    expect((await previewOf([...shop, config('ConfigMap', 'team', 'a')])).stderr).toContain(`${kinds} -A -o yaml`);
    const strict = await previewOf(shop, '--strict');
    expect([strict.code, strict.stderr]).toEqual([1, expect.stringMatching(/statefulsets\. Pass --strict=false/)]);
  });
});

describe('in a folder', () => {
  const others = [
    ['an object', '{"version": "1.2"}'],
    ['an array', '[{"name": "pods"}, 1]'],
    ['text', 'Error: hunter2: is not: allowed'],
    ['JSON lines', '{"level": "info"}\n{"level": "warn"}\n'],
    ['a discovery document', '{"kind": "APIResourceList", "apiVersion": "v1", "resources": []}'],
    ['a kustomization', 'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n'],
    ['a chart', 'apiVersion: v2\nname: shop\n'],
  ];
  test.for(others)('%s is unchecked for -f, and an error for --declared', async ([, text]) => {
    const folder = folderOf({ 'shop.json': asJson([...shop, ...oneOfEach]), 'sub/other.json': text });
    const file = join(folder, 'sub/other.json');
    const result = await report(['-f', folder]);
    expect([result.code, named(result, 'delete'), sourcesOf(result)]).toEqual([0, garbage, [file, 'secrets']]);
    expect(result.stderr).toContain(`${file} is unchecked (not a Kubernetes object)`);
    expect(result.stdout + result.stderr).not.toContain('hunter2');
    for (const args of [
      ['-f', folder, '--strict'],
      ['-f', file],
      ['-f', join(folder, 'shop.json'), '--declared', folder],
    ])
      expect(await report(args)).toMatchObject({ code: 1, items: [], stderr: expect.stringContaining(file) });
  });

  const yaml = asYaml(listOf(configs));
  test.for([
    ['JSON that is cut off', asJson(listOf(configs)).slice(0, 300)],
    ['a list that is cut off', yaml.slice(0, yaml.lastIndexOf('- apiVersion'))],
    ['an object that is cut off', asYaml(newest).split('kind:')[0]],
    ['an object without a name', asYaml(newest).split('metadata:')[0]],
    ['a list with a broken item', asJson(listOf([oldest, {}]))],
  ])('%s is an error, so that check does not take its objects for missing', async ([, text]) => {
    const folder = folderOf({ 'a.json': asJson([web, middle]), 'damaged.yaml': text });
    const { code, items, stderr } = await report(['check', '-f', folder]);
    expect([code, items, stderr]).toEqual([1, [], expect.stringContaining('damaged.yaml')]);
  });
});

describe('an object that is nested 9,000 deep', () => {
  const widget = object('example.com/v1', 'Widget', 'shop', 'deep', { spec: 'DEEP' });
  const items = [oldest, widget, middle, newest, web];
  const flow = `${'{"a": '.repeat(9000)}1${'}'.repeat(9000)}`;

  test('in JSON is unchecked for -f, and an error for --declared', async () => {
    const input = asJson(listOf(items)).replace('"DEEP"', flow);
    const result = await report(['-f', '-'], input);
    expect([result.code, named(result, 'delete'), result.items.length]).toEqual([0, garbage, 3]);
    expect(result.warnings).toContain('standard input, item 2 is unchecked (nested more than 200 levels deep).');
    const declared = await report(['-f', folderOf({ 'a.json': asJson(shop) }), '--declared', '-'], input);
    expect([declared.code, declared.stderr]).toEqual([1, expect.stringContaining('nested more than 200')]);
  });

  test.for([
    ['a YAML list', asYaml(listOf(items)).replace('DEEP', flow)],
    ['a YAML list, in block style', asYaml(listOf(items)).replace('DEEP', `\n  ${'- '.repeat(9000)}1`)],
    ['YAML documents', items.map(asYaml).join('---\n').replace('DEEP', flow)],
  ])('in %s is refused, with its line', async ([, text]) => {
    const { code, items: judged, stderr } = await report(['-f', folderOf({ 'deep.yaml': text })]);
    const line = text.split('\n').findIndex((each) => each.length > 9000) + 1;
    expect([code, judged]).toEqual([1, []]);
    expect(stderr).toContain(`deep.yaml, at line ${line}, is nested more than 200 levels deep`);
  });
});

describe('of two copies of an object', () => {
  const withMetadata = (metadata) => ({ ...oldest, metadata: { ...oldest.metadata, ...metadata } });
  const plain = config('ConfigMap', 'shop', 'notes', { labels: {} });
  const sidecar = {
    container: {
      env: [
        { name: 'LABEL', value: 'load' },
        { name: 'LABEL_VALUE', value: 'a' },
      ],
    },
  };
  test.for([
    ['a mention', [{ ...plain, data: { key: nameOf(oldest) } }, plain]],
    ['a mention in a generated object', [{ ...newest, data: { key: nameOf(oldest) } }]],
    ['a use', [deployment('shop', 'web', [oldest, newest])]],
    ['a higher history limit', [deployment('shop', 'web', [newest], { limit: 2 })]],
    ['a pin', [withMetadata({ annotations: { 'cfg-gc/keep': 'true' } })]],
    ['a finalizer', [withMetadata({ finalizers: ['a/b'] })]],
    ['a well-known label', [withMetadata({ labels: { ...MANAGED, grafana_dashboard: '1' } })]],
    [
      "a label's value that a sidecar loads",
      [
        withMetadata({ labels: { ...MANAGED, load: 'a' } }),
        withMetadata({ labels: { ...MANAGED, load: 'b' } }),
        pod('shop', 'loader', podSpec([], sidecar)),
      ],
    ],
    ['the lack of the label that opts in', [withMetadata({ labels: {} })]],
    ['a recent creation', [withMetadata({ creationTimestamp: new Date().toISOString() })]],
  ])('%s in either one keeps it', async ([, copies]) => {
    expect(named(await previewOf(shop), 'delete')).toContain(nameOf(oldest));
    for (const objects of [[...copies, ...shop], [...shop, ...copies].reverse(), [...shop, ...copies]]) {
      const result = await previewOf(objects);
      expect([result.code, named(result, 'delete').includes(nameOf(oldest))]).toEqual([0, false]);
      expect(new Set(result.items.map(({ name }) => name)).size).toBe(result.items.length);
    }
  });
});

describe.for([
  ['json', asJson, '\n'],
  ['yaml', asYaml, '---\n'],
])('kubectl cluster-info dump -o %s', ([format, print, separator]) => {
  const typed = (apiVersion, kind, items) =>
    print({ kind, apiVersion, metadata: {}, items: items?.map(({ metadata, spec }) => ({ metadata, spec })) ?? null });
  const logOf = (container, text) =>
    `==== START logs for container ${container} of pod shop/p ====\n${text}==== END logs for container ${container} of pod shop/p ====\n`;
  const logs = logOf('a', `{"a": [\n---\n\t${nameOf(middle)}\n${logOf('z', '')}`) + logOf('b', 'no line break');
  const deployments = typed('apps/v1', 'DeploymentList', [web]);
  const pods = typed('v1', 'PodList', [pod('shop', 'p', podSpec([oldest]))]);
  const daemonSets = typed('apps/v1', 'DaemonSetList');
  const stdout = `${deployments}${separator}${pods.trimEnd()}\n${logs}${separator}${daemonSets}`;
  const saved = folderOf({ 'cm.json': asJson(configs) });

  test('is read from its output and from its folder, and an empty list counts as checked', async () => {
    const result = await report(['-f', '-', '-f', saved], stdout);
    expect([result.code, named(result, 'delete')]).toEqual([0, [nameOf(middle)]]);
    expect(sourcesOf(result)).not.toContain('daemonsets.apps');
    const folder = folderOf({
      [`shop/deployments.${format}`]: deployments,
      [`shop/pods.${format}`]: pods,
      [`shop/daemonsets.${format}`]: daemonSets,
      'shop/p/logs.txt': logs,
    });
    expect((await report(['-f', folder, '-f', saved])).items).toEqual(result.items);
    expect((await report(['-f', '-', '-f', saved], stdout.replaceAll('\n', '\r\n'))).items).toEqual(result.items);
  });

  test('has no ConfigMaps, so check finds none missing', async () => {
    expect(await report(['check', '-f', '-'], stdout)).toMatchObject({ code: 0, items: [] });
  });

  test('is refused if it ends inside a log', async () => {
    const { code, stderr } = await report(['-f', '-'], stdout.slice(0, stdout.indexOf('no line break')));
    expect([code, stderr]).toEqual([1, expect.stringContaining("in the middle of a container's log")]);
  });
});

test.for(WAYS_TO_SAVE)('declared manifests give the same result as %s', async ([, save]) => {
  const manifests = listOf([config('ConfigMap', undefined, nameOf(oldest)), deployment(undefined, 'next', [middle])]);
  const result = await report(['-f', folderOf({ 'a.json': asJson(shop) }), '--declared', '-'], save(manifests));
  expect(result.items.map(({ reasons }) => reasons[0].code)).toEqual(['in-use', 'declared', 'declared']);
});

describe('flags that fit nothing', () => {
  const warningsOf = async (objects, ...args) =>
    (await previewOf([...objects, ...oneOfEach], '--kinds=configmaps', ...args)).warnings;

  test.for([
    ['wep', 'did you mean --family web?'],
    [nameOf(oldest), 'did you mean --family web?'],
    ['payments-*', 'it takes a name without its generated suffix, such as web.'],
  ])('--family %s gets advice', async ([name, advice]) => {
    expect(await warningsOf(shop, '--family', name)).toEqual([`--family ${name} matches nothing; ${advice}`]);
  });

  test.for([
    [['web-0a1b2c3d', 'web-11223344'], '(.+)-[0-9a-f]{8}'],
    [['web-v1', 'web-v22'], '(.+)-v[0-9]+'],
  ])('labeled names such as %j point to --name-pattern, which takes them', async ([names, pattern]) => {
    const objects = names.map((name) => config('ConfigMap', 'shop', name));
    const [warning] = await warningsOf(objects);
    expect(warning).toMatch(/^2 labeled objects are ignored, because the name fits no known naming scheme/);
    expect(warning).toContain('describe them with --name-pattern');
    expect((await previewOf(objects, '--name-pattern', pattern)).items).toHaveLength(2);
  });
});

test('a --name-pattern that backtracks works on short names, and ends with an error on a long one', async () => {
  const flags = ['--name-pattern', '((?:[a-z0-9]+-?)+)-v[0-9]+'];
  const short = await previewOf([config('ConfigMap', 'shop', 'a-b-v1'), config('ConfigMap', 'shop', 'ab')], ...flags);
  expect(short.items).toMatchObject([{ family: 'a-b' }]);
  // The first fits at once, which says nothing about the second.
  const long = ['v1', 'vx'].map((suffix) => config('ConfigMap', 'shop', `${'a'.repeat(60)}-${suffix}`));
  const { code, stderr } = await previewOf(long, ...flags);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: --name-pattern took more than 1s to match/)]);
});
