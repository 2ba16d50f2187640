import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../harness/programs.js';
import { BUN_VERSION, compile } from './compile.js';
import { executableName } from './platforms.js';
import { hasStaleSignature } from './signature.js';

const RUNTIME_NOTICE = `This executable includes Bun ${BUN_VERSION} (MIT), which links JavaScriptCore (LGPL-2) and other libraries.
Their licenses, and how to relink them, are in LICENSE.md of https://github.com/oven-sh/bun.
`;

/** Writes a platform's archive to the folder `release`. Gives nothing if the executable could not run there. */
export function writeArchive(release, platform, version) {
  const folder = join(release, platform.replace('/', '-'));
  const executable = join(folder, executableName(platform));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  compile(platform, executable);
  if (platform.startsWith('darwin') && hasStaleSignature(readFileSync(executable))) {
    rmSync(folder, { recursive: true });
    return undefined;
  }
  copyFileSync(join(ROOT, 'LICENSE'), join(folder, 'LICENSE'));
  writeFileSync(
    join(folder, 'THIRD-PARTY-LICENSES'),
    `${RUNTIME_NOTICE}\n${readFileSync(join(ROOT, 'dist/THIRD-PARTY-LICENSES'), 'utf8')}`,
  );
  const file = `kubectl-cfg-gc-v${version}-${platform.replace('/', '-')}.tar.gz`;
  execFileSync('tar', ['czf', join(release, file), ...readdirSync(folder)], { cwd: folder });
  const sha256 = createHash('sha256')
    .update(readFileSync(join(release, file)))
    .digest('hex');
  return { platform, file, sha256 };
}
