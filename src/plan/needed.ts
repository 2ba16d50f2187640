import type { Reference } from '../references/model.ts';
import { append } from '../util/collections.ts';
import type { Generated } from './generated.ts';

/**
 * Of the objects that are to go, those that something which stays names, directly or through each other.
 * `alsoStays` marks those among them that stay for another reason. The map gives one reference for each.
 */
export function stillNamed(
  going: readonly Generated[],
  referencesTo: (object: Generated) => Reference[],
  alsoStays: (object: Generated) => boolean = () => false,
): Map<string, Reference> {
  const goingIds = new Set(going.filter((object) => !alsoStays(object)).map(({ id }) => id));
  const named = new Map<string, Reference>();
  const namedByGoing = new Map<string, [id: string, reference: Reference][]>();
  for (const object of going) {
    for (const reference of referencesTo(object)) {
      if (goingIds.has(reference.referrer.id)) append(namedByGoing, reference.referrer.id, [object.id, reference]);
      else if (!named.has(object.id)) named.set(object.id, reference);
    }
  }
  // A map's iterator also visits the entries that are added on the way.
  for (const staying of named.keys()) {
    for (const [id, reference] of namedByGoing.get(staying) ?? []) if (!named.has(id)) named.set(id, reference);
  }
  return named;
}
