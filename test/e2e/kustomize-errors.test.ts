// Real kubectl's messages. Each build holds a Secret's value, and most of its errors quote it.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../harness/programs.js';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { cfgGc } from '../support/plugin.ts';
import { scratchFolders } from '../support/saved-files.ts';

const folderOf = scratchFolders();
const NAMELESS = 'apiVersion: v1\nkind: Secret\nstringData: {p: hunter2}\n';
const SECRET = `${NAMELESS}metadata: {name: db}\n`;
const generator = (fields) => ({ secretGenerator: [{ name: 'db', literals: ['p=hunter2'], ...fields }] });
const fromEnv = generator({ envs: ['db.env'] });
const LATIN_1 = { 'db.env': Buffer.from('P=hunter2é\n', 'latin1') };

function build(kustomization, files = {}, flags = [], env = cluster.env) {
  const folder = folderOf({ 'kustomization.yaml': JSON.stringify(kustomization), ...files });
  return cfgGc(['-k', folder, '-f', join(ROOT, 'examples/shop.yaml'), '-ojson', ...flags], { env });
}

onCluster.concurrent('what kustomize says', () => {
  // prettier-ignore
  test.for([
    ['a Latin-1 line', fromEnv, LATIN_1, /not UTF-8\n {2}in db\.env\n/],
    ['the same in a base', { resources: ['my base'] }, { 'my base/kustomization.yaml': JSON.stringify(fromEnv), 'my base/db.env': LATIN_1['db.env'] }, /in \S+my base\n {2}in db\.env\n/],
    ['a value on a line of its own, twice', fromEnv, { 'db.env': 'hunter2\nhunter2\n' }, /generator db has the same key twice/],
    ['a literal without a key', generator({ literals: ['p=hunter2', 'hunter2'] }), {}, /not KEY=VALUE/],
    ['a literal among the env files', generator({ envs: ['P=hunter2'] }), {}, /nothing was changed\.\nIf it needs/],
    ['an inline patch without a name', { patches: [{ patch: NAMELESS }] }, {}, /a patch is not valid/],
    ['the same in the old field', { patchesStrategicMerge: [NAMELESS] }, {}, /PatchStrategicMergeTransformer are not valid/],
    ['an inline resource', { resources: [NAMELESS] }, {}, /nothing was changed\.\nIf it needs/],
    ['a patch without a target', { patches: [{ patch: SECRET }] }, {}, /for Secret\/db, which is not in the build/],
    ['a value that reads as an alias', { resources: ['s.yaml'] }, { 's.yaml': `${SECRET}x: *hunter2` }, /not valid\n {2}in s\.yaml/],
    ['broken YAML', { resources: ['s.yaml'] }, { 's.yaml': `${SECRET}x: [hunter2` }, /near line \d\n {2}in s\.yaml/],
    ['an object twice', { resources: ['s.yaml', 't.yaml'] }, { 's.yaml': SECRET, 't.yaml': SECRET }, /Secret\/db is included twice/],
    ['Helm values', { helmCharts: [{ name: 'db', valuesInline: { p: 'hunter2' } }] }, {}, /needs --enable-helm/],
    ['a missing env file', fromEnv, {}, /\/db\.env: no such file/],
    ['a missing file', generator({ files: ['key=tls/key.pem'] }), {}, /\/tls\/key\.pem: no such file/],
    ['a missing patch', { patches: [{ path: 'p.yaml' }] }, {}, /\/p\.yaml: no such file/],
    ['a missing component', { components: ['absent'] }, {}, /\/absent: no such file/],
    ['a folder without a kustomization', { resources: ['base'] }, { 'base/s.yaml': SECRET }, /\/base has no kustomization\.yaml/],
    ['a mistyped field', { secretGenerators: [] }, {}, /unknown field secretGenerators/],
  ])('about %s is retold without the value', async ([, kustomization, files, retold]) => {
    const { code, stdout, stderr } = await build(kustomization, files);
    expect([code, stderr]).toEqual([1, expect.stringMatching(retold)]);
    expect(stderr).toMatch(/run: kubectl kustomize \S+\n$/);
    // Go also prints a line as a list of its bytes.
    expect(stdout + stderr).not.toMatch(/hunter2|104 117 110/);
  });

  test('about a deprecated field is shown only with -v', async () => {
    const old = { ...generator(), commonLabels: { a: 'b' } };
    const [usual, verbose] = await Promise.all([build(old), build(old, {}, ['-v'])]);
    expect([usual.code, usual.stdout + usual.stderr]).toEqual([0, expect.not.stringContaining('kustomize:')]);
    expect(verbose.stderr).toContain("kustomize: 'commonLabels' is deprecated.");
  });

  test('in a warning that we do not know is not shown', async () => {
    const script = `#!/bin/sh\necho 'cannot use hunter2' >&2\nexec '${cluster.plane.programs.kubectl}' "$@"\n`;
    const PATH = join(cluster.tempFile(script, 'kubectl'), '..');
    const { code, stdout, stderr } = await build(generator(), {}, ['-v'], { ...cluster.env, PATH });
    expect([code, stderr]).toEqual([0, expect.stringMatching(/printed warnings.*run: kubectl kustomize/)]);
    expect(stdout + stderr).not.toContain('hunter2');
  });
});
