import {
  CREATED_ANNOTATION,
  FIRST_VERSION_ANNOTATION,
  KEEP_KEY,
  LAST_APPLIED_ANNOTATION,
} from '../../model/metadata.ts';
import type { ConfigName } from '../../model/names.ts';
import { messageOf } from '../../util/failure.ts';
import { at, objectAt, stringAt, type JsonObject } from '../../util/json.ts';
import type { Client } from '../http/client.ts';
import { RequestError } from '../http/request-error.ts';
import { collectionPath, configPath, coreResource, list } from './list.ts';
import { fitsInAnnotations, withoutMark } from './marks.ts';

export interface Recreation {
  /** False if something already has the name. */
  created: boolean;
  /** Why the saved `managedFields` could not be set. */
  ownershipError?: string;
}

export interface RecreateOptions {
  pin?: boolean;
  dryRun?: boolean;
  /** An earlier call failed, and may have created it all the same. */
  isRetry?: boolean;
  signal?: AbortSignal;
}

/** Creates a saved object again, as it was but for a mark, and never overwrites one. */
export async function recreate(
  client: Client,
  name: ConfigName,
  saved: JsonObject,
  { pin = false, dryRun = false, isRetry = false, signal }: RecreateOptions,
): Promise<Recreation> {
  const original = objectAt(saved, 'metadata');
  const { annotations, managedFields } = withoutMark(original);
  const metadata = {
    name: name.name,
    namespace: name.namespace,
    generateName: original.generateName,
    ...withOurKeys(original, annotations, pin),
  };
  const body = { ...saved, apiVersion: 'v1', kind: name.kind, metadata };
  const path = `${collectionPath(coreResource(name.kind), 'v1', name.namespace)}${dryRun ? '?dryRun=All' : ''}`;
  let uid: string | undefined;
  try {
    uid = stringAt(await client.json({ method: 'POST', path, body, signal }, name.kind), 'metadata', 'uid');
  } catch (error) {
    if (!(error instanceof RequestError && error.alreadyExists)) throw error;
    // It may be from our own attempt, whose answer was lost.
    const options = { namespace: name.namespace, name: name.name, signal };
    const [existing] =
      (error.mayHaveLanded || isRetry) && !dryRun
        ? await list(client, coreResource(name.kind), options, (found) => found).catch(() => [])
        : [];
    if (at(existing, 'metadata', 'annotations', CREATED_ANNOTATION) === undefined) return { created: false };
    uid = stringAt(existing, 'metadata', 'uid');
  }

  // The creator owns every field, so the next server-side apply would conflict.
  if (dryRun || managedFields.length === 0) return { created: true };
  try {
    const ownership = { metadata: { uid, managedFields } };
    await client.json({ method: 'PATCH', path: configPath(name), body: ownership, signal }, name.kind);
    return { created: true };
  } catch (error) {
    return { created: true, ownershipError: messageOf(error) };
  }
}

/** A saved object as somebody would write it, without what the server or a mark added. */
export function manifestOf({ kind, namespace, name }: ConfigName, saved: JsonObject): JsonObject {
  const { apiVersion: _version, kind: _kind, metadata: original, ...content } = saved;
  const { [LAST_APPLIED_ANNOTATION]: _applied, ...annotations } = withoutMark(objectAt(original)).annotations;
  const isEmpty = Object.values(annotations).every((value) => value === undefined);
  const metadata = { name, namespace, labels: at(original, 'labels'), annotations: isEmpty ? undefined : annotations };
  return { apiVersion: 'v1', kind, metadata, ...content };
}

/** The first creation time keeps its place among its versions, and the first resourceVersion does within one second. */
function withOurKeys(original: JsonObject, annotations: JsonObject, pin: boolean): JsonObject {
  const pinned = pin ? { [KEEP_KEY]: 'true' } : {};
  const dated = { [CREATED_ANNOTATION]: original.creationTimestamp, ...annotations, ...pinned };
  const fitting = [{ [FIRST_VERSION_ANNOTATION]: original.resourceVersion, ...dated }, dated].find(fitsInAnnotations);
  // Where the annotations are full, it comes back without ours, and a label pins it.
  return fitting
    ? { annotations: fitting, labels: original.labels }
    : { annotations, labels: { ...objectAt(original, 'labels'), ...pinned } };
}
