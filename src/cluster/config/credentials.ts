import { readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
// The package's main entry also loads a class for each API, which takes longer than a small run.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { stringAt, type JsonObject } from '../../util/json.ts';
import { runExecPlugin } from './exec-plugin.ts';
import type { User } from './schema.ts';
import { serverName, type Target } from './target.ts';

export interface Credentials {
  tls: { ca?: string; cert?: string; key?: string; servername?: string; rejectUnauthorized?: boolean };
  headers: Record<string, string | string[]>;
  expiresAt: number;
}

/** The kubelet rotates a pod's token in place. */
const TOKEN_FILE_LIFETIME = 60_000;

export async function loadCredentials(target: Target, host: Host, signal: AbortSignal): Promise<Credentials> {
  const { cluster, user } = target;
  const headers = impersonationHeaders(user);
  // kubectl sends no credentials in the clear.
  if (target.server.protocol === 'http:') return { tls: {}, headers, expiresAt: Infinity };

  const { tokenFile } = user;
  const token = (tokenFile && readCredentialFile(tokenFile).toString().trim()) || user.token || providerToken(user);
  const options = await applyKubeConfig(target, token);
  const { ca, servername, auth } = options;
  const insecure = options.rejectUnauthorized === false;
  if (insecure && ca) {
    throw new Failure('the cluster has both a certificate authority and insecure-skip-tls-verify; remove one of them');
  }

  const hasOtherLogin = Boolean(token || auth || options.cert);
  const exec =
    user.exec && !hasOtherLogin
      ? await runExecPlugin(user.exec, { cluster: clusterInfo(target, ca), kuberc: target.kuberc, host, signal })
      : undefined;
  const authorization = exec?.token
    ? `Bearer ${exec.token}`
    : (stringAt(options.headers, 'Authorization') ?? (auth && `Basic ${Buffer.from(auth).toString('base64')}`));
  if (authorization && /[^\x20-\x7e]/.test(authorization)) {
    throw new Failure('the token contains a line break or another invalid character; copy it again, as one line');
  }
  if (authorization) headers.Authorization = authorization;
  const { cert, key } = exec?.cert ? exec : options;
  if (cert && !key) {
    throw new Failure('the client certificate has no key; set client-key in the kubeconfig, or pass --client-key');
  }
  return {
    tls: {
      ca: pem(ca),
      cert: pem(cert),
      key: pem(key),
      ...(cluster['tls-server-name'] ? { servername } : {}),
      rejectUnauthorized: !insecure,
    },
    headers,
    expiresAt: exec?.expiresAt ?? (tokenFile ? Date.now() + TOKEN_FILE_LIFETIME : Infinity),
  };
}

function pem(value: unknown): string | undefined {
  return Buffer.isBuffer(value) || typeof value === 'string' ? value.toString() : undefined;
}

async function applyKubeConfig({ cluster, user, server }: Target, token: string | undefined): Promise<RequestOptions> {
  const base64Of = (file: string): string => file && readCredentialFile(file).toString('base64');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'cluster',
      server: server.href,
      caData: cluster['certificate-authority-data'] || base64Of(cluster['certificate-authority']),
      skipTLSVerify: cluster['insecure-skip-tls-verify'],
      tlsServerName: cluster['tls-server-name'],
    },
    {
      name: 'user',
      certData: user['client-certificate-data'] || base64Of(user['client-certificate']),
      keyData: user['client-key-data'] || base64Of(user['client-key']),
      username: user.username,
      password: user.password,
      token,
    },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return options;
}

/** Refreshing is left to kubectl, which saves the new refresh token; without that the user would be logged out. */
function providerToken({ 'auth-provider': provider }: User): string | undefined {
  if (!provider?.name || provider.name === 'oidc') return provider?.config['id-token'];
  throw new Failure(
    `the auth provider "${provider.name}" was removed from kubectl; update the kubeconfig to use your cloud provider's credential plugin`,
  );
}

function readCredentialFile(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new Failure(
      `cannot read ${file} (${codeOf(error) ?? messageOf(error)}); check the path in the kubeconfig or on the command line`,
    );
  }
}

function impersonationHeaders(user: User): Credentials['headers'] {
  const headers: Credentials['headers'] = {};
  const add = (name: string, values: string[]): void => {
    // Node sends header values as Latin-1; the server reads UTF-8.
    const present = values.flatMap((value) => (value ? [Buffer.from(value).toString('latin1')] : []));
    if (present.length > 0) headers[`Impersonate-${name}`] = present;
  };
  add('User', [user.as]);
  add('Uid', [user['as-uid']]);
  add('Group', user['as-groups']);
  for (const [key, values] of Object.entries(user['as-user-extra'])) add(`Extra-${encodeURIComponent(key)}`, values);
  if (Object.keys(headers).length > 0 && !headers['Impersonate-User']) {
    throw new Failure('cannot impersonate a group, a UID or an extra field without a user; add --as');
  }
  return headers;
}

function clusterInfo({ cluster, server }: Target, ca: RequestOptions['ca']): JsonObject {
  const forPlugin = cluster.extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec');
  return {
    server: serverName(server),
    'tls-server-name': cluster['tls-server-name'] || undefined,
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': Buffer.isBuffer(ca) ? ca.toString('base64') : undefined,
    'proxy-url': cluster['proxy-url'] || undefined,
    config: forPlugin?.extension ?? null,
  };
}
