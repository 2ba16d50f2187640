// One namespace's backup Secrets, as a set of keys. It needs the verbs list, create, patch and delete, and no get.
// Every change names the version that it was planned on, so where two runs meet, one of them reads again and neither
// loses the other's keys.
import { readFreePlaces } from '../cluster/api/access.ts';
import { collectionPath, configPath, coreResource, list } from '../cluster/api/list.ts';
import { listIn, type Coverage, type Where } from '../cluster/api/namespaces.ts';
import type { ApiRequest, Client } from '../cluster/http/client.ts';
import { hasStatus } from '../cluster/http/request-error.ts';
import { BACKUP_LABEL, BACKUP_TYPE } from '../model/metadata.ts';
import { includesNamespace, type Namespaces } from '../model/names.ts';
import { chunks, groupBy, sum } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import { FORMAT_VERSION } from './format.ts';
import { asBackupSecret, type BackupSecret, type Pieces, type StoredFile } from './secret-layout.ts';

export const MOST_NAMESPACE_BYTES = 32 * 2 ** 20;
const MOST_SECRET_BYTES = 2 ** 20;
/** Kept free in each Secret for the outcomes, so that they seldom need a Secret of their own. */
export const SPARE_BYTES = 32 * 1024;
const MOST_CONFLICTS = 20;

const SECRETS = coreResource('Secret');
const LABELS = { [BACKUP_LABEL]: String(FORMAT_VERSION), 'velero.io/exclude-from-backup': 'true' };

type WantsValue = (key: string) => boolean;
const NO_VALUES: WantsValue = () => false;

export function listBackupSecrets(
  client: Client,
  options: Where & { signal: AbortSignal },
  wantsValue = NO_VALUES,
): Promise<Coverage<BackupSecret>> {
  const labeled = { ...options, labelSelector: BACKUP_LABEL };
  return listIn(client, SECRETS, labeled, (secret) => asBackupSecret(secret, wantsValue));
}

/** As much of a file as is there now. */
export async function fetchFile({ pieces }: StoredFile, client: Client, signal: AbortSignal): Promise<Buffer> {
  const values: Buffer[] = [];
  let last: BackupSecret | undefined;
  for (const { key, secret } of pieces) {
    const { namespace, name } = secret;
    // Pieces that follow each other are mostly in one Secret.
    if (last?.name !== name)
      [last] = await list(client, SECRETS, { namespace, name, signal }, (found) => asBackupSecret(found, () => true));
    const value = last?.values.get(key);
    if (value === undefined) break;
    values.push(Buffer.from(value, 'base64'));
  }
  return Buffer.concat(values);
}

/** A key is stored twice, since `managedFields` repeats it. */
const costOf = (key: string, bytes: number): number => bytes + 2 * key.length + 16;
const costOfPiece = ([key, value]: Pieces[number]): number => costOf(key, value.length);
const costOfSecret = ({ sizes }: BackupSecret): number => sum([...sizes].map(([key, bytes]) => costOf(key, bytes)));

/** Another run has taken the room in the meantime. */
export class NoRoom extends Failure {}

export class SecretStore {
  readonly namespace: string;
  /** As they were last read. */
  secrets: readonly BackupSecret[];
  /** How many Secrets this run has created here, and deleted. */
  created = 0;
  deleted = 0;
  /** For how many more Secrets the namespace's quotas had room before this run changed anything. */
  freePlacesAtStart: number;
  private readonly client: Client;
  /** A name may also be taken by a Secret that is no backup. */
  private readonly namesTaken = new Set<string>();

  constructor(client: Client, namespace: string, secrets: readonly BackupSecret[], freePlaces = Infinity) {
    this.client = client;
    this.namespace = namespace;
    this.secrets = secrets;
    this.freePlacesAtStart = freePlaces;
  }

  get bytes(): number {
    return sum(this.secrets.map(costOfSecret));
  }

  /** Whether more can be added without a new Secret. */
  get hasSecretWithRoom(): boolean {
    return this.secrets.some((secret) => secret.mayAdd && costOfSecret(secret) < MOST_SECRET_BYTES - 2 * SPARE_BYTES);
  }

