// The backup of one run: which store gets what, and reading it back to put an object back.
import { findForbidden } from '../cluster/api/access.ts';
import { idOf, namespacesOf, type ConfigName } from '../model/names.ts';
import type { BackupObstacle, KeptBackup } from '../model/outcome.ts';
import type { Generated } from '../model/snapshot.ts';
import { chunks, groupBy, sum, type NonEmpty } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import { cancelling, sideBySide, type Clock } from '../util/waiting.ts';
import type { Encryption } from './encryption.ts';
import { serverTime } from './find.ts';
import { FolderWriter } from './folder.ts';
import { decodeEntry, encodeEntry, FORMAT_VERSION, formatExpiry, newRunName } from './format.ts';
import type { Copy, Manifest } from './format.ts';
import { identifyCluster } from './origin.ts';
import type { SecretStores } from './secret-store.ts';
import { obstacleFrom, SecretWriter } from './secret-writer.ts';

export interface BackupSettings {
  /**
   * - `either`: the folder and the cluster, and an object may go once one of them has it.
   * - `folder-first`: the folder, and the cluster for the Secrets that it cannot hold.
   * - `both`: the folder and the cluster, and neither may fail.
   */
  stores: 'either' | 'folder-first' | 'both' | 'folder' | 'cluster' | 'none';
  dir: string;
  /** Without it, no folder holds a Secret. */
  encryption?: Encryption;
  retention: number;
  /** `--backup-retention` was given. */
  overridesRetention: boolean;
}

/** For tidying up, which also happens after a signal. */
const PATIENCE = 30_000;
/** A write to the cluster holds its objects several times over, so few large ones are under way at once. */
const BYTES_AT_ONCE = 4 * 2 ** 20;

/** The objects that could not be saved, and why. */
export type Unsaved = Map<Generated, BackupObstacle>;

export class RunBackup {
  private readonly run: string;
  private readonly expires: string;
  private readonly folder?: FolderWriter;
  private readonly writers = new Map<string, SecretWriter>();
  private cluster?: Manifest['cluster'];
  /** The ids of the objects that are safely in the folder. */
  private readonly inFolder = new Set<string>();
  private folderError?: string;
  /** Why the cluster lacks an object that the folder has. */
  private readonly onlyInFolder: Unsaved = new Map();

  constructor(
    private readonly settings: BackupSettings,
    /** Where the run is to delete. */
    private readonly namespaces: readonly string[],
    private readonly secretStores: SecretStores,
    private readonly clock: Clock,
  ) {
    const now = serverTime(secretStores.client);
    this.run = newRunName(now);
    this.expires = formatExpiry(now + settings.retention);
    if (settings.stores !== 'cluster') this.folder = new FolderWriter(settings.dir, this.run);
  }

  /**
   * Saves what fits, in the order given, and gives the rest. When this returns, what it saved survives a crash.
   * `freedPlaces` has how many Secrets the run has deleted in each namespace. To throw is to stop the whole run.
   */
  async save(copies: readonly Copy[], freedPlaces: ReadonlyMap<string, number>, signal: AbortSignal): Promise<Unsaved> {
    const { stores } = this.settings;
    await this.saveInFolder(copies, signal);
    const needsNoMore = ({ object }: Copy): boolean => stores !== 'both' && this.inFolder.has(object.id);
    // Where room is short, it goes to what has no other store.
    const forCluster = [
      ...copies.filter((copy) => !needsNoMore(copy)),
      ...(stores === 'either' ? copies.filter(needsNoMore) : []),
    ];

    const unsaved: Unsaved = new Map();
    const saveOneNamespace = async (group: NonEmpty<Copy>): Promise<void> => {
      const { namespace } = group[0].object;
      const obstacle = await this.saveInCluster(group, freedPlaces.get(namespace) ?? 0, signal);
      for (const copy of group) {
        if (!obstacle || this.writers.get(namespace)?.has(copy.object)) this.onlyInFolder.delete(copy.object);
        else (needsNoMore(copy) ? this.onlyInFolder : unsaved).set(copy.object, obstacle);
      }
    };
    const byNamespace = [...groupBy(forCluster, ({ object }) => object.namespace).values()];
    for (const some of chunks(byNamespace, BYTES_AT_ONCE, (group) => sum(group.map(({ json }) => json.length))))
      await sideBySide(some, saveOneNamespace);
    return unsaved;
  }

  /** Whether their namespace's quota is exactly full, and one free place would be enough to save these. */
  async needsOnePlaceFor(copies: readonly Copy[], signal: AbortSignal): Promise<boolean> {
    const writer = this.writers.get(copies[0]?.object.namespace ?? '');
    return writer !== undefined && writer.needsOnePlaceFor(copies, signal);
  }

