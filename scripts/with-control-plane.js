import { startControlPlane } from '../test/support/control-plane.js';
import { driverFor } from '../test/support/driver.js';
import { findPrograms, howToGet } from '../test/support/programs.js';

/** Runs `work` with a driver for a throwaway control plane. */
export async function withControlPlane(options, work) {
  const programs = findPrograms('kubernetes');
  if (!programs) {
    console.error(`This needs a control plane: ${howToGet('kubernetes')}.`);
    process.exit(1);
  }
  const { plane, stop } = await startControlPlane(programs, options);
  const driver = driverFor(plane);
  try {
    return await work(driver);
  } finally {
    driver.api.close();
    await stop();
  }
}
