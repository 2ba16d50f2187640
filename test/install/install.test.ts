// Each way to install, outside the checkout, and then a real prune through kubectl.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { load } from 'js-yaml';
import { expect, inject, test } from 'vitest';
import { THIS_PLATFORM } from '../../scripts/release/platforms.js';
import { cluster } from '../support/cluster.ts';
import { onCluster, onClusterWith } from '../support/suites.ts';
import { NOW } from '../../harness/driver.js';
import { namesOf } from '../../harness/objects.ts';
import { run, succeed } from '../../harness/processes.js';
import { findPrograms, howToGet, ROOT } from '../../harness/programs.js';
import { sceneWithGarbage } from '../support/scenes.ts';

// npm needs the user's registry settings, but not those that `npm test` hands down.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_')));
const tool = (program, args, cwd) => succeed(run(program, args, { cwd, env }));

async function expectToPrune(options) {
  const scene = await sceneWithGarbage(cluster);
  await cluster.kubectl(['cfg-gc', ...scene.flags, ...NOW], options);
  expect(await scene.existing()).toEqual(namesOf(scene.used));
}

/** The files of the working tree as a new repository, since they may not be committed yet. */
async function freshRepository() {
  const folder = cluster.tempFolder();
  const files = (await tool('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT)).split('\0');
  for (const file of files.filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(folder, file));
  await tool(
    'sh',
    [
      '-c',
      'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test',
    ],
    folder,
  );
  return folder;
}

async function expectNpmToInstall(source, ...flags) {
  const prefix = cluster.tempFolder();
  await tool('npm', ['install', '-g', '--prefix', prefix, '--prefer-offline', ...flags, source], prefix);
  const options = { cwd: prefix, env: { PATH: cluster.pathWith(join(prefix, 'bin')) } };
  await expectToPrune(options);
  expect(await cluster.kubectl(['__complete', 'cfg-gc', 'gr'], options)).toMatch(/^graph\t/);
}

onCluster('npm install -g', () => {
  test('from a packed tarball, which is small', async () => {
    const folder = await freshRepository();
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    const tarball = join(folder, (await tool('npm', ['pack', '--silent'], folder)).trim());
    const files = (await tool('tar', ['tzf', tarball])).trim().split('\n');
    expect(files).toEqual(expect.arrayContaining(['package/LICENSE', 'package/dist/THIRD-PARTY-LICENSES']));
    expect(files.filter((file) => !/^package\/(dist\/|plugin\/|LICENSE|README.md|package.json)/.test(file))).toEqual(
      [],
    );
    expect(statSync(tarball).size).toBeLessThan(400_000);
    await expectNpmToInstall(tarball);
  });

  test('from a git URL', async () => {
    await expectNpmToInstall(`git+file://${await freshRepository()}`, '--allow-git=all');
  });
});

const krew = inject('kubernetes') && findPrograms('krew')?.['kubectl-krew'];

onClusterWith(
  krew,
  'krew',
  howToGet('krew'),
)('krew', () => {
  test('installs the release, which needs no Node and reads nothing from the working folder', async () => {
    const [root, krewRoot, cwd] = [cluster.tempFolder(), cluster.tempFolder(), cluster.tempFolder()];
    await tool(
      process.execPath,
      [
        'scripts/release/main.js',
        '--base-url=https://example.com/v0/',
        `--platform=${THIS_PLATFORM}`,
        `--root=${root}`,
      ],
      ROOT,
    );
    const manifest = readFileSync(join(root, 'krew-manifest.yaml'), 'utf8');
    const [{ uri, sha256, bin }] = load(manifest).spec.platforms;
    const archive = join(root, 'release', uri.replace('https://example.com/v0/', ''));
    expect(readFileSync(join(root, 'release/cfg-gc.yaml'), 'utf8')).toBe(manifest);
    expect(createHash('sha256').update(readFileSync(archive)).digest('hex')).toBe(sha256);
    expect(
      (await tool('tar', ['tvzf', archive]))
        .trim()
        .split('\n')
        .map((line) => line[0] + line.split(' ').at(-1))
        .sort(),
    ).toEqual(['-LICENSE', '-THIRD-PARTY-LICENSES', `-${bin}`]);

    // With an index in place, krew has nothing to fetch.
    mkdirSync(join(krewRoot, 'index/default/.git'), { recursive: true });
    const flags = ['--manifest', join(root, 'release/cfg-gc.yaml'), '--archive', archive, '--no-update-index'];
    await succeed(
      cluster.start(krew, ['install', ...flags], { env: { KREW_ROOT: krewRoot, KREW_NO_UPGRADE_CHECK: '1' } }),
    );

    writeFileSync(join(cwd, 'bunfig.toml'), 'preload = ["./preload.js"]\n');
    writeFileSync(join(cwd, 'preload.js'), 'require("node:fs").writeFileSync("ran", "");\n');
    writeFileSync(join(cwd, '.env'), `KUBECONFIG=${cluster.env.KUBECONFIG}\n`);
    const PATH = [join(krewRoot, 'bin'), dirname(cluster.plane.programs.kubectl)].join(':');
    await expectToPrune({ cwd, env: { PATH } });
    const { stderr } = await cluster.cfgGc(['--dry-run'], { cwd, env: { PATH, KUBECONFIG: undefined } });
    expect([stderr, existsSync(join(cwd, 'ran'))]).toEqual([
      expect.stringContaining('no cluster is configured'),
      false,
    ]);
  });
});
