import { isHelmRelease } from '../references/encoded-data.ts';
import { groupKindOf, idOf, kindAndName, type ConfigKind, type ConfigName } from '../references/model.ts';
import { hasRequiredLabel, matches, type Labels, type Selector } from '../references/selector.ts';
import { sharing, sum } from '../util/collections.ts';
import { arrayAt, at, numberAt, objectAt, stringAt, stringMapAt, stringsAt, type JsonObject } from '../util/json.ts';
import { baseNameIn, type Scheme } from './schemes.ts';

export const MANAGED_LABEL = 'cfg-gc/managed=true';
export const KEEP_MARK = 'cfg-gc/keep';
export const CREATED_ANNOTATION = 'cfg-gc/created';

/** Which generated objects the user opted in. */
export interface OptIn {
  schemes: readonly Scheme[];
  selector: Selector;
  includeUnlabeled: boolean;
  kinds: readonly ConfigKind[];
  /** Base names; none means all. */
  families: readonly string[];
}

/** A generated ConfigMap or Secret, cut down to what the plan needs. It holds none of the data. */
export interface Generated extends ConfigName {
  id: string;
  uid: string;
  resourceVersion: string;
  scheme: string;
  family: string;
  labels: Labels;
  bytes: number;
  createdAt?: number;
  /** Earlier than `createdAt` for an object that was put back. */
  firstCreatedAt?: number;
  /** The flag that leaves it out. A candidate has none. */
  leftOutBy?: 'kinds' | 'family' | 'selector';
  /** Only ever true of a candidate, since the proof is costly. */
  unverified: boolean;
  pinned: boolean;
  ownership?: string;
  protectedType?: string;
}

const sharedLabels = sharing<Labels>();

export function asGenerated(kind: ConfigKind, object: JsonObject, optIn: OptIn): Generated | undefined {
  const metadata = objectAt(object, 'metadata');
  const name = stringAt(metadata, 'name') ?? '';
  for (const scheme of optIn.schemes) {
    if (scheme.marker && !scheme.marker(object)) continue;
    const family = baseNameIn(scheme, name);
    if (family === undefined) continue;

    const namespace = stringAt(metadata, 'namespace') ?? '';
    const labels = stringMapAt(metadata, 'labels');
    const leftOutBy = whatLeavesOut(kind, family, labels, optIn);
    const createdAt = timeOf(metadata.creationTimestamp);
    return {
      id: idOf({ kind, namespace, name }),
      kind,
      namespace,
      name,
      uid: stringAt(metadata, 'uid') ?? '',
      resourceVersion: stringAt(metadata, 'resourceVersion') ?? String(numberAt(metadata, 'resourceVersion') ?? ''),
      scheme: scheme.name,
      family,
      labels: sharedLabels(JSON.stringify(labels), labels),
      bytes: sizeOf(kind, object),
      createdAt,
      firstCreatedAt: timeOf(at(metadata, 'annotations', CREATED_ANNOTATION)) ?? createdAt,
      leftOutBy,
      unverified: !leftOutBy && !hasRequiredLabel(optIn.selector, labels) && !scheme.proves(kind, name, family, object),
      pinned: [labels[KEEP_MARK], at(metadata, 'annotations', KEEP_MARK)].some(
        (value) => value !== undefined && value !== 'false' && value !== false,
      ),
      ownership: ownershipOf(metadata),
      protectedType: protectedTypeOf(object, labels),
    };
  }
  return undefined;
}

function whatLeavesOut(kind: ConfigKind, family: string, labels: Labels, optIn: OptIn): Generated['leftOutBy'] {
  if (!optIn.kinds.includes(kind)) return 'kinds';
  if (optIn.families.length > 0 && !optIn.families.includes(family)) return 'family';
  return optIn.includeUnlabeled || matches(optIn.selector, labels) ? undefined : 'selector';
}

/** RFC 3339 alone: `Date.parse` makes a date of almost anything. */
function timeOf(value: unknown): number | undefined {
  if (typeof value !== 'string' || !/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$/.test(value))
    return undefined;
  const time = Date.parse(value);
  return time > 0 ? time : undefined;
}

function sizeOf(kind: ConfigKind, object: JsonObject): number {
  const bytesIn = (field: string, encoding: BufferEncoding): number =>
    sum(
      Object.values(objectAt(object, field)).map((value) =>
        typeof value === 'string' ? Buffer.byteLength(value, encoding) : 0,
      ),
    );
  return bytesIn('data', kind === 'Secret' ? 'base64' : 'utf8') + bytesIn('binaryData', 'base64');
}

function ownershipOf(metadata: JsonObject): string | undefined {
  const [owner] = arrayAt(metadata, 'ownerReferences');
  const [finalizer] = stringsAt(metadata, 'finalizers');
  if (metadata.deletionTimestamp) return 'already being deleted';
  if (owner) return `owned by ${kindAndName({ kind: groupKindOf(owner).kind, name: stringAt(owner, 'name') ?? '' })}`;
  return finalizer === undefined ? undefined : `has the finalizer ${finalizer}`;
}

function protectedTypeOf(object: JsonObject, labels: Labels): string | undefined {
  if (object.type === 'kubernetes.io/service-account-token') return 'a service-account token';
  if (object.type === 'bootstrap.kubernetes.io/token') return 'a bootstrap token';
  if (isHelmRelease(object)) return 'a Helm release';
  return 'applyset.kubernetes.io/id' in labels ? 'an ApplySet parent' : undefined;
}
