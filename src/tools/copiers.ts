// Reflector and kubernetes-replicator copy an object into other namespaces, and delete the copies with it.
// A copy that was asked for names its source in an annotation, which is a mention like any other.
// Any other copier is covered by the general rule in references/resolve.ts.
import { stringMapAt, type FieldPath, type JsonObject } from '../util/json.ts';

const REFLECTOR = 'reflector.v1.k8s.emberstack.com';
const REPLICATOR = 'replicator.v1.mittwald.de';
const PUSHED = `${REPLICATOR}/replicated-from-version`;
const ALLOWING_COPIES = [
  `${REPLICATOR}/replication-allowed`,
  `${REFLECTOR}/reflection-allowed`,
  `${REFLECTOR}/reflection-auto-enabled`,
];

/** What a ConfigMap or Secret says about being copied between namespaces. */
export interface Copying {
  /** Nobody asked for this copy, so that it exists says nothing about whether its source is needed. */
  isAutomatic: boolean;
  /** The copy does not say where its source is. This field shows that it is some namesake that `pushes`. */
  pushedAt?: FieldPath;
  pushes: boolean;
  /** The object pushes copies, or lets others ask for one. */
  isSource: boolean;
}

export function copyingOf(object: JsonObject): Copying | undefined {
  const annotations = stringMapAt(object, 'metadata', 'annotations');
  if (!Object.keys(annotations).some((key) => key.startsWith(REFLECTOR) || key.startsWith(REPLICATOR)))
    return undefined;
  const has = (name: string): boolean => `${REPLICATOR}/${name}` in annotations;
  const wasPushed = (PUSHED in annotations || has('replicated-at')) && !has('replicate-from');
  const isTrue = (key: string): boolean => /^(1|t|true)$/i.test(annotations[key] ?? '');
  const pushes = has('replicate-to') || has('replicate-to-matching');
  return {
    isAutomatic: wasPushed || isTrue(`${REFLECTOR}/auto-reflects`),
    pushedAt: wasPushed ? ['metadata', 'annotations', PUSHED] : undefined,
    pushes,
    isSource: pushes || ALLOWING_COPIES.some(isTrue),
  };
}
