import { execFile } from 'node:child_process';
import { codeOf, Failure, DetailedFailure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { shellWord } from '../../util/text.ts';
import { retellError, retellWarnings } from './kustomize-messages.ts';

const MAX_BUILD_MIB = 256;

export interface Build {
  manifests: Buffer;
  /** What kustomize said although it succeeded. */
  warnings: string[];
  /** Its advice on old field names, which says nothing about what is deleted. */
  deprecations: string[];
}

/** Runs the user's own kubectl, so that the names are those that their `kubectl apply -k` gives. */
export function buildKustomization(folder: string, { env, stop }: Host): Promise<Build> {
  const options = { env, signal: stop.signal, encoding: 'buffer', maxBuffer: MAX_BUILD_MIB * 2 ** 20 } as const;
  return new Promise((resolve, reject) => {
    const child = execFile('kubectl', ['kustomize', '--', folder], options, (error, manifests, stderr) => {
      if (!error) resolve({ manifests, ...remarksOn(folder, stderr.toString()) });
      else reject(stop.signal.aborted ? stop.signal.reason : buildFailure(folder, codeOf(error), stderr.toString()));
    });
    child.stdin?.end();
  });
}

function remarksOn(folder: string, said: string): Omit<Build, 'manifests'> {
  const { deprecations, warnings, hasOthers } = retellWarnings(said);
  const others = hasOthers ? [`the build printed warnings. ${toSeeAll(folder)}`] : [];
  return { deprecations, warnings: [...warnings, ...others] };
}

function toSeeAll(folder: string): string {
  return `For kustomize's own words, which can show a Secret's values, run: kubectl kustomize ${shellWord(folder)}`;
}

function buildFailure(folder: string, code: string | undefined, said: string): Failure {
  if (code === 'ENOENT') return new Failure('-k needs kubectl on PATH; install it, or pipe a build into --declared -');
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
    return new Failure(`the build of ${folder} is over ${MAX_BUILD_MIB} MiB; give -k a smaller kustomization`);
  return new DetailedFailure(`kubectl kustomize ${folder} failed, so nothing was changed.`, [
    ...retellError(said).map((line) => `  ${line}`),
    'If it needs flags or plugins, build it yourself and pipe it into --declared -',
    toSeeAll(folder),
  ]);
}
