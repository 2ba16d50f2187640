import type { MentionGraph } from '../model/plan.ts';
import { referencesTo, type Generated, type Reference, type Snapshot } from '../model/snapshot.ts';
import { reachedFrom } from './mention-graph.ts';

/**
 * An object is referenced if it is declared, if something that is not generated names it, or if a referenced object
 * does. Gives, for any object, the references that make it so.
 */
export function findUses(snapshot: Snapshot, graph: MentionGraph): (object: Generated) => Reference[] {
  const counts = ({ onlyKeeps }: Reference): boolean => !onlyKeeps;
  const referencesOf = (id: string): Reference[] => referencesTo(snapshot, { id }).filter(counts);
  // A manifest keeps what it names, but until it is applied it says nothing about what is in use.
  const isDirectUse = ({ referrer, via }: Reference): boolean =>
    referrer.role === 'declared' ? via === 'declared' : !snapshot.generated.has(referrer.id);
  const directlyUsed = [...graph.from.keys()].filter((id) => referencesOf(id).some(isDirectUse));
  const referenced = reachedFrom(graph, directlyUsed, counts);
  return (object) =>
    referencesTo(snapshot, object).filter(
      (each) => counts(each) && (isDirectUse(each) || referenced.has(each.referrer.id)),
    );
}
