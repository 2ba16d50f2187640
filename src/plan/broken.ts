import { idOf, type ConfigKind, type ConfigName, type Reference } from '../references/model.ts';
import { compareText, groupBy } from '../util/collections.ts';
import type { World } from './plan.ts';
import { baseNameIn, type Scheme } from './schemes.ts';

/** A pod spec that needs a generated object which is gone. */
export interface Breakage {
  missing: ConfigName;
  impact: 'live' | 'rollback';
  reference: Reference;
}

/** Live ones first. `present` has the ids of all objects of the given kinds, generated or not. */
export function findBreakages(
  { generated, graph, present }: World & { present: ReadonlySet<string> },
  kinds: readonly ConfigKind[],
  schemes: readonly Scheme[],
): Breakage[] {
  const families = new Set(
    generated.map(({ namespace, kind, scheme, family }) => [namespace, kind, scheme, family].join()),
  );
  // A marker goes with its object, so for such a scheme only a surviving relative shows that a name was generated.
  const wasGenerated = ({ namespace, kind, name }: ConfigName): boolean =>
    schemes.some((scheme) => {
      const base = baseNameIn(scheme, name);
      return base !== undefined && (!scheme.marker || families.has([namespace, kind, scheme.name, base].join()));
    });

  const found = graph.all().flatMap((reference): Breakage[] => {
    const { kind, namespace, name, via, optional, referrer } = reference;
    if (via !== 'pod-spec' || optional || referrer.finished || !kind || !kinds.includes(kind)) return [];
    const missing = { kind, namespace, name };
    if (present.has(idOf(missing)) || !wasGenerated(missing)) return [];
    return [{ missing, impact: referrer.role === 'history' ? 'rollback' : 'live', reference }];
  });

  const keyOf = (breakage: Breakage, referrerId = breakage.reference.referrer.id): string =>
    `${referrerId} ${idOf(breakage.missing)}`;
  const byReferrer = groupBy(found, (breakage) => keyOf(breakage));
  // The latest revision of a broken template is the same fault, not a rollback.
  const repeatsTemplate = (breakage: Breakage): boolean => {
    const { referrer } = breakage.reference;
    return graph.isLatestRevision(referrer) && byReferrer.has(keyOf(breakage, idOf(graph.rootOf(referrer))));
  };
  return [...byReferrer.values()]
    .flatMap((group) => group.slice(0, 1))
    .filter((breakage) => !repeatsTemplate(breakage))
    .sort(
      (a, b) =>
        compareText(a.impact, b.impact) ||
        compareText(idOf(graph.rootOf(a.reference.referrer)), idOf(graph.rootOf(b.reference.referrer))) ||
        (b.reference.referrer.revision ?? 0) - (a.reference.referrer.revision ?? 0) ||
        compareText(keyOf(a), keyOf(b)),
    );
}
