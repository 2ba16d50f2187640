// kuberc's policy on credential plugins, and kubectl's newer flags. Nothing here connects to a server.
import { chmodSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadCredentials } from '../../src/cluster/config/credentials.ts';
import { resolveTarget } from '../../src/cluster/config/target.ts';
import { optionsOf } from '../support/in-memory.ts';
import { scratchFolders } from '../support/saved-files.ts';

const folderOf = scratchFolders();
const V1 = 'client.authentication.k8s.io/v1';
const plugin = (token) =>
  `#!/bin/sh\n: > "$HOME/ran"\necho '${JSON.stringify({ apiVersion: V1, status: { token } })}'\n`;
const preference = (text) => `apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n${text}\n`;
const DENY = preference('credentialPluginPolicy: DenyAll');
const allow = (entry) => preference(`credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{${entry}}]`);

/** `~` stands for the home folder. `~/bin/login` is on PATH, and `~/other/login` is not. */
async function logIn({
  kuberc,
  files,
  flags = [],
  env = {},
  exec,
  user = { exec: { apiVersion: V1, command: 'login', ...exec } },
}) {
  const home = folderOf({ 'bin/login': plugin('trusted'), 'other/login': plugin('other') });
  for (const folder of ['bin', 'other']) chmodSync(join(home, folder, 'login'), 0o700);
  const atHome = (value) => JSON.parse(JSON.stringify(value).replaceAll('~', home));
  const config = JSON.stringify({
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'c' } }],
    clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1' } }],
    users: [{ name: 'c', user }],
  });
  mkdirSync(join(home, '.kube'));
  const all = atHome({ '.kube/config': config, '.kube/kuberc': kuberc, ...files });
  for (const [name, text] of Object.entries(all)) writeFileSync(join(home, name), text);

  const host = { env: atHome({ HOME: '~', PATH: '~/bin', ...env }), platform: 'linux' };
  const target = resolveTarget(optionsOf(atHome(flags)).connection, host);
  const result = await loadCredentials(target, host, new AbortController().signal).catch((error) => ({
    error: error.message,
  }));
  return { ...result, ran: existsSync(join(home, 'ran')) };
}

test.for([
  ['no kuberc', {}],
  ['no policy', { kuberc: preference('aliases: [{name: g, command: get}]') }],
  ['AllowAll', { kuberc: preference('credentialPluginPolicy: AllowAll') }],
  ['its name in the allowlist', { kuberc: allow('name: login') }],
  ['its path in the allowlist', { kuberc: allow('command: ~/bin/login') }],
  ['its path in the kubeconfig', { kuberc: allow('name: login'), exec: { command: '../bin/login' } }],
  [
    'another PATH in the kubeconfig',
    { kuberc: allow('name: login'), exec: { env: [{ name: 'PATH', value: '~/other' }] } },
  ],
  ['KUBERC=off', { kuberc: DENY, env: { KUBERC: 'off' } }],
  ['KUBECTL_KUBERC=false', { kuberc: DENY, env: { KUBECTL_KUBERC: 'false' } }],
  [
    '--kuberc over KUBERC',
    { files: { deny: DENY, empty: '' }, env: { KUBERC: '~/deny' }, flags: ['--kuberc=~/empty'] },
  ],
])('the plugin on PATH runs with %s', async ([, setup]) => {
  expect(await logIn(setup)).toMatchObject({ ran: true, headers: { Authorization: 'Bearer trusted' } });
});

test.for([
  ['DenyAll', { kuberc: DENY }, /login is not allowed, because kuberc .*DenyAll/],
  ['DenyAll in KUBERC', { files: { deny: DENY }, env: { KUBERC: '~/deny' } }, /DenyAll/],
  ['DenyAll in --kuberc', { files: { deny: DENY }, flags: ['--kuberc', '~/deny'] }, /DenyAll/],
  ['another name in the allowlist', { kuberc: allow('name: aws') }, /does not have it in/],
  [
    'an allowed name in another folder',
    { kuberc: allow('name: login'), exec: { command: '~/other/login' } },
    /does not have it in/,
  ],
  ['an empty entry', { kuberc: allow('') }, /does not have it in/],
  ['no allowlist', { kuberc: preference('credentialPluginPolicy: Allowlist') }, /does not have it in/],
  [
    'an allowlist without its policy',
    { kuberc: preference('credentialPluginAllowlist: [{name: login}]') },
    /without credentialPluginPolicy/,
  ],
  ['a misspelled policy', { kuberc: preference('credentialPluginPolicy: denyall') }, /must be AllowAll, DenyAll or/],
  ['a broken kuberc', { kuberc: 'a: [' }, /kuberc .* is not valid YAML/],
  ['a missing --kuberc', { flags: ['--kuberc=~/absent'] }, /cannot read kuberc/],
  ['--kuberc and KUBERC=off', { flags: ['--kuberc=~/absent'], env: { KUBERC: 'off' } }, /KUBERC=off/],
])('no plugin runs with %s', async ([, setup, message]) => {
  expect(await logIn(setup)).toEqual({ ran: false, error: expect.stringMatching(message) });
});

test('DenyAll does not concern a token', async () => {
  expect(await logIn({ kuberc: DENY, flags: ['--token=t'] })).toMatchObject({
    ran: false,
    headers: { Authorization: 'Bearer t' },
  });
});

test("--as-user-extra can be repeated, and replaces the kubeconfig's values of its key", async () => {
  const user = { token: 't', as: 'bob', 'as-user-extra': { 'a/b': ['old'], team: ['shop'] } };
  const { headers } = await logIn({ user, flags: ['--as-user-extra=a/b=1=2', '--as-user-extra', 'a/b=3'] });
  expect(headers).toMatchObject({ 'Impersonate-Extra-a%2Fb': ['1=2', '3'], 'Impersonate-Extra-team': ['shop'] });
  expect(() => optionsOf(['--as-user-extra=a'])).toThrow('takes KEY=VALUE');
});
