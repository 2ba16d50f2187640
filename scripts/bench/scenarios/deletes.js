// A whole run against kubectl deleting the same objects, and the default backups against a folder alone.
import assert from 'node:assert/strict';
import { object } from '../../../harness/objects.ts';
import { plugin } from '../contenders.js';
import { rememberConfigMaps } from '../etcd.js';
import { fill, GARBAGE_PER_APP } from '../fill.js';
import { deletedIn, idsOf } from '../garbage.js';
import { compare, timed } from '../measure.js';
import { amount, report, time, timeOver } from '../report.js';
import { scaled } from '../scale.js';

export async function deletes(driver) {
  const apps = await fill(driver.api, { namespaces: ['deletes'], apps: scaled(400), valueBytes: 4096 });
  const garbage = apps.flatMap(({ members }) => members.slice(0, GARBAGE_PER_APP));
  const list = driver.tempFile(JSON.stringify(object('v1', 'List', undefined, undefined, { items: garbage })));
  const undo = await rememberConfigMaps(driver);
  const undone = (measure) => () => measure().finally(undo);

  const { kubectl, folder, both } = await compare(3, {
    kubectl: undone(() => timed(driver, `kubectl delete --wait=false -f ${list}`)),
    folder: undone(plugin(driver, '-n deletes --yes --settle 0 -o json --backup-in-cluster=false')),
    both: undone(plugin(driver, '-n deletes --yes --settle 0 -o json')),
  });
  for (const run of [folder, both]) assert.deepEqual(deletedIn(run), idsOf(garbage));
  report(
    `A real run that deletes ${amount(garbage.length)} ConfigMaps of 4 KB in one namespace`,
    time(both),
    timeOver(both, kubectl, '`kubectl delete --wait=false`'),
    timeOver(both, folder, 'a run with a backup in a folder alone', 1.25),
  );
}
