import { requireOnlyLoopback, startArgoCd } from '../../harness/argo-cd.js';
import { startControlPlane } from '../../harness/control-plane.js';
import { driverFor } from '../../harness/driver.js';
import { findPrograms, onPath } from '../../harness/programs.js';

/** scripts/test-argo.js has installed the programs. */
export default async function setup({ provide }) {
  requireOnlyLoopback();
  const programs = Object.assign({ git: onPath('git') }, ...['argocd', 'redis', 'kustomize'].map(findPrograms));
  const controlPlane = await startControlPlane(findPrograms('kubernetes'));
  const driver = driverFor(controlPlane.plane);
  const { argo, stop } = await startArgoCd(driver, programs).finally(driver.api.close);
  provide('plane', controlPlane.plane);
  provide('argo', argo);
  return () => stop().then(controlPlane.stop);
}
