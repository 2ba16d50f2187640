import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Starts a program. The promise gives its result, and has the process as `child`. */
export function run(program, args, { input, ...options } = {}) {
  const child = spawn(program, args, options);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'])
    child[stream]?.setEncoding('utf8').on('data', (text) => (output[stream] += text));
  child.stdin?.on('error', () => {});
  if (input !== null) child.stdin?.end(input);
  const result = once(child, 'close').then(([code, signal]) => ({ ...output, code, signal }));
  return Object.assign(result, { child, output });
}

export async function succeed(running) {
  const { code, stdout, stderr } = await running;
  if (code !== 0) throw new Error(`exit code ${code}: ${stderr}${stdout.slice(0, 2000)}`);
  return stdout;
}

/** Starts a server that cannot outlive this process: the shell ends it when our end of its input closes. */
export function startServer(program, args, log) {
  const script = 'log=$1; shift; "$@" >"$log" 2>&1 </dev/null & read _; kill -9 $! 2>/dev/null; wait';
  return watchdog(script, [log, program, ...args]);
}

export function removeWhenDone(folder) {
  return watchdog('read _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }', [folder]);
}

function watchdog(script, args) {
  const child = spawn('sh', ['-c', script, 'sh', ...args], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  const exited = once(child, 'exit');
  return async () => {
    child.stdin.end();
    await exited;
  };
}

/** Below the range that the system hands out, so that no other listener gets one before its server has started. */
export async function freePorts(amount) {
  const listening = async () => {
    const server = createServer().listen(randomInt(10_000, 32_000), '127.0.0.1');
    await once(server, 'listening');
    return server;
  };
  const servers = await Promise.all(Array.from({ length: amount }, () => until('a free port', listening)));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Polls until `condition` gives something true, and gives that. */
export async function until(what, condition, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  for (let cause; ; await sleep(50)) {
    try {
      const value = await condition();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`, { cause });
  }
}

export function shellLine(words) {
  return words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`).join(' ');
}
