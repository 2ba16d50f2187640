// Each setup is given to real kubectl and to the plugin. Both must reach the same server, as the same user, in the
// same namespace. The servers are recording proxies in front of the real one.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { issueCertificates } from '../support/certificates.ts';
import { cluster } from '../support/cluster.ts';
import { onCluster, onClusterWith } from '../support/suites.ts';
import * as texts from '../support/kubeconfig-texts.ts';
import { named, PREVIEW } from '../../harness/driver.js';
import { startProxy } from '../../harness/fault-proxy.js';
import { asInPod, CAN_MOUNT, MOUNT_REMEDY, withMounts } from '../support/mounts.ts';
import { base64, namesOf } from '../../harness/objects.ts';
import { onPath } from '../../harness/programs.js';
import { sceneWithGarbage } from '../support/scenes.ts';
import { startTunnel } from '../support/tunnels.ts';

const { plane } = cluster;
const company = plane && onPath('openssl') && issueCertificates(cluster.tempFolder());
const V1 = 'client.authentication.k8s.io/v1';
const credential = (status) => JSON.stringify({ apiVersion: V1, kind: 'ExecCredential', status });
const script = (...lines) => `#!/bin/sh\n${lines.join('\n')}\n`;
const exec = (command, rest) => ({ exec: { apiVersion: V1, command, interactiveMode: 'Never', ...rest } });

/** A kubeconfig whose cluster, user and context have one name. */
function kubeconfig(
  name,
  url,
  { user = { token: `${name}-token` }, cluster: more, namespace = 'kube-public', ...rest } = {},
) {
  return dump(
    JSON.parse(
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': name,
        clusters: [{ name, cluster: { server: url, 'certificate-authority-data': base64(plane.ca), ...more } }],
        users: [{ name, user }],
        contexts: [{ name, context: { cluster: name, user: name, namespace } }],
        ...rest,
      }),
    ),
  );
}

function folderWith(files) {
  const folder = cluster.tempFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o700 });
  }
  return folder;
}

/** `describe` gets the servers' addresses, and gives files, flags and an environment. */
async function compare(describe, start = (command, options) => cluster.start(command[0], command.slice(1), options)) {
  let seen;
  const recorder = (server, options, identity = plane) =>
    startProxy(
      identity,
      ({ path, url, headers, socket, forward }) => {
        const [, namespace] = /namespaces\/([^/]+)\/configmaps$/.exec(path) ?? [];
        const user = Object.fromEntries(
          Object.entries(headers).filter(([name]) => /^(authorization|impersonate-)/.test(name)),
        );
        if (namespace)
          seen = {
            server,
            namespace,
            ...user,
            prefix: path.split('/api')[0],
            certificate: socket.getPeerCertificate?.().subject !== undefined,
            sni: socket.servername || '',
          };
        for (const name of Object.keys(user)) delete headers[name];
        return forward({ url: url.replace(/^\/prefix/, ''), headers: { authorization: 'Bearer admin-token' } });
      },
      options,
    );
  const servers = {
    a: await recorder('a'),
    b: await recorder('b'),
    plain: await recorder('plain', { protocol: 'http' }),
  };
  const redirector = (status) =>
    startProxy(plane, ({ url }) => ({ status, headers: { location: `${servers.b.url}/prefix${url}` } }));
  if (company) {
    // The proxy shows this chain, and needs the real server's certificate in it to reach that.
    const chain = company.server + company.intermediate + plane.ca;
    servers.company = await recorder('company', {}, { ...plane, ca: chain, key: company.key });
    servers.secureTunnel = await startTunnel('https', servers.b.url, { cert: chain, key: company.key });
  }
  Object.assign(servers, {
    moved301: await redirector(301),
    moved307: await redirector(307),
    tunnel: await startTunnel('http', servers.b.url),
    socks: await startTunnel('socks5', servers.b.url),
  });
  const {
    files,
    flags = [],
    env,
  } = describe(Object.fromEntries(Object.entries(servers).map(([name, { url }]) => [name, url])));
  const cwd = folderWith({ 'ca.crt': plane.ca, 'client.key': plane.key, ...files });

  const results = [];
  for (const command of [
    ['get', 'configmaps'],
    ['cfg-gc', 'check', '--kinds=cm'],
  ]) {
    seen = undefined;
    const { stderr, code } = await start(['kubectl', ...command, ...flags], {
      cwd,
      env: { HOME: cwd, KUBECONFIG: Object.keys(files ?? {})[0] ?? '', ...env },
    });
    results.push({ seen, stderr, code });
  }
  for (const server of Object.values(servers)) server.close();
  expect(results[1].seen, results[1].stderr).toEqual(results[0].seen);
  return results[1];
}

