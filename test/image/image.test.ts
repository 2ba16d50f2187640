// npm run test:image: builds deploy/Dockerfile on a stand-in base image, and prunes from the result as a pod would.
import { chmodSync, chownSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { named, NOW } from '../../harness/driver.js';
import { namesOf } from '../../harness/objects.ts';
import { run, succeed } from '../../harness/processes.js';
import { onPath, ROOT } from '../../harness/programs.js';
import { cluster } from '../support/cluster.ts';
import { sceneWithGarbage } from '../support/scenes.ts';
import { commitStandInBase, npmSetting } from './stand-in-base.ts';

const DOCKERFILE = join(ROOT, 'deploy/Dockerfile');
const IMAGE = 'localhost/kubectl-cfg-gc';

let buildah;
let container;
let entryPoint;

beforeAll(async () => {
  // Whoever asks for this test wants its answer, so it fails where the others would skip.
  if (!cluster.plane || !onPath('buildah') || process.getuid?.() !== 0)
    throw new Error('this test needs Linux, root, buildah and a control plane');

  // A store of its own, so that the stand-in never takes the place of the user's real base image.
  const store = ['--root', cluster.tempFolder(), '--runroot', cluster.tempFolder(), '--storage-driver=vfs'];
  const env = { ...process.env, BUILDAH_ISOLATION: 'chroot' };
  buildah = async (...args) => (await succeed(run('buildah', [...store, ...args], { env }))).trim();

  const [, base] = /^FROM (\S+)$/m.exec(readFileSync(DOCKERFILE, 'utf8'));
  await commitStandInBase(buildah, cluster.tempFolder(), `docker.io/library/${base}`);
  await buildah(
    'build',
    '--pull-never',
    `--file=${DOCKERFILE}`,
    `--ignorefile=${DOCKERFILE}.dockerignore`,
    `--volume=${npmSetting('cache')}:/root/.npm`,
    `--tag=${IMAGE}`,
    ROOT,
  );
  entryPoint = JSON.parse(await buildah('inspect', '--type=image', IMAGE)).OCIv1.config.Entrypoint;
  container = await buildah('from', '--pull-never', IMAGE);
}, 600_000);

function accountFolder(namespace) {
  const folder = cluster.tempFolder();
  chmodSync(folder, 0o755);
  for (const [file, content] of Object.entries({ token: 'admin-token', 'ca.crt': cluster.plane.ca, namespace }))
    writeFileSync(join(folder, file), content);
  return folder;
}

/** As a kubelet hands a volume to a pod with an fsGroup. */
function volumeFor(group) {
  const folder = cluster.tempFolder();
  chownSync(folder, 0, group);
  chmodSync(folder, 0o2770);
  return folder;
}

test.for([
  ['its own user', { uid: 65532, group: 65532, flags: [] }],
  ['an arbitrary uid, as on OpenShift', { uid: 1000650000, group: 0, flags: ['--user=1000650000:0'] }],
])('the image prunes as %s, and its backup restores', async ([, { uid, group, flags }]) => {
  const scene = await sceneWithGarbage(cluster, { kinds: ['ConfigMap'] });
  const volume = volumeFor(group);
  const { hostname, port } = new URL(cluster.plane.url);
  const log = await buildah(
    'run',
    ...flags,
    `--env=KUBERNETES_SERVICE_HOST=${hostname}`,
    `--env=KUBERNETES_SERVICE_PORT=${port}`,
    `--volume=${accountFolder(scene.namespace)}:/var/run/secrets/kubernetes.io/serviceaccount:ro`,
    `--volume=${volume}:/backups`,
    container,
    '--',
    ...entryPoint,
    ...NOW,
    '--backup-dir=/backups',
    '--output=json',
  );
  expect(named(JSON.parse(log), 'deleted')).toEqual(namesOf(scene.garbage));
  expect(await scene.existing()).toEqual(namesOf(scene.used));

  const backup = join(volume, readdirSync(volume)[0]);
  expect(statSync(backup).uid).toBe(uid);
  await cluster.kubectl(['cfg-gc', 'restore', backup, '--yes']);
  expect(await scene.existing()).toEqual(scene.all);
});
