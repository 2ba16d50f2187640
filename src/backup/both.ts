import type { Backup } from '../sweep/ports.ts';

/** One run in a folder and in the cluster. The cluster saves every kind, and the folder what it may. */
export function inBothStores(folder: Backup, cluster: Backup): Backup {
  return {
    run: cluster.run,
    folder: folder.folder,
    saves: (kind) => cluster.saves(kind),
    // The cluster's part waits in memory until its commit, so the sweep has to count it.
    readsBack: () => false,
    read: (object) => folder.read(object),
    async add(object, json) {
      await folder.add(object, folder.saves(object.kind) ? json : undefined);
      await cluster.add(object, json);
    },
    commit: async (namespace) => (await folder.commit(namespace)) ?? cluster.commit(namespace),
    finish: (ending) => cluster.finish(ending).finally(() => folder.finish(ending)),
    discard: () => cluster.discard().finally(() => folder.discard()),
  };
}
