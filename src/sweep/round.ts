import type { MentionGraph } from '../model/plan.ts';
import { merge, remnantOf } from '../model/merge.ts';
import { isSameVersion, type Reading, type Snapshot } from '../model/snapshot.ts';
import type { Group } from '../plan/mention-graph.ts';
import { Copies } from './copies.ts';
import type { Ledger } from './ledger.ts';
import type { Sweep } from './ports.ts';

/** As many objects as can be held in memory at once, and what is known just before they are deleted. */
export interface Round {
  /** In the order of their deletes. */
  groups: readonly Group[];
  mentions: MentionGraph;
  /** The last full read before the deletes, with what earlier rounds have deleted. */
  snapshot: Snapshot;
  /** How long that read took. */
  readTime: number;
  copies: Copies;
  ledger: Ledger;
  sweep: Sweep;
}

/** Reads every source again, takes the copies on the way, and skips what has changed. */
export async function startRound(
  { groups, mentions, ledger, sweep }: Pick<Round, 'groups' | 'mentions' | 'ledger' | 'sweep'>,
  earlier: Snapshot | undefined,
): Promise<Round> {
  const startedAt = sweep.clock.now();
  const copies = new Copies(groups, sweep);
  const fresh = complete(await sweep.cluster.readAll(sweep.signal, copies));
  await copies.allTaken();
  for (const object of ledger.pending()) {
    const found = fresh.generated.get(object.id);
    if (!fresh.present.has(object.id)) ledger.record(object, { code: 'gone' });
    else if (!found || !isSameVersion(object, found)) ledger.record(object, { code: 'skipped', why: 'changed' });
  }
  for (const object of ledger.pending(copies.objects))
    if (!copies.has(object)) ledger.record(object, { code: 'skipped', why: 'changed' });
  const snapshot = earlier ? merge(remnantOf(earlier, ledger.removed()), fresh) : fresh;
  return { groups, mentions, snapshot, readTime: sweep.clock.now() - startedAt, copies, ledger, sweep };
}

/** To see less than an earlier read did is a failure, since it would look like "unreferenced". */
export function complete({ snapshot, failures: [failure] }: Reading): Snapshot {
  if (failure) throw failure;
  return snapshot;
}
