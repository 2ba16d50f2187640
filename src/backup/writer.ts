import { closeSync, fsyncSync, mkdirSync, openSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { idOf, type ConfigName } from '../references/model.ts';
import { codeOf, Failure, messageOf } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import { newRunName } from './folder.ts';
import { decodeEntry, encodeEntry, FILES, FORMAT_VERSION, UNFINISHED, type Entry, type Manifest } from './format.ts';

/** Writes one run's backup, and reads ConfigMaps back from it so that they need not be held in memory. */
export class BackupWriter {
  readonly name: string;
  readonly folder: string;
  private readonly places = new Map<string, { position: number; length: number }>();
  private readonly entries: number;
  private size = 0;

  constructor(backupDir: string) {
    this.name = newRunName(Date.now());
    this.folder = join(backupDir, this.name);
    this.entries = this.guarded(() => {
      mkdirSync(backupDir, { recursive: true, mode: 0o700 });
      mkdirSync(this.folder + UNFINISHED, { mode: 0o700 });
      return openSync(join(this.folder + UNFINISHED, FILES.entries), 'wx+', 0o600);
    });
  }

  add(entry: Entry): void {
    const line = Buffer.from(encodeEntry(entry));
    this.guarded(() => writeFileSync(this.entries, line));
    this.places.set(idOf(entry), { position: this.size, length: line.length });
    this.size += line.length;
  }

  has(id: string): boolean {
    return this.places.has(id);
  }

  read(id: string): JsonObject | undefined {
    const place = this.places.get(id);
    if (!place) return undefined;
    const line = Buffer.alloc(place.length);
    readSync(this.entries, line, place);
    const entry = decodeEntry(line.toString());
    return typeof entry === 'object' && 'object' in entry ? entry.object : undefined;
  }

  /** When this returns, the backup survives a crash of the machine. */
  flush(cluster: Manifest['cluster'], objects: readonly ConfigName[]): void {
    const manifest: Manifest = {
      format: FORMAT_VERSION,
      cluster,
      objects: objects.map((each) => ({
        kind: each.kind,
        namespace: each.namespace,
        name: each.name,
        saved: this.has(idOf(each)),
      })),
    };
    this.guarded(() => {
      fsyncSync(this.entries);
      writeDurably(join(this.folder + UNFINISHED, FILES.manifest), manifest);
      syncFolder(this.folder + UNFINISHED);
      renameSync(this.folder + UNFINISHED, this.folder);
      syncFolder(dirname(this.folder));
      syncFolder(dirname(dirname(this.folder)));
    });
  }

  /** Notes what stayed after all. Without the note `restore` tries those too, and finds that they exist. */
  finish(notDeleted: readonly string[]): void {
    closeSync(this.entries);
    try {
      writeDurably(join(this.folder, FILES.outcomes), { notDeleted });
    } catch {
      // The backup itself is whole.
    }
  }

  /** For a run that deleted nothing, which must not become the "last run". */
  discard(): void {
    closeSync(this.entries);
    for (const folder of [this.folder + UNFINISHED, this.folder]) rmSync(folder, { recursive: true, force: true });
  }

  private guarded<T>(write: () => T): T {
    try {
      return write();
    } catch (error) {
      throw new Failure(
        `cannot write the backup in ${dirname(this.folder)} (${codeOf(error) ?? messageOf(error)}); make room, or pass another --backup-dir or --no-backup`,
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
