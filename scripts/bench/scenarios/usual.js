// Many namespaces of small ConfigMaps, over loopback.
import assert from 'node:assert/strict';
import { USUAL, USUAL_GARBAGE } from '../clusters.js';
import { baselinePlugin, curl, plugin, status, THREE_LISTS } from '../contenders.js';
import { garbageIn } from '../garbage.js';
import { compare, timed } from '../measure.js';
import { amount, memory, report, time, timeOver } from '../report.js';

const JQ = `([.items[] | .metadata.namespace as $ns | .spec.template.spec.containers[]?.envFrom[]?.configMapRef.name | {key: ($ns + "/" + .), value: true}] | from_entries) as $used
  | .items[] | select(.kind == "ConfigMap" and .metadata.labels["cfg-gc/managed"]) | .metadata | .namespace + "/" + .name | select($used[.] | not)`;

const MOST_MEBIBYTES = 160e6 / 2 ** 20;

export async function usual(driver) {
  const { floor, json, baseline, overview } = await compare(5, {
    floor: curl(driver, THREE_LISTS),
    json: plugin(driver, '-A --dry-run -o json'),
    baseline: baselinePlugin(driver, '-A --dry-run -o json'),
    overview: status(driver, ''),
  });
  const wide = await plugin(driver, '-A --dry-run -o wide')();
  const jq = await timed(driver, `kubectl get cm,deploy,rs -A -o json | jq -r '${JQ}'`);
  assert.equal(garbageIn(json).length, USUAL_GARBAGE);
  assert.deepEqual(jq.stdout.trim().split('\n').sort(), garbageIn(json));
  if (baseline) assert.deepEqual(garbageIn(baseline), garbageIn(json));
  assert.equal(wide.stdout.match(/ ConfigMap /g).length, JSON.parse(json.stdout).items.length);
  assert.equal(JSON.parse(overview.stdout).items.length, USUAL.namespaces.length);

  const apps = USUAL.namespaces.length * USUAL.apps;
  report(
    `A dry run of ${USUAL.namespaces.length} namespaces with ${amount(apps)} Deployments, ${amount(apps * 5)} ReplicaSets and ${amount(apps * 10)} ConfigMaps of 4 KB`,
    time(json),
    timeOver(json, floor, 'curl', 1.5),
    baseline && timeOver(json, baseline, 'the last release', 1),
    memory(json, MOST_MEBIBYTES),
  );
  report('The same with `-o wide`', timeOver(wide, json, '`-o json`'));
  report('`kubectl get -o json` and jq, which find the same objects', timeOver(jq, floor, 'curl'));
  report('`status -A`', timeOver(overview, json, 'the dry run', 1), memory(overview));
}
