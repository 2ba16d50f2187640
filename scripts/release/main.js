// npm run release -- [--image IMAGE] [--base-url URL [--homepage URL] [--platform OS/ARCH]...] [--root DIR]
// Writes release/ and krew-manifest.yaml in the project, or in DIR. Without --base-url, only the CronJob's two files.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { findPrograms, onPath, ROOT } from '../../harness/programs.js';
import { writeArchive } from './archive.js';
import { writeCronJobs } from './cronjob.js';
import { krewManifest } from './manifest.js';
import { PLATFORMS } from './platforms.js';

function refuse(message) {
  console.error(message);
  process.exit(1);
}

const { values } = parseArgs({
  options: {
    image: { type: 'string' },
    'base-url': { type: 'string' },
    homepage: { type: 'string' },
    platform: { type: 'string', multiple: true, default: Object.keys(PLATFORMS) },
    root: { type: 'string', default: ROOT },
  },
});
const { 'base-url': baseUrl, image: givenImage = 'kubectl-cfg-gc' } = values;
if (baseUrl === undefined && values.image === undefined)
  refuse("Give --image, the CronJob's image; --base-url, the address that the archives will have; or both.");
if (baseUrl !== undefined && !/^https?:\/\/\S+$/.test(baseUrl))
  refuse('--base-url takes the http(s) address that the archives will have.');
if (!/^\w[\w./:@-]*$/.test(givenImage) || givenImage.includes('//'))
  refuse('--image takes the name of an image, such as registry.example.com/kubectl-cfg-gc.');
if (!values.platform.every((platform) => Object.hasOwn(PLATFORMS, platform)))
  refuse(`--platform takes ${Object.keys(PLATFORMS).join(', ')}.`);
const kubectl = onPath('kubectl') ?? findPrograms('kubernetes')?.kubectl;
if (!kubectl) refuse("The CronJob's files are built with kubectl kustomize. Put kubectl on PATH.");

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const release = resolve(values.root, 'release');
mkdirSync(release, { recursive: true });

const hasTagOrDigest = /:[^/]+$/.test(givenImage);
const image = hasTagOrDigest ? givenImage : `${givenImage}:${version}`;
for (const file of writeCronJobs(release, { image, kubectl })) console.log(`release/${file} runs ${image}`);
if (values.image === undefined) console.log('That image is in no registry. Name yours with --image.');

if (baseUrl !== undefined) {
  const archives = values.platform.flatMap((platform) => {
    const archive = writeArchive(release, platform, version);
    const result = archive
      ? `release/${archive.file}`
      : 'left out, since its code signature does not fit the executable';
    console.log(`${platform}: ${result}`);
    return archive ?? [];
  });
  const manifest = krewManifest({ version, baseUrl, homepage: values.homepage, archives });
  for (const path of [resolve(values.root, 'krew-manifest.yaml'), join(release, 'cfg-gc.yaml')])
    writeFileSync(path, manifest);
  console.log('Wrote krew-manifest.yaml, and release/cfg-gc.yaml for the index.');
}
