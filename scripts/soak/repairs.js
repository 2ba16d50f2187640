// What becomes of an object that a run left missing, by the end of the next run that is not killed.
import { setTimeout as sleep } from 'node:timers/promises';
import { config } from '../../harness/objects.ts';
import { sample } from './missing.js';

const kindOf = (name) => (name.includes('-secret-') ? 'Secret' : 'ConfigMap');

export function followRepairs(driver, namespace, { longestGap, log }) {
  const counts = {
    restoredByRun: 0,
    restoredByPrintedCommand: 0,
    appliedAgain: 0,
    noLongerNamed: 0,
    lostForPods: 0,
    lostForRollback: 0,
  };
  const missingAfterRun = [];
  const notRepaired = [];
  /** Who needed each object before the current run. */
  let awaited = new Map();

  /** Runs the commands that the run printed for what only a rollback needs. */
  async function followWarnings({ warnings = [] }) {
    const commands = warnings.flatMap((text) => /Only a rollback would fail.*run: (.*)/.exec(text)?.[1] ?? []);
    for (const command of commands) {
      const { code, stderr } = await driver.start('sh', ['-c', `${command} --yes`]);
      if (code !== 0) log(`${command} exited ${code}:\n${stderr}`);
    }
  }

  function fateOf(name, report, { existing, missing }, afterCommands) {
    if (report.repairs?.some((each) => each.name === name && each.outcome === 'restored') && !missing.has(name))
      return 'restoredByRun';
    // An operation that was under way may have created it, or pushed it out of the history.
    if (!missing.has(name)) return existing.includes(name) ? 'appliedAgain' : 'noLongerNamed';
    if (awaited.get(name) === 'pods' && missing.get(name) === 'pods') return 'lostForPods';
    if (afterCommands.existing.includes(name)) return 'restoredByPrintedCommand';
    return afterCommands.missing.has(name) ? 'lostForRollback' : 'noLongerNamed';
  }

  async function judge(report) {
    const afterRun = await sample(driver.api, namespace);
    const isAnyStillMissing = [...awaited.keys()].some((name) => afterRun.missing.has(name));
    if (isAnyStillMissing) await followWarnings(report);
    const afterCommands = isAnyStillMissing ? await sample(driver.api, namespace) : afterRun;
    for (const name of awaited.keys()) {
      const fate = fateOf(name, report, afterRun, afterCommands);
      counts[fate]++;
      if (!fate.startsWith('lost')) continue;
      notRepaired.push(name);
      log(`${name} is still missing (${fate}). The run warned: ${JSON.stringify(report.warnings)}`);
      // So that each loss counts once, and its workload can go on.
      await driver.api.apply(config(kindOf(name), namespace, name));
    }
  }

  async function afterRun(report) {
    if (!report.signal && awaited.size > 0) await judge(report);
    const stillAwaited = report.signal ? awaited : new Map();
    // An apply that was under way names its objects only when it ends.
    await sleep(longestGap);
    const { missing } = await sample(driver.api, namespace);
    missingAfterRun.push(...[...missing.keys()].filter((name) => !stillAwaited.has(name)));
    awaited = new Map([...stillAwaited, ...missing]);
  }

  return { counts, missingAfterRun, notRepaired, afterRun, awaited: () => [...awaited.keys()] };
}
