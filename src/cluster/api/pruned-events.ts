import { arrayAt, isObject } from '../../util/json.ts';
import { sideBySide } from '../../util/waiting.ts';
import { Client } from '../http/client.ts';
import { prunedIn } from './events.ts';
import { RequestError } from '../http/request-error.ts';
import { collectionPath, coreResource } from './resources.ts';

export type PrunedRecord = ReturnType<typeof prunedIn>[number];

export interface PrunedEvents {
  /** Newest first. */
  records: PrunedRecord[];
  /** The namespaces whose Events could not be listed. */
  unread: Set<string>;
}

const ONE_BY_ONE = 3;

/** What the Events of `--events` say was deleted in these namespaces. */
export async function readPrunedEvents(
  client: Client,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<PrunedEvents> {
  const read = async (namespace?: string): Promise<PrunedRecord[] | undefined> => {
    const path = `${collectionPath(coreResource('Event'), 'v1', namespace)}?fieldSelector=reason%3DConfigPruned`;
    try {
      return arrayAt(await client.json({ path, signal }, 'EventList'), 'items')
        .filter(isObject)
        .flatMap(prunedIn);
    } catch (error) {
      if (error instanceof RequestError) return undefined;
      throw error;
    }
  };
  const everywhere = namespaces.length > ONE_BY_ONE ? await read() : undefined;
  const lists = everywhere ? [everywhere] : [];
  const unread = new Set<string>();
  await sideBySide(everywhere ? [] : namespaces, async (namespace) => {
    const records = await read(namespace);
    if (records) lists.push(records);
    else unread.add(namespace);
  });
  return { records: lists.flat().sort((a, b) => (b.at ?? 0) - (a.at ?? 0)), unread };
}