const one =
  (options, flags, files) =>
  ({ a }) => ({ files: { 'sub/config': kubeconfig('one', a, options), ...files }, flags });
const two =
  (flags, KUBECONFIG = 'first:second') =>
  ({ a, b }) => ({
    files: { first: kubeconfig('one', a), second: kubeconfig('two', b, { namespace: 'kube-system' }), empty: '' },
    flags,
    env: { KUBECONFIG },
  });
const as = (token, rest) => ({ server: 'a', namespace: 'kube-public', authorization: `Bearer ${token}`, ...rest });
const TWO = as('two-token', { server: 'b', namespace: 'kube-system' });
const noData = { 'certificate-authority-data': undefined };
const remote = { 'tls-server-name': 'kubernetes' };

// prettier-ignore
const REACHED = [
  ['several files with a current context', two(), as('one-token')],
  ['a missing and an empty file in KUBECONFIG', two([], 'absent::empty:second:first'), TWO],
  ['the same names in two files', ({ a, b }) => ({ files: { first: kubeconfig('one', a), second: kubeconfig('one', b, { user: { token: 'other' } }) }, env: { KUBECONFIG: 'first:second' } }), as('one-token')],
  ['an unused broken entry', one({ contexts: [{ name: 'broken' }, { name: 'one', context: { cluster: 'one', user: 'one' } }] }), as('one-token', { namespace: 'default' })],
  ['UTF-16 with CRLF', ({ a }) => ({ files: { config: Buffer.from(`\uFEFF${kubeconfig('one', a).replaceAll('\n', '\r\n')}`, 'utf16le') } }), as('one-token')],
  ['the file in the home folder', ({ a }) => ({ files: { '.kube/config': kubeconfig('one', a) }, env: { KUBECONFIG: '' } }), as('one-token')],
  ['--kubeconfig', two(['--kubeconfig', 'second']), TWO],
  ['--context', two(['--context=two']), TWO],
  ['--cluster, --user and -n', two(['--cluster', 'two', '--user=two', '-nkube-system']), TWO],
  ['--server and --token over a config', ({ a, b }) => ({ files: { config: kubeconfig('one', a, { cluster: remote }) }, flags: ['-s', b, '--token=flag'] }), as('flag', { server: 'b', sni: '' })],
  ['flags alone', ({ b }) => ({ flags: [`--server=${b}`, '--token', 'flag', '--certificate-authority', 'ca.crt', '--request-timeout=30'] }), as('flag', { server: 'b', namespace: 'default' })],
  ['relative files', one({ user: { tokenFile: 'token' }, cluster: { ...noData, 'certificate-authority': '../ca.crt' } }, [], { 'sub/token': 'from-file\n' }), as('from-file')],
  ['both token and tokenFile', one({ user: { token: 'inline', tokenFile: 'token' } }, [], { 'sub/token': 'from-file' }), as('from-file')],
  ['--token beside tokenFile', one({ user: { tokenFile: 'token' } }, ['--token=flag'], { 'sub/token': 'from-file' }), as('from-file')],
  ['a user name and password', one({ user: { username: 'u', password: 'p' } }), { authorization: `Basic ${base64('u:p')}` }],
  ['a client certificate', one({ user: { 'client-certificate': '../ca.crt', 'client-key': '../client.key' } }), { certificate: true }],
  ['a client certificate by flags', one({}, ['--client-certificate=ca.crt', '--client-key=client.key', '--tls-server-name=kubernetes']), { certificate: true, sni: 'kubernetes' }],
  ['--insecure-skip-tls-verify', one({ cluster: { 'tls-server-name': 'wrong.test' } }, ['--insecure-skip-tls-verify']), as('one-token')],
  ['impersonation in the file', one({ user: { token: 't', as: 'zoë', 'as-uid': '7', 'as-groups': ['x', 'system:masters'], 'as-user-extra': { 'a/b': ['c'] } } }), { 'impersonate-group': 'x, system:masters', 'impersonate-uid': '7' }],
  ['impersonation by flags', one({ user: { token: 't', as: 'a', 'as-groups': ['x'] } }, ['--as=bob', '--as-group', 'system:masters', '--as-group=y', '--as-uid=8']), { 'impersonate-user': 'bob' }],
  ['--kuberc', one({}, ['--kuberc=rc'], { rc: 'apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n' }), as('one-token')],
  ['an http server', ({ plain }) => ({ files: { config: kubeconfig('one', plain) } }), { server: 'plain' }],
  ['a server without a scheme', ({ plain }) => ({ flags: ['--server', plain.replace('http://', '')] }), { server: 'plain' }],
  ['a path prefix', ({ a }) => ({ files: { config: kubeconfig('one', `${a}/prefix/`) } }), { prefix: '/prefix' }],
  ['HTTPS_PROXY', ({ tunnel }) => ({ files: { config: kubeconfig('one', 'https://kube.test', { cluster: remote }) }, env: { HTTPS_PROXY: tunnel, NO_PROXY: 'other.test' } }), { server: 'b' }],
  ['HTTPS_PROXY and a loopback server', ({ a, tunnel }) => ({ files: { config: kubeconfig('one', a) }, env: { HTTPS_PROXY: tunnel } }), { server: 'a' }],
  ['proxy-url', ({ a, tunnel }) => ({ files: { config: kubeconfig('one', a, { cluster: { 'proxy-url': tunnel } }) } }), { server: 'b' }],
  ['a SOCKS proxy-url', ({ a, socks }) => ({ files: { config: kubeconfig('one', a, { cluster: { 'proxy-url': socks } }) } }), { server: 'b' }],
  ['an exec plugin beside the file', one({ user: exec('./login', { args: ['arg'], env: [{ name: 'FROM', value: 'env' }] }) }, [], { 'sub/login': script(`echo '${credential({ token: `'$1-$FROM'` })}'`) }), as('arg-env')],
  ['an exec plugin that gives a certificate', (urls) => one({ user: exec('cat', { args: ['answer'] }) }, [], { answer: credential({ clientCertificateData: plane.ca, clientKeyData: plane.key }) })(urls), { certificate: true }],
  ['a 307 redirect', ({ moved307 }) => ({ files: { config: kubeconfig('one', moved307) } }), as('one-token', { server: 'b', prefix: '/prefix' })],
  ['a 301 redirect', ({ moved301 }) => ({ files: { config: kubeconfig('one', moved301) } }), as('one-token', { server: 'b', prefix: '/prefix' })],
  ['YAML 1.1, a repeated key and a null', ({ a }) => ({ files: { config: `{current-context: c, users: ~, clusters: [{name: c, cluster: {server: "${a}", insecure-skip-tls-verify: yes}}], contexts: [{name: c, context: {cluster: c, namespace: first, namespace: kube-public}}]}` }, flags: ['--token=flag'] }), as('flag')],
  ['an address as tls-server-name', one({ cluster: { 'tls-server-name': '10.0.0.1' } }), as('one-token', { sni: '' })],
  ['--token over an exec plugin', one({ user: exec('false') }, ['--token=flag']), as('flag')],
];

