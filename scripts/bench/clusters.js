// The control planes that scenarios run on. None has controllers, which would compete for the processor.
import { withControlPlane } from '../../harness/with-control-plane.js';
import { startEtcd } from './etcd.js';
import { fillAlike, GARBAGE_PER_APP, namespaceNames } from './fill.js';
import { scaled } from './scale.js';

export const USUAL = { namespaces: namespaceNames(1, scaled(200)), apps: 10, valueBytes: 4096 };
export const USUAL_GARBAGE = USUAL.namespaces.length * USUAL.apps * GARBAGE_PER_APP;

/** The driver also gets the address of `etcd`. */
export async function onEmptyCluster(work, serverFlags = []) {
  const etcd = await startEtcd();
  const options = { controllers: false, serverFlags: [etcd.serverFlag, ...serverFlags] };
  return withControlPlane(options, (driver) => work({ ...driver, etcd: etcd.url })).finally(etcd.stop);
}

export function onUsualCluster(work) {
  return onEmptyCluster(async (driver) => {
    await fillAlike(driver, USUAL);
    await work(driver);
  });
}

/** With 150,000 Pods in its cache, the API server needs over 19 GB. */
export function onClusterWithoutPodCache(work) {
  return onEmptyCluster(work, ['--watch-cache-sizes=pods#0']);
}
