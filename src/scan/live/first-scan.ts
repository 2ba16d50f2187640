import { Client } from '../../cluster/http/client.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { cancelling } from '../../util/waiting.ts';
import { findAdditionalSources, unlessBroken } from './additional-sources.ts';
import { scanCluster, type ClusterScan, type ScanOptions } from './cluster-scan.ts';
import { checkNamespacesExist, listNamespaces, type NamespaceLabels } from './namespaces.ts';
import type { Scope } from '../scope.ts';

export interface ReadRequest extends Pick<ScanOptions, 'onProgress'> {
  scope: Scope;
  /** `as-needed` reads the other namespaces only if they could change the plan. */
  depth: 'pod-specs' | 'as-needed' | 'everything';
  needsOtherNamespaces: (snapshot: Snapshot) => boolean;
  /** The namespaces that the user typed. */
  mustExist: readonly string[];
  needsNamespaceList: boolean;
  signal: AbortSignal;
}

export interface FirstRead {
  scan: ClusterScan;
  namespaces?: NamespaceLabels;
}

export function readClusterFirst(client: Client, request: ReadRequest): Promise<FirstRead> {
  const { scope, depth, onProgress } = request;
  return cancelling(request.signal, async (signal) => {
    const options = { signal, onProgress };
    const scanning = {
      'pod-specs': () => scanCluster(client, { ...scope, reach: 'nearby' }, { ...options, podSpecsOnly: true }),
      'as-needed': () => scanAsFarAsNeeded(client, scope, options, request.needsOtherNamespaces),
      everything: () => scanCluster(client, scope, options),
    }[depth]();
    // A wrong namespace is the better explanation of a failed scan, so that is awaited first.
    scanning.catch(() => {});
    await checkNamespacesExist(client, request.mustExist, signal);
    const namespaces = request.needsNamespaceList ? await listNamespaces(client, signal) : undefined;
    return { scan: await scanning, namespaces };
  });
}

/**
 * Under `-n`, other namespaces are read only if they could change what is deleted. The workloads of the run's own
 * namespace mostly show that already, which spares reading the custom kinds twice (the benchmark `crds`).
 */
export async function scanAsFarAsNeeded(
  client: Client,
  scope: Scope,
  options: ScanOptions,
  needsOtherNamespaces: (snapshot: Snapshot) => boolean,
): Promise<ClusterScan> {
  if (scope.namespaces === 'all' || scope.reach !== 'everywhere' || scope.strict)
    return scanCluster(client, scope, options);
  return cancelling(options.signal, async (signal) => {
    const additional = findAdditionalSources(client, scope.skipSources, signal).then(unlessBroken);
    // It is awaited by the scan after the glance, unless that fails.
    additional.catch(() => {});
    const nearby: Scope = { ...scope, reach: 'nearby' };
    const glance = await scanCluster(client, nearby, { ...options, signal, podSpecsOnly: true });
    const whole = { ...options, signal, additional, earlier: glance };
    const scan = needsOtherNamespaces(glance.snapshot) ? undefined : await scanCluster(client, nearby, whole);
    return scan && !needsOtherNamespaces(scan.snapshot) ? scan : scanCluster(client, scope, whole);
  });
}
