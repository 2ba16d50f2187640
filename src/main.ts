import { setMaxListeners } from 'node:events';
import { isatty } from 'node:tty';
import { run } from './cli/run.ts';
import { Failure } from './util/failure.ts';
import { outputsOf } from './util/host.ts';

const ROOM_BYTES = 96 * 2 ** 20;
const LEAST_PERCENT = 25;

/**
 * V8 collects when the heap has grown by a factor. Its own, up to four, takes a large cluster past the CronJob's
 * memory limit (the benchmark `tenfold`), and is too eager while the heap is small (`helm`). A fixed room suits both.
 */
function fitRoomForGarbage(): void {
  const v8 = process.getBuiltinModule('node:v8');
  const { used_heap_size: inHeap, external_memory: inBuffers } = v8.getHeapStatistics();
  const percent = Math.round((100 * ROOM_BYTES) / (inHeap + inBuffers));
  v8.setFlagsFromString(`--heap-growing-percent=${Math.max(LEAST_PERCENT, percent)}`);
}

// The first delay spares a small run the loading of node:v8, and ends before the heap has grown.
if (!process.versions.bun) setInterval(fitRoomForGarbage, 250).unref();

const stop = new AbortController();
setMaxListeners(0, stop.signal);

// No signal ends the process, however often it comes: a sweep still has to put back what is needed.
for (const [signal, exitCode] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
  process.on(signal, () => stop.abort(new Failure(`stopped by ${signal}`, exitCode)));
}

const { env, platform } = process;
const { stdout, stderr } = outputsOf(process.stdout, process.stderr, (loss) => stop.abort(loss));
const host = { env, platform, stdout, stderr, stop, stdin: () => process.stdin, stdinIsTerminal: isatty(0) };
void run(process.argv.slice(2), host).then((exitCode) => (process.exitCode = exitCode));
