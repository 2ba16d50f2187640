import { ANY_VALUE, type Tool } from './tool.ts';

/** kpt and Config Sync, which share their inventory. */
export const kpt: Tool = {
  addedLabels: ['configsync.gke.io/*', 'configmanagement.gke.io/*'],
  tracksBy: { 'config.k8s.io/owning-inventory': ANY_VALUE },
  keepsBy: { 'cli-utils.sigs.k8s.io/on-remove': /^keep$/, 'client.lifecycle.config.k8s.io/deletion': /^detach$/ },
  kinds: { 'ResourceGroup.kpt.dev': () => ({ inventoryAt: '' }) },
};
