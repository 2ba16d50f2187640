// Real Argo CD beside a control plane: its controller, repo server, API server and redis, as plain processes.
import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { kubeconfigFor } from './control-plane.js';
import { installKind } from './custom-kinds.js';
import { base64, object } from './objects.ts';
import { freePorts, startServer, succeed, until } from './processes.js';

export const ARGO_API = 'argoproj.io/v1alpha1';
export const ARGO_NAMESPACE = 'argocd';

/** The controller serves its metrics on every interface, and has no flag to change that. */
export function requireOnlyLoopback() {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.some(({ internal }) => !internal))
    throw new Error('Argo CD may only start in a network namespace that has only loopback; use npm run test:argo');
}

async function install({ api, namespace }) {
  await namespace(ARGO_NAMESPACE);
  // The real definitions are not in the program. Like these, Application has no status subresource.
  await Promise.all(['Application', 'ApplicationSet', 'AppProject'].map((kind) => installKind(api, ARGO_API, kind)));
  const metadata = { labels: { 'app.kubernetes.io/part-of': 'argocd' } };
  const serverKey = { 'server.secretkey': base64('only for tests') };
  await api.createAll([
    object('v1', 'ConfigMap', ARGO_NAMESPACE, 'argocd-cm', { metadata }),
    object('v1', 'ConfigMap', ARGO_NAMESPACE, 'argocd-rbac-cm', { metadata }),
    object('v1', 'Secret', ARGO_NAMESPACE, 'argocd-secret', { metadata, data: serverKey }),
    object(ARGO_API, 'AppProject', ARGO_NAMESPACE, 'default', {
      spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] },
    }),
  ]);
}

/** `programs` has the paths of argocd, redis-server, kustomize and git. */
export async function startArgoCd(driver, programs) {
  requireOnlyLoopback();
  await install(driver);
  const folder = driver.tempFolder();
  const kubeconfig = driver.tempFile(kubeconfigFor(driver.plane, { namespace: ARGO_NAMESPACE }));
  const [redis, repo, server, ...metrics] = await freePorts(6);
  const env = {
    PATH: driver.pathWith(dirname(programs.kustomize), dirname(programs.git)),
    HOME: folder,
    TMPDIR: folder,
    KUBECONFIG: kubeconfig,
    // Makes https://kubernetes.default.svc mean KUBECONFIG.
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_SYNC_WAVE_DELAY: '0',
    ARGOCD_SSH_DATA_PATH: folder,
    ARGOCD_TLS_DATA_PATH: folder,
    ARGOCD_PLUGINSOCKFILEPATH: folder,
    ARGOCD_APP_CONF_PATH: folder,
  };
  const logOf = (name) => join(folder, `${name}.log`);
  const startPart = (name, flags) => {
    const variables = Object.entries({ ...env, ARGOCD_BINARY_NAME: name }).map((pair) => pair.join('='));
    const shared = [`--redis=127.0.0.1:${redis}`, `--metrics-port=${metrics.pop()}`];
    return startServer('env', ['-i', ...variables, programs.argocd, ...shared, ...flags], logOf(name));
  };
  const listening = (port) => ['--address=127.0.0.1', '--metrics-address=127.0.0.1', `--port=${port}`];
  const clientFlags = [`--kubeconfig=${kubeconfig}`, `--repo-server=127.0.0.1:${repo}`, '--repo-server-plaintext'];

  const stops = [
    startServer(programs['redis-server'], ['--bind', '127.0.0.1', '--port', `${redis}`, '--save', ''], logOf('redis')),
    // Without these two short times, Argo CD hides a Git outage for its first minutes.
    startPart('argocd-repo-server', [...listening(repo), '--disable-tls', '--revision-cache-expiration=1ms']),
    startPart('argocd-application-controller', [...clientFlags, '--repo-error-grace-period-seconds=0']),
    startPart('argocd-server', [...listening(server), ...clientFlags, '--insecure', '--disable-auth']),
  ];
  const stop = () => Promise.all(stops.map((each) => each()));
  const argo = { programs, folder, flags: [`--server=127.0.0.1:${server}`, '--plaintext'] };
  try {
    await until('Argo CD', async () => (await fetch(`http://127.0.0.1:${server}/healthz`)).ok);
    await succeed(driver.start(programs.argocd, ['app', 'list', ...argo.flags]));
    return { argo, stop };
  } catch (error) {
    await stop();
    throw new Error(`${error.message}:\n${readFileSync(logOf('argocd-server'), 'utf8').slice(-2000)}`, {
      cause: error,
    });
  }
}
