import type { Verdict } from '../plan/plan.ts';
import type { ReferenceGraph } from '../references/graph.ts';
import type { ObjectName, Reference } from '../references/model.ts';
import type { Result } from '../sweep/ledger.ts';
import type { JsonObject } from '../util/json.ts';

/** Scripts depend on these fields: add to them, and never rename one. */
export function verdictItem({ object, action, reasons }: Verdict, result?: Result): JsonObject {
  const { kind, namespace, name, family, scheme, bytes, createdAt } = object;
  const created = createdAt === undefined ? undefined : new Date(createdAt).toISOString().replace('.000', '');
  return { kind, namespace, name, family, scheme, bytes, created, action, reasons, ...result };
}

export function referenceItem({ referrer, field, via }: Reference, graph: ReferenceGraph): JsonObject {
  const nameOf = ({ kind, namespace, name }: ObjectName): JsonObject => ({
    kind,
    namespace: namespace || undefined,
    name,
  });
  return {
    workload: nameOf(graph.rootOf(referrer)),
    revision: referrer.revision,
    referrer: nameOf(referrer),
    field,
    via,
  };
}
