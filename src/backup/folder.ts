// The store on disk: a folder for each run.
import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import envPaths from 'env-paths';
import { decodeText } from '../util/documents.ts';
import { codeOf, Failure, messageOf } from '../util/failure.ts';
import { parseJson } from '../util/json.ts';
import { FILES } from './format.ts';
import { runFrom, type Run } from './reader.ts';
import { timeOfRun } from './run-name.ts';

export function defaultBackupDir(platform: string): string {
  const paths = envPaths('cfg-gc', { suffix: '' });
  // `log` is the XDG state folder. On macOS and Windows it is a place that people clean out.
  return join(platform === 'darwin' || platform === 'win32' ? paths.data : paths.log, 'backups');
}

/** The finished runs, newest first. */
export function runNames(backupDir: string): string[] {
  return foldersIn(backupDir)
    .filter((name) => timeOfRun(name) !== undefined)
    .sort()
    .reverse();
}

export function readRuns(backupDir: string): Run[] {
  return runNames(backupDir).map((name) => readRun(join(backupDir, name)));
}

export function readRun(folder: string): Run {
  return runFrom({
    name: basename(folder),
    folder,
    manifests: [readJson(join(folder, FILES.manifest))],
    outcomes: readJson(join(folder, FILES.outcomes)),
    entryFiles: [{ name: FILES.entries, read: () => createReadStream(join(folder, FILES.entries), 'utf8') }],
  });
}

export function foldersIn(backupDir: string): string[] {
  try {
    return readdirSync(backupDir, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => name);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw new Failure(
      `cannot read the backups in ${backupDir} (${codeOf(error) ?? messageOf(error)}); check --backup-dir`,
    );
  }
}

function readJson(file: string): unknown {
  try {
    return parseJson(decodeText(readFileSync(file)));
  } catch {
    return undefined;
  }
}
