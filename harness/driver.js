// Runs real kubectl, and the built plugin through it, with nothing from the user's environment.
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { connect } from './api.js';
import { kubeconfigFor } from './control-plane.js';
import { roleBinding } from './objects.ts';
import { run, succeed, until } from './processes.js';
import { ROOT } from './programs.js';

/** Set CFG_GC_PLUGIN_DIR to test another build, such as a standalone executable. */
const PLUGIN_DIR = process.env.CFG_GC_PLUGIN_DIR ?? join(ROOT, 'plugin');

/** A real run without the waits that most tests are not about. */
export const NOW = ['--yes', '--min-age=0', '--settle=0'];
export const PREVIEW = ['--dry-run', '--min-age=0'];

export function driverFor(plane) {
  const api = connect(plane);
  const tempFolder = () => mkdtempSync(join(plane.folder, 'tmp-'));
  const tempFile = (content, name = 'file') => {
    const path = join(tempFolder(), name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: 0o700 });
    return path;
  };
  const pathWith = (...first) =>
    [...first, dirname(plane.programs.kubectl), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
  // A standalone executable comes alone; the manual gives this script for its completion.
  const completion = tempFile('#!/bin/sh\nexec kubectl cfg-gc __complete "$@"\n', 'kubectl_complete-cfg_gc');
  const env = {
    PATH: pathWith(PLUGIN_DIR, dirname(completion)),
    HOME: tempFolder(),
    KUBECONFIG: join(plane.folder, 'kubeconfig'),
    KUBECACHEDIR: join(plane.folder, 'kubectl-cache'),
  };
  const start = (program, args, options = {}) => run(program, args, { ...options, env: { ...env, ...options.env } });
  const cfgGc = (args, options) => start(plane.programs.kubectl, ['cfg-gc', ...args], options);
  /** Options that send a run to another address, or as another user. */
  const via = ({ url = plane.url, ...rest }) => ({
    env: { KUBECONFIG: tempFile(kubeconfigFor({ url, ca: plane.ca }, rest)) },
  });

  return {
    plane,
    api,
    env,
    tempFolder,
    tempFile,
    pathWith,
    start,
    cfgGc,
    kubectl: (args, options) => succeed(start(plane.programs.kubectl, args, options)),
    /** The result with the parsed document's fields beside it. */
    async report(args, options) {
      const result = await cfgGc([...args, '-o', 'json'], options);
      return { ...result, ...JSON.parse(result.stdout) };
    },
    via,
    /** Gives a user a built-in role in a namespace. The options are for runs as that user, in the context's `home`. */
    async grant(name, role, namespace, home = namespace) {
      await api.create(roleBinding(namespace, role, name));
      const user = connect(plane, `${name}-token`);
      await until('the role', () => user.list('apps/v1', 'Deployment', namespace)).finally(user.close);
      return via({ user: { token: `${name}-token` }, namespace: home });
    },
    /** Runs the last command that a run has printed, in a shell. Commands that change something lack `--yes`. */
    runPrinted(text, more, options) {
      const command = text.match(/kubectl cfg-gc .*$/gm)?.at(-1);
      if (!command) throw new Error(`no command in: ${text}`);
      return start('sh', ['-c', `${command} ${more}`], options);
    },
    async namespace(name = `test-${randomBytes(3).toString('hex')}`, labels = {}) {
      await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
      const born = [`serviceaccounts/default`, 'configmaps/kube-root-ca.crt'];
      for (const path of plane.controllers ? born : [])
        await until(path, () => api.request('GET', `/api/v1/namespaces/${name}/${path}`));
      return name;
    },
  };
}

/** The names of a report's items with this action or outcome. */
export function named(report, state) {
  return report.items
    .filter(({ action, outcome }) => action === state || outcome === state)
    .map(({ name }) => name)
    .sort();
}

export function codesOf(report, name) {
  return report.items.find((item) => item.name === name)?.reasons.map(({ code }) => code);
}
