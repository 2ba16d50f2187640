// Large Secrets, which a run without a backup must hold in memory to be able to put them back.
import assert from 'node:assert/strict';
import pMap from 'p-map';
import { deployment, family, range } from '../../../harness/objects.ts';
import { curl, plugin } from '../contenders.js';
import { createNamespaces, randomText } from '../fill.js';
import { deletedIn, idsOf } from '../garbage.js';
import { compare } from '../measure.js';
import { memory, report, time, timeOver } from '../report.js';
import { scaled } from '../scale.js';

/** A namespace's backups hold 32 MiB, which is room for the garbage of this many apps. */
const APPS_PER_NAMESPACE = 4;

export async function secrets(driver) {
  const garbage = await fillWithSecrets(driver.api, 40, () => 'secrets');
  const { floor, real } = await compare(1, {
    floor: curl(driver, ['/api/v1/secrets']),
    real: plugin(driver, '-A --yes --settle 0 --no-backup -o json'),
  });
  assert.deepEqual(deletedIn(real), garbage);
  report(
    `A real run with \`--no-backup\` that deletes ${garbage.length} Secrets of 700 KB`,
    timeOver(real, floor, 'curl'),
    memory(real, 256),
  );

  await driver.api.request('DELETE', '/api/v1/namespaces/secrets/secrets');
  const spread = await fillWithSecrets(driver.api, 12, (number) => `secrets${Math.ceil(number / APPS_PER_NAMESPACE)}`);
  const { inCluster } = await compare(1, {
    inCluster: plugin(driver, '-A --yes --settle 0 -o json'),
  });
  assert.deepEqual(deletedIn(inCluster), spread);
  report(
    `A real run with the default backups that deletes ${spread.length} of them`,
    time(inCluster),
    memory(inCluster, 400),
  );
}

/** Gives the garbage. */
async function fillWithSecrets(api, apps, namespaceOf) {
  const numbers = range(1, scaled(apps));
  await createNamespaces(api, new Set(numbers.map(namespaceOf)));
  const addApp = async (number) => {
    const members = family('Secret', namespaceOf(number), `app${number}-keys`, 11);
    for (const member of members) await api.create({ ...member, stringData: { key: randomText(700_000) } });
    await api.create(deployment(namespaceOf(number), `app${number}`, members.slice(-1)));
    return members.slice(0, -1);
  };
  return idsOf((await pMap(numbers, addApp, { concurrency: 4 })).flat());
}
