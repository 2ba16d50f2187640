import { mkdirSync, mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { dump, load } from 'js-yaml';
import { afterAll, describe, expect, test } from 'vitest';
import { aged } from '../support/in-memory.ts';
import { cfgGc } from '../support/plugin.ts';
import { config, deployment, family, nameOf, object, range } from '../../harness/objects.ts';
import { run, succeed } from '../../harness/processes.js';
import { onPath, reportSkipped, ROOT } from '../../harness/programs.js';

const folder = mkdtempSync(join(tmpdir(), 'cfg-gc-'));
afterAll(() => rmSync(folder, { recursive: true }));

const plugin = (args, input) => cfgGc(args, { input });
const preview = (input, path = '-') => plugin(['-f', path, '--min-age=0', '-o', 'json'], input);
function saved(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const yaml = readFileSync(join(ROOT, 'examples/shop.yaml'), 'utf8');
const list = load(yaml);
const documents = list.items.map((item) => dump(item));
const json = JSON.stringify(list, null, 4);
const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
const clean = await preview(yaml);

describe.concurrent('saved output', () => {
  test('of the example gives the plan, with no warning', () => {
    const { items, unchecked, dryRun } = JSON.parse(clean.stdout);
    expect({ code: clean.code, stderr: clean.stderr, unchecked, dryRun }).toEqual({
      code: 0,
      stderr: expect.not.stringContaining('Warning'),
      unchecked: [],
      dryRun: true,
    });
    expect(items.map(({ reasons }) => reasons[0].code)).toEqual([
      'in-use',
      'rollback',
      'rollback',
      'superseded',
      'superseded',
    ]);
  });

  test.for([
    ['JSON', json],
    ['JSON with comments', `// saved\n${json.replace('\n', '\n  # items\n')}`],
    ['quoted numbers and other time offsets', yaml.replace(/Limit: (\d+)/, 'Limit: "$1"').replaceAll('Z"', '+0000"')],
    ['a JSON array', JSON.stringify(list.items)],
    ['JSON documents in a row', list.items.map((item) => JSON.stringify(item, null, 2)).join('\n')],
    [
      'lists whose items lack a kind',
      list.items
        .map(({ apiVersion, kind, ...item }) => JSON.stringify({ apiVersion, kind: `${kind}List`, items: [item] }))
        .join('\n'),
    ],
    [
      'several documents, some empty, with comments',
      `# saved\n---\n${documents.join('---\n# next\n---\n')}---\nkind: List\nitems: null\n`,
    ],
    ['a BOM and CRLF', `\uFEFF${yaml.replaceAll('\n', '\r\n')}`],
    ["PowerShell's UTF-16 YAML", utf16(yaml)],
    ['big-endian UTF-16 JSON', utf16(json).swap16()],
    ['files with a BOM each, joined', documents.map((text) => `\uFEFF${text}`).join('---\n')],
    ['the same objects twice', `${yaml}---\n${yaml}`],
    [
      'unquoted values',
      yaml.replaceAll('managed: "true"', 'managed: true').replace(/(Timestamp|resourceVersion): "(.*)"/g, '$1: $2'),
    ],
  ])('as %s gives the same', async ([, input]) => {
    expect(await preview(input)).toEqual(clean);
  });

  test('as a folder gives the same', async () => {
    documents.forEach((text, index) =>
      saved(`dump/${index % 2 ? 'sub/' : ''}${index}.${index % 3 ? 'yaml' : 'YML'}`, text),
    );
    saved('dump/notes.txt', 'not: [yaml');
    saved('dump/empty.json', '');
    expect(await preview('', join(folder, 'dump'))).toEqual(clean);
  });

  test('keeps an object without a creation time', async () => {
    const { stdout } = await preview(yaml.replace(/ +creationTimestamp: .*\n/g, ''));
    expect(JSON.parse(stdout).summary).toMatchObject({ keep: 5, delete: 0 });
  });

  test.for([
    ['a repeated key', 'metadata:\n  name: extra\n  labels:\n    app: web\n    app: web\n'],
    ['a quoted value that goes on without indent', 'metadata: {name: extra}\ndata:\n  note: "one\n  two"\n'],
    ['a bracket that goes on without indent', 'metadata:\n  name: extra\n  finalizers: [\n  a/b\n  ]\n'],
    ['a comment right after a quote', 'metadata:\n  name: "extra"# why\n'],
    ['a repeated kind', 'kind: ConfigMap\nmetadata: {name: extra}\n'],
    ['many aliases', `metadata: {name: &a extra}\nnames: [${'*a,'.repeat(5000)}]\n`],
  ])('takes %s, as kubectl does', async ([, rest]) => {
    const { stdout } = await preview(`${yaml}---\napiVersion: v1\nkind: ConfigMap\n${rest}`);
    expect(JSON.parse(stdout)).toMatchObject({ items: JSON.parse(clean.stdout).items, errors: [] });
  });

  test('takes the last value of a repeated key', async () => {
    const { stdout } = await preview(
      yaml.replace(/ *revisionHistoryLimit: 2\n/, (line) => line + line.replace('2', '9')),
    );
    expect(JSON.parse(stdout).summary).toMatchObject({ keep: 5, delete: 0 });
  });

  const bomb = range(1, 12).map(
    (level) =>
      `l${level}: &l${level} [${Array(9)
        .fill(level === 1 ? 'x' : `*l${level - 1}`)
        .join()}]`,
  );
  test.for([
    ['nothing', '# only a comment\n', /has no Kubernetes objects/],
    ['a table', 'NAME   DATA\nweb    1\n', /not a Kubernetes object/],
    ['an impossible namespace', yaml.replace('namespace: shop', 'namespace: Shop'), /item 1 has a metadata.namespace/],
    ['a namespace that is a number', yaml.replace('namespace: shop', 'namespace: 2024'), /item 1 .* in quotes/],
    ['a misspelled kind', yaml.replace('kind: ConfigMap', 'kind: configmap'), /item 1 .*write kind: ConfigMap/],
    ['a Markdown fence', `\`\`\`yaml\n${yaml}\`\`\`\n`, /not valid YAML or JSON at line 1/],
    ['tabs', 'metadata:\n\tname: a\n', /not valid YAML or JSON at line 2/],
    ['UTF-16 without a byte-order mark', utf16(yaml).subarray(2), /standard input is neither .*save it as UTF-8/],
    ['big-endian UTF-16 without one', utf16(json).swap16().subarray(2), /save it as UTF-8/],
    ['cut-off JSON', json.slice(0, 3000), /not valid YAML or JSON at line \d+, column \d+/],
    ['cut-off YAML', yaml.slice(0, yaml.indexOf('\n- ', 3000)), /If it was cut off/],
    ['two lists without a separator', yaml + yaml, /repeats a key at line \d+.*---/],
    ['two objects without one', documents[0] + documents[1], /repeats a key at line \d+: "metadata".*---/],
    ['two lists that have no metadata', `kind: List\nitems: []\n`.repeat(2), /repeats a key at line 4: "items"/],
    ['one page of a list', JSON.stringify({ ...list, metadata: { continue: 'x' } }), /one page of a longer list/],
  ])('refuses %s', async ([, input, message]) => {
    const { code, stderr } = await preview(input);
    expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
  });

  const chain = (length, link) =>
    ['l0: &l0 {k0: 1}', ...range(1, length).map((n) => `l${n}: &l${n} ${link(n)}`)].join('\n');
  const excessive = [
    ['deep JSON', '['.repeat(100_000) + ']'.repeat(100_000), /nested more than 200|not a kubeconfig/],
    ['deep YAML', `a: ${'['.repeat(100_000)}`, /nested more than 200/],
    ['aliases that multiply', bomb.join('\n'), /aliases that add more than 10 MB/],
    ['many aliases of a long text', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(100_000)}]`, /aliases/],
    ['merges that pile up', chain(20_000, (n) => `{<<: *l${n - 1}, k${n}: 1}`), /merge more than 100000 keys/],
    ['aliases that nest', chain(20_000, (n) => `[*l${n - 1}]`), /nested more than 200/],
    ['an alias of itself', 'a: &a [*a]', /nested more than 200/],
  ].flatMap((row) => ['--filename', '--kubeconfig'].map((flag) => [flag, ...row]));
  test.for(excessive)('%s refuses %s, within 64 MiB of heap and 20 s', async ([flag, name, input, message]) => {
    const args = ['--max-old-space-size=64', join(ROOT, 'dist/main.js'), flag, saved(`${name}${flag}`, input)];
    const { code, stderr } = await run(process.execPath, args, { env: {}, timeout: 20_000, killSignal: 'SIGKILL' });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(message) });
  });

  test('refuses a missing file, an oversized one, and a namespace that is not in it', async () => {
    truncateSync(saved('huge.yaml', ''), 257 * 2 ** 20);
    expect((await preview('', join(folder, 'huge.yaml'))).stderr).toMatch(/larger than 256 MiB/);
    expect((await preview('', join(folder, 'absent.yaml'))).stderr).toMatch(/cannot read .*absent.yaml: no such file/);
    expect((await plugin(['-f', '-', '-n', 'shoop'], yaml)).stderr).toMatch(/nothing in namespace "shoop"/);
  });
});

describe.concurrent('text from the cluster', () => {
  const nasty = 'a"\\N&lt;\u001b]0;title\u0007\u009b2J\u202e\r\nb\\';
  const [old, newest] = family('ConfigMap', 'shop', 'app', 2);
  const source = object('example.com/v1', 'Widget', 'shop', nasty, { spec: { [nasty]: nameOf(old) } });
  const input = JSON.stringify(
    aged([old, newest, source, deployment('shop', nasty, [newest, config('ConfigMap', 'shop', 'gone-2222222222')])]),
  );

  test.for([
    [[]],
    [['-owide']],
    [['-ojson']],
    [['-oyaml']],
    [['explain', `cm/${nameOf(old)}`]],
    [['graph']],
    [['graph', '-odot']],
    [['check']],
  ])('stays text in %j', async ([args]) => {
    const { stdout, stderr } = await plugin([...args, '-f', '-'], input);
    expect(stdout).toContain('title');
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });

  if (!onPath('dot')) reportSkipped('the test that renders DOT', 'install Graphviz');
  test.skipIf(!onPath('dot'))('is drawn by Graphviz as it is', async () => {
    const drawn = JSON.parse(
      await succeed(run('dot', ['-Tjson'], { input: await succeed(plugin(['graph', '-f', '-', '-odot'], input)) })),
    );
    const labels = drawn.objects.map(({ _ldraw_ }) => _ldraw_.flatMap(({ text }) => text ?? []).join(' '));
    expect(labels).toContain(String.raw`Widget a"\N&lt;\u001b]0;title\u0007\u009b2J\u202e\u000d\u000ab` + '\\');
    expect([drawn.objects.length, drawn.edges.length]).toEqual([6, 4]);
  });
});

test('without a control plane, the demo previews the snapshot and says so', async () => {
  const copy = join(folder, 'demo');
  await succeed(
    run('sh', ['-c', 'mkdir "$0" && cp -R scripts harness plugin dist examples package.json "$0"', copy], {
      cwd: ROOT,
    }),
  );
  const stdout = await succeed(
    run(process.execPath, ['--import', import.meta.resolve('tsx'), 'scripts/demo.js'], {
      cwd: copy,
      env: { PATH: '/nonexistent', HOME: folder },
    }),
  );
  expect(stdout).toMatch(/No control plane can be had.*Would delete 2 of 5/s);
});
