// How many old versions a family keeps, and who says so.
import { workloadOf } from '../model/history.ts';
import { idOf, type ObjectName } from '../model/names.ts';
import type { Limit, Pin, Policy } from '../model/plan.ts';
import type { Generated, Reference, Snapshot } from '../model/snapshot.ts';
import type { Wishes } from '../model/wishes.ts';
import { compareText } from '../util/collections.ts';

const DEFAULT_LIMIT: Limit = { revisions: 10, from: 'default' };

interface Members {
  /** Newest first. */
  all: readonly Generated[];
  current: readonly Generated[];
  uses: readonly Reference[];
}

/** The family's own wish comes before its Namespace's. Beside `--keep` the larger wins, and either replaces `revisionHistoryLimit`. */
export function limitOf(members: Members, snapshot: Snapshot, { keep }: Policy): { limit: Limit; pin?: Pin } {
  const { all, current, uses } = members;
  const namespace = all[0]?.namespace ?? '';
  const ofNamespace = wishOf(
    { group: '', kind: 'Namespace', namespace: '', name: namespace },
    snapshot.namespaceWishes.get(namespace),
  );
  const ofMember = ({ kind, name, wishes }: Generated): Wish[] => wishOf({ group: '', kind, namespace, name }, wishes);

  const own = [...all.slice(0, 1), ...current]
    .flatMap(ofMember)
    .filter(({ keepVersions }) => keepVersions !== undefined);
  const inherited = own.length > 0 ? [] : ofNamespace;
  const limits = [...own, ...inherited].flatMap(({ on, keepVersions }): Limit[] =>
    keepVersions === undefined ? [] : [{ revisions: keepVersions, from: on, isWish: true }],
  );
  if (keep !== undefined) limits.push({ revisions: keep, from: '--keep' });
  const [largest] = limits.sort((a, b) => b.revisions - a.revisions);

  const pinned = ofNamespace.find((wish) => wish.pinned);
  const typo = [...all.flatMap(ofMember), ...inherited].find(({ mistyped }) => mistyped !== undefined);
  return {
    limit: largest ?? limitOfWorkloads(uses, snapshot),
    pin: pinned ? { on: pinned.on } : typo && { on: typo.on, mistyped: typo.mistyped },
  };
}

type Wish = Wishes & { on: ObjectName };

function wishOf(on: ObjectName, wishes: Wishes | undefined): Wish[] {
  return wishes ? [{ ...wishes, on }] : [];
}

/** Somebody set this limit for cfg-gc, so it holds for what is retired too. */
export function isChosen({ from, isWish = false }: Limit): boolean {
  return from === '--keep' || isWish;
}

/** The largest `revisionHistoryLimit` among the workloads that name a member. */
function limitOfWorkloads(references: readonly Reference[], snapshot: Snapshot): Limit {
  const limits = references.flatMap(({ referrer, far }) => {
    const workload = workloadOf(snapshot, referrer);
    if (!workload) return [];
    const id = idOf(workload);
    const revisions = snapshot.historyLimits.get(id) ?? DEFAULT_LIMIT.revisions;
    return [{ id, far, limit: { revisions: revisions < 0 ? Infinity : revisions, from: workload } }];
  });
  const [largest] = limits.sort((a, b) => b.limit.revisions - a.limit.revisions || compareText(a.id, b.id));
  // A workload that only may mean this family can raise its limit, but not lower it.
  const isSure = limits.some(({ far }) => !far);
  return largest && (isSure || largest.limit.revisions > DEFAULT_LIMIT.revisions) ? largest.limit : DEFAULT_LIMIT;
}
