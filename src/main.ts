import { setMaxListeners } from 'node:events';
import { isatty } from 'node:tty';
import { run } from './cli/run.ts';
import { Failure } from './util/failure.ts';
import { fitRoomForGarbage } from './util/heap.ts';
import { outputsOf } from './util/outputs.ts';

// The first delay spares a small run the loading of this module, and ends before the heap has grown.
if (!process.versions.bun) setInterval(() => fitRoomForGarbage(process.getBuiltinModule('node:v8')), 250).unref();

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
