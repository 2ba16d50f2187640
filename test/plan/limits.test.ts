// cfg-gc/keep-versions, cfg-gc/keep on a Namespace, and --namespace-limit.
import { describe, expect, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { deployment, family, nameOf, namesOf, object } from '../../harness/objects.ts';
import { aged, planOf } from '../support/in-memory.ts';
import { clusterWithGarbage, refusal } from '../support/memory-cluster.ts';
import { cfgGc, previewOf } from '../support/plugin.ts';

const VERSIONS = 'cfg-gc/keep-versions';

/** Eight versions, of which the seventh is in use, with `revisionHistoryLimit: 5`. `own` has values by index. */
function shop(own = {}, ofNamespace = {}) {
  const members = family('ConfigMap', 'shop', 'app', 8);
  for (const [index, value] of Object.entries(own)) members[index].metadata.annotations = { [VERSIONS]: value };
  const namespace = object('v1', 'Namespace', undefined, 'shop', { metadata: { annotations: ofNamespace } });
  return aged([...members, deployment('shop', 'web', [members[6]], { limit: 5 }), namespace]);
}

// prettier-ignore
test.for([
  ['nothing', {}, {}, [], 2],
  ['the current version', { 6: '3' }, {}, [], 4],
  ['the newest version', { 7: '6' }, {}, [], 1],
  ['the larger of those two', { 6: '2', 7: '4' }, {}, [], 3],
  ['no old version', { 0: '1' }, {}, [], 2],
  ['the Namespace', {}, { [VERSIONS]: '2' }, [], 5],
  ['the family before its Namespace', { 6: '2' }, { [VERSIONS]: '6' }, [], 5],
  ['a keep-versions that is larger than --keep', { 6: '3' }, {}, ['--keep=1'], 4],
  ['--keep where that is larger', {}, { [VERSIONS]: '1' }, ['--keep=3'], 4],
  ['a pinned Namespace', { 6: '0' }, { 'cfg-gc/keep': 'true' }, ['--keep=0'], 0],
  ['no Namespace with cfg-gc/keep=false', {}, { 'cfg-gc/keep': 'false' }, [], 2],
])('the limit comes from %s', ([, own, ofNamespace, flags, deleted]) => {
  expect(planOf(shop(own, ofNamespace), ...flags).deleted).toHaveLength(deleted);
});

test('a label does as well as an annotation, and the reason says where a limit or a pin came from', () => {
  const objects = shop();
  objects.at(-1).metadata.labels = { [VERSIONS]: '2' };
  const reasonIn = (input) => planOf(input).items.at(-1).reasons[0].message;
  expect([objects, shop({}, { 'cfg-gc/keep': '' })].map(reasonIn)).toEqual([
    'superseded, beyond the limit of 2 (cfg-gc/keep-versions on Namespace/shop)',
    'pinned with cfg-gc/keep on Namespace/shop',
  ]);
});

test.for(['three', '', '-1', '2.5', ' 3', '1e1', '0x1', '\u001b[2J'])(
  'the value %j deletes nothing, and is quoted as text',
  async (value) => {
    for (const [objects, place] of [
      [shop({ 6: value }), 'ConfigMap/app-222222222b in shop'],
      [shop({ 0: value, 6: '0' }), 'ConfigMap/app-2222222224 in shop'],
      [shop({}, { [VERSIONS]: value }), 'Namespace/shop'],
    ]) {
      const { items, warnings, stderr } = await previewOf(objects, '--keep=0');
      expect(items.filter(({ reasons }) => !reasons.some(({ code }) => code === 'pinned'))).toEqual([]);
      expect(warnings).toContainEqual(expect.stringContaining(`${place} has ${VERSIONS}=${JSON.stringify(value)}`));
      expect(stderr).not.toContain('\u001b');
    }
  },
);

test('a number in cfg-gc/keep still pins, and warns', async () => {
  const { summary, warnings } = await previewOf(shop({}, { 'cfg-gc/keep': '3' }));
  expect([summary.delete, warnings]).toEqual([
    0,
    expect.arrayContaining([expect.stringMatching(/keep=3.*cfg-gc\/keep-versions/)]),
  ]);
});

describe('--namespace-limit', () => {
  const report = async (cluster, ...args) =>
    JSON.parse((await cfgGc(['--yes', '-o', 'json', ...args], { cluster })).stdout);

  test('deletes the oldest, and --max-delete counts only those', async () => {
    const { cluster, garbage } = clusterWithGarbage('ConfigMap', 6);
    const result = await report(cluster, '--namespace-limit=2', '--max-delete=2');
    expect([named(result, 'deleted'), result.errors, result.warnings]).toEqual([namesOf(garbage.slice(0, 2)), [], []]);
    expect(result.items.filter(({ reasons }) => reasons[0].code === 'deferred')).toHaveLength(3);
  });

  test('takes what names an old object first, and a larger cycle whole', async () => {
    const { cluster, garbage, mention } = clusterWithGarbage('ConfigMap', 5);
    const deleted = async (limit) => (await cluster.run(`--namespace-limit=${limit}`)).names('deleted');
    mention(garbage[3], garbage[0]);
    mention(garbage[1], garbage[2]);
    mention(garbage[2], garbage[1]);
    expect([await deleted(0), await deleted(1), await deleted(1), await deleted(1)]).toEqual(
      [[], [3], [0], [1, 2]].map((places) => places.map((place) => nameOf(garbage[place]))),
    );
  });

  test('leaves the marks of the deferred alone', async () => {
    const { cluster } = clusterWithGarbage('Secret', 4);
    const night = async () =>
      (await cluster.run('--grace=0', '--namespace-limit=2')).items.flatMap(({ outcome }) => outcome ?? []).join();
    expect([await night(), await night(), await night()]).toEqual([
      'marked,marked,marked',
      'deleted,deleted',
      'deleted',
    ]);
  });

  test('fails where the whole allowance was refused', async () => {
    const { cluster, oldest } = clusterWithGarbage();
    cluster.refuses = ({ call, name }) => call === 'delete' && name === nameOf(oldest) && refusal(403);
    expect(await cluster.run('--namespace-limit=1')).toMatchObject({
      code: 1,
      errors: [expect.stringContaining(nameOf(oldest))],
    });
  });

  test('and a run warns when it takes off a mark that a lower --keep has set', async () => {
    const { cluster } = clusterWithGarbage();
    await cluster.run('--grace=1h');
    expect((await cluster.run('--grace=1h', '--keep=1')).warnings).toEqual([expect.stringContaining('a lower --keep')]);
  });
});
