import { execFile } from 'node:child_process';
import { unique } from '../../util/collections.ts';
import { codeOf, DetailedFailure, Failure } from '../../util/failure.ts';
import type { Host } from '../../util/host.ts';
import { shellWord } from '../../util/text.ts';

const MAX_BUILD_MIB = 256;

interface Build {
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

// kustomize's messages quote literals, lines of .env files, patches and Helm values, any of which can be a Secret's.
// So none is passed on. Those that we know are retold, with only their paths, line numbers and names.

/** An inline manifest that does not parse is tried as a path, so this takes nothing that YAML or KEY=VALUE needs. */
const PATH = String.raw`((?:[A-Za-z]:)?[^\n:="{}]{1,1000}?)`;
/** As in `Secret.v1.[noGrp]/db.[noNs]`. */
const ID = String.raw`(\w+)\.[\w.[\]-]+/([\w.-]+?)\.(?:\[noNs\]|[\w-]+)(?![\w.[-])`;

type Retelling = [pattern: string, words: string];

// prettier-ignore
const CAUSES: Retelling[] = [
  [`evalsymlink failure on '${PATH}' : .*(?:no such file|cannot find the)`, '$1: no such file or folder'],
  [`(?:open|lstat) ${PATH}: permission denied`, '$1: permission denied'],
  [`unable to find one of .* in directory '${PATH}'(?![^:\\s"])`, '$1 has no kustomization.yaml'],
  [`security; file '${PATH}' is not in or below`, "$1 is outside its kustomization's folder"],
  [`^error: must build at directory: '${PATH}': file is not`, '$1 is not a folder'],
  ['kustomization.yaml is empty', 'kustomization.yaml is empty'],
  ['cycle detected', 'a kustomization includes itself'],
  ['has invalid utf8 bytes', 'an env file has a line that is not UTF-8'],
  ['invalid literal source', 'a generator has a literal that is not KEY=VALUE'],
  [String.raw`configmap ([\w.-]+) illegally repeats the key`, 'the generator $1 has the same key twice'],
  [String.raw`Name:"([\w.-]+)".* does not exist; cannot merge or replace`, 'the generator $1 has nothing to merge with or replace'],
  [String.raw`Name:"([\w.-]+)".* exists; behavior must be`, 'the generator $1 needs behavior: merge or replace'],
  [`already registered id: ${ID}`, '$1/$2 is included twice'],
  [`no matches for Id ${ID}`, 'a patch is for $1/$2, which is not in the build'],
  ['unable to parse SM or JSON patch', 'a patch is not valid; it needs a kind and a metadata.name, or a list of operations'],
  ['operation does not apply', 'a JSON patch has a path that its target lacks'],
  ['missing metadata.name in object', 'an object has no metadata.name'],
  ['json: unknown field "([A-Za-z]+)"', 'kustomization.yaml has the unknown field $1'],
  [String.raw`into Go struct field [\w.]*?(\w+) of type`, 'the field $1 has a value of the wrong type'],
  [String.raw`yaml: line (\d+):`, 'the YAML is not valid near line $1'],
  ['MalformedYAMLError', 'the YAML is not valid'],
  ['must specify --enable-helm', 'it needs --enable-helm'],
  ['external plugins disabled', 'it needs --enable-alpha-plugins'],
  [String.raw`failed to run '[^']*git(?:\.exe)? `, 'git could not fetch a remote base'],
  ['trouble configuring builtin ([A-Za-z0-9]+) with config', 'the settings of a $1 are not valid'],
];

const FOLDER: Retelling = [`(?:recursed accumulation of|couldn't make target for) path '${PATH}':`, 'in $1'];
const FILES: Retelling[] = [
  [String.raw`env source files: \[${PATH}\]:`, 'in $1'],
  [`(?:accumulating|merging) resources from '${PATH}':`, 'in $1'],
];

/** The cause of a failed build, the innermost base that it lies in, and the file there, as far as they are known. */
function retellError(said: string): string[] {
  const [cause] = CAUSES.flatMap((retelling) => retold(said, retelling));
  const folder = retold(said, FOLDER).at(-1);
  const [file] = FILES.flatMap((retelling) => retold(said.slice(folder?.index), retelling));
  return [cause, folder, file].flatMap((part) => part?.text ?? []);
}

function retold(said: string, [pattern, words]: Retelling): { index: number; text: string }[] {
  return [...said.matchAll(new RegExp(pattern, 'gm'))].map((match) => ({
    index: match.index,
    text: words.replace(/\$(\d)/g, (_, group: string) => match[Number(group)] ?? ''),
  }));
}

const DEPRECATION = /^(?:# )?Warning: ('\w+' is deprecated\. Please use '\w+' instead\.)/;
const UNUSED_VARS = /well-defined vars that were never replaced: [\w,.-]+$/;

/** What a build that succeeded had to say. `hasOthers` is for lines that are not known to be safe. */
function retellWarnings(said: string): { deprecations: string[]; warnings: string[]; hasOthers: boolean } {
  const lines = unique(said.split(/\r?\n/)).filter((line) => line.trim() !== '');
  return {
    deprecations: lines.flatMap((line) => DEPRECATION.exec(line)?.[1] ?? []),
    warnings: lines.flatMap((line) => UNUSED_VARS.exec(line)?.[0] ?? []),
    hasOthers: lines.some((line) => !DEPRECATION.test(line) && !UNUSED_VARS.test(line)),
  };
}
