// Ten times the objects, to show that the time per object does not grow.
import assert from 'node:assert/strict';
import { plugin } from '../contenders.js';
import { fillAlike, GARBAGE_PER_APP, namespaceNames } from '../fill.js';
import { deletedIn, garbageIn } from '../garbage.js';
import { compare } from '../measure.js';
import { amount, memory, report, time, times } from '../report.js';
import { scaled } from '../scale.js';

export async function tenfold(driver) {
  const measure = async (first, last, rounds) => {
    await fillAlike(driver, { namespaces: namespaceNames(first, last), valueBytes: 32, podsPerApp: 2.5 });
    const { json } = await compare(rounds, { json: plugin(driver, '-A --dry-run -o json') });
    assert.equal(garbageIn(json).length, last * 10 * GARBAGE_PER_APP);
    return json;
  };
  const namespaces = scaled(200) * 10;
  const tenth = await measure(1, namespaces / 10, 3);
  const whole = await measure(namespaces / 10 + 1, namespaces, 1);
  const real = await plugin(driver, "-A --yes --settle 0 --family '*-ns0001-config' -o json")();
  assert.equal(deletedIn(real).length, 10 * GARBAGE_PER_APP);
  report(
    `A dry run of ${amount(namespaces * 100)} small ConfigMaps, ${amount(namespaces * 60)} Deployments and ReplicaSets, and ${amount(namespaces * 25)} Pods`,
    time(whole),
    times(whole.seconds / tenth.seconds, 'a tenth of that cluster', 12),
    memory(whole, 512),
  );
  report(`A real run that deletes ${10 * GARBAGE_PER_APP} of them`, time(real), memory(real, 512));
}
