// The store on disk: a folder for each run.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import envPaths from 'env-paths';
import { idOf, type ConfigName } from '../model/names.ts';
import { decodeText } from '../util/documents.ts';
import { causeOf, codeOf, Failure } from '../util/failure.ts';
import { parseJson } from '../util/json.ts';
import { FILES, timeOfRun, type Manifest } from './format.ts';
import { runFrom, type Run } from './reader.ts';

/** A folder has this ending until its first manifest is on disk. Nothing has been deleted by then. */
export const UNFINISHED = '.partial';

export function defaultBackupDir(platform: string): string {
  const paths = envPaths('cfg-gc', { suffix: '' });
  // `log` is the XDG state folder. On macOS and Windows it is a place that people clean out.
  return join(platform === 'darwin' || platform === 'win32' ? paths.data : paths.log, 'backups');
}

export function foldersIn(backupDir: string): string[] {
  try {
    const entries = fs.readdirSync(backupDir, { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw new Failure(`cannot read the backups in ${backupDir} (${causeOf(error)}); check --backup-dir`);
  }
}

/** The finished runs, newest first. */
export function runNames(backupDir: string): string[] {
  return foldersIn(backupDir)
    .filter((name) => timeOfRun(name) !== undefined)
    .sort()
    .reverse();
}

export function readRun(folder: string): Run {
  return runFrom({
    name: basename(folder),
    folder,
    manifests: [readJson(join(folder, FILES.manifest))],
    outcomes: readJson(join(folder, FILES.outcomes)),
    entryFiles: [{ name: FILES.entries, read: () => fs.createReadStream(join(folder, FILES.entries), 'utf8') }],
  });
}

function readJson(file: string): unknown {
  try {
    return parseJson(decodeText(fs.readFileSync(file)));
  } catch {
    return undefined;
  }
}

/** Writes one run's folder. */
export class FolderWriter {
  readonly folder: string;
  private readonly objects = new Map<string, Manifest['objects'][number]>();
  private readonly lines = new Map<string, { position: number; length: number }>();
  private isWhole = false;
  private entries?: number;
  private size = 0;

  constructor(backupDir: string, run: string) {
    this.folder = join(backupDir, run);
  }

  lists(object: ConfigName): boolean {
    return this.objects.has(idOf(object));
  }

  /** Without a line, the manifest still says that the object was deleted. */
  add({ kind, namespace, name }: ConfigName, line: string | undefined): void {
    const id = idOf({ kind, namespace, name });
    this.objects.set(id, { kind, namespace, name, saved: line !== undefined });
    if (line === undefined) return;
    const bytes = Buffer.from(line);
    this.guarded(() => fs.writeFileSync(this.file(), bytes));
    this.lines.set(id, { position: this.size, length: bytes.length });
    this.size += bytes.length;
  }

  /** When this returns, all that was added survives a crash of the machine. */
  commit(head: Omit<Manifest, 'objects'>): void {
    this.guarded(() => {
      fs.fsyncSync(this.file());
      const folder = this.isWhole ? this.folder : this.folder + UNFINISHED;
      // A kill must leave the old manifest or the new one.
      writeDurably(join(folder, FILES.nextManifest), { ...head, objects: [...this.objects.values()] });
      fs.renameSync(join(folder, FILES.nextManifest), join(folder, FILES.manifest));
      syncFolder(folder);
      if (this.isWhole) return;
      fs.renameSync(folder, this.folder);
      this.isWhole = true;
      syncFolder(dirname(this.folder));
      syncFolder(dirname(dirname(this.folder)));
    });
  }

  readLine(object: ConfigName): string | undefined {
    const place = this.lines.get(idOf(object));
    if (!place) return undefined;
    const line = Buffer.alloc(place.length);
    fs.readSync(this.file(), line, place);
    return line.toString();
  }

  /** Notes what stayed, and tells whether the folder is kept. A run that deleted nothing must not become the last run. */
  finish(deleted: ReadonlySet<string>, inDoubt: ReadonlySet<string>): boolean {
    if (this.entries === undefined) return false;
    fs.closeSync(this.entries);
    const ids = [...this.objects.keys()];
    const notDeleted = ids.filter((id) => !deleted.has(id) && !inDoubt.has(id));
    const isKept = this.isWhole && notDeleted.length < ids.length;
    try {
      if (isKept) writeDurably(join(this.folder, FILES.outcomes), { notDeleted, inDoubt: [...inDoubt] });
      else fs.rmSync(this.isWhole ? this.folder : this.folder + UNFINISHED, { recursive: true, force: true });
    } catch {
      // The backup itself is whole: `restore` tries the objects that stayed too, and finds that they exist.
    }
    return isKept;
  }

  /** The file of entries, which the first use creates. */
  private file(): number {
    if (this.entries !== undefined) return this.entries;
    fs.mkdirSync(dirname(this.folder), { recursive: true, mode: 0o700 });
    fs.mkdirSync(this.folder + UNFINISHED, { mode: 0o700 });
    this.entries = fs.openSync(join(this.folder + UNFINISHED, FILES.entries), 'wx+', 0o600);
    return this.entries;
  }

  private guarded(write: () => void): void {
    try {
      write();
    } catch (error) {
      throw new Failure(
        `cannot write the backup in ${dirname(this.folder)} (${causeOf(error)}); free up space or fix its permissions, or pass another --backup-dir`,
      );
    }
  }
}

function writeDurably(file: string, content: object): void {
  fs.writeFileSync(file, `${JSON.stringify(content, null, 2)}\n`, { flag: 'wx', mode: 0o600, flush: true });
}

function syncFolder(folder: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(folder, 'r');
    fs.fsyncSync(descriptor);
  } catch (error) {
    // Windows, some network file systems and a parent that is not ours cannot do this.
    if (!['EPERM', 'EACCES', 'EISDIR', 'EINVAL', 'ENOTSUP', 'EROFS'].includes(codeOf(error) ?? '')) throw error;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}
