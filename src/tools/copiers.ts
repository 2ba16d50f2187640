// Reflector and kubernetes-replicator copy an object into other namespaces, and delete the copies with it.
// A copy that was asked for names its source in an annotation, which is a mention like any other.
// Any other copier is covered by the general rule in references/copies.ts.
import { at, stringMapAt } from '../util/json.ts';
import type { Tool } from './tool.ts';

const REFLECTOR = 'reflector.v1.k8s.emberstack.com';
const REPLICATOR = 'replicator.v1.mittwald.de';
const PUSHED = `${REPLICATOR}/replicated-from-version`;

export const copiers: Tool = {
  copying: ({ metadata }) => {
    if (at(metadata, 'annotations') === undefined) return undefined;
    const annotations = stringMapAt(metadata, 'annotations');
    const has = (name: string): boolean => `${REPLICATOR}/${name}` in annotations;
    if (!Object.keys(annotations).some((key) => key.startsWith(REFLECTOR) || key.startsWith(REPLICATOR)))
      return undefined;
    const wasPushed = (PUSHED in annotations || has('replicated-at')) && !has('replicate-from');
    return {
      isAutomatic: wasPushed || annotations[`${REFLECTOR}/auto-reflects`]?.toLowerCase() === 'true',
      pushedAt: wasPushed ? ['metadata', 'annotations', PUSHED] : undefined,
      pushes: has('replicate-to') || has('replicate-to-matching'),
    };
  },
};