  isWithinLimit(pieces: Pieces, spare: number): boolean {
    return this.bytes + sum(pieces.map(costOfPiece)) + spare <= MOST_NAMESPACE_BYTES;
  }

  newSecretsFor(pieces: Pieces, spare: number): number {
    return this.writesFor(pieces, spare).filter(({ secret }) => !secret).length;
  }

  /** Writes the pieces in their order, and checks what the server stored. It leaves `spare` bytes free in each Secret. */
  async add(pieces: Pieces, spare: number, signal: AbortSignal): Promise<void> {
    const isWritten: WantsValue = (wanted) => pieces.some(([key]) => key === wanted);
    await this.untilNoConflict(isWritten, signal, async () => {
      // Some may be there from an attempt whose answer was lost.
      const missing = pieces.filter(([key]) => !this.secrets.some(({ sizes }) => sizes.has(key)));
      if (!this.isWithinLimit(missing, spare)) throw new NoRoom('the backups there are at their limit');
      for (const { secret, pieces: some } of this.writesFor(missing, spare)) {
        const data = Object.fromEntries(some.map(([key, value]) => [key, value.toString('base64')]));
        await (secret ? this.patch(secret, data, isWritten, signal) : this.create(data, isWritten, signal));
      }
    });
    const stored = new Map(this.secrets.flatMap(({ values }) => [...values]));
    this.secrets = this.secrets.map((secret) => ({ ...secret, values: new Map() }));
    if (pieces.some(([key, value]) => stored.get(key) !== value.toString('base64')))
      throw new Failure('the Secret did not have what was written to it');
  }

  /** A Secret goes with its last key. */
  async remove(isUnwanted: (key: string) => boolean, signal: AbortSignal): Promise<void> {
    await this.untilNoConflict(NO_VALUES, signal, async () => {
      for (const secret of this.secrets.filter(({ mayRemove }) => mayRemove)) {
        const keys = [...secret.sizes.keys()].filter(isUnwanted);
        if (keys.length === 0) continue;
        if (keys.length === secret.sizes.size) await this.delete(secret, signal);
        else await this.patch(secret, Object.fromEntries(keys.map((key) => [key, null])), NO_VALUES, signal);
      }
    });
  }

  async refresh(signal: AbortSignal, wantsValue = NO_VALUES): Promise<void> {
    const options = { namespaces: [this.namespace], signal };
    const { results, refusal } = await listBackupSecrets(this.client, options, wantsValue);
    if (refusal) throw refusal;
    this.secrets = results;
  }

  /** Asks the server to create a backup Secret, without effect. */
  async tryCreating(signal: AbortSignal): Promise<void> {
    const request = this.creation(this.freeName(), {});
    await this.client.json({ ...request, path: `${request.path}?dryRun=All`, signal }, 'Secret');
  }

  /** Fills the Secrets that are there, and then new ones. */
  private writesFor(pieces: Pieces, spare: number): { secret?: BackupSecret; pieces: Pieces }[] {
    const roomIn = (secret?: BackupSecret): number => MOST_SECRET_BYTES - spare - (secret ? costOfSecret(secret) : 0);
    const unused = new Set(this.secrets.filter(({ mayAdd }) => mayAdd));
    const writes: { secret?: BackupSecret; pieces: Pieces }[] = [];
    let rest = pieces;
    for (let next = rest[0]; next; next = rest[0]) {
      const needed = costOfPiece(next);
      const secret = [...unused].find((each) => roomIn(each) >= needed);
      const [fitting = []] = chunks(rest, roomIn(secret), costOfPiece);
      if (secret) unused.delete(secret);
      writes.push({ secret, pieces: fitting });
      rest = rest.slice(fitting.length);
    }
    return writes;
  }

  /** Two runs choose the same name, so the slower one learns of the other's Secret, and shares it. */
  private freeName(): string {
    for (let number = 1; ; number++) {
      const name = `cfg-gc.backup.${number}`;
      if (!this.namesTaken.has(name) && !this.secrets.some((secret) => secret.name === name)) return name;
    }
  }

