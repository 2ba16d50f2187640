// preview.yaml and install.yaml: the CronJob for all namespaces, for those who have no clone.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../harness/programs.js';

const FILES = {
  'preview.yaml': {
    components: ['backup-in-cluster', 'delete-retired'],
    about: 'Logs what cfg-gc would delete in all namespaces, every night. It cannot change anything.',
  },
  'install.yaml': {
    components: ['backup-in-cluster', 'delete-retired', 'delete'],
    about: 'Deletes old generated ConfigMaps and Secrets in all namespaces, every night. Try preview.yaml first.',
  },
};

/** Writes both files to the folder, and gives their names. */
export function writeCronJobs(folder, { image, kubectl }) {
  for (const [file, { components, about }] of Object.entries(FILES))
    writeFileSync(join(folder, file), `# ${about}\n${build(components, image, kubectl)}`);
  return Object.keys(FILES);
}

function build(components, image, kubectl) {
  const setImage = { op: 'replace', path: '/spec/jobTemplate/spec/template/spec/containers/0/image', value: image };
  const kustomization = {
    resources: ['deploy/cluster'],
    components: components.map((name) => `deploy/components/${name}`),
    patches: [{ target: { kind: 'CronJob', name: 'cfg-gc' }, patch: JSON.stringify([setImage]) }],
  };
  const overlay = mkdtempSync(join(tmpdir(), 'cfg-gc-'));
  try {
    cpSync(join(ROOT, 'deploy'), join(overlay, 'deploy'), { recursive: true });
    writeFileSync(join(overlay, 'kustomization.yaml'), JSON.stringify(kustomization));
    return execFileSync(kubectl, ['kustomize', overlay], { encoding: 'utf8' });
  } finally {
    rmSync(overlay, { recursive: true });
  }
}
