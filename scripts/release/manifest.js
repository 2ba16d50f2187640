import { dump } from 'js-yaml';
import { executableName } from './platforms.js';

export function krewManifest({ version, baseUrl, homepage, archives }) {
  const platforms = archives.map(({ platform, file, sha256 }) => {
    const [os, arch] = platform.split('/');
    return {
      selector: { matchLabels: { os, arch } },
      uri: `${baseUrl.replace(/\/+$/, '')}/${file}`,
      sha256,
      bin: executableName(platform),
    };
  });
  const spec = {
    version: `v${version}`,
    ...(homepage && { homepage }),
    shortDescription: 'Delete old generated ConfigMaps and Secrets',
    description:
      'Deletes the hashed ConfigMaps and Secrets that kustomize and similar tools\n' +
      'leave behind, and keeps all that a workload, a rollback revision or any\n' +
      'other object still names.\n',
    caveats: 'Start with a preview: kubectl cfg-gc --dry-run\n',
    platforms,
  };
  const plugin = {
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'cfg-gc' },
    spec,
  };
  return `# Written by \`npm run release\`.\n${dump(plugin, { lineWidth: -1 })}`;
}
