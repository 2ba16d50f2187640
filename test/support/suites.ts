// Suites that need a control plane.
import { afterAll, beforeAll, describe, inject } from 'vitest';
import { startControlPlane } from '../../harness/control-plane.js';
import { driverFor } from '../../harness/driver.js';
import { reportSkipped } from '../../harness/programs.js';

const kubernetes = inject('kubernetes');

export const onCluster = describe.skipIf(!kubernetes);

/** For tests that also need something else; `found` is what looking for it gave. */
export function onClusterWith(found, what, remedy) {
  if (kubernetes && !found) reportSkipped(`the tests that need ${what}`, remedy);
  return describe.skipIf(!kubernetes || !found);
}

/**
 * For `test.skipIf` or `describe.skipIf`: true, with the reason printed, on a server before 1.30.
 * Unlike a missing program, that is no failure in CI, since the version was chosen on purpose.
 */
export function lacksAdmissionPolicies(tests = 'the tests of admission policies') {
  if (!kubernetes || kubernetes.minor >= 30) return false;
  console.error(
    `Skipping ${tests}: ValidatingAdmissionPolicy v1 needs Kubernetes 1.30, and this is 1.${kubernetes.minor}`,
  );
  return true;
}

/** For tests that break or fill a whole cluster. Call it inside a suite; the driver is filled in before its tests. */
export function ownCluster(options = { controllers: false }) {
  const driver = {};
  let stop;
  beforeAll(async () => {
    const started = await startControlPlane(
      kubernetes.programs,
      typeof options === 'function' ? await options() : options,
    );
    stop = started.stop;
    Object.assign(driver, driverFor(started.plane));
  });
  afterAll(() => stop?.());
  return driver;
}
