import { ANY_VALUE, type Tool } from './tool.ts';

export const pulumi: Tool = {
  tracksBy: { 'pulumi.com/autonamed': ANY_VALUE, 'app.kubernetes.io/managed-by': /^pulumi$/i },
};