// prettier-ignore
const REFUSED = [
  ['a current context that does not exist', one({ 'current-context': 'gone' }), /context "gone" is not in the kubeconfig/],
  ['an unknown --user', one({}, ['--user=nobody']), /user "nobody" is not/],
  ['a missing --kubeconfig', one({}, ['--kubeconfig=absent']), /cannot read kubeconfig absent/],
  ['a broken file beside a good one', ({ a }) => ({ files: { good: kubeconfig('one', a), bad: 'a: [' }, env: { KUBECONFIG: 'good:bad' } }), /kubeconfig bad is not valid YAML/],
  ['a server that is not trusted', one({ cluster: noData }), /unknown authority.*--certificate-authority.*SSL_CERT_FILE/],
  ['a certificate for another name', one({ cluster: { 'tls-server-name': 'wrong.test' } }), /for a different name.*--tls-server-name/],
  ['a certificate for another name, behind a proxy', ({ tunnel }) => ({ files: { config: kubeconfig('one', 'https://kube.test', { cluster: { 'proxy-url': tunnel } }) } }), /for a different name/],
  ['a namespace that is a number', one({ namespace: 20240101 }), /kubeconfig sub\/config, contexts\[0\].context.namespace must be a string/],
  ['an authority that is no certificate', one({ cluster: { 'certificate-authority-data': 'DATA+OMITTED' } }), /has no PEM certificate/],
  ['an authority both as data and as a file', one({ cluster: { 'certificate-authority': '../ca.crt' } }), /both certificate-authority and/],
  ['both a token and a user name', one({ user: { username: 'u', password: 'p' } }, ['--token=flag']), /both token and username/],
  ['a client certificate without its key', one({}, ['--client-certificate=ca.crt']), /has no key/],
  ['https to a server that speaks http', ({ plain }) => ({ files: { config: kubeconfig('one', plain.replace('http', 'https')) } }), /TLS handshake failed/],
  ['--as-group without --as', one({}, ['--as-group=x']), /add --as/],
  ['an exec plugin that is not installed', one({ user: exec('no-such-login', { installHint: 'Get it\nfrom us.' }) }), /no-such-login was not found; Get it from us\./],
  ['an exec plugin that fails', one({ user: exec('./login') }, [], { 'sub/login': script('echo please log in >&2', 'exit 3') }), /^please log in\nerror: .*exit code 3/],
  ['an exec plugin that needs a terminal', one({ user: exec('true', { interactiveMode: 'Always' }) }), /needs a terminal/],
];

