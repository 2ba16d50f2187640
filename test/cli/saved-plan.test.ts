import { Readable } from 'node:stream';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { deployment, family, nameOf } from '../../harness/objects.ts';
import { parseArguments } from '../../src/cli/flags/parse.ts';
import { readSavedPlan } from '../../src/cli/saved-plan.ts';
import { Failure } from '../../src/util/failure.ts';
import { aged } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';
import { asJson, asYaml, scratchFolders, WAYS_TO_SAVE } from '../support/saved-files.ts';

const configs = aged(family('ConfigMap', 'shop', 'web', 5)).map((each, index) => ({
  ...each,
  metadata: { ...each.metadata, uid: `uid-${index}` },
}));
const objects = [...configs, deployment('shop', 'web', [configs[4]])];
const manifests = scratchFolders()({ 'web.json': asJson(configs[4]) });
const preview = await previewOf(objects, '--keep=1', '--min-age=10h', '--declared', manifests);
// Without its prose, since a test reads it once for each byte.
const items = preview.items.map(({ kind, namespace, name, uid, action }) => ({ kind, namespace, name, uid, action }));
const plan = { ...JSON.parse(preview.stdout), items, unchecked: [], warnings: [], hints: [] };
const garbage = configs.slice(0, 3).map(nameOf).reverse();

const args = parseArguments(['--plan', '-']);
const read = (input) =>
  readSavedPlan('-', args, { stdin: () => Readable.from([Buffer.from(input)]), stop: new AbortController() });
const namesIn = ({ objects: reviewed }) => reviewed.map(({ name }) => name);
const withSettings = (settings) => ({ ...plan, settings: { ...plan.settings, ...settings } });
const withItem = (fields) => ({ ...plan, items: plan.items.with(2, { ...plan.items[2], ...fields }) });
const clean = await read(asJson(plan));

test('a plan has the objects to delete, and the settings of its preview', () => {
  expect(namesIn(clean)).toEqual(garbage);
  expect(clean.args.flags).toMatchObject({ keep: 1, 'min-age': 36e6, 'include-unlabeled': true });
  expect(clean.declared.objects).toEqual([`shop/ConfigMap/${nameOf(configs[4])}`]);
});

test.for(WAYS_TO_SAVE)('it reads the same as %s', async ([, save]) => {
  expect(await read(save(plan))).toEqual(clean);
});

test.for([
  ['removed', { ...plan, items: plan.items.toSpliced(2, 1) }],
  ['set to keep', withItem({ action: 'keep' })],
  ['listed again as keep', { ...plan, items: [{ ...plan.items[2], action: 'keep' }, ...plan.items] }],
])('an item that was %s is not deleted', async ([, edited]) => {
  expect(namesIn(await read(asJson(edited)))).toEqual(garbage.slice(1));
});

test.for([
  ['JSON', JSON.stringify(plan)],
  ['YAML', dump(plan)],
  ['YAML with sorted keys', asYaml(plan)],
])('%s that is cut off at any byte is refused, or reads the same', async ([, text]) => {
  const whole = await read(text);
  expect(namesIn(whole)).toEqual(garbage);
  for (let length = 0; length < text.length; length++) {
    const result = await read(text.slice(0, length)).catch((error) => error);
    if (!(result instanceof Failure)) expect(result).toEqual(whole);
  }
});

test.for([
  ['no settings', { ...plan, settings: undefined }, /invalid settings\. .*--dry-run -o json/],
  ['no uid', withItem({ uid: undefined }), /items\[2\]\.uid/],
  ['a mistyped action', withItem({ action: 'kep' }), /items\[2\]\.action\. /],
  ['errors', { ...plan, errors: [{ message: 'x' }] }, /run that failed/],
  ['the result of a real run', { ...plan, dryRun: false }, /real run/],
  ['a server', withSettings({ flags: { server: ['https://127.0.0.1:1'] } }), /settings\.flags\.server\. /],
  ['a kubeconfig', withSettings({ flags: { kubeconfig: ['other'] } }), /settings\.flags\.kubeconfig\. /],
  ['a switch that is neither on nor off', withSettings({ flags: { strict: ['yes'] } }), /settings\.flags\.strict/],
  ['a setting without a value', withSettings({ flags: { keep: [] } }), /settings\.flags\.keep/],
  ['a wrong duration', withSettings({ flags: { 'min-age': ['10'] } }), /invalid setting \(--min-age/],
  ['declared names joined into a string', withSettings({ declared: { objects: 'a b', named: [] } }), /declared/],
])('a plan with %s is refused', async ([, edited, message]) => {
  await expect(read(asJson(edited))).rejects.toThrow(message);
});

test('--strict=false for a file does not carry over to the cluster', async () => {
  const { settings } = await previewOf(objects, '--delete-orphaned', '--strict=false');
  expect(settings.flags).toEqual({ 'delete-orphaned': ['true'] });
});
