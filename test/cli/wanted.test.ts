// --declared, --trim, -l beside them, wildcards, and hints.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { codesOf, named } from '../../harness/driver.js';
import {
  base64,
  config,
  deployment,
  family,
  MANAGED,
  nameOf,
  namesOf,
  object,
  revisionName,
} from '../../harness/objects.ts';
import { matchesWildcard } from '../../src/util/text.ts';
import { aged, planOf } from '../support/in-memory.ts';
import { previewOf } from '../support/plugin.ts';

const folder = mkdtempSync(join(tmpdir(), 'cfg-gc-'));
afterAll(() => rmSync(folder, { recursive: true }));
let files = 0;
function declaring(...manifests) {
  const file = join(folder, `${++files}.json`);
  writeFileSync(file, JSON.stringify(manifests));
  return ['--declared', file];
}

const params = family('ConfigMap', 'shop', 'params', 4);
const dashboards = family('ConfigMap', 'shop', 'board', 4, { labels: { ...MANAGED, grafana_dashboard: '1' } });
const app = family('ConfigMap', 'shop', 'app', 4);
const web = deployment('shop', 'web', [app[3]], { limit: 1 });
const objects = aged([...params, ...dashboards, ...app, web]);

describe('declared manifests', () => {
  test('pick their families, and keep an old version that is declared again', async () => {
    const report = await previewOf(objects, ...declaring(params[1]), '--keep=0');
    expect([report.items.length, named(report, 'delete'), codesOf(report, nameOf(params[1]))]).toEqual([
      4,
      namesOf([params[0], params[2]]),
      ['declared'],
    ]);
  });

  test('keep what they name, although they are not applied', async () => {
    const report = await previewOf(objects, ...declaring(app[3], deployment('shop', 'new', [app[0]])));
    expect([codesOf(report, nameOf(app[0])), named(report, 'delete')]).toEqual([['declared'], [nameOf(app[1])]]);
  });

  test('make no family less of an orphan by an object that does not exist yet', async () => {
    const next = config('ConfigMap', 'shop', revisionName('params', 5));
    const report = await previewOf(objects, ...declaring(next, deployment('shop', 'new', [next])), '--keep=0');
    expect([named(report, 'delete'), codesOf(report, nameOf(params[0]))]).toEqual([[], ['orphaned']]);
    expect(report.warnings).toContainEqual(
      expect.stringContaining(`does not exist in namespace shop (ConfigMap/${nameOf(next)})`),
    );
  });

  test('hold an orphaned family against --delete-orphaned if they name a member', async () => {
    const next = config('ConfigMap', 'shop', revisionName('params', 5), { value: nameOf(params[0]) });
    expect(
      named(await previewOf(objects, ...declaring(next), '--delete-orphaned', '--strict=false'), 'delete'),
    ).toEqual([]);
  });

  test.for([
    ['nothing', [], /are empty/],
    ['no generated object', [web], /no ConfigMap or Secret with a generated name/],
  ])('with %s are an error', async ([, manifests, message]) => {
    expect(await previewOf(objects, ...declaring(...manifests))).toMatchObject({
      code: 1,
      items: [],
      stderr: expect.stringMatching(message),
    });
  });

  test("show none of a Secret's values", async () => {
    const secret = config('Secret', 'shop', revisionName('keys', 1), {
      value: `hunter2/${nameOf(app[0])}`,
      stringData: { a: 'hunter2' },
    });
    const { stdout, stderr } = await previewOf(objects, ...declaring(app[3], secret));
    expect(stdout).toContain('named by the declared Secret/keys-');
    expect(stdout + stderr).not.toMatch(new RegExp(`hunter2|${base64('hunter')}`));
  });
});

test.for([
  ['orphaned', params.slice(0, 2)],
  ['selected', []],
  ['orphaned,selected', [...params.slice(0, 2), ...dashboards.slice(0, 2)]],
])('--trim %s lifts that rule, and the newest and the limit still hold', ([rules, freed]) => {
  expect(named(planOf(objects, '--trim', rules, '--keep=2', '--family=params,b*d'), 'delete')).toEqual(namesOf(freed));
});

test('-l beside --include-unlabeled only narrows, and its label is then no proof', () => {
  const labeled = aged([
    ...family('ConfigMap', 'shop', 'pay', 2, { labels: { team: 'pay' } }),
    ...app,
    deployment('shop', 'pay', [config('ConfigMap', 'shop', revisionName('pay', 2))]),
  ]);
  expect(planOf(labeled, '-l', 'team=pay').codes).toEqual(['superseded', 'in-use+newest']);
  expect(planOf(labeled, '-l', 'team=pay', '--include-unlabeled').codes).toEqual([
    'unverified',
    'in-use+newest+unverified',
  ]);
});

test('a wildcard matches what a regular expression would', () => {
  const text = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 6 });
  const agrees = (pattern, name) =>
    matchesWildcard(pattern, name) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name);
  fc.assert(fc.property(text('ab*'), text('ab'), agrees), { seed: 6, numRuns: 2000 });
});

describe('the hints', () => {
  const flagsOf = ({ command }) => command.replace('kubectl cfg-gc -f - ', '');

  test('build on each other, each with the count that its command shows, and say where a live object can go', async () => {
    const { hints } = await previewOf(objects);
    expect(hints.map((hint) => [flagsOf(hint), hint.count, /live/.test(hint.message)])).toEqual([
      ['--keep 0', 3, false],
      ['--keep 0 --trim orphaned', 6, true],
      ['--keep 0 --trim orphaned,selected', 9, true],
    ]);
    for (const hint of hints)
      expect((await previewOf(objects, ...flagsOf(hint).split(' '))).summary.delete).toBe(hint.count);
  });

  test('join steps that free nothing alone, and offer none that cannot help', async () => {
    const young = (object) => ({
      ...object,
      metadata: { ...object.metadata, creationTimestamp: new Date().toISOString() },
    });
    const limited = [...app.slice(2), web];
    expect((await previewOf(limited.map(young))).hints.map(flagsOf)).toEqual(['--keep 0 --min-age 0']);
    const unverified = limited.map((object) => ({ ...object, metadata: { ...object.metadata, labels: {} } }));
    expect((await previewOf(aged(unverified))).hints).toEqual([]);
  });
});

test('--namespace-selector with -f takes the labels from the Namespaces in the input', async () => {
  const shop = object('v1', 'Namespace', undefined, 'shop', { metadata: { labels: { team: 'pay' } } });
  const selecting = (input, selector) => previewOf(input, '-A', '--namespace-selector', selector);
  expect(named(await selecting([shop, ...objects], 'team=pay'), 'delete')).toEqual(namesOf(app.slice(0, 2)));
  expect((await selecting([shop, ...objects], 'team=other')).items).toEqual([]);
  expect(await selecting(objects, 'team=pay')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/add them to the input/),
  });
});
