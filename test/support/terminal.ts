import { until } from '../../harness/processes.js';
import { onPath } from '../../harness/programs.js';

export const HAS_TERMINAL = process.platform === 'linux' && onPath('script');
export const TERMINAL_REMEDY = "install util-linux's script";

/** Runs a shell line on a real terminal, and types each answer once its cue has been printed. */
export async function onTerminal(driver, line, answers, env) {
  const running = driver.start('script', ['-qec', `exec ${line}`, '/dev/null'], {
    input: null,
    env: { TERM: 'xterm', ...env },
  });
  for (const [cue, keys] of Object.entries(answers)) {
    await until(cue, () => running.output.stdout.includes(cue));
    running.child.stdin.write(keys);
  }
  return running;
}
