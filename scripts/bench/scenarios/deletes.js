// A whole run against kubectl deleting the same objects.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { plugin, THREE_LISTS } from '../contenders.js';
import { fill, GARBAGE_PER_APP, namespaceNames } from '../fill.js';
import { garbageIn } from '../garbage.js';
import { compare, report, timed } from '../measure.js';
import { scaled } from '../scale.js';

export async function deletes(driver) {
  const apps = 40 * scaled(10);
  const total = apps * GARBAGE_PER_APP;
  let count = 0;
  const afterFilling = (spread, remove) => async () => {
    const namespaces = namespaceNames(count + 1, (count += spread));
    await fill(driver.api, { namespaces, apps: apps / spread, valueBytes: 4096 });
    const scope = spread === 1 ? `-n ${namespaces[0]}` : '-A';
    const garbage = garbageIn(await plugin(driver, `${scope} --dry-run -o json`)());
    assert.equal(garbage.length, total);
    await sleep(2000);
    const result = await remove(
      scope,
      garbage.map((id) => id.split('/')),
    );
    assert.deepEqual(garbageIn(await plugin(driver, `${scope} --dry-run -o json`)()), []);
    for (const namespace of namespaces) {
      for (const path of [...THREE_LISTS, '/api/v1/secrets'])
        await driver.api.request('DELETE', path.replace(/\w+$/, `namespaces/${namespace}/$&`));
    }
    return result;
  };
  const withKubectl = (_, garbage) => {
    const items = garbage.map(([namespace, name]) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace, name },
    }));
    return timed(
      driver,
      `kubectl delete --wait=false -f ${driver.tempFile(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))}`,
    );
  };
  const withPlugin = (flags) => (scope) => plugin(driver, `${scope} --yes --settle 0 ${flags}`)();
  for (const spread of [1, 40]) {
    const { kubectl, ours, inCluster } = await compare(3, {
      kubectl: afterFilling(spread, withKubectl),
      ours: afterFilling(spread, withPlugin('')),
      inCluster: afterFilling(spread, withPlugin('--backup-in-cluster')),
    });
    report(`kubectl delete of ${total} in ${spread} namespace(s)`, kubectl.seconds, 's');
    report('  a whole run with backup and re-check, over that', ours.seconds / kubectl.seconds, 'x', 1);
    report('  with --backup-in-cluster, over that with a folder', inCluster.seconds / ours.seconds, 'x', 1.5);
  }
}
