// A control plane for the file that imports this, whose tests each work in namespaces of their own.
// Every run reads the whole cluster, so one that all files filled would cost more than starting one for each.
import { afterAll, inject } from 'vitest';
import { startControlPlane } from '../../harness/control-plane.js';
import { installCustomKinds } from '../../harness/custom-kinds.js';
import { driverFor } from '../../harness/driver.js';

async function start({ programs }) {
  const { plane, stop } = await startControlPlane(programs);
  afterAll(stop);
  const driver = driverFor(plane);
  await installCustomKinds(driver.api);
  return driver;
}

const kubernetes = inject('kubernetes');
export const cluster = kubernetes ? await start(kubernetes) : {};
