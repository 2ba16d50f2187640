import type { Build } from '../model/deployment.ts';
import { idOf, includesNamespace, kindAndName, objectNameOf, qualifiedKind, type ObjectName } from '../model/names.ts';
import { isDeclared, referencesTo, type Snapshot } from '../model/snapshot.ts';
import { groupBy } from '../util/collections.ts';
import { baseIdOf } from './families.ts';

/**
 * Undefined if the build is applied: each of its generated objects exists, and nothing that it declares uses another
 * version in the cluster. No flag narrows this test, and what was not read counts as not applied.
 */
export function whyNotApplied(build: Build, snapshot: Snapshot): string | undefined {
  const wasRead = (object: ObjectName): boolean => {
    const namespaces = snapshot.kindsRead.get(qualifiedKind(object));
    return namespaces !== undefined && (object.namespace === '' || includesNamespace(namespaces, object.namespace));
  };
  const unread = [...build.generated, ...build.users].map(objectNameOf).find((object) => !wasRead(object));
  if (unread) return `${kindAndName(unread)} was not read`;
  const missing = build.generated.find((id) => !snapshot.generated.has(id));
  if (missing) return `${kindAndName(objectNameOf(missing))} does not exist`;

  const [baseIds, generated] = [new Set(build.families), new Set(build.generated)];
  // A manifest of a custom kind may lack its namespace, or have one although its kind is cluster-scoped.
  const withoutNamespace = (name: ObjectName): string => idOf({ ...name, namespace: '' });
  const isSame = (a: ObjectName, b: ObjectName): boolean =>
    withoutNamespace(a) === withoutNamespace(b) && (a.namespace === b.namespace || !a.namespace || !b.namespace);
  const manifests = groupBy(build.others.map(objectNameOf), withoutNamespace);
  for (const object of snapshot.generated.values()) {
    if (generated.has(object.id) || !baseIds.has(baseIdOf(object))) continue;
    const references = referencesTo(snapshot, object);
    const meantToUseIt = references.filter(isDeclared);
    const use = references.find(
      ({ referrer, field }) =>
        !/^status\b/.test(field) &&
        manifests.get(withoutNamespace(referrer))?.some((manifest) => isSame(manifest, referrer)) &&
        !meantToUseIt.some((declared) => isSame(declared.referrer, referrer)),
    );
    if (use) return `${kindAndName(use.referrer)} uses ${kindAndName(object)}`;
  }
  return undefined;
}
