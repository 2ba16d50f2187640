// The commands that are timed. Each function gives another that runs the command once.
import { resolve } from 'node:path';
import { timed } from './measure.js';

export const THREE_LISTS = ['/api/v1/configmaps', '/apis/apps/v1/deployments', '/apis/apps/v1/replicasets'];

export function plugin(driver, flags, options) {
  return () => timed(driver, `exec kubectl cfg-gc --min-age 0 ${flags}`, options);
}

/** The folder with another build's `kubectl-cfg_gc`, such as the last release's. */
export const BASELINE = process.env.CFG_GC_BENCH_BASELINE;

/** Undefined without a baseline. */
export function baselinePlugin(driver, flags) {
  return BASELINE ? plugin(driver, flags, { env: { PATH: driver.pathWith(resolve(BASELINE)) } }) : undefined;
}

export function status(driver, flags, options) {
  return () => timed(driver, `exec kubectl cfg-gc status -A -o json ${flags}`, options);
}

/** Reads the paths one after another, on one connection. */
export function curl(driver, paths, flags = '') {
  const urls = paths.map((path) => `-o /dev/null '${driver.plane.url}${path}'`).join(' ');
  const access = `--cacert ${driver.plane.folder}/apiserver.crt -H 'Authorization: Bearer admin-token'`;
  return () => timed(driver, `curl -sSf -A bench ${flags} ${access} ${urls}`);
}

/** curl cannot follow a continue token, so each page's path is looked up for it. The tokens last a few minutes. */
export async function pagesOf(api, list) {
  const paths = [`${list}?limit=500`];
  for (;;) {
    const { metadata } = await api.request('GET', paths.at(-1));
    if (!metadata.continue) return paths;
    paths.push(`${paths[0]}&continue=${encodeURIComponent(metadata.continue)}`);
  }
}
