// Flux sets `Ready` to Unknown before it applies, and back to True afterward. The new inventory and
// `lastAppliedRevision` follow in a later request, so `Ready` can stand beside the old ones.
import { isNamespaceName } from '../model/names.ts';
import type { Claim, Referrer } from '../model/snapshot.ts';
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
    isReconciling: isReconciling(object) && !at(object, 'spec', 'suspend'),
    namespaces: new Set(
      at(object, 'spec', 'kubeConfig') ? [] : inventory.wanted?.flatMap((entry) => entry.namespace ?? []),
    ),
    prunes: at(object, 'spec', 'prune') === true,
  };
  return { ...inventory, deployer };
}

function whyWithheld(kustomization: JsonObject): string | undefined {
  const { metadata, spec, status } = kustomization;
  const entries = arrayAt(kustomization, ...ENTRIES);
  if (at(metadata, 'deletionTimestamp')) return 'is being deleted';
  if (at(spec, 'suspend')) return 'is suspended';
  if (at(spec, 'kubeConfig')) return 'applies to another cluster';
  if (at(conditionOf(status, 'Ready'), 'status') !== 'True') return 'is not ready';
  if (isReconciling(kustomization)) return 'has not applied its latest change';
  if (entries.length === 0) return 'has an empty inventory';
  const isWhole = entries.every((entry) => (stringAt(entry, 'id')?.split('_').length ?? 0) >= 4);
  return isWhole ? undefined : 'has an inventory that cannot be read';
}

function isReconciling({ metadata, status }: JsonObject): boolean {
  const ready = conditionOf(status, 'Ready');
  if (at(ready, 'status') === 'Unknown' || at(conditionOf(status, 'Reconciling'), 'status') === 'True') return true;
  const observed = [status, ready].flatMap((each) => numberAt(each, 'observedGeneration') ?? []);
  if (observed.length === 0 || observed.some((each) => each !== numberAt(metadata, 'generation'))) return true;
  const attempted = at(status, 'lastAttemptedRevision');
  return attempted !== undefined && attempted !== at(status, 'lastAppliedRevision');
}

function conditionOf(status: unknown, type: string): unknown {
  return arrayAt(status, 'conditions').find((condition) => at(condition, 'type') === type);
}
