import type { ReferenceGraph } from '../references/graph.ts';
import type { Reference } from '../references/model.ts';
import { sharing } from '../util/collections.ts';
import { familiesOf, type Family, type Member } from './families.ts';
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

const sharedReason = sharing<Reason>();

/** A verdict for each candidate: by family, newest first. */
export function makePlan({ generated, graph, now }: World, policy: Policy): Verdict[] {
  const candidateIds = new Set(generated.filter(({ leftOutBy }) => !leftOutBy).map(({ id }) => id));
  const families = familiesOf(generated, graph, candidateIds, policy.keep);
  const candidatesOf = ({ members }: Family): Member[] => members.filter(({ object }) => !object.leftOutBy);
  const reasonsToKeep = (
    { object, withinLimit }: Member,
    family: Family,
    references: readonly Reference[],
  ): Reason[] => {
    const situation: Situation = { object, references, withinLimit, family, graph, policy, now };
    const reasons: Reason[] = [];
    for (const code of KEEP_CODES) {
      const message = RULES[code].keeps(situation);
      if (message) reasons.push(sharedReason(message, { code, message }));
    }
    return reasons;
  };

  // Mentions inside candidates come last, or garbage would keep garbage.
  const unkept = families.flatMap((family) =>
    candidatesOf(family)
      .filter((member) => member.references.length === 0 && reasonsToKeep(member, family, []).length === 0)
      .map(({ object }) => object),
  );
  const mentioned = stillNamed(unkept, (object) => graph.referencesTo(object));
  const deletedIds = new Set(unkept.map(({ id }) => id).filter((id) => !mentioned.has(id)));

  return families.flatMap((family) => {
    const toGo: Verdict['reasons'] = [reasonToDelete(family)];
    return candidatesOf(family).map((member): Verdict => {
      const { object } = member;
      if (deletedIds.has(object.id)) return { object, family, action: 'delete', reasons: toGo };
      const references = graph.referencesTo(object).filter(({ referrer }) => !deletedIds.has(referrer.id));
      // It is referenced, or a rule kept it above, so there is a reason.
      const reasons = reasonsToKeep(member, family, references).slice() as Verdict['reasons'];
      return { object, family, action: 'keep', reasons };
    });
  });
}

export function toDelete(verdicts: readonly Verdict[]): Generated[] {
  return verdicts.filter(({ action }) => action === 'delete').map(({ object }) => object);
}

function reasonToDelete(family: Family): Reason {
  return family.orphaned
    ? { code: 'orphaned', message: 'orphaned: nothing names its family' }
    : { code: 'superseded', message: `superseded, beyond ${describeLimit(family)}` };
}
