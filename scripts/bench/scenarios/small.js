// One small namespace, where starting up is most of the time.
import assert from 'node:assert/strict';
import { plugin } from '../contenders.js';
import { fill, GARBAGE_PER_APP } from '../fill.js';
import { garbageIn } from '../garbage.js';
import { compare, timed } from '../measure.js';
import { report, time, timeOver } from '../report.js';

export async function small(driver) {
  await fill(driver.api, { namespaces: ['small'], apps: 3, valueBytes: 4096 });
  const { kubectl, json } = await compare(11, {
    kubectl: () => timed(driver, 'exec kubectl get cm -n small'),
    json: plugin(driver, '-n small --dry-run -o json'),
  });
  assert.equal(garbageIn(json).length, 3 * GARBAGE_PER_APP);
  report('A dry run of one small namespace', time(json), timeOver(json, kubectl, '`kubectl get cm`'));
}
