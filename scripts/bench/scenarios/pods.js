// A large cluster, and one with as many Pods as Kubernetes supports: what a real run costs over its dry run.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import pMap from 'p-map';
import { range } from '../../../harness/objects.ts';
import { ROOT } from '../../../harness/programs.js';
import { plugin } from '../contenders.js';
import { copyPod } from '../etcd.js';
import { fill, GARBAGE_PER_APP, namespaceNames } from '../fill.js';
import { deletedIn, garbageIn, idsOf } from '../garbage.js';
import { compare } from '../measure.js';
import { amount, memory, report, time, timeOver } from '../report.js';
import { createRunningPod } from '../running-pod.js';
import { scaled } from '../scale.js';

const PODS_PER_APP = 100;

/** One Pod still runs on the app's oldest ConfigMap, so a run that misses a Pod deletes too much. */
async function addPods(driver, { namespace, name, members }) {
  const suffix = (number) => String(number).padStart(5, 'x');
  await createRunningPod(driver.api, { namespace, app: name, suffix: suffix(1), uses: members[0] });
  const pod = await createRunningPod(driver.api, { namespace, app: name, suffix: suffix(2), uses: members.at(-1) });
  const names = range(3, PODS_PER_APP).map((number) => pod.metadata.generateName + suffix(number));
  await copyPod(driver, pod, names);
}

const garbageOf = (apps) => idsOf(apps.flatMap(({ members }) => members.slice(1, GARBAGE_PER_APP)));

/** A namespace has 1,000 Pods. */
async function fillWithPods(driver, namespaces) {
  const apps = await fill(driver.api, { namespaces: namespaceNames(1, scaled(namespaces)), valueBytes: 32 });
  await pMap(apps, (app) => addPods(driver, app), { concurrency: 4 });
  const { items, metadata } = await driver.api.request('GET', '/api/v1/pods?limit=1');
  const total = apps.length * PODS_PER_APP;
  assert.equal(metadata.remainingItemCount, total - 1);
  return { apps, description: `${amount(total)} Pods of ${Math.round(JSON.stringify(items[0]).length / 1000)} KB` };
}

export async function pods(driver) {
  const { apps, description } = await fillWithPods(driver, 20);
  const twentieth = apps.filter(({ namespace }) => namespace === apps[0].namespace);
  const selection = `-A --family ${twentieth.map(({ name }) => `${name}-config`).join(',')} -o json`;
  const { dry, real } = await compare(1, {
    dry: plugin(driver, `${selection} --dry-run`),
    real: plugin(driver, `${selection} --yes --settle 0`),
  });
  assert.deepEqual(garbageIn(dry), garbageOf(twentieth));
  assert.deepEqual(deletedIn(real), garbageOf(twentieth));
  report(`A dry run among ${description}`, time(dry), memory(dry));
  report(
    'A real run that deletes in a twentieth of the namespaces',
    timeOver(real, dry, 'the dry run', 2.5),
    memory(real, 512),
  );
}

/** The CronJob's arguments for a whole cluster, but with time enough to find out how much it needs. */
function cronJobFlags(backupDir) {
  const { spec } = load(readFileSync(join(ROOT, 'deploy/namespace/cronjob.yaml'), 'utf8'));
  const { args } = spec.jobTemplate.spec.template.spec.containers[0];
  const kept = args.filter((arg) => !/^--(dry-run|skip-other-namespaces|backup-dir|timeout)/.test(arg));
  return `${kept.join(' ')} -A --backup-dir=${backupDir} --timeout=2h`;
}

export async function mostPods(driver) {
  const { apps, description } = await fillWithPods(driver, 150);
  const flags = cronJobFlags(driver.tempFolder());
  const { dry } = await compare(1, { dry: plugin(driver, `${flags} --dry-run`) });
  assert.deepEqual(garbageIn(dry), garbageOf(apps));
  report(`A dry run among ${description}, with the CronJob's flags`, time(dry), memory(dry));
  const real = await plugin(driver, `${flags} --yes`)();
  assert.deepEqual(deletedIn(real), garbageOf(apps));
  report(
    'A real run that deletes in every namespace',
    time(real),
    timeOver(real, dry, 'the dry run'),
    memory(real, 512),
  );
}
