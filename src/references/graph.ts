import { append, compareText } from '../util/collections.ts';
import type { Facts } from './clues.ts';
import { idOf, kindAndName, type ConfigName, type ObjectName, type Reference, type Referrer } from './model.ts';
import { matches, type Labels } from './selector.ts';

export interface Workload extends ObjectName {
  /** Undefined where it is unset, or where the workload is known only as the owner of its history. */
  historyLimit?: number;
}

const ROLE_ORDER: Record<Referrer['role'], number> = { workload: 0, other: 1, pod: 2, history: 3 };

/** The most telling reference first, and in the same order whatever order the sources were read in. */
function compareReferences(a: Reference, b: Reference): number {
  return (
    ROLE_ORDER[a.referrer.role] - ROLE_ORDER[b.referrer.role] ||
    (b.referrer.revision ?? 0) - (a.referrer.revision ?? 0) ||
    compareText(a.referrer.id, b.referrer.id) ||
    compareText(a.field, b.field)
  );
}

/** Who names which ConfigMap or Secret, and for which workload. */
export class ReferenceGraph {
  private readonly byTarget = new Map<string, Reference[]>();
  private readonly historyLimits = new Map<string, number>();
  private readonly latestRevisions = new Map<string, number>();
  private readonly historyOwners = new Map<string, ObjectName>();
  private readonly bindings: Facts[] = [];
  private readonly paramKinds = new Map<string, string>();

  constructor(allFacts: Iterable<Facts>) {
    for (const facts of allFacts) {
      const { referrer } = facts;
      for (const reference of facts.references)
        append(this.byTarget, [reference.namespace, reference.name].join('/'), reference);
      if (facts.historyLimit !== undefined) this.historyLimits.set(referrer.id, facts.historyLimit);
      if (facts.paramSelector) this.bindings.push(facts);
      if (facts.paramKind) this.paramKinds.set(`${referrer.kind}Binding/${referrer.name}`, facts.paramKind);
      if (referrer.role === 'history' && referrer.owner) {
        const ownerId = idOf(referrer.owner);
        this.historyOwners.set(referrer.id, referrer.owner);
        this.latestRevisions.set(ownerId, Math.max(this.latestRevisions.get(ownerId) ?? 0, referrer.revision ?? 0));
      }
    }
    for (const references of this.byTarget.values()) references.sort(compareReferences);
    this.bindings.sort((a, b) => compareText(a.referrer.id, b.referrer.id));
  }

  all(): Reference[] {
    return [...this.byTarget.values()].flat();
  }

  referencesTo(target: ConfigName & { id: string }): Reference[] {
    const named = this.byTarget.get(`${target.namespace}/${target.name}`) ?? [];
    return named.filter(({ kind, referrer }) => (kind ?? target.kind) === target.kind && referrer.id !== target.id);
  }

  /** The first admission policy binding that picks the object by its labels. */
  bindingThatSelects(target: ConfigName & { labels: Labels }): Referrer | undefined {
    return this.bindings.find(
      ({ referrer, paramSelector }) =>
        paramSelector &&
        (this.paramKinds.get(`${referrer.kind}/${paramSelector.policy}`) ?? target.kind) === target.kind &&
        (paramSelector.namespace ?? target.namespace) === target.namespace &&
        matches(paramSelector.selector, target.labels),
    )?.referrer;
  }

  /** The workload that a referrer is, or whose history it is. */
  workloadOf(referrer: Referrer): Workload | undefined {
    const isWorkload = referrer.role === 'workload' || this.latestRevisions.has(referrer.id);
    const workload = isWorkload ? referrer : referrer.role === 'history' ? referrer.owner : undefined;
    if (!workload) return undefined;
    const { group, kind, namespace, name } = workload;
    return { group, kind, namespace, name, historyLimit: this.historyLimits.get(idOf(workload)) };
  }

  /** What people know a referrer by: the workload or other controller behind a pod or a revision, or itself. */
  rootOf(referrer: Referrer): ObjectName {
    const { owner } = referrer;
    return owner ? (this.historyOwners.get(idOf(owner)) ?? owner) : referrer;
  }

  isLatestRevision({ owner, revision }: Referrer): boolean {
    return owner !== undefined && revision !== undefined && this.latestRevisions.get(idOf(owner)) === revision;
  }

  /** The owners of history, which are workloads whatever their kind. */
  controllersOfHistory(): ObjectName[] {
    return [...this.historyOwners.values()];
  }
}

/** As in `Deployment/web revision 14`, with its namespace where that is not the one it points into. */
export function describeReferrer({ referrer, namespace }: Reference): string {
  const { role, owner, revision } = referrer;
  const what =
    role === 'history' && owner && revision !== undefined
      ? `${kindAndName(owner)} revision ${revision}`
      : kindAndName(referrer);
  return referrer.namespace && referrer.namespace !== namespace ? `${what} in ${referrer.namespace}` : what;
}
