// Puts a network between a client and the control plane.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { kubeconfigFor } from '../../harness/control-plane.js';

export async function startSlowLink(driver, { roundTripMs, megabits, hasGzip }) {
  const { url, ca } = driver.plane;
  const settings = JSON.stringify({ port: Number(new URL(url).port), roundTripMs, megabits });
  const child = fork(new URL('slow-link-proxy.js', import.meta.url), [settings], { execArgv: [] });
  const answer = async () => (await once(child, 'message'))[0];
  const proxyUrl = `http://127.0.0.1:${await answer()}`;

  // The plugin asks for gzip only from a server that is not on loopback. Only the proxy sees this name.
  const kubeconfig = JSON.parse(kubeconfigFor({ url: hasGzip ? 'https://kube.test' : url, ca }));
  Object.assign(kubeconfig.clusters[0].cluster, { 'proxy-url': proxyUrl, 'tls-server-name': 'kubernetes' });
  return {
    proxyUrl,
    pluginOptions: { env: { KUBECONFIG: driver.tempFile(JSON.stringify(kubeconfig)) } },
    /** Runs a contender, and adds the bytes that it received to its result. */
    async counting(measure) {
      const result = await measure();
      child.send('bytes');
      return { ...result, receivedBytes: await answer() };
    },
    stop: () => child.disconnect(),
  };
}
