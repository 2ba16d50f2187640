import type { Build } from '../model/deployment.ts';
import { idOf, includesNamespace, kindAndName, objectNameOf, qualifiedKind, type ObjectName } from '../model/names.ts';
import { isDeclared, referencesTo, type Referrer, type Snapshot } from '../model/snapshot.ts';
import { familyIdOf } from './families.ts';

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

  const [families, generated, others] = [new Set(build.families), new Set(build.generated), new Set(build.others)];
  // A manifest of a custom kind need not say its namespace.
  const idsOf = (referrer: Referrer): string[] => [referrer.id, idOf({ ...referrer, namespace: '' })];
  for (const object of snapshot.generated.values()) {
    if (generated.has(object.id) || !families.has(familyIdOf(object))) continue;
    const references = referencesTo(snapshot, object);
    const meantToUseIt = new Set(references.filter(isDeclared).map(({ referrer }) => idOf(referrer)));
    const use = references.find(
      (reference) =>
        !isDeclared(reference) &&
        !/^status\b/.test(reference.field) &&
        idsOf(reference.referrer).some((id) => others.has(id) && !meantToUseIt.has(id)),
    );
    if (use) return `${kindAndName(use.referrer)} uses ${kindAndName(object)}`;
  }
  return undefined;
}
