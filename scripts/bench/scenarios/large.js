// ConfigMaps of the largest size, where memory must not follow the bytes.
import assert from 'node:assert/strict';
import { curl, plugin, THREE_LISTS } from '../contenders.js';
import { fill, GARBAGE_PER_APP } from '../fill.js';
import { deletedIn, garbageIn } from '../garbage.js';
import { compare } from '../measure.js';
import { memory, report, timeOver } from '../report.js';
import { scaled } from '../scale.js';

export async function large(driver) {
  const apps = scaled(60);
  await fill(driver.api, { namespaces: ['large'], apps, valueBytes: 2 ** 20 - 16 });
  const { floor, json } = await compare(1, {
    floor: curl(driver, THREE_LISTS),
    json: plugin(driver, '-A --dry-run -o json'),
  });
  const real = await plugin(driver, '-A --yes --settle 0 --backup-in-cluster=false -o json')();
  assert.equal(garbageIn(json).length, apps * GARBAGE_PER_APP);
  assert.deepEqual(deletedIn(real), garbageIn(json));
  report(`A dry run of ${apps * 10} ConfigMaps of 1 MiB`, timeOver(json, floor, 'curl'), memory(json, 380));
  report('A real run that deletes half of them, with a backup in a folder', memory(real, 380));
}
