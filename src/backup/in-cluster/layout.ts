// How a run's files become the keys of Secrets. docs/formats.md describes it for people.
//
// A run has the files of a folder. Its objects come in parts, each with entries and a manifest of its own, so that
// what is written is never changed, and damage stays within one part. Each file is cut into pieces, a key each.
import type { BackupSecret } from '../../cluster/api/backup-secrets.ts';
import { groupBy } from '../../util/collections.ts';
import { FILES } from '../format.ts';
import { timeOfRun } from '../run-name.ts';

export const PACKED_ENTRIES = `${FILES.entries}.br`;

/** Four fit in a Secret. It is a multiple of 3, so that the pieces can also be joined as base64. */
const PIECE_BYTES = 249_000;

/** More than any file that we write has. A forged one is cut off there. */
const MOST_PIECES = 44;

const KEY = /^(([^_]+)_(\d{4,6})_([a-z.]+))_(\d{3})$/;

/** Keys and their values. */
export type Pieces = [key: string, value: Buffer][];

/** One file of a run, as the cluster has it. */
export interface StoredFile {
  run: string;
  /** From 1. The outcomes are of the whole run, and have 0. */
  part: number;
  name: string;
  /** In order, up to the first that is missing. */
  pieces: { key: string; secret: BackupSecret }[];
}

export function piecesOf(run: string, part: number, name: string, bytes: Buffer): Pieces {
  return Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, index) => [
    `${run}_${String(part).padStart(4, '0')}_${name}_${String(index).padStart(3, '0')}`,
    bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
  ]);
}

/** Undefined for a key that we do not write. */
export function parseKey(
  key: string,
): (Pick<StoredFile, 'run' | 'part' | 'name'> & { file: string; piece: number }) | undefined {
  const [, file = '', run = '', part, name = '', piece] = KEY.exec(key) ?? [];
  const isOurs = [PACKED_ENTRIES, FILES.manifest, FILES.outcomes].includes(name) && timeOfRun(run) !== undefined;
  return isOurs ? { file, run, part: Number(part), name, piece: Number(piece) } : undefined;
}

/** The files in one namespace's Secrets. Of two keys that are the same, the one in the older Secret counts. */
export function filesIn(secrets: readonly BackupSecret[]): StoredFile[] {
  const holders = new Map(
    secrets
      .toSorted((a, b) => b.createdAt - a.createdAt)
      .flatMap((secret) => [...secret.sizes.keys()].map((key) => [key, secret] as const)),
  );
  const pieces = [...holders].flatMap(([key, secret]) => {
    const parsed = parseKey(key);
    return parsed ? [{ ...parsed, key, secret }] : [];
  });
  return [...groupBy(pieces, ({ file }) => file).values()].flatMap((group) => {
    const [first] = group.sort((a, b) => a.piece - b.piece);
    if (!first) return [];
    const gap = group.findIndex(({ piece }, index) => piece !== index || index >= MOST_PIECES);
    const { run, part, name } = first;
    return [{ run, part, name, pieces: gap < 0 ? group : group.slice(0, gap) }];
  });
}
