// npm run test:standalone [-- FILE...]
// Builds this platform's standalone executable, and runs the tests of connecting on it: Bun has its own TLS and HTTP.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../harness/programs.js';
import { compile } from './release/archive.js';
import { executableName, THIS_PLATFORM } from './release/platforms.js';

const chosen = process.argv.slice(2);
const tests = chosen.length > 0 ? chosen : ['test/e2e/kubeconfig.test.ts', 'test/e2e/redirects.test.ts'];
const folder = mkdtempSync(join(tmpdir(), 'cfg-gc-'));
try {
  compile(THIS_PLATFORM, join(folder, executableName(THIS_PLATFORM)));
  const env = { ...process.env, CFG_GC_PLUGIN_DIR: folder };
  process.exitCode = spawnSync('vitest', ['run', ...tests], { cwd: ROOT, env, stdio: 'inherit' }).status ?? 1;
} finally {
  rmSync(folder, { recursive: true });
}
