import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { loadKubeconfig } from '../../src/cluster/config/kubeconfig-files.ts';
import { ACCEPTED, REFUSED, SECRETS } from '../support/kubeconfig-texts.ts';

const folder = mkdtempSync(join(tmpdir(), 'cfg-gc-'));
const file = join(folder, 'config');
afterAll(() => rmSync(folder, { recursive: true }));

function load(text) {
  writeFileSync(file, text);
  const { cluster, user, context } = loadKubeconfig(file, { env: {}, platform: 'linux' });
  return { cluster: cluster.get('c'), user: user.get('c'), context: context.get('c') };
}

test.for(ACCEPTED)('%j is read', ([text, expected]) => {
  expect(load(text)).toMatchObject(expected);
});

test.for(REFUSED)('%j is refused, by file and field', ([text, message]) => {
  expect(() => load(text)).toThrow(message);
  expect(() => load(text)).toThrow(file);
  expect(() => load(text)).not.toThrow(SECRETS);
});

test.for(['', '# nothing yet\n', 'null', '---\n'])('%j is an empty kubeconfig', (text) => {
  expect(load(text)).toEqual({});
});
