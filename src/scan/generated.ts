import { markOf } from '../cluster/api/marks.ts';
import { CREATED_ANNOTATION, FIRST_VERSION_ANNOTATION, keepSettingsIn } from '../model/metadata.ts';
import { groupKindOf, idOf, includesNamespace, type ConfigKind, type Namespaces } from '../model/names.ts';
import { hasRequiredLabel, type Selector } from '../model/selector.ts';
import type { Generated, Ownership } from '../model/snapshot.ts';
import type { Scheme } from '../plan/schemes.ts';
import { copyingOf } from '../tools/copiers.ts';
import { appsOf, protectedTypeOf, trackingOf } from '../tools/markers.ts';
import { sum } from '../util/collections.ts';
import { arrayAt, at, numberAt, objectAt, stringAt, stringMapAt, stringsAt, type JsonObject } from '../util/json.ts';
import { parseTime } from '../util/text.ts';

/** What decides whether an object is generated, and whether that is verified. */
export interface Recognition {
  schemes: readonly Scheme[];
  /** An object with a label that this asks for needs no other proof. */
  vouchingLabels: Selector;
  /** The proof is costly, so it is sought only where something may be deleted. */
  namespaces: Namespaces;
}

const METADATA_BYTES = 1000;

/** Undefined for an object whose name fits no scheme. */
export function asGenerated(
  kind: ConfigKind,
  object: JsonObject,
  recognition: Recognition,
  isInBuild = false,
): Generated | undefined {
  const metadata = objectAt(object, 'metadata');
  const name = stringAt(metadata, 'name') ?? '';
  for (const scheme of recognition.schemes) {
    if (scheme.marker && !scheme.marker(object)) continue;
    const baseName = scheme.baseNameOf(name);
    if (baseName === undefined) continue;

    const namespace = stringAt(metadata, 'namespace') ?? '';
    const labels = stringMapAt(metadata, 'labels');
    const createdAt = parseTime(metadata.creationTimestamp);
    const resourceVersion =
      stringAt(metadata, 'resourceVersion') ?? String(numberAt(metadata, 'resourceVersion') ?? '');
    const tracking = trackingOf(kind, metadata);
    const copying = copyingOf(object);
    const keysAt = (field: string): string[] => Object.keys(objectAt(object, field));
    const isProven = (): boolean => scheme.proves(kind, name, baseName, object);
    return {
      id: idOf({ kind, namespace, name }),
      kind,
      namespace,
      name,
      uid: stringAt(metadata, 'uid') ?? '',
      resourceVersion,
      firstVersion: stringAt(metadata, 'annotations', FIRST_VERSION_ANNOTATION) ?? resourceVersion,
      scheme: scheme.name,
      baseName,
      labels,
      keys: keysAt('data').concat(keysAt('binaryData'), keysAt('stringData')),
      apps: appsOf(metadata, tracking),
      bytes: sizeOf(kind, object),
      totalBytes: METADATA_BYTES + lengthOf(object.data) + lengthOf(object.binaryData) + lengthOf(metadata.annotations),
      createdAt,
      firstCreatedAt: firstCreationOf(metadata, createdAt),
      verified:
        hasRequiredLabel(recognition.vouchingLabels, labels) ||
        (includesNamespace(recognition.namespaces, namespace) && isProven()),
      changedAfterBuild: isInBuild && scheme.name === 'kustomize' && !isProven(),
      keepSettings: keepSettingsIn(metadata),
      pushesCopies: copying?.pushes ?? false,
      mayHaveCopies: copying?.isSource ?? false,
      tracking,
      mark: markOf(metadata),
      ownership: ownershipOf(metadata),
      protectedType: protectedTypeOf(object),
    };
  }
  return undefined;
}

/** Velero resets the creation time of what it restores, but puts `managedFields` back. */
function firstCreationOf(metadata: JsonObject, createdAt: number | undefined): number | undefined {
  const created = parseTime(at(metadata, 'annotations', CREATED_ANNOTATION)) ?? createdAt;
  if (created === undefined) return undefined;
  const writes = arrayAt(metadata, 'managedFields').map((entry) => at(entry, 'time'));
  const others = writes.filter((time) => time !== metadata.creationTimestamp);
  return others.reduce<number>((earliest, time) => Math.min(earliest, parseTime(time) ?? Infinity), created);
}

function sizeOf(kind: ConfigKind, object: JsonObject): number {
  const bytesIn = (field: string, encoding: BufferEncoding): number =>
    sum(textsIn(object[field]).map((text) => Buffer.byteLength(text, encoding)));
  return bytesIn('data', kind === 'Secret' ? 'base64' : 'utf8') + bytesIn('binaryData', 'base64');
}

export function lengthOf(map: unknown): number {
  return sum([...Object.keys(objectAt(map)), ...textsIn(map)].map(({ length }) => length));
}

const textsIn = (map: unknown): string[] => Object.values(objectAt(map)).filter((value) => typeof value === 'string');

function ownershipOf(metadata: JsonObject): Ownership | undefined {
  const [owner] = arrayAt(metadata, 'ownerReferences');
  const [finalizer] = stringsAt(metadata, 'finalizers');
  if (metadata.deletionTimestamp) return { by: 'deletion' };
  if (owner) return { by: 'owner', kind: groupKindOf(owner).kind, name: stringAt(owner, 'name') ?? '' };
  return finalizer === undefined ? undefined : { by: 'finalizer', finalizer };
}
