import { Client } from '../../cluster/http/client.ts';
import { coreResource } from '../../cluster/api/resources.ts';
import { idOf, namespacesOf, type Namespaces } from '../../model/names.ts';
import type { Generated } from '../../model/snapshot.ts';
import { groupBy, sum } from '../../util/collections.ts';
import { stringAt, type JsonObject } from '../../util/json.ts';
import { sideBySide } from '../../util/waiting.ts';
import type { ClusterScan, OnConfig } from './cluster-scan.ts';
import { readSource } from './read-source.ts';

/** A request of its own costs the server about as much as this many more bytes in a list. */
const BYTES_PER_REQUEST = 50_000;

type Take = (object: Generated, whole: JsonObject) => void | Promise<void>;

/** Picks these objects out of a list. */
export function onWanted({ objects, take }: { objects: readonly Generated[]; take: Take }): OnConfig {
  const wanted = new Map(objects.map((object) => [object.id, object]));
  return (kind, found) => {
    const field = (key: string): string => stringAt(found, 'metadata', key) ?? '';
    const object = wanted.get(idOf({ kind, namespace: field('namespace'), name: field('name') }));
    return object && take(object, { apiVersion: 'v1', kind, ...found });
  };
}

/** Reads these objects with all their data, which a snapshot leaves out. One may be handed over more than once. */
export async function fetchWhole(
  client: Client,
  { scope, reads }: ClusterScan,
  objects: readonly Generated[],
  signal: AbortSignal,
  take: Take,
): Promise<void> {
  for (const [kind, group] of groupBy(objects, (object) => object.kind)) {
    const onConfig = onWanted({ objects: group, take });
    const read = async (namespaces: Namespaces, name?: string): Promise<void> => {
      const options = { namespaces, name, required: true, chunkSize: scope.chunkSize, signal };
      await readSource(client, coreResource(kind), options, (found) => onConfig(kind, found));
    };
    const namespaces = namespacesOf(group);
    const mayListAll =
      scope.reach === 'everywhere' && reads.some(({ source, extent }) => source.kind === kind && extent === 'whole');
    if (sum(group.map(({ bytes }) => bytes)) > group.length * BYTES_PER_REQUEST) {
      await sideBySide(group, ({ namespace, name }) => read([namespace], name), 4);
    } else await read(namespaces.length > 3 && mayListAll ? 'all' : namespaces);
  }
}
