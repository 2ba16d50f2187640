// An image with this machine's Node, npm and shell, so that building needs no image registry.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onPath } from '../../harness/programs.js';

export const npmSetting = (name) => execFileSync('npm', ['config', 'get', name], { encoding: 'utf8' }).trim();

function librariesOf(program) {
  return execFileSync('ldd', [program], { encoding: 'utf8' }).match(/\/\S+/g);
}

/** Fills the folder `root`, and commits it as `name`. */
export async function commitStandInBase(buildah, root, name) {
  const copy = (from, to = from) => cpSync(realpathSync(from), join(root, to), { recursive: true });
  const programs = { '/usr/local/bin/node': process.execPath, '/bin/sh': '/bin/sh', '/usr/bin/env': '/usr/bin/env' };
  for (const [path, program] of Object.entries(programs)) {
    copy(program, path);
    for (const library of librariesOf(program)) copy(library);
  }
  copy(dirname(dirname(realpathSync(onPath('npm')))), '/usr/local/lib/node_modules/npm');
  symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
  for (const folder of ['etc', 'root', 'tmp', 'usr/local/etc']) mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\n');

  // The build stage's `npm ci` reaches the registry the way this machine does.
  const settings = [
    `registry=${npmSetting('registry')}`,
    'prefer-offline=true',
    'audit=false',
    'update-notifier=false',
  ];
  if (process.env.NODE_EXTRA_CA_CERTS) {
    copy(process.env.NODE_EXTRA_CA_CERTS, '/etc/npm-ca.pem');
    settings.push('cafile=/etc/npm-ca.pem');
  }
  writeFileSync(join(root, 'usr/local/etc/npmrc'), settings.join('\n'));

  const container = await buildah('from', 'scratch');
  await buildah('copy', container, root, '/');
  await buildah('config', '--env=PATH=/usr/local/bin:/usr/bin:/bin', container);
  await buildah('commit', '--rm', container, name);
}
