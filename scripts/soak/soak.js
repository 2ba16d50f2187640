// Random rollouts and reverts, while the collector runs in a loop with no minimum age.
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { named } from '../../harness/driver.js';
import { runBehindProxy } from '../../harness/fault-proxy.js';
import { range } from '../../harness/objects.ts';
import { sample, watchForMissing } from './missing.js';
import { operate, randomOperations } from './operations.js';
import { followRepairs } from './repairs.js';

const GRACE_SECONDS = 10;

/** Applies outlast `--settle`, and runs are killed, so that putting back is not enough. */
const HARSH = { longestGap: 2000, hasKills: true };
/** Some reverts also pause until a run ends, as between sync waves, so that objects go missing on any machine. */
const HARSHEST = { ...HARSH, hasSlowReverts: true };

/** `promise` is a key of what `soak` finds, which must stay empty. `no-backup` and `unprotected` are meant to fail. */
export const MODES = {
  default: { ...HARSHEST, flags: ['--settle=500ms'], promise: 'notRepaired' },
  'no-backup': { ...HARSHEST, flags: ['--settle=500ms', '--no-backup'], promise: 'notRepaired' },
  grace: { ...HARSH, flags: ['--settle=500ms', `--grace=${GRACE_SECONDS}s`], promise: 'missingAtAnyMoment' },
  settle: { longestGap: 600, flags: ['--settle=3s'], promise: 'missingAfterRun' },
  unprotected: { longestGap: 600, hasStaleReads: true, flags: ['--settle=none'], promise: 'missingAfterRun' },
};

/** Answers each read as the first time, so that the re-check learns nothing. */
function withStaleReads() {
  const answers = new Map();
  return ({ method, url, forward }) =>
    method === 'GET' ? (answers.get(url) ?? answers.set(url, forward()).get(url)) : undefined;
}

const isWrite = ({ method }) => method !== 'GET';

/** The write still reaches the server. */
function killedAtWrite(number) {
  return (request, child) => void (isWrite(request) && --number === 0 && child.kill('SIGKILL'));
}

/** A longer soak has more workloads, so that it ends within minutes. */
function workloadsFor(operations) {
  return range(1, Math.min(6, Math.ceil(operations / 1500))).flatMap((copy) =>
    ['Deployment', 'DaemonSet', 'StatefulSet'].flatMap((kind) =>
      [1, 2].map((limit) => ({ kind, limit, name: `${kind.toLowerCase()}${copy}${limit}` })),
    ),
  );
}

export async function soak(driver, { seed, operations, mode, log = () => {} }) {
  const { flags, longestGap, hasStaleReads, hasKills, hasSlowReverts, promise } = MODES[mode];
  const namespace = await driver.namespace();
  const endWatch = await watchForMissing(driver.api, namespace);
  const repairs = followRepairs(driver, namespace, { longestGap, log });
  const outcomes = { deleted: 0, skipped: 0, restored: 0, marked: 0, unmarked: 0 };
  const result = { operations: {}, runs: 0, killedRuns: 0, failedRuns: 0 };
  const runs = new EventEmitter().setMaxListeners(0);
  let lastRunMs = 0;
  let lastRunWrites = 0;
  const collect = async (intercept) => {
    const started = performance.now();
    const report = await runBehindProxy(
      driver,
      ['-n', namespace, '--yes', '--min-age=0', '--keep=0', ...flags],
      intercept,
    );
    lastRunMs = performance.now() - started;
    lastRunWrites = report.proxy.requests.filter(isWrite).length;
    result.runs++;
    runs.emit('end');
    await repairs.afterRun(report);
    if (result.runs % 10 === 0)
      log(
        `So far: ${JSON.stringify({ ...result, ...outcomes, missingAfterRun: repairs.missingAfterRun.length, ...repairs.counts })}`,
      );
    if (report.signal) return void result.killedRuns++;
    if (report.code !== 0) {
      result.failedRuns++;
      log(`A run exited ${report.code}:\n${report.stderr}`);
    }
    for (const outcome of Object.keys(outcomes)) outcomes[outcome] += named(report, outcome).length;
    return report;
  };

  let busy = true;
  const workloads = workloadsFor(operations);
  const amount = Math.ceil(operations / workloads.length);
  const work = Promise.all(
    workloads.map((each, index) =>
      operate(driver, namespace, each, randomOperations({ seed: seed * 100 + index, amount, longestGap }), {
        done: result.operations,
        lastRunMs: () => lastRunMs,
        slowPause: hasSlowReverts ? () => once(runs, 'end') : undefined,
        // A later apply could create a lost object again, and hide the fault.
        isHeld: (workload) => repairs.awaited().some((name) => name.startsWith(`${workload}-`)),
      }),
    ),
  ).finally(() => (busy = false));
  work.catch(() => {});
  // The kills are spread over the tenths of a run's writes, from its backup to its last delete.
  const kill = () => killedAtWrite(1 + Math.floor((lastRunWrites * ((result.runs * 7) % 10)) / 10));
  while (busy) await collect(hasKills && result.runs % 3 === 2 ? kill() : hasStaleReads ? withStaleReads() : undefined);
  await work;

  // The controllers may still be trimming.
  for (let tries = 0; tries < 10; tries++) {
    const { items } = await collect();
    if (items.some(({ reasons }) => reasons[0].code === 'grace')) await sleep(GRACE_SECONDS * 1000);
    else if (!items.some(({ action }) => action === 'delete') && repairs.awaited().length === 0) break;
  }
  const { existing, unnamed } = await sample(driver.api, namespace);
  const found = {
    missingAtAnyMoment: await endWatch(),
    missingAfterRun: repairs.missingAfterRun,
    notRepaired: [...repairs.notRepaired, ...repairs.awaited()],
  };
  return {
    ...result,
    ...outcomes,
    missingAtAnyMoment: found.missingAtAnyMoment.length,
    missingAfterRun: found.missingAfterRun.length,
    afterNextRun: repairs.counts,
    broken: found[promise],
    left: existing.length,
    unnamedLeft: unnamed.length,
    // Each family's newest member stays even if nothing names it, and a pod that cannot be replaced yet keeps its own.
    mostUnnamedLeft: workloads.length * 2 * 2,
  };
}
