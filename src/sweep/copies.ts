import { isSameVersion, type Generated } from '../model/snapshot.ts';
import type { Group } from '../plan/mention-graph.ts';
import { chunks, sum } from '../util/collections.ts';
import { isObject, objectAt, parseJson, type JsonObject } from '../util/json.ts';
import type { Backup, Sweep, Taking } from './ports.ts';

/** The most that is held in memory at a time. */
const ROUND_BYTES = 48 * 2 ** 20;

/** What may have to be put back or saved, and the backup cannot give back. A cycle that breaks is always put back. */
function heldIn({ objects }: Group, { backup, settle }: Sweep): Generated[] {
  const mayComeBack = settle !== 'none' || objects.length > 1;
  return objects.filter(({ kind }) => !backup?.readsBack(kind) && (mayComeBack || backup?.saves(kind)));
}

/** Nearly every run is one round. Many large Secrets take several, each of which is checked before the next begins. */
export function roundsOf(groups: readonly Group[], sweep: Sweep): Group[][] {
  return [...chunks(groups, ROUND_BYTES, (group) => sum(heldIn(group, sweep).map(({ totalBytes }) => totalBytes)))];
}

/** The whole of one round's objects, in the backup or in memory. */
export class Copies implements Taking {
  readonly objects: readonly Generated[];
  private readonly backup: Backup | undefined;
  private readonly toHold: ReadonlySet<Generated>;
  private readonly held = new Map<Generated, Buffer>();
  private readonly taken = new Map<Generated, Promise<void> | undefined>();

  constructor(groups: readonly Group[], sweep: Sweep) {
    this.objects = groups.flatMap(({ objects }) => objects);
    this.backup = sweep.backup;
    this.toHold = new Set(groups.flatMap((group) => heldIn(group, sweep)));
  }

  /** Takes, once, exactly the version that was judged. */
  readonly take = async (object: Generated, whole: JsonObject): Promise<void> => {
    if (this.has(object) || !isSameVersion(object, objectAt(whole, 'metadata'))) return;
    const isSaved = this.backup?.saves(object.kind) ?? false;
    const json = isSaved || this.toHold.has(object) ? Buffer.from(JSON.stringify(whole)) : undefined;
    if (json && this.toHold.has(object)) this.held.set(object, json);
    this.taken.set(object, this.backup?.add(object, isSaved ? json : undefined));
    await this.taken.get(object);
  };

  /** A request that was repeated no longer waits for what its first attempt had started. */
  async allTaken(): Promise<void> {
    for (const adding of this.taken.values()) await adding;
  }

  has(object: Generated): boolean {
    return this.taken.has(object);
  }

  /** A folder also has the objects of earlier rounds. */
  read(object: Generated): JsonObject | undefined {
    const json = this.held.get(object);
    const whole = json ? parseJson(json.toString()) : this.backup?.read(object);
    return isObject(whole) ? whole : undefined;
  }

  release(): void {
    this.held.clear();
  }
}
