// The ways in which kubectl lets people spell a kind: `deploy`, `deployments`, `Deployment.v1.apps`.
import { resourceOf, type GroupKind } from '../../model/names.ts';
import { arrayAt, stringAt, stringsAt } from '../../util/json.ts';
import type { Client } from '../http/client.ts';
import { RequestError } from '../http/request-error.ts';

interface KindNames extends GroupKind {
  names: readonly string[];
}

/** Saved output has no discovery to ask. */
const SHORT_NAMES = new Map(
  Object.entries({
    ConfigMap: 'cm',
    CronJob: 'cj',
    DaemonSet: 'ds',
    Deployment: 'deploy',
    Ingress: 'ing',
    PersistentVolume: 'pv',
    Pod: 'po',
    ReplicaSet: 'rs',
    ReplicationController: 'rc',
    Rollout: 'ro',
    Service: 'svc',
    ServiceAccount: 'sa',
    StatefulSet: 'sts',
    StorageClass: 'sc',
  }),
);

/** `discovered` has the names that cannot be guessed from the kind. */
export function spellsKind(text: string, { group, kind }: GroupKind, discovered: readonly KindNames[]): boolean {
  const [word = '', ...rest] = text.toLowerCase().split('.');
  const qualifier = rest.join('.').replace(/^v\d+((alpha|beta)\d+)?(\.|$)/, '');
  const singular = kind.toLowerCase();
  const names = [
    singular,
    resourceOf(kind),
    `${singular}es`,
    singular.replace(/y$/, 'ies'),
    SHORT_NAMES.get(kind),
    ...(discovered.find((each) => each.kind === kind && each.group === group)?.names ?? []),
  ];
  return names.includes(word) && (qualifier === '' || `${group}.`.startsWith(`${qualifier}.`));
}

const AGGREGATED = 'APIGroupDiscoveryList';

/** The plural and short names of the kinds outside the core group, or none if the server does not tell. */
export async function discoverKindNames(client: Client, signal: AbortSignal): Promise<KindNames[]> {
  const accept = ['v2', 'v2beta1']
    .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=${AGGREGATED}`)
    .join();
  const root = await client
    .json({ path: '/apis', accept, signal }, AGGREGATED, 'APIGroupList')
    .catch((error: unknown) => {
      if (!(error instanceof RequestError)) throw error;
    });
  return arrayAt(root, 'items').flatMap((item) =>
    arrayAt(item, 'versions')
      .flatMap((version) => arrayAt(version, 'resources'))
      .map((entry) => ({
        group: stringAt(item, 'metadata', 'name') ?? '',
        kind: stringAt(entry, 'responseKind', 'kind') ?? '',
        names: [stringAt(entry, 'resource') ?? [], stringsAt(entry, 'shortNames')].flat(),
      })),
  );
}
