import { includesNamespace } from '../model/names.ts';
import type { Selection } from '../model/plan.ts';
import { matches } from '../model/selector.ts';
import type { Generated } from '../model/snapshot.ts';
import { matchesWildcard } from '../util/wildcard.ts';
import { baseIdOf } from './families.ts';

/** The first part of the selection that leaves an object out. A candidate has none, and under `-k` is in the build's own family. */
export function leftOutBy(
  object: Generated,
  selection: Selection,
): 'namespace' | 'kinds' | 'declared' | 'plan' | 'family' | 'selector' | undefined {
  const { id, uid, namespace, kind, family, labels } = object;
  const { families, declared, reviewed } = selection;
  if (!selectsNamespace(selection, namespace)) return 'namespace';
  if (!selection.kinds.includes(kind)) return 'kinds';
  if (declared && !declared.has(baseIdOf(object))) return 'declared';
  if (reviewed && reviewed.get(id)?.uid !== uid) return 'plan';
  if (families.length > 0 && !families.some((pattern) => matchesWildcard(pattern, family))) return 'family';
  return matches(selection.selector, labels) ? undefined : 'selector';
}

export function selectsNamespace({ namespaces, excludedNamespaces }: Selection, namespace: string): boolean {
  return (
    includesNamespace(namespaces, namespace) &&
    !excludedNamespaces.some((pattern) => matchesWildcard(pattern, namespace))
  );
}
