// An app that real Argo CD deploys from a Git repository of its own, into a namespace of its own.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { ARGO_API, ARGO_NAMESPACE } from './argo-cd.js';
import { object, podSpec } from './objects.ts';
import { succeed, until } from './processes.js';

export const inWave = (wave) => ({ 'argocd.argoproj.io/sync-wave': String(wave) });

/** While this Pod is not ready, a sync waits between waves 0 and 2. A hook would not do, since a rollback skips hooks. */
export const GATE = object('v1', 'Pod', undefined, 'gate', { metadata: { annotations: inWave(1) }, spec: podSpec() });

export async function argoApp(driver, argo, syncPolicy = {}) {
  const { api } = driver;
  const name = await driver.namespace();
  const repository = driver.tempFolder();
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = async (...args) =>
    (await succeed(driver.start(argo.programs.git, [...identity, ...args], { cwd: repository }))).trim();
  await git('init', '--initial-branch=main');
  const application = object(ARGO_API, 'Application', ARGO_NAMESPACE, name, {
    spec: {
      project: 'default',
      source: { repoURL: `file://${repository}`, targetRevision: 'main', path: '.' },
      destination: { server: 'https://kubernetes.default.svc', namespace: name },
      syncPolicy,
    },
  });
  const gate = { ...GATE, metadata: { namespace: name, name: GATE.metadata.name } };
  const setGate = (status) => api.patch(gate, { status: { conditions: [{ type: 'Ready', status }] } }, '/status');
  const waitFor = (what, condition) =>
    until(what, async () => condition(await app.read())).catch(async ({ message }) => {
      throw new Error(`${message}; the status is ${JSON.stringify((await app.read()).status)}`);
    });

  const app = {
    name,
    namespace: name,
    read: () => api.get(application),
    waitFor,
    /** Runs `argocd app COMMAND NAME ...`. */
    argocd: (command, ...args) => driver.start(argo.programs.argocd, ['app', command, name, ...args, ...argo.flags]),
    /** `recipe` is YAML text, which is appended to the kustomization as a reader would paste it. */
    async commit({ resources = [], recipe = '', ...kustomization }) {
      writeFileSync(join(repository, 'resources.yaml'), resources.map((each) => JSON.stringify(each)).join('\n---\n'));
      const text = dump({ namespace: name, resources: ['resources.yaml'], ...kustomization });
      writeFileSync(join(repository, 'kustomization.yaml'), text + recipe);
      await git('add', '.');
      await git('commit', '--allow-empty', '--message=change');
      if (!(await app.read())) await api.create(application);
      await app.refresh();
    },
    /** Argo CD removes the annotation when it writes the result of the comparison. */
    async refresh() {
      const annotation = 'argocd.argoproj.io/refresh';
      const head = await git('rev-parse', 'HEAD').catch(() => undefined);
      // Argo CD can miss a request, or answer it with a comparison that was already under way. Then ask again.
      await waitFor('a refresh', async () => {
        const annotations = { [annotation]: 'normal', 'test/asked-at': new Date().toISOString() };
        await api.patch(application, { metadata: { annotations } });
        await until('an answer', async () => !(await app.read()).metadata.annotations[annotation], 5);
        return hasCompared(await app.read(), head);
      });
    },
    startSync: (...flags) => succeed(app.argocd('sync', '--async', ...flags)),
    async closeGate() {
      await setGate('False');
      await waitFor('the gate to close', ({ status }) => status.health.status === 'Progressing');
    },
    openGate: () => setGate('True'),
    atGate: () =>
      waitFor('the sync to reach the gate', ({ status }) =>
        /waiting for .*Pod\/gate/.test(status.operationState.message),
      ),
    /** Waits for the operation to end, if there is one or auto-sync is about to start one. */
    async finish() {
      await waitFor('the sync', ({ operation, spec, status }) => {
        const due = spec.syncPolicy?.automated && status.sync.status === 'OutOfSync' && !hasSynced(status);
        return !operation && !due && status.operationState.phase === 'Succeeded';
      });
      await app.refresh();
    },
    async deploy(kustomization) {
      await app.commit(kustomization);
      if (!syncPolicy.automated) await app.startSync();
      await app.finish();
    },
    async loseRepository() {
      renameSync(repository, `${repository}-away`);
      await app.refresh();
    },
  };
  return app;
}

const hasSynced = ({ sync, operationState }) => operationState?.syncResult?.revision === sync.revision;

/** Without a `head`, the repository is away, and the comparison has to fail. */
const hasCompared = ({ status }, head) => (head ? status?.sync?.revision === head : status.sync.status === 'Unknown');
