// Writes one run's backup into the Secrets of one namespace, as far as its limit and its quota allow.
import { brotliDecompressSync } from 'node:zlib';
import type { Client } from '../cluster/http/client.ts';
import { hasStatus, RequestError } from '../cluster/http/request-error.ts';
import { BACKUP_LABEL } from '../model/metadata.ts';
import { idOf, type ConfigName } from '../model/names.ts';
import type { BackupObstacle } from '../model/outcome.ts';
import type { Clock, Copy } from '../sweep/ports.ts';
import { chunks, groupBy, sum, unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { FILES, FORMAT_VERSION, type Manifest } from './format.ts';
import { MOST_UNPACKED, unpackedCost } from './reader.ts';
import { filesIn, MOST_PART_BYTES, pack, PACKED_ENTRIES, parseKey, piecesOf, type Pieces } from './secret-layout.ts';
import { fetchFile, NoRoom, SPARE_BYTES, type SecretStore } from './secret-store.ts';

/** Brotli's window. A larger part would be no smaller, and more would be lost if it were damaged. */
const PART_BYTES = 4 * 2 ** 20;
/** A quota's usage follows a delete with some delay. */
const QUOTA_PATIENCE = 30_000;
const QUOTA_PAUSE = 200;

interface WriterSettings {
  run: string;
  expires: string;
  lineOf: (copy: Copy) => Promise<string>;
  client: Client;
  clock: Clock;
}

interface Part {
  copies: readonly Copy[];
  /** The manifest comes last, so a part that has one was written whole. */
  pieces: Pieces;
  unpackedCost: number;
}

export class SecretWriter {
  private readonly store: SecretStore;
  private readonly settings: WriterSettings;
  /** The number of the part that has each object, by id. */
  private readonly partOf = new Map<string, number>();
  private parts = 0;
  private unpacked = 0;
  /** How many other Secrets the run has deleted in the namespace. */
  private freedPlaces = 0;
  /** After a failure nothing more is tried, and keys may be left that the store does not know of. */
  private failure?: BackupObstacle;

  constructor(store: SecretStore, settings: WriterSettings) {
    this.store = store;
    this.settings = settings;
  }

  has(object: ConfigName): boolean {
    return this.partOf.has(idOf(object));
  }

  /** Saves what fits, in the order given. Gives what kept the rest out. */
  async save(copies: readonly Copy[], freedPlaces: number, signal: AbortSignal): Promise<BackupObstacle | undefined> {
    this.freedPlaces = freedPlaces;
    const waiting = [...chunks(copies, PART_BYTES, ({ json }) => json.length)];
    let obstacle: BackupObstacle | undefined;
    // Once an object did not fit, only smaller ones are tried, so that a full namespace costs little time.
    const tooLarge = { ConfigMap: Infinity, Secret: Infinity };
    for (let next = waiting.shift(); next && !this.failure; next = waiting.shift()) {
      const group = next.filter(({ object, json }) => !this.has(object) && json.length < tooLarge[object.kind]);
      const [first, second] = group;
      if (!first) continue;
      const part = await this.partFrom(group);
      const found = this.obstacleTo(part) ?? (await this.write(part, signal));
      if (!found) continue;
      if (second) waiting.unshift(...split(group, found));
      else [obstacle, tooLarge[first.object.kind]] = [found, first.json.length];
    }
    return this.failure ?? obstacle;
  }

  /** Whether the quota is exactly full, nothing else is in the way, and one free place would be enough for these. */
  async needsOnePlaceFor(copies: readonly Copy[], signal: AbortSignal): Promise<boolean> {
    if (this.failure || this.freePlaces !== 0) return false;
    const part = await this.partFrom(copies);
    if (!this.isWithinLimits(part) || this.store.newSecretsFor(part.pieces, SPARE_BYTES) !== 1) return false;
    // The quota is the last that the server checks, so its refusal shows that no policy objects.
    return this.store.tryCreating(signal).then(
      () => false,
      (error: unknown) => hasStatus(error, 403) && error.freePlaces === 0,
    );
  }

  /** The entries of the part that has this object. */
  async readLines(object: ConfigName, signal: AbortSignal): Promise<string[]> {
    const { run, client } = this.settings;
    const file = filesIn(this.store.secrets).find(
      (each) => each.run === run && each.part === this.partOf.get(idOf(object)) && each.name === PACKED_ENTRIES,
    );
    if (!file) return [];
    const packed = await fetchFile(file, client, signal);
    try {
      return brotliDecompressSync(packed, { maxOutputLength: MOST_PART_BYTES }).toString().split('\n');
    } catch {
      return [];
    }
  }

  /**
   * Removes the parts of which nothing was deleted, notes what stayed of the others, and tells whether any is kept.
   * Where the writes fail, the backup is still whole: `restore` tries those objects too, and finds that they exist.
   */
  async finish(deleted: ReadonlySet<string>, inDoubt: ReadonlySet<string>, signal: AbortSignal): Promise<boolean> {
    const { store, partOf } = this;
    const { run } = this.settings;
    const hasStayed = (id: string): boolean => !deleted.has(id) && !inDoubt.has(id);
    const needed = new Set([...partOf].flatMap(([id, part]) => (hasStayed(id) ? [] : [part])));
    if (this.failure) await store.refresh(signal).catch(() => {});
    await this.removeParts((part) => !needed.has(part), signal).catch(() => {});

    const files = filesIn(store.secrets).filter((file) => file.run === run);
    const parts = unique(files.map(({ part }) => part));
    const ids = [...partOf].flatMap(([id, part]) => (parts.includes(part) ? [id] : []));
    const outcomes = { notDeleted: ids.filter(hasStayed), inDoubt: ids.filter((id) => inDoubt.has(id)), parts };
    // A reader can tell that a whole part is missing only from the list of parts.
    const saysSomething = ids.some((id) => !deleted.has(id)) || parts.some((part) => part > 1);
    const pieces = piecesOf(run, 0, FILES.outcomes, Buffer.from(JSON.stringify(outcomes)));
    const newSecrets = store.newSecretsFor(pieces, 0);
    if (saysSomething && (newSecrets === 0 || newSecrets < this.freePlaces))
      await store.add(pieces, 0, signal).catch(() => {});
    return needed.size > 0;
  }

  private get freePlaces(): number {
    const { freePlacesAtStart, created, deleted } = this.store;
    return freePlacesAtStart + this.freedPlaces + deleted - created;
  }

  private async partFrom(copies: readonly Copy[]): Promise<Part> {
    const { run, expires, lineOf } = this.settings;
    const lines = await Promise.all(copies.map(lineOf));
    const text = Buffer.from(lines.join(''));
    const objects = copies.map(({ object: { kind, namespace, name } }) => ({ kind, namespace, name, saved: true }));
    const manifest: Manifest = { format: FORMAT_VERSION, expires, objects };
    return {
      copies,
      pieces: [
        ...piecesOf(run, this.parts + 1, PACKED_ENTRIES, pack(text)),
        ...piecesOf(run, this.parts + 1, FILES.manifest, Buffer.from(JSON.stringify(manifest))),
      ],
      unpackedCost: text.length > MOST_PART_BYTES ? Infinity : sum(lines.map(unpackedCost)),
    };
  }

  /** The limits of the reader count too, so that nothing is deleted whose backup would be refused. */
  private isWithinLimits(part: Part): boolean {
    return this.unpacked + part.unpackedCost <= MOST_UNPACKED && this.store.isWithinLimit(part.pieces, SPARE_BYTES);
  }

  /** A backup never leaves a quota full, so only Secrets, whose deletes free a place again, may take the last one. */
  private obstacleTo(part: Part): BackupObstacle | undefined {
    if (!this.isWithinLimits(part)) return { by: 'limit' };
    const newSecrets = this.store.newSecretsFor(part.pieces, SPARE_BYTES);
    const takesNoPlace = newSecrets + this.store.created === 0;
    const placesLeft = this.freePlaces - newSecrets;
    const freesPlaces = part.copies.every(({ object }) => object.kind === 'Secret');
    const fits = takesNoPlace || placesLeft > 0 || (placesLeft === 0 && freesPlaces);
    return fits ? undefined : { by: 'quota', freePlaces: this.freePlaces };
  }

  private async write(part: Part, signal: AbortSignal): Promise<BackupObstacle | undefined> {
    try {
      await this.addPatiently(part.pieces, signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure)) throw error;
      return this.recoverFrom(error, signal);
    }
    this.parts++;
    this.unpacked += part.unpackedCost;
    for (const { object } of part.copies) this.partOf.set(idOf(object), this.parts);
    return undefined;
  }

  private async addPatiently(pieces: Pieces, signal: AbortSignal): Promise<void> {
    const { clock } = this.settings;
    const deadline = clock.now() + QUOTA_PATIENCE;
    for (;;) {
      try {
        return await this.store.add(pieces, SPARE_BYTES, signal);
      } catch (error) {
        const isQuota = hasStatus(error, 403) && error.freePlaces !== undefined;
        const hasFreedPlaces = this.freedPlaces + this.store.deleted > 0;
        if (!isQuota || !hasFreedPlaces || clock.now() >= deadline) throw error;
      }
      await clock.sleep(QUOTA_PAUSE, signal);
    }
  }

  /** Where there was less room than we knew, the half-written part is taken out again, and a smaller one may fit. */
  private async recoverFrom(error: Failure, signal: AbortSignal): Promise<BackupObstacle> {
    const freePlaces = hasStatus(error, 403) ? error.freePlaces : undefined;
    try {
      if (freePlaces === undefined && !(error instanceof NoRoom)) throw error;
      if (freePlaces !== undefined) {
        const { created, deleted } = this.store;
        this.store.freePlacesAtStart = freePlaces - this.freedPlaces - deleted + created;
      }
      await this.removeParts((part) => part > this.parts, signal);
      return freePlaces === undefined ? { by: 'limit' } : { by: 'quota', freePlaces: this.freePlaces };
    } catch (cause) {
      this.failure = obstacleFrom(cause);
      return this.failure;
    }
  }

  private removeParts(isUnwanted: (part: number) => boolean, signal: AbortSignal): Promise<void> {
    return this.store.remove((text) => {
      const key = parseKey(text);
      return key?.run === this.settings.run && isUnwanted(key.part);
    }, signal);
  }
}

/** Under a quota the Secrets are tried alone first, since deleting them makes room for the rest. */
function split(copies: readonly Copy[], { by }: BackupObstacle): Copy[][] {
  const byKind = groupBy(copies, ({ object }) => object.kind);
  if (by === 'quota' && byKind.size > 1) return [byKind.get('Secret') ?? [], byKind.get('ConfigMap') ?? []];
  return [...chunks(copies, Math.ceil(copies.length / 2))];
}

/** Any other error than a `Failure` is a signal or a bug, and is thrown again. */
export function obstacleFrom(error: unknown): BackupObstacle {
  if (!(error instanceof Failure)) throw error;
  if (error instanceof RequestError && error.namespaceIsTerminating) return { by: 'terminating' };
  const { deadWebhook, status = 0, advice } = error instanceof RequestError ? error : new RequestError('');
  const isRefusal = !(error instanceof RequestError) || [400, 403, 422].includes(status);
  const check = `check that you may list, create and patch Secrets, and that no admission policy refuses or changes those with the label ${BACKUP_LABEL}`;
  const remedy = deadWebhook === undefined ? (advice ?? (isRefusal ? check : 'try again')) : 'repair that webhook';
  return { by: 'failure', error: `${error.message}; ${remedy}` };
}
