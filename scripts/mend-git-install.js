// To prepare a git URL, `npm install -g` runs a second install in a temporary clone, and lets that inherit --global.
// That one links the clone into place, so the package would be unpacked through the link and removed with the clone.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { _PACOTE_NO_PREPARE_: preparingGitUrl, npm_config_global_prefix: prefix, npm_package_name: name } = process.env;
if (preparingGitUrl && prefix) {
  const place = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (existsSync(place) && lstatSync(place).isSymbolicLink() && realpathSync(place) === realpathSync('.')) {
    unlinkSync(place);
    mkdirSync(place);
  }
}
