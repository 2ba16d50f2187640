// One delete in each of many namespaces, each of which gets a backup of its own.
import assert from 'node:assert/strict';
import pMap from 'p-map';
import { deployment, family } from '../../../harness/objects.ts';
import { plugin } from '../contenders.js';
import { rememberConfigMaps } from '../etcd.js';
import { createNamespaces, namespaceNames } from '../fill.js';
import { deletedIn, idsOf } from '../garbage.js';
import { compare } from '../measure.js';
import { amount, report, time, timeOver } from '../report.js';
import { scaled } from '../scale.js';

export async function spread(driver) {
  const namespaces = namespaceNames(1, scaled(1000));
  await createNamespaces(driver.api, namespaces);
  const addApp = async (namespace) => {
    const [old, current] = family('ConfigMap', namespace, `${namespace}-config`, 2);
    await driver.api.createAll([old, current, deployment(namespace, 'app', [current])]);
    return old;
  };
  const garbage = await pMap(namespaces, addApp, { concurrency: 24 });
  const undo = await rememberConfigMaps(driver);
  const pruning = (flags) => () => plugin(driver, `-A --yes --settle 0 -o json ${flags}`)().finally(undo);

  const { folder, both } = await compare(3, { folder: pruning('--backup-in-cluster=false'), both: pruning('') });
  for (const run of [folder, both]) assert.deepEqual(deletedIn(run), idsOf(garbage));
  report(
    `A real run that deletes one ConfigMap in each of ${amount(namespaces.length)} namespaces`,
    time(both),
    timeOver(both, folder, 'a run with a backup in a folder alone', 2),
  );
}
