// -n in the usual cluster, against -A and against a cluster that has only that namespace.
import assert from 'node:assert/strict';
import { onEmptyCluster, USUAL, USUAL_GARBAGE } from '../clusters.js';
import { plugin } from '../contenders.js';
import { fill, GARBAGE_PER_APP } from '../fill.js';
import { garbageIn } from '../garbage.js';
import { compare } from '../measure.js';
import { report, timeOver } from '../report.js';

export async function namespace(driver) {
  const [name] = USUAL.namespaces;
  const preview = `-n ${name} --dry-run -o json`;
  // Keeping every revision leaves nothing to delete, with no change to the shared cluster.
  const keepAll = `${preview} --keep 100`;
  const selectNone = `${preview} -l app=absent`;
  const runs = await onEmptyCluster(async (other) => {
    await fill(other.api, { ...USUAL, namespaces: [name] });
    return compare(3, {
      all: plugin(driver, '-A --dry-run -o json'),
      some: plugin(driver, preview),
      alone: plugin(other, preview),
      skipping: plugin(driver, `${preview} --skip-other-namespaces`),
      allKept: plugin(driver, keepAll),
      noneAlone: plugin(other, selectNone),
      none: plugin(driver, selectNone),
    });
  });
  const { all, some, alone, skipping, allKept, noneAlone, none } = runs;
  assert.equal(garbageIn(all).length, USUAL_GARBAGE);
  assert.equal(garbageIn(alone).length, USUAL.apps * GARBAGE_PER_APP);
  for (const run of [some, skipping]) assert.deepEqual(garbageIn(run), garbageIn(alone));
  for (const run of [allKept, none, noneAlone]) assert.deepEqual(garbageIn(run), []);
  report('A dry run with `-n` in that cluster', timeOver(some, all, '`-A`'));
  report('The same where every object is kept', timeOver(allKept, all, '`-A`'));
  report(
    'The same with no generated object selected',
    timeOver(none, noneAlone, 'that namespace alone in a cluster', 1.5),
  );
  report('The same with `--skip-other-namespaces`', timeOver(skipping, alone, 'that namespace alone', 1.5));
}
