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

  const [families, declared] = [new Set(build.families), new Set(build.others)];
  // A manifest of a custom kind need not say its namespace.
  const isInBuild = (referrer: Referrer): boolean =>
    declared.has(referrer.id) || declared.has(idOf({ ...referrer, namespace: '' }));
  for (const object of snapshot.generated.values()) {
    const references = families.has(familyIdOf(object)) ? referencesTo(snapshot, object) : [];
    if (references.some(isDeclared)) continue;
    const use = references.find(({ referrer, field }) => isInBuild(referrer) && !/^status\b/.test(field));
    if (use) return `${kindAndName(use.referrer)} uses ${kindAndName(object)}`;
  }
  return undefined;
}
