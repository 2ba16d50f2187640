// Ten times the objects, to show that the time per object does not grow.
import assert from 'node:assert/strict';
import { curl, plugin, THREE_LISTS } from '../contenders.js';
import { fill, GARBAGE_PER_APP, namespaceNames } from '../fill.js';
import { deletedIn, garbageIn } from '../garbage.js';
import { compare, mebibytes, report } from '../measure.js';
import { scaled } from '../scale.js';

const OBJECTS_PER_NAMESPACE = 185;

export async function tenfold(driver) {
  const measure = async (first, last) => {
    await fill(driver.api, { namespaces: namespaceNames(first, last), valueBytes: 32, podsPerApp: 2.5 });
    const floor = curl(driver, [...THREE_LISTS, '/api/v1/pods']);
    const { json, ...baseline } = await compare(3, {
      json: plugin(driver, '-A --dry-run -o json'),
      floor,
    });
    assert.equal(garbageIn(json).length, last * 10 * GARBAGE_PER_APP);
    return { ...json, floor: baseline.floor.seconds };
  };
  const namespaces = scaled(200);
  const tenth = await measure(1, namespaces);
  const whole = await measure(namespaces + 1, namespaces * 10);
  const real = await plugin(driver, "-A --yes --settle 0 --family '*-ns1-config' -o json")();
  assert.equal(deletedIn(real).length, 10 * GARBAGE_PER_APP);
  report(`${namespaces * OBJECTS_PER_NAMESPACE} objects`, tenth.seconds, 's');
  report(`${namespaces * 10 * OBJECTS_PER_NAMESPACE} objects`, whole.seconds, 's');
  report('time per object, over that of a tenth', whole.seconds / tenth.seconds / 10, 'x', 1.2);
  report('  the same for curl of the four lists', whole.floor / tenth.floor / 10, 'x');
  report('  peak memory', whole.megabytes, 'MB', 512);
  report('  peak memory of a real run', mebibytes(real), 'MiB', 512);
}
