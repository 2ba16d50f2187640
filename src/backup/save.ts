// The backup of one run: which store gets what, and reading it back to put an object back.
import { findForbidden } from '../cluster/api/access.ts';
import type { Client } from '../cluster/http/client.ts';
import { idOf, namespacesOf, type ConfigKind, type ConfigName } from '../model/names.ts';
import type { BackupObstacle, KeptBackup } from '../model/outcome.ts';
import type { Generated } from '../model/snapshot.ts';
import type { Backup, Clock, Copy } from '../sweep/ports.ts';
import { groupBy } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import { cancelling, sideBySide } from '../util/waiting.ts';
import type { Encryption } from './encryption.ts';
import { FolderWriter } from './folder.ts';
import { decodeEntry, encodeEntry, FORMAT_VERSION, formatExpiry, newRunName, type Manifest } from './format.ts';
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
  /** The keys that Secrets are encrypted to. Without one, no folder holds a Secret. */
  recipients: readonly string[];
  retention: number;
  /** `--backup-retention` was given. */
  overridesRetention: boolean;
}

interface BackupContext {
  client: Client;
  clock: Clock;
  /** By the server's clock. */
  now: number;
  encryption?: Encryption;
  stores: () => Promise<SecretStores>;
  /** Where the run is to delete. */
  namespaces: readonly string[];
}

function folderHolds(kind: ConfigKind, { stores, recipients }: BackupSettings): boolean {
  return stores !== 'cluster' && (kind === 'ConfigMap' || recipients.length > 0);
}

/** Whether an object of this kind may go only once the cluster has it. */
function needsCluster(kind: ConfigKind, settings: BackupSettings): boolean {
  return settings.stores === 'both' || !folderHolds(kind, settings);
}

/** For tidying up, which also happens after a signal. */
const PATIENCE = 30_000;

export class RunBackup implements Backup {
  private readonly run: string;
  private readonly expires: string;
  private readonly settings: BackupSettings;
  private readonly context: BackupContext;
  private readonly folder?: FolderWriter;
  private readonly writers = new Map<string, SecretWriter>();
  private cluster?: Manifest['cluster'];
  /** The ids of the objects that are safely in the folder. */
  private readonly inFolder = new Set<string>();
  private folderError?: string;
  /** By namespace, why the cluster lacks something that the folder has. */
  private readonly onlyInFolder = new Map<string, BackupObstacle>();

  constructor(settings: BackupSettings, context: BackupContext) {
    this.settings = settings;
    this.context = context;
    this.run = newRunName(context.now);
    this.expires = formatExpiry(context.now + settings.retention);
    if (settings.stores !== 'cluster') this.folder = new FolderWriter(settings.dir, this.run);
  }

  async save(
    copies: readonly Copy[],
    freedPlaces: ReadonlyMap<string, number>,
    signal: AbortSignal,
  ): Promise<Map<Generated, BackupObstacle>> {
    const { stores } = this.settings;
    await this.saveInFolder(copies, signal);
    const needsNoMore = ({ object }: Copy): boolean => stores !== 'both' && this.inFolder.has(object.id);
    // Where room is short, it goes to what has no other store.
    const forCluster = [
      ...copies.filter((copy) => !needsNoMore(copy)),
      ...(stores === 'either' ? copies.filter(needsNoMore) : []),
    ];

    const unsaved = new Map<Generated, BackupObstacle>();
    await sideBySide(
      groupBy(forCluster, ({ object }) => object.namespace),
      async ([namespace, group]) => {
        const obstacle = await this.saveInCluster(namespace, group, freedPlaces.get(namespace) ?? 0, signal);
        if (!obstacle) return;
        for (const copy of group.filter(({ object }) => !this.writers.get(namespace)?.has(object))) {
          if (needsNoMore(copy)) this.onlyInFolder.set(namespace, obstacle);
          else unsaved.set(copy.object, obstacle);
        }
      },
    );
    return unsaved;
  }

  async needsOnePlaceFor(copies: readonly Copy[], signal: AbortSignal): Promise<boolean> {
    const writer = this.writers.get(copies[0]?.object.namespace ?? '');
    return writer !== undefined && writer.needsOnePlaceFor(copies, signal);
  }

