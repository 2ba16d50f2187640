// The requests for the Secrets of `--backup-in-cluster`. They need the verbs list, create, patch and delete, and no get.
import type { V1DeleteOptions } from '@kubernetes/client-node';
import { BACKUP_LABEL, BACKUP_TYPE } from '../../model/metadata-keys.ts';
import { arrayAt, objectAt, stringAt, stringMapAt, type JsonObject } from '../../util/json.ts';
import { parseTime } from '../../util/units.ts';
import { Client } from '../http/client.ts';
import { list, type ListOptions } from './list.ts';
import { collectionPath, configPath, coreResource } from './resources.ts';

const SECRETS = coreResource('Secret');

export interface BackupSecret {
  namespace: string;
  name: string;
  uid?: string;
  resourceVersion?: string;
  createdAt: number;
  format: string;
  /** Somebody else has a stake in it: it has their label, annotation, owner or finalizer, or is immutable. */
  isClaimed: boolean;
  /** The bytes of each key's value. */
  sizes: ReadonlyMap<string, number>;
  /** In base64, and only of the keys that were asked for. */
  values: ReadonlyMap<string, string>;
}

/** Each Secret is cut down as it arrives, since together they may be larger than memory. */
export function listBackupSecrets(
  client: Client,
  options: Pick<ListOptions, 'namespace' | 'name' | 'signal'>,
  wantsValue: (key: string) => boolean = () => false,
): Promise<BackupSecret[]> {
  return list(client, SECRETS, { ...options, labelSelector: BACKUP_LABEL }, (secret) =>
    secret.type === BACKUP_TYPE ? cutDown(secret, wantsValue) : undefined,
  );
}

function cutDown(secret: JsonObject, wantsValue: (key: string) => boolean): BackupSecret {
  const metadata = objectAt(secret, 'metadata');
  const { [BACKUP_LABEL]: format = '', ...otherLabels } = stringMapAt(metadata, 'labels');
  const data = Object.entries(stringMapAt(secret, 'data'));
  const claims = [
    Object.keys(otherLabels),
    Object.keys(objectAt(metadata, 'annotations')),
    arrayAt(metadata, 'ownerReferences'),
    arrayAt(metadata, 'finalizers'),
  ];
  return {
    namespace: stringAt(metadata, 'namespace') ?? '',
    name: stringAt(metadata, 'name') ?? '',
    uid: stringAt(metadata, 'uid'),
    resourceVersion: stringAt(metadata, 'resourceVersion'),
    createdAt: parseTime(metadata.creationTimestamp) ?? 0,
    format,
    isClaimed: secret.immutable === true || claims.some(({ length }) => length > 0),
    sizes: new Map(data.map(([key, value]) => [key, Buffer.byteLength(value, 'base64')])),
    values: new Map(data.filter(([key]) => wantsValue(key))),
  };
}

export async function createBackupSecret(
  client: Client,
  { namespace, name, format }: Pick<BackupSecret, 'namespace' | 'name' | 'format'>,
  data: Record<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const metadata = { namespace, name, labels: { [BACKUP_LABEL]: format } };
  const body = { apiVersion: 'v1', kind: 'Secret', metadata, type: BACKUP_TYPE, data };
  await client.json({ method: 'POST', path: collectionPath(SECRETS, 'v1', namespace), body, signal }, 'Secret');
}

/** Changes exactly the version that was read. Null removes a key. */
export async function patchBackupSecret(
  client: Client,
  { namespace, name, uid, resourceVersion }: BackupSecret,
  data: Record<string, string | null>,
  signal: AbortSignal,
): Promise<void> {
  const path = configPath({ kind: 'Secret', namespace, name });
  await client.json({ method: 'PATCH', path, body: { metadata: { uid, resourceVersion }, data }, signal }, 'Secret');
}

/** Deletes exactly the version that was read, so never one that another run has added to. */
export async function deleteBackupSecret(
  client: Client,
  { namespace, name, uid, resourceVersion }: BackupSecret,
  signal: AbortSignal,
): Promise<void> {
  const path = configPath({ kind: 'Secret', namespace, name });
  const preconditions = { uid, resourceVersion };
  const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions } satisfies V1DeleteOptions;
  await client.json({ method: 'DELETE', path, body, signal }, 'Status', 'Secret');
}
