// `requiresPruning` means "not in the revision that was last compared", which is not "no longer deployed": during a
// rollback, or before a manual sync, the deployed object has it. So it counts only once an Application has settled.
import { CONFIG_KINDS, idOf, type ConfigKind } from '../model/names.ts';
import type { Claim, Referrer } from '../model/snapshot.ts';
import { arrayAt, at, isObject, stringAt, stringMapAt, stringsAt } from '../util/json.ts';
import type { FieldPath, JsonObject } from '../util/json.ts';
import { authorOf, type Inventory, type InventoryEntry } from './deployer.ts';

export const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
/** Argo CD 2 tracks by a label, and its Helm chart chooses the first of these. */
export const INSTANCE_LABELS = ['argocd.argoproj.io/instance', 'app.kubernetes.io/instance'];
export const NO_PRUNING = /\bPrune=(false|confirm)\b/;
/** With `Replace=true` it names no field manager, so the server takes the name of the program. */
const FIELD_MANAGERS = ['argocd-controller', 'argocd', 'argocd-application-controller'];

const RESOURCES = ['status', 'resources'];
const LAST_OPERATION = ['status', 'operationState', 'operation'];
const LAST_SYNC = ['status', 'operationState', 'syncResult', 'resources'];

export function argoClaimOn(kind: ConfigKind, metadata: JsonObject): Claim | undefined {
  const trackingId = stringAt(metadata, 'annotations', TRACKING_ID);
  const [app, ...rest] =
    trackingId?.split(':') ?? INSTANCE_LABELS.flatMap((key) => stringAt(metadata, 'labels', key) ?? []);
  // An id that names another object was copied from there.
  const isOwnId = rest.join(':') === `/${kind}:${stringAt(metadata, 'namespace')}/${stringAt(metadata, 'name')}`;
  if (!app || (trackingId && !isOwnId)) return undefined;
  const { author, isCertain } = authorOf(metadata, FIELD_MANAGERS);
  return {
    tool: 'Argo CD',
    key: `argo-cd ${app}`,
    title: `Argo CD app ${app.replace('_', '/')}`,
    author,
    isCertain: isCertain || trackingId !== undefined,
  };
}

export function readApplication(app: JsonObject, { namespace, name }: Referrer): Inventory {
  const title = `Argo CD app ${name}`;
  const unsettled = whyUnsettled(app);
  const listed = arrayAt(app, ...RESOURCES);
  const surplus = listed.filter(
    (entry) => isForPruning(entry) && at(entry, 'status') === 'OutOfSync' && !at(entry, 'hook'),
  );
  return {
    searched: { spec: app.spec },
    wanted: wantedBy(app, title, unsettled === undefined),
    deployer: {
      title,
      // Outside Argo CD's own namespace, an app's name starts with its namespace.
      keys: [`argo-cd ${name}`, `argo-cd ${namespace}_${name}`],
      withheld: unsettled ?? (isForThisCluster(app) ? undefined : 'has another destination than in-cluster'),
      namespaces: new Set(
        [at(app, 'spec', 'destination'), ...listed].flatMap((each) => stringAt(each, 'namespace') ?? []),
      ),
      prunes:
        at(app, 'spec', 'syncPolicy', 'automated', 'prune') !== false &&
        !stringsAt(app, 'spec', 'syncPolicy', 'syncOptions').some((option) => NO_PRUNING.test(option)),
      surplus: configIdsIn(surplus),
      undecided: unsettled === undefined ? undefined : configIdsIn(listed),
    },
  };
}

function wantedBy(app: JsonObject, title: string, isSettled: boolean): InventoryEntry[] {
  const entriesAt = (
    path: FieldPath & string[],
    isWanted: (entry: unknown) => boolean,
    words: string,
  ): InventoryEntry[] =>
    arrayAt(app, ...path).flatMap((content, index) => {
      if (!isWanted(content)) return [];
      const wording = isUncompared(content) ? title.replace('Argo CD', 'Argo CD cannot compare') : words;
      const onlyKeeps = path === LAST_SYNC || (isForPruning(content) && !isUncompared(content));
      return { path: [...path, index], content, namespace: stringAt(content, 'namespace'), wording, onlyKeeps };
    });
  const isBusy = isSyncing(app);
  // Only under auto-sync is what was last compared also what is deployed.
  const followsGit = at(app, ...LAST_OPERATION, 'initiatedBy', 'automated') === true && autoSyncs(app);
  const isCurrent = (entry: unknown): boolean => isBusy || !isForPruning(entry) || isUncompared(entry);
  const wasApplied = (entry: unknown): boolean => !['Pruned', 'PruneSkipped'].includes(stringAt(entry, 'status') ?? '');
  const isStillDeployed = (entry: unknown): boolean =>
    isBusy || stringAt(entry, 'hookType') !== undefined || (!(isSettled && followsGit) && wasApplied(entry));
  const wasPassedOver = followsGit ? () => false : passedOverByLastSync(app);
  return [
    ...entriesAt(RESOURCES, isCurrent, `wanted by ${title}`),
    ...entriesAt(LAST_SYNC, isStillDeployed, `wanted by ${title}`),
    ...entriesAt(
      RESOURCES,
      (entry) => !isCurrent(entry) && wasPassedOver(entry),
      `may be deployed by ${title}, whose last sync did not cover it`,
    ),
  ];
}

