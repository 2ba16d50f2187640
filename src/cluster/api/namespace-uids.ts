import { setMaxListeners } from 'node:events';
import { stringAt, type JsonObject } from '../../util/json.ts';
import { cancelling, unlessAborted } from '../../util/waiting.ts';
import { Client } from '../http/client.ts';
import { list, type ListOptions } from './list.ts';
import { coreResource } from './resources.ts';

/** What no other cluster has, whichever URL leads to this one. Most users may read at least one of the two. */
export interface NamespaceUids {
  name: string;
  uid?: string;
  /** Of its ServiceAccount `default`. */
  serviceAccountUid?: string;
}

/** With more namespaces than this, one list of all is cheaper. One uid that agrees is enough, so a few will do. */
export const FEW_NAMESPACES = 4;
const PATIENCE = 10_000;

/** Gives what it can read, and never fails. A user who may not list them all asks for each of `oneByOne`. */
export async function readNamespaceUids(
  client: Client,
  names: readonly string[],
  oneByOne: readonly string[],
  stop: AbortSignal,
): Promise<NamespaceUids[]> {
  if (stop.aborted) return [];
  const deadline = AbortSignal.timeout(PATIENCE);
  setMaxListeners(0, deadline);
  return cancelling(stop, async (signal) => {
    const orNone = (reading: Promise<Uid[]>): Promise<Uid[]> => unlessAborted(reading, deadline).catch(() => []);
    const listed = (kind: string, options: ListOptions): Promise<Uid[]> =>
      list(client, coreResource(kind), { ...options, signal }, uidOf);
    const read = async (
      all: () => Promise<Uid[]>,
      one: (name: string) => Promise<Uid[]>,
    ): Promise<Map<string, string | undefined>> => {
      const found = names.length > FEW_NAMESPACES ? await orNone(all()) : [];
      if (found.length > 0) return new Map(found);
      return new Map((await Promise.all(oneByOne.map((name) => orNone(one(name))))).flat());
    };
    const [namespaces, accounts] = await Promise.all([
      read(
        () => listed('Namespace', {}),
        // A tenant may only get their namespace, and the CronJob for all namespaces may only list them.
        (name) =>
          client.json({ path: `/api/v1/namespaces/${encodeURIComponent(name)}`, signal }, 'Namespace').then(
            (namespace) => [uidOf(namespace)],
            () => listed('Namespace', { name }),
          ),
      ),
      read(
        () => listed('ServiceAccount', { name: 'default' }),
        (namespace) => listed('ServiceAccount', { namespace, name: 'default' }),
      ),
    ]);
    return names
      .map((name) => ({ name, uid: namespaces.get(name), serviceAccountUid: accounts.get(name) }))
      .filter(({ uid, serviceAccountUid }) => uid ?? serviceAccountUid);
  });
}

type Uid = [namespace: string, uid: string | undefined];

function uidOf({ metadata }: JsonObject): Uid {
  return [stringAt(metadata, 'namespace') ?? stringAt(metadata, 'name') ?? '', stringAt(metadata, 'uid')];
}
