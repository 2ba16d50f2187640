import type { Encrypt } from '../backup/encryption.ts';
import type { BackupWriter } from '../backup/writer.ts';
import { configResource } from '../cluster/resources.ts';
import type { Generated } from '../plan/generated.ts';
import { idOf } from '../references/model.ts';
import type { ClusterScanner } from '../scan/cluster-scanner.ts';
import { readRequired } from '../scan/read-source.ts';
import { groupBy, unique } from '../util/collections.ts';
import { isObject, parseJson, stringAt, type JsonObject } from '../util/json.ts';
import type { Ledger } from './ledger.ts';

export const CHANGED = 'it changed after the plan was made';

/** The whole objects, for putting back. Secrets, and all objects where there is no backup, are held in memory. */
export class Copies {
  private readonly backup: BackupWriter | undefined;
  private readonly inMemory = new Map<string, string>();

  constructor(backup: BackupWriter | undefined) {
    this.backup = backup;
  }

  /** Reads exactly the versions that were judged, and closes the ledger on objects that have moved on. */
  async take(
    { client, scope }: ClusterScanner,
    objects: readonly Generated[],
    ledger: Ledger,
    signal: AbortSignal,
  ): Promise<void> {
    for (const [kind, group] of groupBy(objects, (object) => object.kind)) {
      const wanted = new Map(group.map((object) => [object.id, object]));
      const namespaces = unique(group.map(({ namespace }) => namespace));
      const options = {
        namespace: namespaces.length === 1 ? namespaces[0] : undefined,
        chunkSize: scope.chunkSize,
        signal,
      };
      const { results } = await readRequired(client, configResource(kind), options, (found) => {
        const field = (key: string): string => stringAt(found, 'metadata', key) ?? '';
        const object = wanted.get(idOf({ kind, namespace: field('namespace'), name: field('name') }));
        if (object?.uid === field('uid') && object.resourceVersion === field('resourceVersion'))
          this.keep(object, found);
        return object;
      });
      const existing = new Set(results);
      for (const object of group) {
        if (!existing.has(object)) ledger.record(object, 'gone');
        else if (!this.has(object)) ledger.record(object, 'skipped', CHANGED);
      }
    }
  }

  async saveSecrets(objects: readonly Generated[], encrypt: Encrypt, signal: AbortSignal): Promise<void> {
    for (const { id, kind, namespace, name } of objects) {
      signal.throwIfAborted();
      const json = this.inMemory.get(id);
      if (json) this.backup?.add({ kind, namespace, name, age: await encrypt(json) });
    }
  }

  get({ id }: Generated): JsonObject | undefined {
    const object = parseJson(this.inMemory.get(id) ?? '') ?? this.backup?.read(id);
    return isObject(object) ? object : undefined;
  }

  isBackedUp({ id }: Generated): boolean {
    return this.backup?.has(id) ?? false;
  }

  private has(object: Generated): boolean {
    return this.inMemory.has(object.id) || this.isBackedUp(object);
  }

  private keep(object: Generated, found: JsonObject): void {
    if (this.has(object)) return;
    const { id, kind, namespace, name } = object;
    const whole = { apiVersion: 'v1', kind, ...found };
    if (this.backup && kind === 'ConfigMap') this.backup.add({ kind, namespace, name, object: whole });
    else this.inMemory.set(id, JSON.stringify(whole));
  }
}
