import type { Tool } from './tool.ts';

/** It loads policies and data into Open Policy Agent. The `.io` spelling is kept because releases have protected it. */
export const kubeMgmt: Tool = {
  loadsLabels: ['openpolicyagent.org/policy', 'openpolicyagent.org/data', 'openpolicyagent.io/policy'],
};
