// One line for each outside tool.
export { argoCd } from './argo-cd.ts';
export { copiers } from './copiers.ts';
export { fleet } from './fleet.ts';
export { flux } from './flux.ts';
export { gardener } from './gardener.ts';
export { helm } from './helm.ts';
export { kapp } from './kapp.ts';
export { kpt } from './kpt.ts';
export { kubeMgmt } from './kube-mgmt.ts';
export { kubectl } from './kubectl.ts';
export { pulumi } from './pulumi.ts';
export { sealedSecrets } from './sealed-secrets.ts';
export { sidecar } from './sidecar.ts';
