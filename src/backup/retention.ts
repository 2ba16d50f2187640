import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, Failure } from '../util/failure.ts';
import { foldersIn, readRun } from './folder.ts';
import { FILES, UNFINISHED } from './format.ts';
import type { Origin } from './origin.ts';
import type { Run } from './reader.ts';
import { timeOfRun } from './run-name.ts';

/** A run without outcomes is still going, or was killed. After this long it is taken to have been killed. */
export const LONGEST_RUN = 24 * 3600_000;

/** The runs that are older than `retention` and have ended, of whichever cluster. */
export function expiredRuns(backupDir: string, retention: number, now: number): Run[] {
  return foldersIn(backupDir).flatMap((name) => {
    const folder = join(backupDir, name);
    const startedAt = timeOfRun(name.endsWith(UNFINISHED) ? name.slice(0, -UNFINISHED.length) : name) ?? Infinity;
    const hasEnded = existsSync(join(folder, FILES.outcomes)) || now - startedAt > LONGEST_RUN;
    return hasEnded && now - startedAt > retention ? [readRun(folder)] : [];
  });
}

/** Removes those that are known to be this cluster's, and only if all that is in their folder is ours. */
export function removeRuns(runs: readonly Run[], originOf: (run: Run) => Origin): void {
  const ours: string[] = Object.values(FILES);
  for (const run of runs) {
    const { name, folder, cluster } = run;
    // A run that was killed before its manifest was written has deleted nothing, so this is nobody's backup.
    const isLeftover = name.endsWith(UNFINISHED) && !cluster;
    if (folder === undefined || (!isLeftover && originOf(run) !== 'this-cluster')) continue;
    try {
      if (readdirSync(folder).every((file) => ours.includes(file))) rmSync(folder, { recursive: true, force: true });
    } catch (error) {
      if (codeOf(error) !== 'ENOENT')
        throw new Failure(`cannot remove the old backup ${folder} (${codeOf(error)}); remove it yourself`);
    }
  }
}
