// Objects that a program loads by their labels, so that nothing names them.
import { includesNamespace } from '../model/names.ts';
import { isUnused, sharesItsSecond, type Family, type KeepReason, type Plan, type Touch } from '../model/plan.ts';
import { matches } from '../model/selector.ts';
import { referencesTo, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { isAddedByTool, loadedLabelAmong } from '../tools/markers.ts';

type Loader = Extract<KeepReason, { code: 'selected' }>['by'];

export function loaderOf(object: Generated, { loadedBy }: Family, snapshot: Snapshot): Loader | undefined {
  const { kind, namespace, labels } = object;
  const label = loadedLabelAmong(labels);
  if (label) return { label };
  const consumer = snapshot.labelConsumers.find(
    ({ kinds, namespaces, selector, isGuess }) =>
      includesNamespace(namespaces, namespace) &&
      kinds.includes(kind) &&
      (isGuess ? unusualLabelAmong([object], snapshot) !== undefined : matches(selector, labels)),
  );
  if (consumer) return { consumer: consumer.referrer };
  return loadedBy === undefined ? undefined : { label: loadedBy, isGuess: true };
}

/** A family that was deployed, and that nothing else refers to, may be loaded by a program that we do not know. */
export function guessLoadingLabel(
  members: readonly Generated[],
  uses: readonly Reference[],
  snapshot: Snapshot,
): string | undefined {
  const isOnlyDeployed = uses.length > 0 && uses.every(({ via, inventory }) => via === 'declared' || inventory);
  return isOnlyDeployed ? unusualLabelAmong(members, snapshot) : undefined;
}

/** kustomize's common labels are on the workloads too, so a label that none of them has is there for a purpose. */
export function unusualLabelAmong(objects: readonly Generated[], { workloadLabels }: Snapshot): string | undefined {
  const isUsual = (key: string, namespace: string): boolean =>
    /^(cfg-gc|app\.kubernetes\.io)\//.test(key) || workloadLabels.get(namespace)?.has(key) || isAddedByTool(key);
  return objects.flatMap(({ labels, namespace }) => Object.keys(labels).filter((key) => !isUsual(key, namespace)))[0];
}

/**
 * A sidecar serves whichever version changed last, and drops the file when any is deleted. Gives, by the id of each
 * member of a family that is loaded by label, the version to annotate after a change, so that it is served again.
 */
export function versionsToTouch({ verdicts }: Pick<Plan, 'verdicts'>, snapshot: Snapshot): Map<string, Touch> {
  const unused = new Set(verdicts.filter(isUnused).map(({ object }) => object));
  const isWantedByTool = (object: Generated): boolean =>
    referencesTo(snapshot, object).some(({ inventory, onlyKeeps }) => inventory && !onlyKeeps);
  const versions = new Map<string, Touch>();
  for (const family of new Set(verdicts.map((verdict) => verdict.family))) {
    const staying = family.members.filter((object) => !unused.has(object));
    const current = family.declared[0] ?? staying.find(isWantedByTool) ?? staying[0];
    // For kapp an annotation is drift, which makes a new version.
    if (!current || current.scheme === 'kapp' || 'kapp.k14s.io/app' in current.labels) continue;
    if (!loaderOf(current, family, snapshot)) continue;
    const touch = { object: current, keepsOrder: sharesItsSecond(current, family) };
    for (const { id } of family.members) versions.set(id, touch);
  }
  return versions;
}
