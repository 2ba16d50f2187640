// No container runs here. So the Job's pod is admitted, and its arguments are then run with the pod's credentials.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startProxy } from '../../harness/fault-proxy.js';
import { nameOf, object } from '../../harness/objects.ts';
import { succeed, until } from '../../harness/processes.js';
import { ROOT } from '../../harness/programs.js';
import { asInPod } from './mounts.ts';

const HOUR = 3600_000;

/** How far the server's Date header is put forward, so that the manifests' own --min-age and --grace pass. */
export const night = (number) => (2 + 24 * (number - 1)) * HOUR;

function proxyAhead(driver, ahead, intercept = () => {}) {
  const later = (answer) => ({
    ...answer,
    headers: { ...answer.headers, date: new Date(Date.now() + ahead).toUTCString() },
  });
  return startProxy(driver.plane, async (request) => (await intercept(request)) ?? later(await request.forward()));
}

/** A run from somebody's laptop, on a later day. */
export async function reportLater(driver, ahead, args, user) {
  const proxy = await proxyAhead(driver, ahead);
  return driver.report(args, driver.via({ url: proxy.url, user })).finally(proxy.close);
}

/** A folder with a kustomization on one of the bases in deploy/. */
export function overlay(driver, base, components, rest = {}) {
  const folder = driver.tempFolder();
  cpSync(join(ROOT, 'deploy'), join(folder, 'deploy'), { recursive: true });
  const kustomization = {
    resources: [`deploy/${base}`],
    components: components.map((name) => `deploy/components/${name}`),
    ...rest,
  };
  writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify(kustomization));
  return folder;
}

/** The folder in which `npm run release` has written preview.yaml and install.yaml. */
export async function releasedFiles(driver, image = 'registry.example.com/cfg-gc') {
  const root = driver.tempFolder();
  const args = [join(ROOT, 'scripts/release/main.js'), `--image=${image}`, `--root=${root}`];
  await succeed(driver.start(process.execPath, args));
  return join(root, 'release');
}

/** The image's last stage, made by hand: the same files in the same places, and the same entry point. */
function unpackImage(folder) {
  const stage = readFileSync(join(ROOT, 'deploy/Dockerfile'), 'utf8')
    .split(/^FROM /m)
    .at(-1);
  const [, workDir] = /^WORKDIR (.*)$/m.exec(stage);
  for (const [, line] of stage.matchAll(/^COPY (?:--from=build \/src\/)?(.*)$/gm)) {
    const paths = line.split(' ');
    const target = paths.pop();
    for (const path of paths)
      cpSync(join(ROOT, path), join(folder, target.endsWith('/') ? path : target), { recursive: true });
  }
  return JSON.parse(/^ENTRYPOINT (.*)$/m.exec(stage)[1]).map((word) => word.replace(workDir, folder));
}

let jobs = 0;

/** Creates a Job from the CronJob in this namespace. `user` has kubectl's options for whoever does so. */
export async function startJob(driver, namespace, user) {
  const job = `run-${++jobs}`;
  await driver.kubectl(['create', 'job', job, '--from=cronjob/cfg-gc', '-n', namespace], user);
  const pod = await until('the pod', async () =>
    (await driver.api.list('v1', 'Pod', namespace)).find((each) => nameOf(each).startsWith(`${job}-`)),
  );

  const [accountFolder, volume] = [driver.tempFolder(), driver.tempFolder()];
  const rotate = async () => {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${pod.spec.serviceAccountName}/token`;
    writeFileSync(join(accountFolder, 'token'), (await driver.api.request('POST', path, { spec: {} })).status.token);
  };
  await rotate();
  writeFileSync(join(accountFolder, 'ca.crt'), driver.plane.ca);
  writeFileSync(join(accountFolder, 'namespace'), namespace);
  const [container] = pod.spec.containers;
  const backups = container.volumeMounts.find(({ name }) => name === 'backups');
  const terminationLog = driver.tempFile('');
  const variables = container.env.map(({ name, value }) => [
    name,
    value.replace(container.terminationMessagePath, terminationLog),
  ]);
  const command = [
    ...unpackImage(driver.tempFolder()),
    ...container.args.map((arg) => (backups ? arg.replace(backups.mountPath, volume) : arg)),
  ];

  async function runJob(ahead, { flags = [], intercept } = {}) {
    const proxy = await proxyAhead(driver, ahead, intercept);
    const result = await asInPod(driver, { accountFolder, url: proxy.url }, [...command, ...flags], {
      env: { HOME: '/nonexistent', ...Object.fromEntries(variables) },
    }).finally(proxy.close);
    // The log is both streams.
    expect(result.stdout + result.stderr).toMatch(/^\{.*\}\n$/);
    return { ...result, ...JSON.parse(result.stdout) };
  }

  /** Reports the container's end as a kubelet would. The real controller then ends the Job. */
  async function end(exitCode, reason = exitCode === 0 ? 'Completed' : 'Error') {
    const { api } = driver;
    await until('the pod to run', async () => (await api.get(pod)).status.phase === 'Running');
    const terminated = { exitCode, reason, message: readFileSync(terminationLog, 'utf8') };
    const { name, image } = container;
    const status = {
      phase: exitCode === 0 ? 'Succeeded' : 'Failed',
      conditions: [{ type: 'Ready', status: 'False' }],
      containerStatuses: [{ name, image, imageID: '', ready: false, restartCount: 0, state: { terminated } }],
    };
    await api.patch(pod, { status }, '/status');
    await until('the Job to end', async () => {
      const { conditions } = (await api.get(object('batch/v1', 'Job', namespace, job))).status;
      return conditions?.some(({ type }) => type === 'Complete' || type === 'Failed');
    });
  }

  async function may(verb, resource) {
    const review = await driver.api.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
      spec: { user: `system:serviceaccount:${namespace}:cfg-gc`, resourceAttributes: { namespace, verb, resource } },
    });
    return review.status.allowed;
  }
  return { job, pod, runJob, end, rotate, volume, may };
}
