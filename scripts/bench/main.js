// npm run bench [-- SCENARIO...]: times the built plugin beside its baselines, on throwaway control planes.
import { existsSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { onClusterWithoutPodCache, onEmptyCluster, onUsualCluster } from './clusters.js';
import { BASELINE } from './contenders.js';
import { printTable, startScenario } from './report.js';
import { SCALE } from './scale.js';
import { applications } from './scenarios/applications.js';
import { bytes } from './scenarios/bytes.js';
import { crds } from './scenarios/crds.js';
import { deletes } from './scenarios/deletes.js';
import { helm } from './scenarios/helm.js';
import { large } from './scenarios/large.js';
import { link } from './scenarios/link.js';
import { namespace } from './scenarios/namespace.js';
import { overlays } from './scenarios/overlays.js';
import { mostPods, pods } from './scenarios/pods.js';
import { secrets } from './scenarios/secrets.js';
import { small } from './scenarios/small.js';
import { spread } from './scenarios/spread.js';
import { status } from './scenarios/status.js';
import { tenfold } from './scenarios/tenfold.js';
import { usual } from './scenarios/usual.js';

/** One control plane per row. Scenarios share a row only if none disturbs a later one. */
const ROWS = [
  [onUsualCluster, { usual, link, namespace }],
  [onEmptyCluster, { small, overlays, crds }],
  [onEmptyCluster, { helm }],
  [onEmptyCluster, { applications }],
  [onEmptyCluster, { deletes }],
  [onEmptyCluster, { spread }],
  [onEmptyCluster, { bytes }],
  [onEmptyCluster, { large }],
  [onEmptyCluster, { secrets }],
  [onEmptyCluster, { status }],
  [onEmptyCluster, { tenfold }],
  [onClusterWithoutPodCache, { pods }],
  [onClusterWithoutPodCache, { 'most-pods': mostPods }],
];

const known = ROWS.flatMap(([, scenarios]) => Object.keys(scenarios));
const names = process.argv.length > 2 ? process.argv.slice(2) : known.filter((name) => name !== 'most-pods');
const unknown = names.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no scenario "${unknown}"; pick from ${known.join(', ')}.`);
  process.exit(1);
}
if (!(SCALE > 0)) {
  console.error('CFG_GC_BENCH_SCALE must be a number above 0, such as 0.05.');
  process.exit(1);
}
if (BASELINE && !existsSync(join(BASELINE, 'kubectl-cfg_gc'))) {
  console.error(`CFG_GC_BENCH_BASELINE must be a folder with a built kubectl-cfg_gc, and ${BASELINE} has none.`);
  process.exit(1);
}

console.log(
  `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
if (SCALE !== 1) console.error(`At ${SCALE} of the full size. The limits are for the full size only.`);
for (const [onCluster, scenarios] of ROWS) {
  const picked = Object.keys(scenarios).filter((name) => names.includes(name));
  if (picked.length === 0) continue;
  await onCluster(async (driver) => {
    for (const name of picked) {
      console.error(`${name}, at ${Math.round(process.uptime())} s`);
      startScenario(name);
      await scenarios[name](driver);
    }
  }).catch((error) => {
    // The other clusters' figures are still worth having.
    console.error('FAILED', error);
    process.exitCode = 1;
  });
}
console.error(`Done in ${Math.round(process.uptime())} s.\n`);
printTable();
