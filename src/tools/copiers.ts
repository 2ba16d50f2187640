// Reflector and kubernetes-replicator copy an object into other namespaces, and delete the copies with it.
// A copy that was asked for names its source in an annotation, which is a mention like any other.
import { at, type JsonObject } from '../util/json.ts';

const REFLECTOR = 'reflector.v1.k8s.emberstack.com';
const REPLICATOR = 'replicator.v1.mittwald.de';

export const PUSHED_COPY_ANNOTATION = `${REPLICATOR}/replicated-from-version`;

function has(object: JsonObject, ...keys: string[]): boolean {
  return keys.some((key) => at(object, 'metadata', 'annotations', key) !== undefined);
}

/** A copy that kubernetes-replicator made unasked. It has its source's name, and does not say where that is. */
export function isPushedCopy(object: JsonObject): boolean {
  return (
    has(object, PUSHED_COPY_ANNOTATION, `${REPLICATOR}/replicated-at`) && !has(object, `${REPLICATOR}/replicate-from`)
  );
}

export function pushesCopies(object: JsonObject): boolean {
  return has(object, `${REPLICATOR}/replicate-to`, `${REPLICATOR}/replicate-to-matching`);
}

/** Nobody asked for such a copy, so that it exists says nothing about whether it is needed. */
export function isAutomaticCopy(object: JsonObject): boolean {
  const reflected = at(object, 'metadata', 'annotations', `${REFLECTOR}/auto-reflects`);
  return (
    reflected === true || (typeof reflected === 'string' && reflected.toLowerCase() === 'true') || isPushedCopy(object)
  );
}
