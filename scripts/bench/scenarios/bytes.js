// Ten times the bytes to delete, to show that a run does not read the cluster again for each part of them.
import assert from 'node:assert/strict';
import pMap from 'p-map';
import { deployment, family } from '../../../harness/objects.ts';
import { onEmptyCluster } from '../clusters.js';
import { plugin } from '../contenders.js';
import { createNamespaces, namespaceNames, randomText } from '../fill.js';
import { deletedIn, idsOf } from '../garbage.js';
import { memory, received, report, time, times } from '../report.js';
import { scaled } from '../scale.js';
import { startSlowLink } from '../slow-link.js';

async function fillAndPrune(driver, namespaces) {
  const { api } = driver;
  await createNamespaces(api, namespaces);
  const addApp = async (namespace) => {
    const members = family('ConfigMap', namespace, `${namespace}-config`, 11);
    for (const member of members) await api.create({ ...member, data: { key: randomText(200_000) } });
    await api.create(deployment(namespace, 'app', members.slice(-1)));
    return members.slice(0, -1);
  };
  const garbage = (await pMap(namespaces, addApp, { concurrency: 8 })).flat();
  // This link only counts.
  const link = await startSlowLink(driver, { roundTripMs: 0, megabits: 1e6 });
  const run = await link.counting(plugin(driver, '-A --yes --settle 0 -o json', link.pluginOptions)).finally(link.stop);
  assert.deepEqual(deletedIn(run), idsOf(garbage));
  assert.ok(run.receivedBytes > garbage.length * 200_000);
  return run;
}

export async function bytes(driver) {
  const namespaces = scaled(25) * 10;
  const tenth = await onEmptyCluster((other) => fillAndPrune(other, namespaceNames(1, namespaces / 10)));
  const whole = await fillAndPrune(driver, namespaceNames(1, namespaces));
  report(
    `A real run that deletes ten ConfigMaps of 200 KB in each of ${namespaces} namespaces`,
    time(whole),
    received(whole),
    times(whole.receivedBytes / tenth.receivedBytes, 'the bytes for a tenth of them', 12),
    memory(whole, 300),
  );
}
