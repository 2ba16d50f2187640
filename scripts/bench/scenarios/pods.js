// As many Pods as Kubernetes supports in one cluster, against the CronJob's memory limit.
import assert from 'node:assert/strict';
import pMap from 'p-map';
import { range } from '../../../harness/objects.ts';
import { curl, pagesOf, plugin } from '../contenders.js';
import { fill, GARBAGE_PER_APP, namespaceNames } from '../fill.js';
import { deletedIn, idsOf } from '../garbage.js';
import { compare, mebibytes, report } from '../measure.js';
import { createRunningPod } from '../running-pod.js';
import { scaled } from '../scale.js';

const PODS_PER_APP = 100;

/** One Pod still runs on the app's oldest ConfigMap, so a run that misses a Pod deletes too much. */
async function addPods({ api, copyPod }, { namespace, name, members }) {
  const suffix = (number) => String(number).padStart(5, 'x');
  await createRunningPod(api, { namespace, app: name, suffix: suffix(1), uses: members[0] });
  const pod = await createRunningPod(api, { namespace, app: name, suffix: suffix(2), uses: members.at(-1) });
  const names = range(3, PODS_PER_APP).map((number) => pod.metadata.generateName + suffix(number));
  await copyPod(pod, names);
}

export async function pods(driver) {
  const apps = await fill(driver.api, { namespaces: namespaceNames(1, scaled(150)), valueBytes: 32 });
  await pMap(apps, (app) => addPods(driver, app), { concurrency: 4 });
  const total = apps.length * PODS_PER_APP;
  const { items, metadata } = await driver.api.request('GET', '/api/v1/pods?limit=1');
  assert.equal(metadata.remainingItemCount, total - 1);

  const { floor, real } = await compare(1, {
    floor: async () => curl(driver, await pagesOf(driver.api, '/api/v1/pods'))(),
    real: plugin(driver, '-A --yes --settle 0 -o json'),
  });
  assert.deepEqual(deletedIn(real), idsOf(apps.flatMap(({ members }) => members.slice(1, GARBAGE_PER_APP))));
  report(
    `floor: curl of ${total} Pods of ${(JSON.stringify(items[0]).length / 1000).toFixed(1)} KB`,
    floor.seconds,
    's',
  );
  report('a real run, over the floor', real.seconds / floor.seconds, 'x');
  report('  peak memory', mebibytes(real), 'MiB', 512);
}
