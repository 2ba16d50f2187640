import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { decodeText } from '../../util/documents.ts';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';

const MAX_MIB = 256;

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder',
};

export interface InputFile {
  /** For messages. */
  name: string;
  text: string;
  /** The user named its folder, and not the file itself. */
  isInFolder: boolean;
}

/** Files, folders with their subfolders, or `-`, one file at a time. `flag` is the one that named the paths. */
export async function* readInputFiles(paths: readonly string[], flag: string, host: Host): AsyncGenerator<InputFile> {
  const room = { bytes: MAX_MIB * 2 ** 20 };
  for (const path of paths) {
    for (const file of filesAt(path, flag))
      yield { ...(await readInputFile(file, flag, host, room)), isInFolder: file !== path };
  }
}

/** A file, or standard input for `-`. `room` is shared by all the files of one flag. */
export async function readInputFile(
  file: string,
  flag: string,
  host: Host,
  room = { bytes: MAX_MIB * 2 ** 20 },
): Promise<Omit<InputFile, 'isInFolder'>> {
  const name = file === '-' ? 'standard input' : file;
  const tooLarge = new Failure(`the input of ${flag} is larger than ${MAX_MIB} MiB; save fewer namespaces at a time`);
  try {
    if (file !== '-' && statSync(file).size > room.bytes) throw tooLarge;
    const parts: Buffer[] = [];
    for await (const part of addAbortSignal(
      host.stop.signal,
      file === '-' ? host.stdin() : createReadStream(file),
    ) as AsyncIterable<Buffer>) {
      room.bytes -= part.length;
      if (room.bytes < 0) throw tooLarge;
      parts.push(part);
    }
    return { name, text: decodeText(Buffer.concat(parts), name) };
  } catch (error) {
    host.stop.signal.throwIfAborted();
    throw unreadable(name, flag, error);
  }
}

function unreadable(path: string, flag: string, error: unknown): Failure {
  if (error instanceof Failure) return error;
  const cause = CAUSES[codeOf(error) ?? ''] ?? messageOf(error);
  return new Failure(`cannot read ${path}: ${cause}; check the path given to ${flag}`);
}

function filesAt(path: string, flag: string): string[] {
  try {
    const files = path !== '-' && statSync(path).isDirectory() ? filesUnder(path) : [path];
    if (files.length === 0)
      throw new Failure(`the folder ${path} has no .yaml, .yml or .json file; check the path given to ${flag}`);
    return files;
  } catch (error) {
    throw unreadable(path, flag, error);
  }
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesUnder(path) : /\.(ya?ml|json)$/i.test(entry.name) ? [path] : [];
    })
    .sort();
}
