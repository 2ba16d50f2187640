// What outside tools show of an object, and what they only seem to show.
import { expect, test } from 'vitest';
import { config, deployment, family, history, MANAGED, nameOf, object } from '../../harness/objects.ts';
import { aged, planOf } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';

test("an unlabeled object from Pulumi may be another stack's", () => {
  const codeOfOlder = (labels) => {
    const metadata = { annotations: { 'pulumi.com/autonamed': 'true' } };
    const stacks = ['0a1b2c3d', '9f8e7d6c'].map((id) =>
      config('Secret', 'shop', `settings-${id}`, { labels, metadata }),
    );
    return planOf(aged([...stacks, deployment('shop', 'web', [stacks[1]])]), '--include-unlabeled').codes[0];
  };
  expect({ unlabeled: codeOfOlder({}), labeled: codeOfOlder(MANAGED) }).toEqual({
    unlabeled: 'unverified',
    labeled: 'superseded',
  });
});

test("an Istio Gateway's credentialName counts everywhere, although its own namespace has a namesake", () => {
  const [old, current] = family('Secret', 'shop', 'tls', 2);
  const unused = family('Secret', 'team', 'tls', 3);
  const deletedBeside = (apiVersion) => {
    const spec = { servers: [{ tls: { credentialName: nameOf(old) } }] };
    const gateway = object(apiVersion, 'Gateway', 'app', 'web', { spec });
    const objects = [
      old,
      current,
      ...unused,
      deployment('shop', 'tls', [current]),
      config('Secret', 'app', nameOf(old)),
    ];
    return planOf(aged([...objects, gateway]), '--keep=0').deleted;
  };
  expect(deletedBeside('networking.istio.io/v1')).toEqual([]);
  expect(deletedBeside('example.com/v1')).toEqual([`shop/Secret/${nameOf(old)}`]);
});

const [old, current] = family('ConfigMap', 'shop', 'web', 2);
const found = { kind: 'ConfigMap', namespace: 'shop', name: nameOf(old) };
const constraint = (content) => object('constraints.gatekeeper.sh/v1beta1', 'NeedsOwner', undefined, 'owner', content);

// prettier-ignore
test.for([
  ["K8sGPT's result", 'superseded', object('core.k8sgpt.ai/v1alpha1', 'Result', 'scanner', 'finding', { spec: { name: `shop/${found.name}` } })],
  ["k8s-cleaner's report", 'superseded', object('apps.projectsveltos.io/v1alpha1', 'Report', undefined, 'unused', { spec: { resourceInfo: [{ resource: found }] } })],
  ["a constraint's status", 'superseded', constraint({ status: { violations: [found] } })],
  ["a constraint's spec", 'mentioned', constraint({ spec: { parameters: found } })],
  ["K8sGPT's own settings", 'mentioned', object('core.k8sgpt.ai/v1alpha1', 'K8sGPT', 'shop', 'scanner', { spec: found })],
])('an old version that %s names is %s', ([, code, scanner]) => {
  expect(planOf(aged([old, current, deployment('shop', 'web', [current]), scanner])).codes[0]).toBe(code);
});

test('check knows a missing NAME-ver-N as generated where kapp deployed the workload', async () => {
  const [v1, v2] = [1, 2].map((number) => config('ConfigMap', 'shop', `web-ver-${number}`));
  const checked = async (labels) => {
    const web = deployment('shop', 'web', [v2]);
    web.metadata.labels = labels;
    const { items } = await previewOf([current, web, history(web, 1, [v1])], 'check');
    return items.map(({ name }) => name);
  };
  expect(await checked({ 'kapp.k14s.io/app': '1' })).toEqual(['web-ver-2', 'web-ver-1']);
  expect(await checked({})).toEqual([]);
});
