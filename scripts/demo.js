// npm run demo: rolls an app out on a throwaway control plane, prunes, rolls back, renames a generator, restores,
// and shows the status.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyOf, kustomizeApp } from '../harness/kustomize-app.js';
import { nameOf, range } from '../harness/objects.ts';
import { succeed } from '../harness/processes.js';
import { findPrograms, howToGet, ROOT } from '../harness/programs.js';
import { withControlPlane } from '../harness/with-control-plane.js';

const say = (text) => console.log(`\n# ${text}`);

function edit(folder, pattern, replacement) {
  for (const path of readdirSync(folder).map((file) => join(folder, file)))
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(pattern, replacement));
}

async function live(driver) {
  const options = { limit: 2, labels: {}, secrets: true };
  const app = kustomizeApp(driver, await driver.namespace('shop'), { web: 'Deployment' }, options);
  const show = (line) => {
    console.log(`$ kubectl ${line}`);
    const { TERM, NO_COLOR } = process.env;
    return succeed(
      driver.start('kubectl', line.split(' '), {
        cwd: app.folder,
        stdio: ['ignore', 'inherit', 'inherit'],
        env: { TERM, NO_COLOR },
      }),
    );
  };

  say('Rolling out five versions of a ConfigMap and a Secret with kubectl apply -k. revisionHistoryLimit is 2.');
  await app.rollOut(1);
  const [firstSecret] = await driver.api.list('v1', 'Secret', 'shop');
  for (const version of range(2, 5)) await app.rollOut(version);

  say(
    'The same kustomization says what can go. These are seconds old, so the default --min-age of 1h is switched off.',
  );
  await show('cfg-gc -k . --min-age 0 --dry-run');
  say('Delete them, with a backup in the namespace. It then waits five seconds, and puts back what is needed again.');
  await show('cfg-gc -k . --min-age 0 --yes -o name');

  say('The oldest rollback still works.');
  const [oldest] = await historyOf(driver.api, app.workloads[0]);
  await show(`rollout undo -n shop deployment/web --to-revision ${oldest.number}`);
  await app.settled();
  await show('rollout status -n shop deployment/web');
  await show('cfg-gc check -n shop');

  say('Renaming the generator web-config to web-settings, and rolling out until no rollback needs the old name.');
  edit(app.folder, 'web-config', 'web-settings');
  for (const version of range(6, 8)) {
    edit(app.folder, /VERSION=\d+/g, `VERSION=${version}`);
    await driver.kubectl(['apply', '-k', app.folder]);
    await app.settled();
  }
  say('The build no longer has web-config. --all says that it is all there is in this namespace, so that can go too.');
  await show('cfg-gc -k . --min-age 0 --delete-retired --all --yes');

  say(
    'Somebody needs the very first Secret after all. Its backup is in the cluster, so this takes no file and no key.',
  );
  await show('cfg-gc restore --list -n shop');
  await show(`cfg-gc restore -n shop secret/${nameOf(firstSecret)} --yes`);
  await show(`get -n shop secret/${nameOf(firstSecret)}`);

  say('What is left, what was deleted, and whether anything is wrong. A nightly CronJob would be listed here too.');
  await show('cfg-gc status -A');
}

if (findPrograms('kubernetes')) {
  say('Starting etcd, kube-apiserver and kube-controller-manager on loopback. Your kubeconfig is not used.');
  await withControlPlane({}, live);
  say('The control plane is gone again.');
} else {
  say(`No control plane can be had, so this previews a saved snapshot. For the live demo, ${howToGet('kubernetes')}.`);
  const args = ['-f', 'examples/shop.yaml', '--min-age', '0'];
  console.log(`$ kubectl cfg-gc ${args.join(' ')}`);
  process.exitCode = spawnSync(process.execPath, ['plugin/kubectl-cfg_gc', ...args], {
    cwd: ROOT,
    stdio: 'inherit',
  }).status;
}
