// The same deletes in many namespaces and in one, each in a cluster of its own.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { deployment, family, range } from '../../../harness/objects.ts';
import { onEmptyCluster } from '../clusters.js';
import { plugin } from '../contenders.js';
import { createNamespaces, namespaceNames, recreate } from '../fill.js';
import { deletedIn, idsOf } from '../garbage.js';
import { compare, report } from '../measure.js';
import { scaled } from '../scale.js';

const APPS = scaled(1000);

/** Deals out the apps, each with one ConfigMap to delete, and gives the runs that delete them. */
async function pruningAcross(driver, namespaces) {
  const apps = range(1, APPS).map((number) => {
    const namespace = namespaces[number % namespaces.length];
    const members = family('ConfigMap', namespace, `app${number}-config`, 2);
    return { members, workload: deployment(namespace, `app${number}`, members.slice(-1)) };
  });
  const families = apps.map(({ members }) => members);
  await createNamespaces(driver.api, namespaces);
  await pMap(apps, ({ workload }) => driver.api.create(workload), { concurrency: 24 });
  return (flags) => async () => {
    for (const backup of await driver.api.list('v1', 'Secret')) await driver.api.remove(backup);
    await recreate(driver.api, families);
    // The server is still busy with what was just written.
    await sleep(2000);
    const result = await plugin(driver, `-A --yes --settle 0 -o json ${flags}`)();
    assert.deepEqual(deletedIn(result), idsOf(families.map(([oldest]) => oldest)));
    return result;
  };
}

export async function spread(driver) {
  const { one, many, oneInCluster, manyInCluster } = await onEmptyCluster(async (other) => {
    const inOne = await pruningAcross(other, ['one']);
    const inMany = await pruningAcross(driver, namespaceNames(1, APPS));
    return compare(3, {
      one: inOne(''),
      many: inMany(''),
      oneInCluster: inOne('--backup-in-cluster'),
      manyInCluster: inMany('--backup-in-cluster'),
    });
  });
  report(`${APPS} deletes in one namespace`, one.seconds, 's');
  report('  with --backup-in-cluster, over that with a folder', oneInCluster.seconds / one.seconds, 'x', 1.5);
  report(`the same in ${APPS} namespaces, over that`, many.seconds / one.seconds, 'x', 2);
  report('  with --backup-in-cluster, over that with a folder', manyInCluster.seconds / many.seconds, 'x', 1.5);
}
