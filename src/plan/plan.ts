import type { ReferenceGraph } from '../references/graph.ts';
import { familiesOf, type Family } from './families.ts';
import type { Generated } from './generated.ts';
import { stillNamed } from './needed.ts';
import { describeLimit, KEEP_CODES, RULES, type KeepCode, type Policy, type Situation } from './rules.ts';

export interface Reason {
  code: KeepCode | 'superseded';
  message: string;
}

export interface Verdict {
  object: Generated;
  family: Family;
  action: 'keep' | 'delete';
  reasons: [Reason, ...Reason[]];
}

/** What was read, and when by the server's clock. */
export interface World {
  generated: readonly Generated[];
  graph: ReferenceGraph;
  now: number;
}

/** A verdict for each candidate: by family, newest first. */
export function makePlan({ generated, graph, now }: World, policy: Policy): Verdict[] {
  const candidateIds = new Set(generated.filter(({ leftOutBy }) => !leftOutBy).map(({ id }) => id));
  const judged = familiesOf(generated, graph, candidateIds, policy.keep).flatMap((family) =>
    family.members
      .filter(({ object }) => !object.leftOutBy)
      .map(({ object, references, withinLimit }) => {
        const situation: Situation = { object, references, withinLimit, family, graph, policy, now };
        return { situation, reasons: reasonsToKeep(situation) };
      }),
  );

  // Mentions inside candidates come last, or garbage would keep garbage.
  const unkept = judged.filter(({ reasons }) => reasons.length === 0).map(({ situation }) => situation.object);
  const mentioned = stillNamed(unkept, (object) => graph.referencesTo(object));
  const deletedIds = new Set(unkept.map(({ id }) => id).filter((id) => !mentioned.has(id)));

  return judged.map(({ situation, reasons }) => {
    const { object, family } = situation;
    const references = graph.referencesTo(object).filter(({ referrer }) => !deletedIds.has(referrer.id));
    const [first, ...rest] =
      references.length > situation.references.length ? reasonsToKeep({ ...situation, references }) : reasons;
    return first
      ? { object, family, action: 'keep', reasons: [first, ...rest] }
      : { object, family, action: 'delete', reasons: [reasonToDelete(family)] };
  });
}

export function toDelete(verdicts: readonly Verdict[]): Generated[] {
  return verdicts.filter(({ action }) => action === 'delete').map(({ object }) => object);
}

function reasonsToKeep(situation: Situation): Reason[] {
  const reasons: Reason[] = [];
  for (const code of KEEP_CODES) {
    const message = RULES[code].keeps(situation);
    if (message) reasons.push({ code, message });
  }
  return reasons;
}

function reasonToDelete(family: Family): Reason {
  return family.orphaned
    ? { code: 'orphaned', message: 'orphaned: nothing names its family' }
    : { code: 'superseded', message: `superseded, beyond ${describeLimit(family)}` };
}
