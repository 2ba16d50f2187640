import { execFile } from 'node:child_process';
import { codeOf, Failure, QuotingFailure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';

const MAX_BUILD_MIB = 256;

export interface Build {
  manifests: Buffer;
  /** What kustomize said although it succeeded. */
  warnings: string[];
}

/** Runs the user's own kubectl, so that the names are those that their `kubectl apply -k` gives. */
export function buildKustomization(folder: string, { env, stop }: Host): Promise<Build> {
  const options = { env, signal: stop.signal, encoding: 'buffer', maxBuffer: MAX_BUILD_MIB * 2 ** 20 } as const;
  return new Promise((resolve, reject) => {
    const child = execFile('kubectl', ['kustomize', '--', folder], options, (error, manifests, stderr) => {
      const said = withoutLiterals(stderr.toString())
        .split(/\r?\n/)
        .filter((line) => line.trim() !== '');
      if (!error) resolve({ manifests, warnings: said });
      else reject(stop.signal.aborted ? stop.signal.reason : buildFailure(folder, codeOf(error), said));
    });
    child.stdin?.end();
  });
}

/** For one bad literal, kustomize quotes all of the generator's, which may be a Secret's values. */
function withoutLiterals(said: string): string {
  return said.replace(
    /literal sources \[.*(?=, expected key=value)|literal sources \[.*/s,
    'literal sources [not shown]: invalid literal source',
  );
}

function buildFailure(folder: string, code: string | undefined, said: string[]): Failure {
  if (code === 'ENOENT') return new Failure('-k needs kubectl on PATH; install it, or pipe a build into --declared -');
  if (code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
    return new Failure(`the build of ${folder} is over ${MAX_BUILD_MIB} MiB; give -k a smaller kustomization`);
  const wayOut = 'If it needs flags or plugins, build it yourself and pipe it into --declared -';
  return new QuotingFailure(`kubectl kustomize ${folder} failed, so nothing was changed. ${wayOut}`, said);
}
