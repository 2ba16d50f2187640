import { findForbidden } from '../cluster/api/access.ts';
import { Client } from '../cluster/http/client.ts';
import { deleteObject } from '../cluster/api/delete.ts';
import { changeMark } from '../cluster/api/marks.ts';
import { shortageInQuota } from '../model/quota.ts';
import { recreate } from '../cluster/api/recreate.ts';
import { hasStatus } from '../cluster/http/request-error.ts';
import { coreResource } from '../cluster/api/resources.ts';
import type { Plan } from '../model/plan.ts';
import type { ClusterScan } from '../scan/live/cluster-scan.ts';
import { focusOf } from '../scan/live/focus.ts';
import { readSource } from '../scan/live/read-source.ts';
import { rescan, scanWorkloads } from '../scan/live/rescan.ts';
import { fetchWhole, onWanted } from '../scan/live/whole-objects.ts';
import { messageOf } from '../util/failure.ts';
import { pause } from '../util/waiting.ts';
import type { Clock, Cluster, Refusal } from './ports.ts';

/** The sweep's view of a real cluster, which it reads the way that the first scan did. */
export function liveCluster(client: Client, first: ClusterScan, plan: Plan): Cluster {
  const focus = focusOf(plan, first.snapshot);
  return {
    readAll: (signal, taking) => rescan(client, first, focus, signal, taking && onWanted(taking)),
    readWorkloads: (namespaces, signal) => scanWorkloads(client, first, focus, namespaces, signal),
    fetch: ({ objects, take }, signal) => fetchWhole(client, first, objects, signal, take),
    findForbidden: (verb, kind, namespaces, signal) => findForbidden(client, verb, kind, namespaces, signal),
    quotaShortage: async (kind, namespace, signal) => {
      const options = { namespaces: [namespace], required: false, signal };
      const { results } = await readSource(client, coreResource('ResourceQuota'), options, (quota) =>
        shortageInQuota(quota, kind),
      );
      return Math.max(0, ...results);
    },
    changeMark: (change, metadata, signal) => changeMark(client, change, metadata, signal),
    delete: (object, { dryRun = false, signal }) => deleteObject(client, object, dryRun, signal),
    recreate: (object, whole, options) => recreate(client, object, whole, options).catch(asRefusal),
  };
}

/** Only the API server's own "no" is final. A proxy in front of it, or a login, may work again in a moment. */
function asRefusal(cause: unknown): Refusal {
  const error = messageOf(cause);
  if (!hasStatus(cause, 400, 403, 404, 413, 422) || !cause.fromApiServer) return { by: 'outage', error };
  return cause.quotaShortage === undefined
    ? { by: 'admission', error }
    : { by: 'quota', shortage: cause.quotaShortage, error: `${error}, because a ResourceQuota is full` };
}

export const SYSTEM_CLOCK: Clock = { now: () => performance.now(), sleep: pause };
