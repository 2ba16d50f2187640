import { describe, expect, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { deployment, family, nameOf, object } from '../../harness/objects.ts';
import { RequestError } from '../../src/cluster/http/request-error.ts';
import { readSource } from '../../src/scan/read-source.ts';
import { aged, optionsOf } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';
import { firstScan, StubClient } from '../support/stub-client.ts';

test.for([
  ['aquasecurity.github.io', 'AquaStarboard', true],
  ['aquasecurity.github.io', 'ConfigAuditReport', false],
  ['aquasecurity.github.io', 'ExposedSecretReport', false],
  ['kyverno.io', 'Policy', true],
  ['kyverno.io', 'AdmissionReport', false],
  ['wgpolicyk8s.io', 'PolicyReport', false],
  ['example.com', 'SalesReport', true],
])('in the group %s, a %s keeps what it names: %s', async ([group, kind, keeps]) => {
  const [old, newest] = family('Secret', 'shop', 'pull', 2);
  const source = object(`${group}/v1`, kind, 'shop', 'one', { spec: { imagePullSecret: nameOf(old) } });
  const objects = aged([old, newest, deployment('shop', 'web', [newest]), source]);
  expect(named(await previewOf(objects), 'delete')).toEqual(keeps ? [] : [nameOf(old)]);
  const client = new StubClient(objects);
  await firstScan(client, optionsOf(['-A']));
  expect(client.lists.some((path) => path.startsWith(`/apis/${group}/`))).toBe(keeps);
});

describe('a custom kind', () => {
  const refusal = (status, message = '') => Object.assign(new RequestError(message), { status });
  const definition = (storedVersions, { strategy = 'None', schemas = ['a', 'b', 'c'] } = {}) => ({
    spec: { conversion: { strategy }, versions: ['v3', 'v2', 'v1'].map((name, at) => ({ name, schema: schemas[at] })) },
    status: { storedVersions },
  });
  const widget = (shows) => ({ metadata: { uid: 'one' }, shows });

  /** `answers` has an item, an error or null for each version, and for `crd`. */
  function served(answers, versions = ['v3', 'v2', 'v1']) {
    const asked: string[] = [];
    const send = async ({ path }, read) => {
      const isDefinition = path.includes('customresourcedefinitions');
      const key = isDefinition ? 'crd' : path.split('/')[3];
      asked.push(key);
      const { [key]: answer = widget(key) } = answers;
      if (answer instanceof Error) throw answer;
      const kind = isDefinition ? 'CustomResourceDefinitionList' : 'WidgetList';
      return read([Buffer.from(JSON.stringify({ kind, items: answer ? [answer] : [] }))]);
    };
    const source = { group: 'example.com', kind: 'Widget', resource: 'widgets', versions, namespaced: true };
    const read = async () => (await readSource({ send }, source, { namespaces: 'all' }, ({ shows }) => shows)).results;
    return { asked, read };
  }

  // prettier-ignore
  test.for([
    ['has no objects', { v3: null }, 'v3', ''],
    ['stores the preferred version', { crd: definition(['v3']) }, 'v3 crd', 'v3'],
    ['stores another', { crd: definition(['v1']) }, 'v3 crd v1', 'v3 v1'],
    ['has stored another before', { crd: definition(['v2', 'v3']) }, 'v3 crd v2', 'v3 v2'],
    ['stores another, in which its object looks the same', { crd: definition(['v1']), v1: widget('v3') }, 'v3 crd v1', 'v3'],
    ['stores another with the same schema', { crd: definition(['v1'], { schemas: ['a', 'b', 'a'] }) }, 'v3 crd', 'v3'],
    ['is converted by a webhook', { crd: definition(['v1'], { strategy: 'Webhook' }) }, 'v3 crd', 'v3'],
    ['has a CRD that is forbidden', { crd: refusal(403) }, 'v3 crd v2 v1', 'v3 v2 v1'],
    ['has no CRD that we see', { crd: null, v2: refusal(404) }, 'v3 crd v2 v1', 'v3 v1'],
    ['has a forbidden CRD and a dead webhook', { crd: refusal(403), v2: refusal(500, 'conversion webhook for x failed') }, 'v3 crd v2', 'v3'],
  ])('that %s', async ([, answers, requests, results]) => {
    const { asked, read } = served(answers);
    expect([(await read()).join(' '), asked.join(' ')]).toEqual([results, requests]);
  });

  test('with one version costs one request', async () => {
    const { asked, read } = served({}, ['v3']);
    expect([await read(), asked]).toEqual([['v3'], ['v3']]);
  });

  test('is read in its stored version each time', async () => {
    const { asked, read } = served({ crd: definition(['v1']) });
    await read();
    expect([await read(), asked.join(' ')]).toEqual([['v3', 'v1'], 'v3 crd v1 v3 crd v1']);
  });

  test('whose stored version fails is an error', async () => {
    await expect(served({ crd: definition(['v1']), v1: refusal(500) }).read()).rejects.toThrow('cannot list widgets');
  });
});
