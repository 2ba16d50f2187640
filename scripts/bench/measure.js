import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Linux only. kubectl becomes the plugin, so the process is the same. */
function peakMebibytes(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  } catch {
    return 0;
  }
}

/** Runs a shell line with its output in a file, so that reading it is not part of the time. */
export async function timed(driver, line, options) {
  const file = join(driver.env.HOME, 'output');
  const started = performance.now();
  const running = driver.start('sh', ['-c', `exec >"$0"; ${line}`, file], options);
  let mebibytes = 0;
  const sampler = setInterval(() => (mebibytes = Math.max(mebibytes, peakMebibytes(running.child.pid))), 10);
  const { code, stderr } = await running.finally(() => clearInterval(sampler));
  const seconds = (performance.now() - started) / 1000;
  if (code !== 0) throw new Error(`${line} failed: ${stderr}`);
  return { seconds, mebibytes, stdout: readFileSync(file, 'utf8') };
}

/** Takes turns, so that all contenders meet the same machine. Gives each one's median time and highest memory. */
export async function compare(rounds, contenders) {
  const present = Object.entries(contenders).filter(([, measure]) => measure !== undefined);
  const results = Object.fromEntries(present.map(([name]) => [name, []]));
  // The server is still busy with what was just written.
  await sleep(2000);
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of present) results[name].push(await measure());
  }
  const summary = (runs) => ({
    ...runs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(runs.length / 2)],
    mebibytes: Math.max(...runs.map(({ mebibytes }) => mebibytes)),
  });
  return Object.fromEntries(Object.entries(results).map(([name, runs]) => [name, summary(runs)]));
}
