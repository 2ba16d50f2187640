import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { PREVIEW } from '../../harness/driver.js';
import { base64, object } from '../../harness/objects.ts';

const value = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ unit: 'grapheme', minLength: 40, maxLength: 200 }),
  fc.string({ unit: fc.constantFrom(...'<>&"\\/\u2028\u2029\b\f\n\r\t\x7f bf') }),
  fc.constantFrom('', 'true', '007', 'null', ' padded \n', 'x'.repeat(20_000)),
  fc.uint8Array({ maxLength: 300, size: 'max' }),
  // Base64 is wrapped from 70 characters on.
  fc.constantFrom(51, 52, 53, 105).map((length) => new Uint8Array(length).fill(0xfe)),
);
const content = (...moreKeys) =>
  fc.dictionary(fc.constantFrom('a', 'B', 'app.yaml', 'x_y-z', ...moreKeys), value, { maxKeys: 4 });

/** kustomize itself fails on these characters. */
const fitsInYaml = (files) => !/[\x7f-\x9f\ufffe\uffff]/.test(JSON.stringify(files));

function written(files, folder, prefix) {
  return Object.entries(files).map(([key, bytes]) => {
    writeFileSync(join(folder, `${prefix}-${key}`), bytes);
    return `${key}=${prefix}-${key}`;
  });
}

async function unverified(namespace, expectedCount) {
  const { items } = await cluster.report(['-n', namespace, ...PREVIEW, '--include-unlabeled']);
  expect(items).toHaveLength(expectedCount);
  return items.filter(({ reasons }) => reasons.some(({ code }) => code === 'unverified')).map(({ name }) => name);
}

onCluster.concurrent('the recomputed suffix, on what the server stores', () => {
  test('agrees with kubectl kustomize', async () => {
    const [namespace, folder] = [await cluster.namespace(), cluster.tempFolder()];
    const generators = fc
      .sample(content().filter(fitsInYaml), { seed: 1, numRuns: 80 })
      .map((files, index) => ({ name: `app${index}`, files: written(files, folder, index) }));
    const secretGenerator = generators.map((each, index) => ({
      ...each,
      type: index % 2 ? 'example.com/custom' : undefined,
    }));
    writeFileSync(
      join(folder, 'kustomization.yaml'),
      JSON.stringify({ namespace, configMapGenerator: generators, secretGenerator }),
    );
    await cluster.kubectl(['create', '--validate=false', '-f', '-'], {
      input: await cluster.kubectl(['kustomize', folder]),
    });
    expect(await unverified(namespace, 160)).toEqual([]);
  });

  test('agrees with kubectl kustomize on stringData, as a generator plugin writes it', async () => {
    const [namespace, folder] = [await cluster.namespace(), cluster.tempFolder()];
    const plain = { password: 'p<&>"é\n', 10: 'ten', 9: 'x'.repeat(200) };
    const secrets = [
      { stringData: plain },
      { stringData: plain, type: 'Opaque' },
      { stringData: plain, type: 'example.com/custom' },
      { stringData: plain, data: {} },
      { stringData: plain, data: { constructor: base64('y'.repeat(100)) } },
    ].map((content, index) =>
      object('v1', 'Secret', namespace, `app${index}`, {
        metadata: { annotations: { 'kustomize.config.k8s.io/needs-hash': 'true' } },
        ...content,
      }),
    );
    // Only a plugin's output is hashed on request. This one prints a file.
    const plugin = cluster.tempFile('#!/bin/sh\ncat secrets.yaml\n', 'example.com/v1/printer/Printer');
    writeFileSync(join(folder, 'secrets.yaml'), secrets.map((each) => dump(each)).join('---\n'));
    writeFileSync(
      join(folder, 'printer.yaml'),
      JSON.stringify(object('example.com/v1', 'Printer', undefined, 'secrets')),
    );
    writeFileSync(join(folder, 'kustomization.yaml'), 'generators: [printer.yaml]\n');
    const input = await cluster.kubectl(['kustomize', '--enable-alpha-plugins', folder], {
      env: { KUSTOMIZE_PLUGIN_HOME: join(plugin, '../../../..') },
    });
    await cluster.kubectl(['apply', '--validate=false', '-f', '-'], { input });
    expect(await unverified(namespace, secrets.length)).toEqual([]);
  });

  test('agrees with kubectl create --append-hash', async () => {
    const [namespace, cwd] = [await cluster.namespace(), cluster.tempFolder()];
    for (const [index, files] of [{}, ...fc.sample(content('10', '9'), { seed: 2, numRuns: 19 })].entries()) {
      const flags = [
        `app${index}`,
        '-n',
        namespace,
        '--append-hash',
        ...written(files, cwd, index).map((file) => `--from-file=${file}`),
      ];
      await cluster.kubectl(['create', 'configmap', ...flags], { cwd });
      await cluster.kubectl(
        ['create', 'secret', 'generic', ...flags, ...[[], ['--type=Opaque'], ['--type=custom']][index % 3]],
        { cwd },
      );
    }
    expect(await unverified(namespace, 40)).toEqual([]);
  });
});