  /** Undefined if the backup does not have the object. Throws if the backup cannot be reached. */
  async read(object: ConfigName, signal: AbortSignal): Promise<JsonObject | undefined> {
    const lines = this.inFolder.has(idOf(object))
      ? [this.folder?.readLine(object) ?? '']
      : await this.writers.get(object.namespace)?.readLines(object, signal);
    for (const line of lines?.filter((each) => each.includes(`"name":"${object.name}"`)) ?? []) {
      const entry = decodeEntry(line);
      if (typeof entry === 'string' || idOf(entry) !== idOf(object)) continue;
      return 'object' in entry ? entry.object : this.settings.encryption?.decrypt(entry.age);
    }
    return undefined;
  }

  /** Takes ids. `inDoubt` is for objects that were still there, though their DELETE may yet arrive. */
  async finish(deleted: ReadonlySet<string>, inDoubt: ReadonlySet<string>): Promise<KeptBackup | undefined> {
    const folder = this.folder?.finish(deleted, inDoubt) ? this.folder.folder : undefined;
    const namespaces: string[] = [];
    await cancelling(AbortSignal.timeout(PATIENCE), (signal) =>
      sideBySide(this.writers, async ([namespace, writer]) => {
        if (await writer.finish(deleted, inDoubt, signal)) namespaces.push(namespace);
      }),
    );
    if (folder === undefined && namespaces.length === 0) return undefined;
    const onlyInFolder = new Map([...this.onlyInFolder].map(([{ namespace }, obstacle]) => [namespace, obstacle]));
    return { run: this.run, folder, namespaces, folderError: this.folderError, onlyInFolder };
  }

  private readonly lineOf = async ({ object, json }: Copy): Promise<string> => {
    const { encryption } = this.settings;
    if (object.kind !== 'Secret' || !encryption) return encodeEntry(object, 'object', json.toString());
    return encodeEntry(object, 'age', JSON.stringify(await encryption.encrypt(json)));
  };

  private async saveInFolder(copies: readonly Copy[], signal: AbortSignal): Promise<void> {
    const { folder, expires } = this;
    const added = copies.filter(({ object }) => !folder?.lists(object));
    if (!folder || this.folderError !== undefined || added.length === 0) return;

    const isHeld = ({ object }: Copy): boolean => object.kind === 'ConfigMap' || !!this.settings.encryption;
    this.cluster ??= await identifyCluster(this.secretStores.client, this.namespaces, signal);
    try {
      for (const copy of added) folder.add(copy.object, isHeld(copy) ? await this.lineOf(copy) : undefined);
      folder.commit({ format: FORMAT_VERSION, expires, cluster: this.cluster });
    } catch (error) {
      if (this.settings.stores !== 'either' || !(error instanceof Failure)) throw error;
      this.folderError = error.message;
      return;
    }
    for (const { object } of added.filter(isHeld)) this.inFolder.add(object.id);
  }

  private async saveInCluster(
    copies: NonEmpty<Copy>,
    freed: number,
    signal: AbortSignal,
  ): Promise<BackupObstacle | undefined> {
    const { namespace } = copies[0].object;
    if (this.settings.stores === 'folder') return { by: 'no-store' };
    const { run, expires, lineOf, clock } = this;
    let writer = this.writers.get(namespace);
    try {
      writer ??= new SecretWriter(await this.secretStores.of(namespace), { run, expires, lineOf, clock });
    } catch (error) {
      signal.throwIfAborted();
      return obstacleFrom(error);
    }
    this.writers.set(namespace, writer);
    return writer.save(copies, freed, signal);
  }
}

/** For a dry run: by namespace, what would keep objects out of the backup, as far as that shows without writing. */
export async function foreseeObstacles(
  objects: readonly Generated[],
  settings: BackupSettings,
  stores: SecretStores,
): Promise<Map<string, BackupObstacle>> {
  const folderIsEnough = ({ kind }: Generated): boolean =>
    settings.stores !== 'cluster' && settings.stores !== 'both' && (kind === 'ConfigMap' || !!settings.encryption);
  const namespaces = namespacesOf(objects.filter((object) => !folderIsEnough(object)));
  if (settings.stores === 'none' || namespaces.length === 0) return new Map();
  if (settings.stores === 'folder') return new Map(namespaces.map((namespace) => [namespace, { by: 'no-store' }]));

  for (const verb of ['list', 'create', 'patch']) {
    const namespace = await findForbidden(stores.client, verb, 'Secret', namespaces, stores.signal);
    if (namespace !== undefined)
      return new Map([[namespace, { by: 'failure', error: `you may not ${verb} Secrets there` }]]);
  }
  const obstacles = new Map<string, BackupObstacle>();
  for (const namespace of namespaces) {
    const { hasSecretWithRoom, freePlacesAtStart: places } = await stores.of(namespace);
    const secrets = objects.filter((each) => each.namespace === namespace && each.kind === 'Secret').length;
    // The backup takes one place, and must leave one.
    if (!hasSecretWithRoom && (places < 0 || places + secrets < 2))
      obstacles.set(namespace, { by: 'quota', freePlaces: places });
  }
  return obstacles;
}
