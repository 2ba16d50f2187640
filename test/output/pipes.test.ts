// These need a real process, since the point is what it does with a full pipe.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { deployment, family } from '../../harness/objects.ts';
import { run } from '../../harness/processes.js';
import { ROOT } from '../../harness/programs.js';
import { outputsOf } from '../../src/util/host.ts';
import { aged } from '../support/in-memory.ts';
import { scratchFolders } from '../support/saved-files.ts';

const { CFG_GC_PLUGIN_DIR } = process.env;
const plugin = CFG_GC_PLUGIN_DIR
  ? [join(CFG_GC_PLUGIN_DIR, 'kubectl-cfg_gc')]
  : [process.execPath, join(ROOT, 'plugin/kubectl-cfg_gc')];
const configs = family('ConfigMap', 'shop', 'checkout-gateway-config', 1272);
const objects = aged([...configs, deployment('shop', 'web', [configs.at(-1)])]);
const folder = scratchFolders()({ 'shop.json': JSON.stringify(objects) });

/** The plugin's exit code is the last line of stderr. */
const piped = (reader: string, ...flags: string[]) =>
  run('sh', ['-c', `{ "$@" 2>&1; echo $? >&2; } | ${reader}`, 'sh', ...plugin, '-f', folder, ...flags], {
    env: { HOME: folder, PATH: '/usr/bin:/bin' },
  });
/** Takes the warning, and then lets the pipe fill. */
const SLOW = '{ read -r first; echo "$first"; sleep 0.5; cat; }';

describe.concurrent('where stdout and stderr share a pipe', () => {
  test.for(['cat', SLOW])('1,272 rows and an error stay whole and in order through %s', async (reader) => {
    const { stdout, stderr } = await piped(reader, '--max-delete=1');
    const [warning, header, ...rest] = stdout.trimEnd().split('\n');
    expect([warning, header, stderr]).toEqual([
      expect.stringMatching(/^Warning/),
      expect.stringMatching(/^KIND/),
      '1\n',
    ]);
    expect(rest.slice(0, 1272).filter((row) => !/^ConfigMap .*Deployment\/web\)?$/.test(row))).toEqual([]);
    expect(rest.slice(1272)).toEqual(['', expect.stringMatching(/^error: .*--max-delete/)]);
  });

  test('a slow reader gets the whole document', async () => {
    const { stdout, stderr } = await piped(SLOW, '-ojson');
    expect([JSON.parse(stdout.slice(stdout.indexOf('\n{'))).items.length, stderr]).toEqual([1272, '0\n']);
  });

  test.for(['-otable', '-ojson'])('a reader that leaves early is no error with %s', async (format) => {
    expect((await piped('head -n 2', format)).stderr).toBe('0\n');
  });
});

test('a stalled reader holds up the rest of a document, and not a prompt on another stream', async () => {
  let prompt = '';
  let made = 0;
  const stalled = new Writable({ write: () => {} });
  const screen = new Writable({ write: (text, _, done) => ((prompt += text), done()) });
  const { stdout, stderr } = outputsOf(stalled, screen);
  stdout.writeLast(
    (function* () {
      while (made++ < 100) yield 'x'.repeat(100_000);
    })(),
  );
  stderr.write('Delete?');
  await sleep(20);
  expect([prompt, made > 0 && made < 5]).toEqual(['Delete?', true]);
});

test.skipIf(!existsSync('/dev/full')).concurrent.for([['-otable'], ['-ojson'], ['-oyaml', '--quiet'], ['--help']])(
  'output that is lost to a full disk is one error with %j',
  async (flags) => {
    const { code, stderr } = await run('sh', ['-c', '"$@" >/dev/full', 'sh', ...plugin, '-f', folder, ...flags], {
      env: { HOME: folder, PATH: '/usr/bin:/bin' },
    });
    expect([code, stderr.match(/^error:.*/gm)]).toEqual([
      1,
      ['error: cannot write to standard output (ENOSPC), so the report was lost'],
    ]);
  },
);
