import { ANY_VALUE, type Tool } from './tool.ts';

const GROUP = 'resources.gardener.cloud';

export const gardener: Tool = {
  addedLabels: [`${GROUP}/*`],
  tracksBy: {
    [`${GROUP}/garbage-collectable-reference`]: ANY_VALUE,
    [`${GROUP}/managed-by`]: ANY_VALUE,
    [`${GROUP}/origin`]: ANY_VALUE,
  },
  keepsBy: { [`${GROUP}/keep-object`]: /^(1|t|true)$/i },
  kinds: { [`ManagedResource.${GROUP}`]: () => ({ inventoryAt: 'status' }) },
};