/**
 * A selective sync, or one with ApplyOutOfSyncOnly, leaves deployed objects out of its result, and a dry run's result
 * is imaginary. So an entry counts as no longer deployed only if a real sync said so.
 */
function passedOverByLastSync(app: JsonObject): (entry: unknown) => boolean {
  if (!Array.isArray(at(app, ...LAST_SYNC))) return () => false;
  const covered = configIdsIn(at(app, ...LAST_OPERATION, 'sync', 'dryRun') ? [] : arrayAt(app, ...LAST_SYNC));
  return (entry) => [...configIdsIn([entry])].some((id) => !covered.has(id));
}

/** Undefined for an Application that is settled. */
function whyUnsettled(app: JsonObject): string | undefined {
  const entries = arrayAt(app, ...RESOURCES);
  const differing = entries.filter((entry) => at(entry, 'status') === 'OutOfSync');
  const status = at(app, 'status', 'sync', 'status');
  const conditions = at(app, 'status', 'conditions') ?? [];
  const isHarmless = (condition: unknown): boolean => stringAt(condition, 'type')?.endsWith('Error') === false;
  const skipsReconcile = stringMapAt(app, 'metadata', 'annotations')['argocd.argoproj.io/skip-reconcile'] ?? 'false';
  if (isSyncing(app)) return 'is syncing';
  if (!/^(0|f|false)$/i.test(skipsReconcile)) return 'has skip-reconcile';
  if (at(app, 'metadata', 'deletionTimestamp')) return 'is being deleted';
  if (!Array.isArray(conditions) || !conditions.every(isHarmless)) return 'has an error condition';
  if (at(app, 'status', 'operationState', 'phase') !== 'Succeeded') return 'has no last sync that succeeded';
  if (entries.some(isUncompared)) return 'cannot be compared';
  if (!entries.some((entry) => at(entry, 'status') === 'Synced')) return 'has no resource that is synced';
  const onlyLacksPruning = status === 'OutOfSync' && differing.length > 0 && differing.every(isForPruning);
  return status === 'Synced' || onlyLacksPruning ? undefined : 'is not synced';
}

function isSyncing(app: JsonObject): boolean {
  const phase = at(app, 'status', 'operationState', 'phase');
  return (app.operation ?? undefined) !== undefined || phase === 'Running' || phase === 'Terminating';
}

function autoSyncs(app: JsonObject): boolean {
  const automated = at(app, 'spec', 'syncPolicy', 'automated');
  return isObject(automated) && (automated.enabled ?? true) === true;
}

function isForThisCluster(app: JsonObject): boolean {
  const server = stringAt(app, 'spec', 'destination', 'server');
  return server
    ? /^https:\/\/kubernetes\.default\.svc\/?$/.test(server)
    : at(app, 'spec', 'destination', 'name') === 'in-cluster';
}

function isForPruning(entry: unknown): boolean {
  return at(entry, 'requiresPruning') === true;
}

/** While Argo CD cannot render an app, it marks all of it for pruning, with this status. */
function isUncompared(entry: unknown): boolean {
  return at(entry, 'status') === 'Unknown';
}

function configIdsIn(entries: readonly unknown[]): Set<string> {
  return new Set(
    entries.flatMap((entry) => {
      const kind = CONFIG_KINDS.find((each) => each === at(entry, 'kind'));
      const [namespace, name] = [stringAt(entry, 'namespace'), stringAt(entry, 'name')];
      return kind && namespace && name && !at(entry, 'group') ? [idOf({ kind, namespace, name })] : [];
    }),
  );
}
