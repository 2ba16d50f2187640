import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { hashesTo } from '../../src/plan/schemes.ts';
import { planOf } from '../support/in-memory.ts';
import { config } from '../../harness/objects.ts';

test.for([
  ['4h2mbtbbt6', 'ConfigMap', { data: { a: 'b' } }],
  ['6ct58987ht', 'ConfigMap', {}],
  ['k9hb6585t2', 'ConfigMap', { binaryData: { a: '//4A' } }],
  ['k695gkmbtk', 'Secret', { data: { a: 'Yg==' }, type: 'Opaque' }],
  ['46f8b28mk5', 'Secret', { type: 'Opaque' }],
  ['tbg6h8gfdh', 'ConfigMap', { data: { a: 'b' } }],
  ['g9dtmmk8td', 'Secret', { data: { a: 'Yg==' }, type: 'Opaque' }],
])('%s is the suffix of this %s, and not of an edited one', ([suffix, kind, content]) => {
  expect(hashesTo(suffix, kind, 'app', content)).toBe(true);
  expect(hashesTo(suffix, kind, 'app', { ...content, data: { a: 'Yw==' } })).toBe(false);
});

const LONG = 'QUJD'.repeat(30);
test.for([
  [
    `{"data":{"a":"${LONG}"},"kind":"Secret","name":"app","type":"Opaque"}`,
    'Secret',
    { data: { a: LONG }, type: 'Opaque' },
  ],
  ['{"data":null,"kind":"ConfigMap","name":"app"}', 'ConfigMap', {}],
  [
    String.raw`{"data":{"a":"\u0008\\b\u000c\u003c"},"kind":"ConfigMap","name":"app"}`,
    'ConfigMap',
    { data: { a: '\b\\b\f<' } },
  ],
])('old kustomize hashed %s', ([text, kind, content]) => {
  const suffix = createHash('sha256')
    .update(text)
    .digest('hex')
    .slice(0, 10)
    .replace(/[013ae]/g, (digit) => ({ 0: 'g', 1: 'h', 3: 'k', a: 'm', e: 't' })[digit]);
  expect(hashesTo(suffix, kind, 'app', content)).toBe(true);
});

const pulumi = { annotations: { 'pulumi.com/autonamed': 'true' } };
test.for([
  ['web-config-7hd244gf2d', {}, 'kustomize web-config'],
  ['web-7hd244gf2', {}, undefined],
  ['web-7hd244gf2a', {}, undefined],
  ['7hd244gf2d', {}, undefined],
  ['web-ver-3', {}, undefined],
  ['web-ver-12345678', { annotations: { 'kapp.k14s.io/versioned': '', ...pulumi.annotations } }, 'kapp web'],
  ['web-settings', {}, undefined],
  ['web-0a1b2c3d', pulumi, 'pulumi web'],
  ['web-settings', pulumi, undefined],
  ['web-7hd244gf2d', pulumi, 'kustomize web'],
  ['web-0a1b2c3d', { labels: { 'resources.gardener.cloud/garbage-collectable-reference': 'false' } }, undefined],
  ['web-r12', {}, 'name-pattern web'],
  ['web-r12-copy', {}, undefined],
])('%s with %j is %s', ([name, metadata, expected]) => {
  const [generated] = planOf(
    [config('ConfigMap', 'shop', name, { metadata })],
    String.raw`--name-pattern=(.+)-r\d+|other`,
  ).snapshot.generated.values();
  expect(generated && `${generated.scheme} ${generated.baseName}`).toBe(expected);
});
