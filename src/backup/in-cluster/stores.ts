import { listBackupSecrets } from '../../cluster/api/backup-secrets.ts';
import { Client } from '../../cluster/http/client.ts';
import type { Namespaces } from '../../model/names.ts';
import { groupBy } from '../../util/collections.ts';
import { NamespaceStore } from './store.ts';

export interface Stores {
  of(namespace: string): Promise<NamespaceStore>;
  /** Those that have a backup, at least. */
  all(): Promise<NamespaceStore[]>;
}

/**
 * The stores of a run's namespaces. One list serves the whole run (the benchmark `spread`), since a change that was
 * planned on an old one is refused.
 */
export function storesIn(namespaces: Namespaces, client: Client, signal: AbortSignal): Stores {
  const listAll = async (): Promise<Map<string, NamespaceStore>> => {
    const scopes = namespaces === 'all' ? [undefined] : namespaces;
    const lists = await Promise.all(scopes.map((namespace) => listBackupSecrets(client, { namespace, signal })));
    const groups = [...groupBy(lists.flat(), ({ namespace }) => namespace)];
    return new Map(groups.map(([namespace, secrets]) => [namespace, new NamespaceStore(client, namespace, secrets)]));
  };
  let listing: Promise<Map<string, NamespaceStore>> | undefined;
  return {
    async of(namespace) {
      const stores = await (listing ??= listAll());
      const store = stores.get(namespace) ?? new NamespaceStore(client, namespace, []);
      stores.set(namespace, store);
      return store;
    },
    all: async () => [...(await (listing ??= listAll())).values()],
  };
}
