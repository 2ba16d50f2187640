// Finds the real programs that tests, the demo and the benchmark run: on PATH, or from conda-forge.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

function chosenVersion(variable, example) {
  const version = process.env[variable] || undefined;
  if (version && !/^\d+\.\d+(\.\d+)?$/.test(version))
    throw new Error(`${variable} must be a version such as ${example}, not "${version}"`);
  return version;
}

/** Set CFG_GC_KUBERNETES, for example to 1.29, to run the control plane and kubectl of that version. */
const CHOSEN_KUBERNETES = chosenVersion('CFG_GC_KUBERNETES', '1.29');
const KUBERNETES = CHOSEN_KUBERNETES ?? '1.34';
/** Set CFG_GC_ARGO_CD, for example to 2.12, to test against that version. */
const ARGO_CD = chosenVersion('CFG_GC_ARGO_CD', '2.12') ?? '3.4';

/** A set with a `version` has a cache folder of its own, and is never taken from PATH, which may have any version. */
const SETS = {
  kubernetes: {
    programs: ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'],
    packages: [`kubernetes-server=${KUBERNETES}`, `kubernetes-client=${KUBERNETES}`, 'etcd'],
    version: CHOSEN_KUBERNETES,
  },
  helm: { programs: ['helm'], packages: ['kubernetes-helm=4.2'], version: '4.2' },
  helm3: { programs: ['helm'], packages: ['kubernetes-helm=3.19'], version: '3.19' },
  flux: { programs: ['flux'], packages: ['flux=2.8'] },
  argocd: { programs: ['argocd'], packages: [`argocd-cli=${ARGO_CD}`], version: ARGO_CD },
  redis: { programs: ['redis-server'], packages: ['redis-server'] },
  kustomize: { programs: ['kustomize'], packages: ['kustomize=5.8'], version: '5.8' },
  // conda-forge has no kustomize 4, but this kubectl has 4.5.7 built in.
  kustomize4: { programs: ['kubectl'], packages: ['kubernetes-client=1.25'], version: '4.5' },
  krew: { programs: ['kubectl-krew'], packages: ['kubectl-krew'] },
};

export function onPath(program) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

/** The paths of a set's programs by name, or undefined if there is no way to get them. */
export function findPrograms(set) {
  const { programs, packages, version } = SETS[set];
  const pathsBy = (locate) => Object.fromEntries(programs.map((program) => [program, locate(program)]));
  if (!version && programs.every(onPath)) return pathsBy(onPath);

  const folder = join('.cache', version ? `${set}-${version}` : set);
  const prefix = join(ROOT, folder);
  const complete = join(prefix, '.complete');
  if (!existsSync(complete)) {
    const installer = ['micromamba', 'mamba', 'conda'].find(onPath);
    if (!installer) return undefined;
    console.error(`Installing ${packages.join(', ')} from conda-forge into ${folder}`);
    rmSync(prefix, { recursive: true, force: true });
    const args = ['create', '-q', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages];
    const { status, stderr } = spawnSync(installer, args, { encoding: 'utf8' });
    if (status !== 0) return void console.error(stderr);
    writeFileSync(complete, '');
  }
  return pathsBy((program) => join(prefix, 'bin', program));
}

export function howToGet(set) {
  const { programs, packages, version } = SETS[set];
  const install = `install micromamba, mamba or conda, so that ${packages.join(', ')} can be fetched from conda-forge`;
  return version ? install : `put ${programs.join(', ')} on PATH, or ${install}`;
}

/** A developer may lack a program; CI may not. */
export function reportSkipped(tests, remedy) {
  if (process.env.CI === 'true') throw new Error(`${tests} cannot run: ${remedy}`);
  warnSkipped(tests, remedy);
}

export function warnSkipped(tests, remedy) {
  console.error(`\n!!!!! SKIPPING ${tests}: ${remedy} !!!!!\n`);
}
