import { CREATED_ANNOTATION, KEEP_MARK, type Generated } from '../plan/generated.ts';
import { resourceOf, type ConfigKind, type ConfigName } from '../references/model.ts';
import { arrayAt, at, objectAt, stringAt, type JsonObject } from '../util/json.ts';
import type { Client } from './client.ts';
import { RequestError } from './request-error.ts';
import { collectionPath, configPath, configResource } from './resources.ts';

/** Deletes exactly the version that was judged. */
export async function deleteObject(
  client: Client,
  object: Generated,
  dryRun: boolean,
  signal: AbortSignal,
): Promise<void> {
  const body = {
    apiVersion: 'v1',
    kind: 'DeleteOptions',
    preconditions: { uid: object.uid, resourceVersion: object.resourceVersion },
    // Where a DELETE has a body, the server ignores `?dryRun` and really deletes.
    ...(dryRun && { dryRun: ['All'] }),
  };
  const path = `${configPath(object)}${dryRun ? '?dryRun=All' : ''}`;
  await client.json({ method: 'DELETE', path, body, signal }, 'Status', object.kind);
}

/** Across all namespaces if none is given. */
export async function mayCreate(
  client: Client,
  kind: ConfigKind,
  namespace: string | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  const body = {
    apiVersion: 'authorization.k8s.io/v1',
    kind: 'SelfSubjectAccessReview',
    spec: { resourceAttributes: { verb: 'create', group: '', resource: resourceOf(kind), namespace } },
  };
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  return at(await client.json({ method: 'POST', path, body, signal }, body.kind), 'status', 'allowed') === true;
}

export interface Recreation {
  /** False if something already has the name. */
  created: boolean;
  warning?: string;
}

/** Creates a saved object again, as it was, and never overwrites one. */
export async function recreate(
  client: Client,
  name: ConfigName,
  saved: JsonObject,
  { pin = false, dryRun = false, persistent = false } = {},
): Promise<Recreation> {
  const metadata = objectAt(saved, 'metadata');
  const annotations = {
    [CREATED_ANNOTATION]: metadata.creationTimestamp,
    ...objectAt(metadata, 'annotations'),
    ...(pin && { [KEEP_MARK]: 'true' }),
  };
  const { generateName, labels } = metadata;
  const body = {
    ...saved,
    apiVersion: 'v1',
    kind: name.kind,
    metadata: { name: name.name, namespace: name.namespace, generateName, labels, annotations },
  };
  const path = `${collectionPath(configResource(name.kind), 'v1', name.namespace)}${dryRun ? '?dryRun=All' : ''}`;
  let uid: string | undefined;
  try {
    uid = stringAt(await client.json({ method: 'POST', path, body, persistent }, name.kind), 'metadata', 'uid');
  } catch (error) {
    if (!(error instanceof RequestError && error.alreadyExists)) throw error;
    // It may be from our own attempt, whose answer was lost.
    const existing = error.mayHaveLanded
      ? await client.json({ path: configPath(name), persistent }, name.kind).catch(() => undefined)
      : undefined;
    if (at(existing, 'metadata', 'annotations', CREATED_ANNOTATION) === undefined) return { created: false };
    uid = stringAt(existing, 'metadata', 'uid');
  }

  // The creator owns every field, so the next server-side apply would conflict.
  const managedFields = arrayAt(metadata, 'managedFields');
  if (dryRun || managedFields.length === 0) return { created: true };
  try {
    await client.json(
      { method: 'PATCH', path: configPath(name), body: { metadata: { uid, managedFields } } },
      name.kind,
    );
    return { created: true };
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const warning = `its field ownership was not restored (${error.message}), so a server-side apply may need --force-conflicts`;
    return { created: true, warning };
  }
}
