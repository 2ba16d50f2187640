// The kinds in which a tool lists objects that it does not use: what it deployed, would prune, or found at fault.
import { qualifiedKind } from '../model/names.ts';
import type { Referrer } from '../model/snapshot.ts';
import { at, objectAt, type JsonObject } from '../util/json.ts';
import { readApplication } from './argo-cd.ts';
import type { Inventory } from './deployer.ts';
import { readFluxInventory, readKustomization } from './flux.ts';

/** By `Kind.group` or `*.group`. */
const READERS: Record<string, (object: JsonObject, referrer: Referrer) => Inventory> = {
  'Application.argoproj.io': readApplication,
  'Kustomization.kustomize.toolkit.fluxcd.io': readKustomization,
  'HelmRelease.helm.toolkit.fluxcd.io': readFluxInventory,
  'ResourceSet.fluxcd.controlplane.io': readFluxInventory,
  '*.fleet.cattle.io': withoutFleetSurplus,
  'ManagedResource.resources.gardener.cloud': () => ({ listedAt: 'status' }),
  'ResourceGroup.kpt.dev': () => ({ listedAt: '' }),
  // `status.inspect` lists all that has the app's label, old versions too.
  'App.kappctrl.k14s.io': (app) => ({
    searched: { ...app, status: { ...objectAt(app, 'status'), inspect: undefined } },
    listedAt: 'status',
  }),
  '*.constraints.gatekeeper.sh': (constraint) => ({ searched: { ...constraint, status: undefined } }),
};

export function inventoryIn(object: JsonObject, referrer: Referrer): Inventory | undefined {
  if (!referrer.group) return undefined;
  return (READERS[qualifiedKind(referrer)] ?? READERS[`*.${referrer.group}`])?.(object, referrer);
}

/**
 * Fleet lists what it would delete in `modifiedStatus`. It repeats that in the summaries of bundles and clusters, in
 * messages as `ns/name extra`, and in a GitRepo's resources as `Orphaned`.
 */
function withoutFleetSurplus(object: JsonObject): Inventory {
  const cleaned = (value: unknown, key: string, depth: number): unknown => {
    if (typeof value === 'string') return key === 'message' ? value.replace(/\/[a-z0-9.-]{1,253} extra\b/g, '') : value;
    if (typeof value !== 'object' || value === null || depth > 20) return value;
    if (key === 'modifiedStatus' && at(value, 'delete') === true) return null;
    if (key === 'resources' && at(value, 'state') === 'Orphaned') return null;
    if (Array.isArray(value)) return value.map((item) => cleaned(item, key, depth + 1));
    return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, cleaned(child, name, depth + 1)]));
  };
  return { searched: { ...object, status: cleaned(object.status, 'status', 0) }, listedAt: 'status' };
}