  async read(object: ConfigName, signal: AbortSignal): Promise<JsonObject | undefined> {
    const lines = this.inFolder.has(idOf(object))
      ? [this.folder?.readLine(object) ?? '']
      : await this.writers.get(object.namespace)?.readLines(object, signal);
    for (const line of lines?.filter((each) => each.includes(`"name":"${object.name}"`)) ?? []) {
      const entry = decodeEntry(line);
      if (typeof entry === 'string' || idOf(entry) !== idOf(object)) continue;
      return 'object' in entry ? entry.object : this.context.encryption?.decrypt(entry.age);
    }
    return undefined;
  }

  async finish(deleted: ReadonlySet<string>, inDoubt: ReadonlySet<string>): Promise<KeptBackup | undefined> {
    const folder = this.folder?.finish(deleted, inDoubt) ? this.folder.folder : undefined;
    const namespaces: string[] = [];
    await cancelling(AbortSignal.timeout(PATIENCE), (signal) =>
      sideBySide(this.writers, async ([namespace, writer]) => {
        if (await writer.finish(deleted, inDoubt, signal)) namespaces.push(namespace);
      }),
    );
    if (folder === undefined && namespaces.length === 0) return undefined;
    return { run: this.run, folder, namespaces, folderError: this.folderError, onlyInFolder: this.onlyInFolder };
  }

  private readonly lineOf = async ({ object, json }: Copy): Promise<string> => {
    const { encryption } = this.context;
    if (object.kind !== 'Secret' || !encryption) return encodeEntry(object, 'object', json.toString());
    return encodeEntry(object, 'age', JSON.stringify(await encryption.encrypt(json)));
  };

  private async saveInFolder(copies: readonly Copy[], signal: AbortSignal): Promise<void> {
    const { folder, expires } = this;
    const { client, namespaces, encryption } = this.context;
    const added = copies.filter(({ object }) => !folder?.lists(object));
    if (!folder || this.folderError !== undefined || added.length === 0) return;

    const isHeld = ({ object }: Copy): boolean => object.kind === 'ConfigMap' || encryption !== undefined;
    this.cluster ??= await identifyCluster(client, namespaces, signal);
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
    namespace: string,
    copies: readonly Copy[],
    freedPlaces: number,
    signal: AbortSignal,
  ): Promise<BackupObstacle | undefined> {
    if (this.settings.stores === 'folder') return { by: 'no-store' };
    const { run, expires, lineOf } = this;
    const { client, clock, stores } = this.context;
    let writer = this.writers.get(namespace);
    try {
      writer ??= new SecretWriter((await stores()).of(namespace), { run, expires, lineOf, client, clock });
    } catch (error) {
      signal.throwIfAborted();
      return obstacleFrom(error);
    }
    this.writers.set(namespace, writer);
    return writer.save(copies, freedPlaces, signal);
  }
}

/** For a dry run: by namespace, what would keep objects out of the backup, as far as that shows without writing. */
export async function foreseeObstacles(
  objects: readonly Generated[],
  settings: BackupSettings,
  { client, stores }: Pick<BackupContext, 'client' | 'stores'>,
  signal: AbortSignal,
): Promise<Map<string, BackupObstacle>> {
  const forCluster = objects.filter(({ kind }) => needsCluster(kind, settings));
  const namespaces = namespacesOf(forCluster);
  if (settings.stores === 'none' || namespaces.length === 0) return new Map();
  if (settings.stores === 'folder') return new Map(namespaces.map((namespace) => [namespace, { by: 'no-store' }]));

  for (const verb of ['list', 'create', 'patch']) {
    const namespace = await findForbidden(client, verb, 'Secret', namespaces, signal);
    if (namespace !== undefined)
      return new Map([[namespace, { by: 'failure', error: `you may not ${verb} Secrets there` }]]);
  }
  const opened = await stores();
  const obstacles = new Map<string, BackupObstacle>();
  for (const namespace of namespaces) {
    const { hasSecretWithRoom, freePlacesAtStart: places } = opened.of(namespace);
    const secrets = objects.filter((each) => each.namespace === namespace && each.kind === 'Secret').length;
    // The backup takes one place, and must leave one.
    if (!hasSecretWithRoom && (places < 0 || places + secrets < 2))
      obstacles.set(namespace, { by: 'quota', freePlaces: places });
  }
  return obstacles;
}
