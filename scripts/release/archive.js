import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../harness/programs.js';
import { executableName, PLATFORMS, THIS_PLATFORM } from './platforms.js';

const BUN_VERSION = '1.5.0';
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

/** Bun's own npm package for a platform. They are large, so only a release fetches them. */
function runtimeFor(platform) {
  const name = `bun-${PLATFORMS[platform]}`;
  const folder = join(ROOT, '.cache', `${name}-${BUN_VERSION}`);
  if (!existsSync(folder)) {
    mkdirSync(join(ROOT, '.cache'), { recursive: true });
    const cwd = mkdtempSync(`${folder}-`);
    const archive = execFileSync('npm', ['pack', '--silent', `@oven/${name}@${BUN_VERSION}`], {
      cwd,
      encoding: 'utf8',
    }).trim();
    execFileSync('tar', ['xzf', archive], { cwd });
    renameSync(join(cwd, 'package/bin'), folder);
    rmSync(cwd, { recursive: true });
  }
  return join(folder, platform.startsWith('windows') ? 'bun.exe' : 'bun');
}

export function compile(platform, executable) {
  const flags = [
    '--compile',
    `--target=bun-${PLATFORMS[platform].replace('aarch64', 'arm64')}`,
    `--compile-executable-path=${runtimeFor(platform)}`,
    // Otherwise the executable runs code from ./bunfig.toml, and takes KUBECONFIG from ./.env.
    '--no-compile-autoload-bunfig',
    '--no-compile-autoload-dotenv',
    `--outfile=${executable}`,
  ];
  execFileSync(runtimeFor(THIS_PLATFORM), ['build', 'dist/main.js', ...flags], {
    cwd: ROOT,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

const LC_CODE_SIGNATURE = 0x1d;

/** Whether a Mach-O file carries a signature whose page hashes do not fit it. macOS kills such a program. */
function hasStaleSignature(file) {
  for (let index = 0, command = 32; index < file.readUInt32LE(16); index++, command += file.readUInt32LE(command + 4)) {
    if (file.readUInt32LE(command) === LC_CODE_SIGNATURE) return !fits(file, file.readUInt32LE(command + 8));
  }
  return false;
}

function fits(file, signatureAt) {
  if (signatureAt + 20 > file.length || file.readUInt32BE(signatureAt) !== 0xfade0cc0) return false;
  const directory = file.subarray(signatureAt + file.readUInt32BE(signatureAt + 16));
  const [hashesAt, pages, signedLength] = [16, 28, 32].map((offset) => directory.readUInt32BE(offset));
  const [hashSize, pageSize] = [directory[36], 2 ** directory[39]];
  for (let page = 0; page < pages; page++) {
    const bytes = file.subarray(page * pageSize, Math.min((page + 1) * pageSize, signedLength));
    const stored = directory.subarray(hashesAt + page * hashSize, hashesAt + (page + 1) * hashSize);
    if (
      !createHash(hashSize === 20 ? 'sha1' : 'sha256')
        .update(bytes)
        .digest()
        .equals(stored)
    )
      return false;
  }
  return signedLength === signatureAt;
}
