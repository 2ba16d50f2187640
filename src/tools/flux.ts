// Flux sets `Ready` to Unknown before it applies, replaces its inventory afterward, and sets `Ready` last.
import type { Claim } from '../model/deployment.ts';
import { isNamespaceName } from '../model/names.ts';
import type { Referrer } from '../model/snapshot.ts';
import { arrayAt, at, numberAt, objectAt, stringAt, type JsonObject } from '../util/json.ts';
import { authorOf, type Inventory } from './deployer.ts';

const GROUP = 'kustomize.toolkit.fluxcd.io';
const ENTRIES = ['status', 'inventory', 'entries'];

export function fluxClaimOn(metadata: JsonObject): Claim | undefined {
  const [namespace, name] = ['namespace', 'name'].map((key) => stringAt(metadata, 'labels', `${GROUP}/${key}`));
  if (!namespace || !name) return undefined;
  const { author, isCertain } = authorOf(metadata, ['kustomize-controller']);
  return {
    tool: 'Flux',
    key: `flux ${namespace}/${name}`,
    title: `Flux Kustomization ${name}`,
    author,
    isCertain: isCertain || author === 'unknown',
  };
}

/** An entry's id reads `NAMESPACE_NAME_GROUP_KIND`. */
export function readFluxInventory(object: JsonObject, { kind, name }: Referrer): Inventory {
  const wanted = arrayAt(object, ...ENTRIES).map((content, index) => {
    const [namespace = '', ...rest] = stringAt(content, 'id')?.split('_') ?? [];
    const isExact = rest.length >= 3 && isNamespaceName(namespace);
    return {
      path: [...ENTRIES, index],
      content,
      namespace: isExact ? namespace : undefined,
      wording: `wanted by Flux ${kind} ${name}`,
    };
  });
  const status = { ...objectAt(object, 'status'), inventory: undefined };
  return { wanted, searched: wanted.length > 0 ? { ...object, status } : object };
}

export function readKustomization(object: JsonObject, referrer: Referrer): Inventory {
  const { namespace, name } = referrer;
  const inventory = readFluxInventory(object, referrer);
  const deployer = {
    title: `Flux Kustomization ${name}`,
    keys: [`flux ${namespace}/${name}`],
    withheld: whyWithheld(object),
    namespaces: new Set(inventory.wanted?.flatMap((entry) => entry.namespace ?? [])),
    prunes: at(object, 'spec', 'prune') === true,
  };
  return { ...inventory, deployer };
}

function whyWithheld(kustomization: JsonObject): string | undefined {
  const { metadata, spec, status } = kustomization;
  const isTrue = (type: string) => (each: unknown) => at(each, 'type') === type && at(each, 'status') === 'True';
  const conditions = arrayAt(status, 'conditions');
  const ready = conditions.find(isTrue('Ready'));
  const generation = numberAt(metadata, 'generation') ?? NaN;
  const observed = [status, ready].flatMap((each) => numberAt(each, 'observedGeneration') ?? []);
  const applied = at(status, 'lastAppliedRevision');
  const entries = arrayAt(kustomization, ...ENTRIES);
  if (at(metadata, 'deletionTimestamp')) return 'is being deleted';
  if (at(spec, 'suspend')) return 'is suspended';
  if (at(spec, 'kubeConfig')) return 'applies to another cluster';
  if (!ready || conditions.some(isTrue('Reconciling'))) return 'is not ready';
  if (observed.length === 0 || observed.some((each) => each !== generation)) return 'has not applied its latest change';
  // `Ready` is written before the inventory and `lastAppliedRevision`, so it can stand beside the old ones.
  if ((at(status, 'lastAttemptedRevision') ?? applied) !== applied) return 'has not applied its latest revision';
  if (entries.length === 0) return 'has an empty inventory';
  const isWhole = entries.every((entry) => (stringAt(entry, 'id')?.split('_').length ?? 0) >= 4);
  return isWhole ? undefined : 'has an inventory that cannot be read';
}
