import { RequestError } from '../../cluster/http/request-error.ts';
import { BACKUP_LABEL } from '../../model/metadata-keys.ts';
import { idOf, type ConfigName } from '../../model/names.ts';
import type { Backup, Ending, Unsaved } from '../../sweep/ports.ts';
import { append } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { cancelling, sideBySide } from '../../util/waiting.ts';
import type { Encrypt } from '../encryption.ts';
import { entryLine, FILES } from '../format.ts';
import { filesIn, parseKey, piecesOf } from './layout.ts';
import { PartMaker, type Part, type Saving } from './parts.ts';
import { NoRoom, type NamespaceStore } from './store.ts';
import type { Stores } from './stores.ts';

/** Kept free for the outcomes, so that they seldom need a Secret of their own. */
const SPARE_BYTES = 32 * 1024;
/** For tidying up, which also happens after a signal. */
const PATIENCE = 30_000;

export interface ClusterBackupSettings {
  run: string;
  stores: Stores;
  encrypt?: Encrypt;
  /** Removes what has expired, before anything is added. */
  makeRoom: (store: NamespaceStore) => Promise<void>;
  signal: AbortSignal;
}

type Fate = 'deleted' | 'stayed' | 'in-doubt';

interface Written {
  store: NamespaceStore;
  maker: PartMaker;
  /** Those that were read back whole. */
  parts: Omit<Part, 'pieces'>[];
  /** A write failed, and may have left keys that the store does not know of. */
  isUnsure: boolean;
}

/** Writes one run's backup into the Secrets of each namespace that it deletes in. */
export class ClusterBackup implements Backup {
  readonly run: string;
  private readonly settings: ClusterBackupSettings;
  private readonly waiting = new Map<string, Saving[]>();
  private readonly written = new Map<string, Written>();
  private hasCommitted = false;

  constructor(settings: ClusterBackupSettings) {
    this.settings = settings;
    this.run = settings.run;
  }

  saves = (): boolean => true;
  readsBack = (): boolean => false;
  read = (): undefined => undefined;

  add(object: ConfigName, json: Buffer | undefined): Promise<void> {
    if (!json) throw new Error(`${idOf(object)} came without its content`);
    // A new round has begun. What the last one never committed, it did not delete.
    if (this.hasCommitted) this.waiting.clear();
    this.hasCommitted = false;
    append(this.waiting, object.namespace, { object, json });
    return Promise.resolve();
  }

  async commit(namespace: string): Promise<Unsaved | undefined> {
    const { signal } = this.settings;
    const savings = this.waiting.get(namespace) ?? [];
    this.waiting.delete(namespace);
    this.hasCommitted = true;
    const unsaved = new Set(savings.map(({ object }) => idOf(object)));
    try {
      const written = await this.open(namespace);
      const parts = await written.maker.partsOf(savings, written.store.room - SPARE_BYTES);
      const pieces = parts.flatMap((part) => part.pieces);
      if (pieces.length > 0)
        await written.store.add(pieces, SPARE_BYTES, signal).catch((error: unknown) => {
          written.isUnsure = true;
          throw error;
        });
      written.parts.push(...parts.map(({ number, ids }) => ({ number, ids })));
      for (const id of parts.flatMap(({ ids }) => ids)) unsaved.delete(id);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof Failure)) throw error;
      if (!(error instanceof NoRoom)) return { by: 'failure', error: describeFailure(error) };
    }
    return unsaved.size > 0 ? { by: 'limit', ids: [...unsaved] } : undefined;
  }

  async finish({ notDeleted, inDoubt }: Ending): Promise<void> {
    const [stayed, doubted] = [new Set(notDeleted), new Set(inDoubt)];
    await this.tidyUp((id) => (doubted.has(id) ? 'in-doubt' : stayed.has(id) ? 'stayed' : 'deleted'));
  }

  discard(): Promise<void> {
    return this.tidyUp(() => 'stayed');
  }

  private async open(namespace: string): Promise<Written> {
    const { stores, makeRoom, encrypt } = this.settings;
    let written = this.written.get(namespace);
    if (written) return written;
    const store = await stores.of(namespace);
    await makeRoom(store);
    const maker = new PartMaker(this.run, ({ object, json }) => entryLine(object, json, encrypt));
    this.written.set(namespace, (written = { store, maker, parts: [], isUnsure: false }));
    return written;
  }

  private tidyUp(fateOf: (id: string) => Fate): Promise<void> {
    return cancelling(AbortSignal.timeout(PATIENCE), (signal) =>
      sideBySide(this.written.values(), (written) => this.tidyNamespace(written, fateOf, signal)),
    );
  }

  /**
   * Removes the parts of which nothing was deleted, and notes what stayed of the others. Mostly there is neither.
   * Where both fail, the backup is still whole: `restore` tries those objects too, and finds that they exist.
   */
  private async tidyNamespace(
    { store, parts, isUnsure }: Written,
    fateOf: (id: string) => Fate,
    signal: AbortSignal,
  ): Promise<void> {
    const needed = parts.filter(({ ids }) => ids.some((id) => fateOf(id) !== 'stayed'));
    const isUnwanted = (key: string): boolean => {
      const { run, part } = parseKey(key) ?? {};
      return run === this.run && !needed.some(({ number }) => number === part);
    };
    if (isUnsure) await store.refresh(signal).catch(() => {});
    await store.remove(isUnwanted, signal).catch(() => {});

    const left = filesIn(store.secrets).filter(({ run }) => run === this.run);
    const ids = parts.filter(({ number }) => left.some(({ part }) => part === number)).flatMap((part) => part.ids);
    if (ids.every((id) => fateOf(id) === 'deleted')) return;
    const those = (fate: Fate): string[] => ids.filter((id) => fateOf(id) === fate);
    const outcomes = Buffer.from(JSON.stringify({ notDeleted: those('stayed'), inDoubt: those('in-doubt') }));
    await store.add(piecesOf(this.run, 0, FILES.outcomes, outcomes), 0, signal).catch(() => {});
  }
}

function describeFailure(error: Failure): string {
  const { quotaShortage, deadWebhook, status, advice } = error instanceof RequestError ? error : new RequestError('');
  const instead = 'or pass --backup-dir in place of --backup-in-cluster';
  const opening = 'cannot write the backup into a Secret';
  if (quotaShortage !== undefined)
    return `${opening}, because a ResourceQuota on Secrets is full; raise the quota or delete a Secret, ${instead}`;
  if (deadWebhook !== undefined) return `${opening}: ${error.message}; repair that webhook, ${instead}`;
  const remedy =
    !(error instanceof RequestError) || [400, 403, 422].includes(status ?? 0)
      ? `check that you may list, create and patch Secrets, and that no admission policy refuses or changes those with the label ${BACKUP_LABEL}`
      : 'try again';
  return `${opening}: ${error.message}; ${advice ?? remedy}, ${instead}`;
}
