// A large cluster, and one with as many Pods as Kubernetes supports: what a real run costs over its dry run.
// CFG_GC_BENCH_PODS=20000 or 150000 measures that size alone.
import assert from 'node:assert/strict';
import pMap from 'p-map';
import { range } from '../../../harness/objects.ts';
import { curl, pagesOf, plugin } from '../contenders.js';
import { fill, GARBAGE_PER_APP, namespaceNames } from '../fill.js';
import { deletedIn, garbageIn, idsOf } from '../garbage.js';
import { compare, mebibytes, report } from '../measure.js';
import { createRunningPod } from '../running-pod.js';
import { scaled } from '../scale.js';

const PODS_PER_APP = 100;
/** At full scale a namespace has 1,000 Pods. A read of the larger size takes minutes, so it gets one round. */
const SIZES = [
  { name: '20000', namespaces: 20, rounds: 3, hasFloor: true },
  { name: '150000', namespaces: 150, rounds: 1, hasWideRun: true },
];
const REAL = '--yes --settle 0';

/** One Pod still runs on the app's oldest ConfigMap, so a run that misses a Pod deletes too much. */
async function addPods({ api, copyPod }, { namespace, name, members }) {
  const suffix = (number) => String(number).padStart(5, 'x');
  await createRunningPod(api, { namespace, app: name, suffix: suffix(1), uses: members[0] });
  const pod = await createRunningPod(api, { namespace, app: name, suffix: suffix(2), uses: members.at(-1) });
  const names = range(3, PODS_PER_APP).map((number) => pod.metadata.generateName + suffix(number));
  await copyPod(pod, names);
}

const garbageOf = (apps) => idsOf(apps.flatMap(({ members }) => members.slice(1, GARBAGE_PER_APP)));

/** A run reads all namespaces, and finds garbage only in these apps. */
async function runAmong(driver, apps, flags, foundIn) {
  const families = apps.map(({ name }) => `${name}-config`).join(',');
  const result = await plugin(driver, `-A --family ${families} ${flags} -o json`)();
  assert.deepEqual(foundIn(result), garbageOf(apps));
  return result;
}

/** `untouched` has the apps of each namespace that still has its garbage. Each round takes some of them. */
async function measure(driver, { namespaces, rounds, hasFloor }, untouched) {
  const { items, metadata } = await driver.api.request('GET', '/api/v1/pods?limit=1');
  const total = namespaces * scaled(10) * PODS_PER_APP;
  assert.equal(metadata.remainingItemCount, total - 1);

  const twentieth = Math.ceil(namespaces / 20);
  const pages = hasFloor && (await pagesOf(driver.api, '/api/v1/pods'));
  const { floor } = pages ? await compare(1, { floor: curl(driver, pages) }) : {};
  const { dry, real } = await compare(rounds, {
    dry: () => runAmong(driver, untouched.slice(0, twentieth).flat(), '--dry-run', garbageIn),
    real: () => runAmong(driver, untouched.splice(0, twentieth).flat(), REAL, deletedIn),
  });
  report(
    `a dry run among ${total} Pods of ${(JSON.stringify(items[0]).length / 1000).toFixed(1)} KB`,
    dry.seconds,
    's',
  );
  if (floor) report('  over curl of the Pods', dry.seconds / floor.seconds, 'x');
  report(`  a real run in ${twentieth} of ${namespaces} namespaces, over that`, real.seconds / dry.seconds, 'x', 1.5);
  report('  its peak memory', mebibytes(real), 'MiB', 512);
}

/** The most memory is needed where every re-check has to read nearly all the Pods. */
async function measureWideRun(driver, untouched) {
  const real = await plugin(driver, `-A ${REAL} -o json`)();
  assert.deepEqual(deletedIn(real), garbageOf(untouched.flat()));
  report(`  a real run in the other ${untouched.length} namespaces`, real.seconds, 's');
  report('  its peak memory', mebibytes(real), 'MiB', 512);
}

export async function pods(driver) {
  const chosen = process.env.CFG_GC_BENCH_PODS;
  const sizes = SIZES.filter(({ name }) => !chosen || name === chosen);
  if (sizes.length === 0) throw new Error('CFG_GC_BENCH_PODS must be 20000 or 150000');

  const untouched = [];
  let filled = 0;
  for (const size of sizes) {
    const namespaces = namespaceNames(filled + 1, size.namespaces);
    const apps = await fill(driver.api, { namespaces, apps: scaled(10), valueBytes: 32 });
    await pMap(apps, (app) => addPods(driver, app), { concurrency: 4 });
    untouched.push(...namespaces.map((name) => apps.filter(({ namespace }) => namespace === name)));
    filled = size.namespaces;
    await measure(driver, size, untouched);
    if (size.hasWideRun) await measureWideRun(driver, untouched);
  }
}
