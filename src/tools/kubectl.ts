import { at } from '../util/json.ts';
import { ANY_VALUE, type Tool } from './tool.ts';

/** `kubectl apply --applyset`. */
export const kubectl: Tool = {
  addedLabels: ['applyset.kubernetes.io/*'],
  tracksBy: { 'applyset.kubernetes.io/part-of': ANY_VALUE },
  protectedTypeOf: (object) =>
    at(object, 'metadata', 'labels', 'applyset.kubernetes.io/id') === undefined ? undefined : 'an ApplySet parent',
};