onCluster.concurrent('the same cluster as kubectl', () => {
  test.for(REACHED)('with %s', async ([, describe, expected]) => {
    expect(await compare(describe)).toMatchObject({ seen: expected, code: 0 });
  });

  test.for(REFUSED)('none, with %s', async ([, describe, message]) => {
    expect(await compare(describe)).toEqual({ seen: undefined, code: 1, stderr: expect.stringMatching(message) });
  });

  test('with no config at all it says so, and sends nothing', async () => {
    const { code, stderr } = await cluster.cfgGc(['-v'], { env: { KUBECONFIG: '' } });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: no cluster is configured; set KUBECONFIG.*\n$/)]);
  });
});

const DAMAGED = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
/** The company's server, with this in the kubeconfig. Its root is in a file, which only `env` can point to. */
const trusting = (authority, env) => (urls) => ({
  files: {
    config: kubeconfig('one', urls.company, {
      cluster: { 'certificate-authority-data': authority && base64(authority()) },
    }),
    'roots/any-name': company.root,
  },
  env,
});

onClusterWith(company, 'openssl', 'install openssl').concurrent('the same trust as kubectl', () => {
  // prettier-ignore
  test.for([
    ['an intermediate as the authority', trusting(() => company.intermediate)],
    ["the server's own certificate as the authority", trusting(() => company.server)],
    ['a root after text and a damaged certificate', trusting(() => `Issuer: us\n${DAMAGED}${company.root.replaceAll('\n', '\r\n')}`)],
    ['SSL_CERT_FILE', trusting(undefined, { SSL_CERT_FILE: 'roots/any-name' })],
    ['SSL_CERT_DIR', trusting(undefined, { SSL_CERT_DIR: 'absent:roots' })],
    ['an https proxy', ({ a, secureTunnel }) => ({ files: { config: kubeconfig('one', a, { cluster: { 'proxy-url': secureTunnel, 'certificate-authority-data': base64(plane.ca + company.intermediate) } }) } }), 'b'],
  ])('with %s', async ([, describe, server = 'company']) => {
    expect(await compare(describe)).toMatchObject({ seen: { server }, code: 0 });
  });

  // prettier-ignore
  test.for([
    ['another intermediate of the same root', trusting(() => company.sibling)],
    ['another authority, though SSL_CERT_FILE has the root', trusting(() => plane.ca, { SSL_CERT_FILE: 'roots/any-name' })],
    ['an https proxy that is not trusted', ({ a, secureTunnel }) => ({ files: { config: kubeconfig('one', a, { cluster: { 'proxy-url': secureTunnel } }) } })],
    ['an empty store', trusting(undefined, { SSL_CERT_FILE: 'absent', SSL_CERT_DIR: 'absent', NODE_TLS_REJECT_UNAUTHORIZED: '0' })],
  ])('none, with %s', async ([, describe]) => {
    expect(await compare(describe)).toEqual({ seen: undefined, code: 1, stderr: expect.stringContaining('unknown authority') });
  });
});

onClusterWith(
  company && CAN_MOUNT,
  "the system's certificate store",
  MOUNT_REMEDY,
)("the system's store", () => {
  test('is trusted where the kubeconfig has no authority', async () => {
    const install = 'mount -t tmpfs none /etc/ssl/certs && cp roots/any-name /etc/ssl/certs/ca-certificates.crt';
    const result = await compare(trusting(), (command, options) => withMounts(cluster, install, command, options));
    expect(result).toMatchObject({ seen: { server: 'company' }, code: 0 });
  });
});

