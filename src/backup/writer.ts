import { closeSync, fsyncSync, mkdirSync, openSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { idOf, type ConfigKind, type ConfigName } from '../model/names.ts';
import type { Backup, Ending } from '../sweep/ports.ts';
import { codeOf, Failure, messageOf } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import type { Encrypt } from './encryption.ts';
import { decodeEntry, entryLine, FILES, FORMAT_VERSION, UNFINISHED, type Manifest } from './format.ts';

export interface BackupSettings {
  run: string;
  dir: string;
  encrypt?: Encrypt;
  describeCluster: (objects: readonly ConfigName[]) => Promise<Manifest['cluster']>;
}

/** Writes one run's backup into a folder, and reads ConfigMaps back from it so that they need not be held in memory. */
export class BackupWriter implements Backup {
  readonly run: string;
  readonly folder: string;
  private readonly settings: BackupSettings;
  private readonly places = new Map<string, { position: number; length: number }>();
  private readonly objects: Manifest['objects'] = [];
  private committing?: Promise<undefined>;
  private isWhole = false;
  private entries?: number;
  private size = 0;

  constructor(settings: BackupSettings) {
    this.settings = settings;
    this.run = settings.run;
    this.folder = join(settings.dir, this.run);
  }

  saves(kind: ConfigKind): boolean {
    return this.readsBack(kind) || this.settings.encrypt !== undefined;
  }

  readsBack(kind: ConfigKind): boolean {
    return kind === 'ConfigMap';
  }

  async add({ kind, namespace, name }: ConfigName, json: Buffer | undefined): Promise<void> {
    if (json) {
      if (!this.saves(kind)) throw new Error('a folder never holds an unencrypted Secret');
      const line = Buffer.from(await entryLine({ kind, namespace, name }, json, this.settings.encrypt));
      this.guarded(() => writeFileSync(this.file(), line));
      this.places.set(idOf({ kind, namespace, name }), { position: this.size, length: line.length });
      this.size += line.length;
    }
    this.objects.push({ kind, namespace, name, saved: json !== undefined });
    this.committing = undefined;
  }

  read(object: ConfigName): JsonObject | undefined {
    const place = this.places.get(idOf(object));
    if (!place) return undefined;
    const line = Buffer.alloc(place.length);
    readSync(this.file(), line, place);
    const entry = decodeEntry(line.toString());
    return typeof entry === 'object' && 'object' in entry ? entry.object : undefined;
  }

  /** All that was added, in every namespace. When this returns, the backup survives a crash of the machine. */
  commit(): Promise<undefined> {
    return (this.committing ??= this.writeManifest());
  }

  /** Notes what stayed after all. Without the note `restore` tries those too, and finds that they exist. */
  async finish({ notDeleted, inDoubt }: Ending): Promise<void> {
    closeSync(this.file());
    try {
      // Release 0.2 knows only `notDeleted`, and restores nothing that is in it.
      const doubted = new Set(inDoubt);
      const outcomes = { notDeleted: notDeleted.filter((id) => !doubted.has(id)), inDoubt };
      writeDurably(join(this.folder, FILES.outcomes), outcomes);
    } catch {
      // The backup itself is whole.
    }
  }

  /** For a run that deleted nothing, which must not become the "last run". */
  async discard(): Promise<void> {
    if (this.entries === undefined) return;
    closeSync(this.entries);
    for (const folder of [this.folder + UNFINISHED, this.folder]) rmSync(folder, { recursive: true, force: true });
  }

  private async writeManifest(): Promise<undefined> {
    const { objects } = this;
    const manifest: Manifest = {
      format: FORMAT_VERSION,
      cluster: await this.settings.describeCluster(objects),
      objects,
    };
    this.guarded(() => {
      fsyncSync(this.file());
      const folder = this.isWhole ? this.folder : this.folder + UNFINISHED;
      // A later round replaces the manifest, and a kill must leave the old one or the new one.
      writeDurably(join(folder, FILES.nextManifest), manifest);
      renameSync(join(folder, FILES.nextManifest), join(folder, FILES.manifest));
      syncFolder(folder);
      if (this.isWhole) return;
      renameSync(folder, this.folder);
      this.isWhole = true;
      syncFolder(dirname(this.folder));
      syncFolder(dirname(dirname(this.folder)));
    });
  }

  /** The file of entries, which the first use creates. */
  private file(): number {
    if (this.entries !== undefined) return this.entries;
    mkdirSync(this.settings.dir, { recursive: true, mode: 0o700 });
    mkdirSync(this.folder + UNFINISHED, { mode: 0o700 });
    return (this.entries = openSync(join(this.folder + UNFINISHED, FILES.entries), 'wx+', 0o600));
  }

  private guarded<T>(write: () => T): T {
    try {
      return write();
    } catch (error) {
      throw new Failure(
        `cannot write the backup in ${dirname(this.folder)} (${codeOf(error) ?? messageOf(error)}); free up space or fix its permissions, or pass another --backup-dir or --no-backup`,
      );
    }
  }
}

function writeDurably(file: string, content: object): void {
  const descriptor = openSync(file, 'wx', 0o600);
  try {
    writeFileSync(descriptor, `${JSON.stringify(content, null, 2)}\n`);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function syncFolder(folder: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(folder, 'r');
    fsyncSync(descriptor);
  } catch (error) {
    // Windows, some network file systems and a parent that is not ours cannot do this.
    if (!['EPERM', 'EACCES', 'EISDIR', 'EINVAL', 'ENOTSUP', 'EROFS'].includes(codeOf(error) ?? '')) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
