// Helm's history is most of the bytes, and has to be unpacked to be searched.
import assert from 'node:assert/strict';
import { deployment, family } from '../../../harness/objects.ts';
import { baselinePlugin, curl, plugin } from '../contenders.js';
import { createNamespaces, namespaceNames } from '../fill.js';
import { deletedIn, garbageIn, idsOf } from '../garbage.js';
import { releaseSecrets } from '../helm-release.js';
import { compare } from '../measure.js';
import { memory, report, timeOver } from '../report.js';
import { scaled } from '../scale.js';

const REVISIONS = 10;
/** Members of each family that are older than Helm's history. Only that history keeps the other old ones. */
const FORGOTTEN = 5;

export async function helm(driver) {
  const { api } = driver;
  const namespaces = namespaceNames(1, scaled(20));
  const families = namespaces.map((name) => family('ConfigMap', name, `${name}-config`, FORGOTTEN + REVISIONS));
  const garbage = idsOf(families.flatMap((members) => members.slice(0, FORGOTTEN)));
  await createNamespaces(api, namespaces);
  let stored = 0;
  for (const [index, namespace] of namespaces.entries()) {
    const named = families[index].slice(FORGOTTEN);
    await api.createAll(families[index]);
    await api.create(deployment(namespace, 'app', named.slice(-1)));
    const releases = await api.createAll(releaseSecrets(namespace, 'app', named, 490_000));
    for (const { data } of releases) stored += Buffer.byteLength(data.release, 'base64');
  }

  const { floor, dry, baseline } = await compare(3, {
    floor: curl(driver, ['/api/v1/secrets']),
    dry: plugin(driver, '-A --dry-run -o json'),
    baseline: baselinePlugin(driver, '-A --dry-run -o json'),
  });
  const real = await plugin(driver, '-A --yes --settle 0 -o json')();
  assert.deepEqual(garbageIn(dry), garbage);
  if (baseline) assert.deepEqual(garbageIn(baseline), garbage);
  assert.deepEqual(deletedIn(real), garbage);

  const releases = namespaces.length * REVISIONS;
  report(
    `A dry run with ${releases} Helm releases of ${Math.round(stored / releases / 10_000) * 10} KB`,
    timeOver(dry, floor, 'curl of the Secrets'),
    baseline && timeOver(dry, baseline, 'the last release', 1),
    memory(dry),
  );
  report('A real run', timeOver(real, floor, 'curl of the Secrets'), memory(real, 512));
}
