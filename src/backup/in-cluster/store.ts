// One namespace's backup Secrets, as a set of keys. Every change names the version that it was planned on, so
// where two runs meet, one of them reads again and neither loses the other's keys.
import {
  createBackupSecret,
  deleteBackupSecret,
  listBackupSecrets,
  patchBackupSecret,
  type BackupSecret,
} from '../../cluster/api/backup-secrets.ts';
import { Client } from '../../cluster/http/client.ts';
import { hasStatus } from '../../cluster/http/request-error.ts';
import { chunks, sum } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { FORMAT_VERSION } from '../format.ts';
import { parseKey, type Pieces } from './layout.ts';

const MOST_NAMESPACE_BYTES = 32 * 2 ** 20;
const MOST_SECRET_BYTES = 2 ** 20;
const MOST_CONFLICTS = 20;

/** Another run has taken the room in the meantime. */
export class NoRoom extends Failure {}

/** A key is stored twice, since `managedFields` repeats it. */
const costOf = (key: string, bytes: number): number => bytes + 2 * key.length + 16;
const costOfPiece = ([key, value]: Pieces[number]): number => costOf(key, value.length);
const costOfSecret = ({ sizes }: BackupSecret): number => sum([...sizes].map(([key, bytes]) => costOf(key, bytes)));

export function costOfPieces(pieces: Pieces): number {
  return sum(pieces.map(costOfPiece));
}

/** Any other Secret is only read. */
export function mayChange({ format, isClaimed, sizes }: BackupSecret): boolean {
  return format === String(FORMAT_VERSION) && !isClaimed && [...sizes.keys()].every(parseKey);
}

export class NamespaceStore {
  readonly namespace: string;
  /** As they were last read. */
  secrets: readonly BackupSecret[];
  private readonly client: Client;
  /** A name may also be taken by a Secret that is no backup. */
  private readonly namesTried = new Set<string>();

  constructor(client: Client, namespace: string, secrets: readonly BackupSecret[]) {
    this.client = client;
    this.namespace = namespace;
    this.secrets = secrets;
  }

  get room(): number {
    return MOST_NAMESPACE_BYTES - sum(this.secrets.map(costOfSecret));
  }

  /** Writes the pieces in their order, and reads each back. It leaves `spare` bytes free in each Secret and in all. */
  async add(pieces: Pieces, spare: number, signal: AbortSignal): Promise<void> {
    await this.untilNoConflict(signal, async () => {
      // They may be there from an attempt whose answer was lost.
      const holders = this.secrets.filter(({ sizes }) => pieces.some(([key]) => sizes.has(key)));
      let missing = pieces.filter(([key]) => !holders.some(({ sizes }) => sizes.has(key)));
      for (const { name, sizes } of holders)
        await this.readBack(
          name,
          pieces.filter(([key]) => sizes.has(key)),
          signal,
        );
      if (costOfPieces(missing) > this.room - spare) throw new NoRoom('the backups there are at their limit');
      while (missing.length > 0) missing = missing.slice(await this.addSome(missing, spare, signal));
    });
  }

  /** A Secret goes with its last key. */
  async remove(isUnwanted: (key: string) => boolean, signal: AbortSignal): Promise<void> {
    await this.untilNoConflict(signal, async () => {
      for (const secret of this.secrets.filter(mayChange)) {
        const keys = [...secret.sizes.keys()].filter(isUnwanted);
        if (keys.length === 0) continue;
        if (keys.length === secret.sizes.size) await deleteBackupSecret(this.client, secret, signal);
        else await patchBackupSecret(this.client, secret, Object.fromEntries(keys.map((key) => [key, null])), signal);
        await this.read(secret.name, () => false, signal);
      }
    });
  }

  async refresh(signal: AbortSignal): Promise<void> {
    this.secrets = await listBackupSecrets(this.client, { namespace: this.namespace, signal });
  }

  /** Fills one Secret, and gives the number of pieces that went into it. */
  private async addSome(pieces: Pieces, spare: number, signal: AbortSignal): Promise<number> {
    const roomIn = (secret?: BackupSecret): number => MOST_SECRET_BYTES - spare - (secret ? costOfSecret(secret) : 0);
    const shared = this.secrets.find((each) => mayChange(each) && roomIn(each) >= costOfPieces(pieces.slice(0, 1)));
    const [some = []] = chunks(pieces, roomIn(shared), costOfPiece);
    const data = Object.fromEntries(some.map(([key, value]) => [key, value.toString('base64')]));
    const { namespace, client } = this;
    const name = shared?.name ?? this.freeName();
    if (shared) await patchBackupSecret(client, shared, data, signal);
    else await createBackupSecret(client, { namespace, name, format: String(FORMAT_VERSION) }, data, signal);
    await this.readBack(name, some, signal);
    return some.length;
  }

  /** Two runs choose the same name, so the slower one learns of the other's Secret, and shares it. */
  private freeName(): string {
    for (let number = 1; ; number++) {
      const name = `cfg-gc.backup.${number}`;
      if (this.namesTried.has(name) || this.secrets.some((secret) => secret.name === name)) continue;
      this.namesTried.add(name);
      return name;
    }
  }

  private async readBack(name: string, pieces: Pieces, signal: AbortSignal): Promise<void> {
    const keys = new Set(pieces.map(([key]) => key));
    const values = await this.read(name, (key) => keys.has(key), signal);
    if (pieces.some(([key, value]) => values?.get(key) !== value.toString('base64')))
      throw new Failure(`Secret/${name} did not have what was written to it`);
  }

  private async read(
    name: string,
    wantsValue: (key: string) => boolean,
    signal: AbortSignal,
  ): Promise<BackupSecret['values'] | undefined> {
    const [found] = await listBackupSecrets(this.client, { namespace: this.namespace, name, signal }, wantsValue);
    const others = this.secrets.filter((secret) => secret.name !== name);
    this.secrets = found ? [...others, { ...found, values: new Map() }] : others;
    return found?.values;
  }

  private async untilNoConflict(signal: AbortSignal, change: () => Promise<void>): Promise<void> {
    for (let conflicts = 0; ; conflicts++) {
      try {
        return await change();
      } catch (error) {
        if (!hasStatus(error, 404, 409) || conflicts >= MOST_CONFLICTS) throw error;
        await this.refresh(signal);
      }
    }
  }
}
