// npm run soak [-- --seed N --operations N --mode default|no-backup|grace|settle|unprotected]
import { parseArgs } from 'node:util';
import { withControlPlane } from '../../harness/with-control-plane.js';
import { MODES, soak } from './soak.js';

const text = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({ options: { seed: text('1'), operations: text('1200'), mode: text('default') } });
if (!/^\d+$/.test(values.seed) || !/^[1-9]\d{0,4}$/.test(values.operations) || !Object.hasOwn(MODES, values.mode)) {
  console.error(`--seed takes a whole number, --operations 1 to 99999, and --mode ${Object.keys(MODES).join(', ')}.`);
  process.exit(1);
}

const settings = { seed: Number(values.seed), operations: Number(values.operations), mode: values.mode };
console.log('Soaking with', settings);
const { broken, mostUnnamedLeft, ...figures } = await withControlPlane({}, (driver) =>
  soak(driver, { ...settings, log: console.log }),
);
console.log(figures);
console.log(
  `${broken.length} objects broke this mode's promise (${MODES[settings.mode].promise}).`,
  ...broken.slice(0, 5),
);
const passed =
  broken.length === 0 && figures.failedRuns === 0 && figures.deleted > 0 && figures.unnamedLeft <= mostUnnamedLeft;
console.log(passed ? 'PASSED' : 'FAILED');
process.exitCode = passed ? 0 : 1;
