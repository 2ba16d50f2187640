import pLimit from 'p-limit';
import { kindAndName } from '../model/names.ts';
import type { Generated } from '../model/snapshot.ts';
import type { Copies } from './copies.ts';
import type { Ledger } from './ledger.ts';
import type { Backup, Refusal, Sweep } from './ports.ts';

/** A request holds its object several times over, so few that are larger than this are under way at once. */
const LARGE_BYTES = 256 * 1024;

/**
 * An object is deleted only once its backup is safe, or, without a backup, if the server would take it again.
 * Both are settled just before its turn, so no delete waits for all the others.
 */
export class WayBack {
  private readonly copies: Copies;
  private readonly ledger: Ledger;
  private readonly sweep: Sweep;
  private readonly commits = new Map<string, Promise<void>>();
  private readonly dryRuns = new Map<Generated, Promise<Refusal | undefined>>();
  private readonly quotas = new Map<string, Promise<boolean>>();
  private readonly largeRequests = pLimit(2);

  constructor(copies: Copies, ledger: Ledger, sweep: Sweep) {
    this.copies = copies;
    this.ledger = ledger;
    this.sweep = sweep;
  }

  /** An object that has no way back is no longer pending afterward. */
  async ensure(object: Generated): Promise<void> {
    const { backup, settle } = this.sweep;
    const { namespace, kind } = object;
    if (backup) await once(this.commits, namespace, () => this.commit(backup, namespace));
    if (settle === 'none' || backup?.saves(kind) || !this.ledger.isPending(object)) return;

    const refusal = await this.dryRun(object);
    if (!refusal) return;
    const { by, error } = refusal;
    if (by === 'outage') {
      const cause = `cannot check that ${kindAndName(object)} could be put back: ${error}`;
      return this.ledger.stopIn(namespace, `${cause}; try again, or pass --settle none to delete without putting back`);
    }
    if (
      by === 'quota' &&
      (await once(this.quotas, `${namespace}/${kind}`, () => this.makesRoom(object, refusal.shortage)))
    )
      return;
    this.ledger.record(object, { code: 'skipped', why: 'cannot-come-back', by, error });
  }

  private async commit(backup: Backup, namespace: string): Promise<void> {
    const unsaved = await backup.commit(namespace);
    if (unsaved?.by === 'failure') this.ledger.stopIn(namespace, unsaved.error);
    if (unsaved?.by !== 'limit') return;
    const ids = new Set(unsaved.ids);
    for (const object of this.ledger.pending(this.copies.objects.filter(({ id }) => ids.has(id))))
      this.ledger.record(object, { code: 'skipped', why: 'backup-full' });
  }

  private dryRun(object: Generated): Promise<Refusal | undefined> {
    const { cluster, signal } = this.sweep;
    const ask = async (): Promise<Refusal | undefined> => {
      const answer = await cluster.recreate(object, this.copies.read(object) ?? {}, { dryRun: true, signal });
      signal.throwIfAborted();
      return 'by' in answer ? answer : undefined;
    };
    return once(this.dryRuns, object, () => (object.totalBytes > LARGE_BYTES ? this.largeRequests(ask) : ask()));
  }

  /** Whether this round deletes enough for a full quota to have room for one object. */
  private async makesRoom({ namespace, kind }: Generated, refusedFor: number): Promise<boolean> {
    let shortage = Math.max(refusedFor, await this.sweep.cluster.quotaShortage(kind, namespace, this.sweep.signal));
    const counted = this.copies.objects.filter((each) => each.namespace === namespace && each.kind === kind);
    const going = this.ledger.pending(counted);
    if (going.length < shortage) return false;
    for (const object of going) {
      if (shortage <= 0) break;
      const by = (await this.dryRun(object))?.by;
      if (by === 'outage') return false;
      if (by !== 'admission') shortage--;
    }
    return shortage <= 0;
  }
}

function once<K, V>(known: Map<K, V>, key: K, start: () => V): V {
  const value = known.get(key) ?? start();
  known.set(key, value);
  return value;
}
