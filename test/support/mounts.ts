import { spawnSync } from 'node:child_process';
import { shellLine } from '../../harness/processes.js';

/** Tests that need a full disk or a pod's paths mount them where no other process sees it. */
export const CAN_MOUNT = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/var/run']).status === 0;
export const MOUNT_REMEDY = 'run them on Linux, with unshare and user namespaces';

export function withMounts(driver, setUp, command, options) {
  return driver.start('unshare', ['-rm', 'sh', '-c', `${setUp} && exec ${shellLine(command)}`], options);
}

/** Runs a command as a pod would: with its account's files and the service's address, and no kubeconfig. */
export function asInPod(driver, { accountFolder, url }, command, { env, cwd } = {}) {
  const path = '/var/run/secrets/kubernetes.io';
  const { hostname, port } = new URL(url);
  return withMounts(
    driver,
    `mount -t tmpfs none /var/run && mkdir -p ${path} && ln -s ${accountFolder} ${path}/serviceaccount`,
    command,
    {
      cwd,
      env: { KUBECONFIG: '', KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port, ...env },
    },
  );
}
