// npm run test:argo [-- VITEST_ARGUMENT...]
// Runs the tests against real Argo CD. One of its listeners cannot be bound to loopback, so everything runs in a
// network namespace that has nothing else. No download works in there, so the programs are installed first.
import { spawnSync } from 'node:child_process';
import { findPrograms, howToGet, onPath, reportSkipped, ROOT, warnSkipped } from '../harness/programs.js';

const TESTS = 'THE TESTS AGAINST ARGO CD';

function withOnlyLoopback(command, options) {
  const script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';
  return spawnSync('unshare', ['--net', '--map-root-user', 'sh', '-c', script, 'sh', ...command], options);
}

function main() {
  const trial = withOnlyLoopback(['true'], { encoding: 'utf8' });
  if (trial.status !== 0) {
    const cause = trial.error?.message ?? trial.stderr.trim();
    // Not a failure in CI either: many containers forbid namespaces, and nothing can be installed to change that.
    return warnSkipped(TESTS, `they need Linux, unshare, ip and the right to make a network namespace (${cause})`);
  }
  if (!onPath('git')) return reportSkipped(TESTS, 'put git on PATH');
  const missing = ['kubernetes', 'argocd', 'redis', 'kustomize'].find((set) => !findPrograms(set));
  if (missing) return reportSkipped(TESTS, howToGet(missing));

  const vitest = ['vitest', 'run', '--project=argo', ...process.argv.slice(2)];
  const env = { ...process.env, CFG_GC_ARGO_TESTS: '1' };
  process.exitCode = withOnlyLoopback(vitest, { cwd: ROOT, env, stdio: 'inherit' }).status ?? 1;
}

main();
