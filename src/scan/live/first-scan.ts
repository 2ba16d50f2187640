import { Client } from '../../cluster/http/client.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { cancelling } from '../../util/waiting.ts';
import { findAdditionalSources, unlessBroken } from './additional-sources.ts';
import { scanCluster, type ClusterScan, type ScanOptions } from './cluster-scan.ts';
import type { Scope } from '../scope.ts';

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