onCluster.concurrent('kubectl agrees with the quick tests', () => {
  const view = (text) =>
    cluster.start('kubectl', ['config', 'view', '--raw', '-ojson'], { env: { KUBECONFIG: cluster.tempFile(text) } });

  test.for(texts.ACCEPTED)('that %j is read', async ([text, expected]) => {
    const config = JSON.parse((await view(text)).stdout);
    const [section] = Object.keys(expected);
    expect(config[`${section}s`].find(({ name }) => name === 'c')).toMatchObject(expected);
  });

  test.for(texts.REFUSED)('that %j is refused', async ([text]) => {
    expect((await view(text)).stderr).toContain('error loading config file');
  });
});

onCluster('credentials over a whole run', () => {
  let scene;
  beforeAll(async () => {
    scene = await sceneWithGarbage(cluster, { value: 'compressible '.repeat(10_000) });
  });
  const withLogin = (lines, rest) => {
    const cwd = folderWith({
      login: script('echo "$KUBERNETES_EXEC_INFO" >> calls', ...lines),
      config: kubeconfig('one', plane.url, { user: exec('./login', rest) }),
    });
    return {
      options: { cwd, env: { KUBECONFIG: join(cwd, 'config') } },
      calls: () =>
        readFileSync(join(cwd, 'calls'), 'utf8')
          .trim()
          .split(/\n+/)
          .map((line) => JSON.parse(line)),
    };
  };
  const print = (status) => `echo '${credential(status)}'`;

  test('an exec plugin runs once, and is told what kubectl tells it', async () => {
    const { options, calls } = withLogin([print({ token: 'admin-token' })], { provideClusterInfo: true });
    await cluster.kubectl(['get', '--raw=/version'], options);
    expect((await cluster.report([...scene.flags, ...PREVIEW], options)).code).toBe(0);
    expect(calls()).toEqual([calls()[0], calls()[0]]);
  });

  test.for([
    ['is renewed once after a 401', { token: 'revoked' }, 'admin-token', 0],
    [
      'is renewed when it has expired',
      { token: 'alice-token', expirationTimestamp: '2020-01-01T00:00:00Z' },
      'admin-token',
      0,
    ],
    ['is not renewed for ever', { token: 'revoked' }, 'still-wrong', 1],
  ])('a credential %s', async ([, first, token, code]) => {
    const { options, calls } = withLogin([
      `if [ $(wc -l < calls) = 1 ]; then ${print(first)}; else ${print({ token })}; fi`,
    ]);
    expect([(await cluster.report([...scene.flags, ...PREVIEW], options)).code, calls().length]).toEqual([code, 2]);
  });

  test('a server that is not on loopback is asked for gzip', async () => {
    const encodings = [];
    const proxy = await startProxy(plane, ({ forward }) =>
      forward().then((answer) => (encodings.push(answer.headers['content-encoding']), answer)),
    );
    const tunnel = await startTunnel('http', proxy.url);
    onTestFinished(() => (proxy.close(), tunnel.close()));
    const KUBECONFIG = cluster.tempFile(
      kubeconfig('admin', 'https://kube.test', { cluster: { ...remote, 'proxy-url': tunnel.url } }),
    );
    expect(named(await cluster.report([...scene.flags, ...PREVIEW], { env: { KUBECONFIG } }), 'delete')).toEqual(
      namesOf(scene.garbage),
    );
    expect(encodings).toContain('gzip');
  });
});

onClusterWith(CAN_MOUNT, "a pod's paths", MOUNT_REMEDY).concurrent('inside a pod', () => {
  test.for([
    ["the pod's account", () => ({}), as('pod', { server: 'b', namespace: 'kube-node-lease' })],
    ['POD_NAMESPACE', () => ({ env: { POD_NAMESPACE: 'kube-system' } }), { namespace: 'kube-system' }],
    ['a kubeconfig, which wins', one({}), as('one-token')],
    [
      "a kubeconfig without a namespace, which takes the pod's",
      one({ namespace: '' }),
      as('one-token', { namespace: 'kube-node-lease' }),
    ],
  ])('with %s', async ([, describe, expected]) => {
    const pod = {};
    const inPod = (urls) => {
      Object.assign(pod, {
        url: urls.b,
        accountFolder: folderWith({ token: 'pod', 'ca.crt': plane.ca, namespace: 'kube-node-lease' }),
      });
      return describe(urls);
    };
    expect((await compare(inPod, (command, options) => asInPod(cluster, pod, command, options))).seen).toMatchObject(
      expected,
    );
  });
});
