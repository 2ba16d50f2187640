// npm run bench [-- SCENARIO...]: times the built plugin beside its baselines, on throwaway control planes.
import { cpus, totalmem } from 'node:os';
import { onEmptyCluster, onUsualCluster } from './clusters.js';
import { onClusterWithPodStore } from './pod-store.js';
import { SCALE } from './scale.js';
import { applications } from './scenarios/applications.js';
import { crds } from './scenarios/crds.js';
import { deletes } from './scenarios/deletes.js';
import { helm } from './scenarios/helm.js';
import { large } from './scenarios/large.js';
import { link } from './scenarios/link.js';
import { namespace } from './scenarios/namespace.js';
import { overlays } from './scenarios/overlays.js';
import { pods } from './scenarios/pods.js';
import { secrets } from './scenarios/secrets.js';
import { small } from './scenarios/small.js';
import { spread } from './scenarios/spread.js';
import { tenfold } from './scenarios/tenfold.js';
import { usual } from './scenarios/usual.js';

/** One control plane per row. Scenarios share a row only if they change nothing. */
const ROWS = [
  [onEmptyCluster, { small, overlays }],
  [onUsualCluster, { usual, link, namespace }],
  [onEmptyCluster, { helm }],
  [onEmptyCluster, { applications }],
  [onEmptyCluster, { crds }],
  [onEmptyCluster, { deletes }],
  [onEmptyCluster, { spread }],
  [onEmptyCluster, { large }],
  [onEmptyCluster, { secrets }],
  [onEmptyCluster, { tenfold }],
  [onClusterWithPodStore, { pods }],
];

const known = ROWS.flatMap(([, scenarios]) => Object.keys(scenarios));
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no scenario "${unknown}"; pick from ${known.join(', ')}.`);
  process.exit(1);
}
if (!(SCALE > 0)) {
  console.error('CFG_GC_BENCH_SCALE must be a number above 0, such as 0.05.');
  process.exit(1);
}

console.log(
  `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
if (SCALE !== 1) console.log(`At ${SCALE} of the full size. The goals are for the full size only.`);
for (const [onCluster, scenarios] of ROWS) {
  const picked = Object.keys(scenarios).filter((name) => names.includes(name));
  if (picked.length === 0) continue;
  await onCluster(async (driver) => {
    for (const name of picked) {
      console.log(name);
      await scenarios[name](driver);
    }
  });
}