  private creation(name: string, data: JsonObject): ApiRequest {
    const metadata = { namespace: this.namespace, name, labels: LABELS };
    const body = { apiVersion: 'v1', kind: 'Secret', metadata, type: BACKUP_TYPE, data };
    return { method: 'POST', path: collectionPath(SECRETS, 'v1', this.namespace), body };
  }

  private async create(data: JsonObject, wantsValue: WantsValue, signal: AbortSignal): Promise<void> {
    const name = this.freeName();
    try {
      this.replace(name, await this.client.json({ ...this.creation(name, data), signal }, 'Secret'), wantsValue);
      this.created++;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      // Our own lost attempt, or another run, has used a place of the quota too.
      if (error.alreadyExists) this.namesTaken.add(name);
      if (error.mayHaveLanded) this.created++;
      throw error;
    }
  }

  /** Null removes a key. */
  private async patch(
    secret: BackupSecret,
    data: JsonObject,
    wantsValue: WantsValue,
    signal: AbortSignal,
  ): Promise<void> {
    const { name, uid, resourceVersion } = secret;
    const body = { metadata: { uid, resourceVersion, labels: LABELS }, data };
    const path = configPath({ ...secret, kind: 'Secret' });
    this.replace(name, await this.client.json({ method: 'PATCH', path, body, signal }, 'Secret'), wantsValue);
  }

  private async delete(secret: BackupSecret, signal: AbortSignal): Promise<void> {
    const { uid, resourceVersion } = secret;
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid, resourceVersion } };
    const path = configPath({ ...secret, kind: 'Secret' });
    await this.client.json({ method: 'DELETE', path, body, signal }, 'Status', 'Secret');
    this.secrets = this.secrets.filter((each) => each.name !== secret.name);
    this.deleted++;
  }

  /** The answer to a write is the Secret as the server stored it, after any webhook. */
  private replace(name: string, answer: JsonObject, wantsValue: WantsValue): void {
    const stored = asBackupSecret(answer, wantsValue);
    const others = this.secrets.filter((secret) => secret.name !== name);
    this.secrets = stored ? [...others, stored] : others;
    if (!stored) this.namesTaken.add(name);
  }

  private async untilNoConflict(
    wantsValue: WantsValue,
    signal: AbortSignal,
    change: () => Promise<void>,
  ): Promise<void> {
    for (let conflicts = 0; ; conflicts++) {
      try {
        return await change();
      } catch (error) {
        if (!hasStatus(error, 404, 409) || conflicts >= MOST_CONFLICTS) throw error;
        await this.refresh(signal, wantsValue);
      }
    }
  }
}

/** The stores of a run's namespaces. */
export interface SecretStores {
  /** The stores that have a backup. */
  all: readonly SecretStore[];
  /** Throws if the namespace's Secrets may not be listed. */
  of(namespace: string): SecretStore;
}

/** One list serves the whole run (the benchmark `spread`), since a change that was planned on an old one is refused. */
export async function openStores(client: Client, namespaces: Namespaces, signal: AbortSignal): Promise<SecretStores> {
  const [{ results, covered, refusal }, freePlaces] = await Promise.all([
    listBackupSecrets(client, { namespaces, signal }),
    readFreePlaces(client, 'Secret', namespaces, signal),
  ]);
  const stores = new Map<string, SecretStore>();
  const open = (namespace: string, secrets: readonly BackupSecret[]): SecretStore => {
    const store = new SecretStore(client, namespace, secrets, freePlaces.get(namespace));
    stores.set(namespace, store);
    return store;
  };
  return {
    all: [...groupBy(results, ({ namespace }) => namespace)].map(([namespace, secrets]) => open(namespace, secrets)),
    of(namespace) {
      if (refusal && !includesNamespace(covered, namespace)) throw refusal;
      return stores.get(namespace) ?? open(namespace, []);
    },
  };
}
