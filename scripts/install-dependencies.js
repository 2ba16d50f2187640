// Makes each npm script enough on a fresh clone. It can use nothing but Node itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const readJson = (path) =>
  existsSync(new URL(path, root)) ? JSON.parse(readFileSync(new URL(path, root), 'utf8')) : {};
const outdated = Object.entries(readJson('package.json').devDependencies).some(
  ([name, version]) => readJson(`node_modules/${name}/package.json`).version !== version,
);

if (outdated) {
  // Under `npm install -g`, npm hands its own settings down to this script.
  const flags = '--global=false --location=project --include=dev --ignore-scripts --no-audit --no-fund --dry-run=false';
  const { status } = spawnSync(`npm ci ${flags}`, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  process.exitCode = status ?? 1;
}
