// The command line in this process, with no kubeconfig and no terminal.
import { setMaxListeners } from 'node:events';
import { Readable } from 'node:stream';
import { run } from '../../src/cli/run.ts';

/** With `columns` it runs on a terminal, where `input` is typed. With `cluster` it runs against that one in memory. */
export async function cfgGc(
  args: string[],
  { input = '' as string | Buffer, env = {}, columns = 0, cluster = undefined } = {},
) {
  const output = { stdout: '', stderr: '' };
  const stream = (name: keyof typeof output) => ({
    isTTY: columns > 0,
    columns,
    write: (text: string, written?: () => void) => ((output[name] += text), written?.()),
  });
  const host = {
    env: { NO_COLOR: '1', ...env },
    platform: 'linux',
    stdin: () => Readable.from([Buffer.from(input)]),
    stdinIsTerminal: columns > 0 && cluster !== undefined,
    stdout: stream('stdout'),
    stderr: stream('stderr'),
    stop: new AbortController(),
  };
  setMaxListeners(0, host.stop.signal);
  const code = await (cluster ? cluster.host(host.stop, args, (world) => run(args, host, world)) : run(args, host));
  return { code, ...output };
}

/** A preview of these objects, with the parsed document's fields beside the result. */
export async function previewOf(objects: object[], ...args: string[]) {
  const result = await cfgGc([...args, '-f', '-', '-o', 'json'], { input: JSON.stringify(objects) });
  return { ...result, ...JSON.parse(result.stdout) };
}
