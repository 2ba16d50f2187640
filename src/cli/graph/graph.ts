import type { Client } from '../../cluster/http/client.ts';
import { RequestError } from '../../cluster/http/request-error.ts';
import { kindAndName, resourceOf, type GroupKind, type ObjectName } from '../../model/names.ts';
import { isUnused } from '../../model/plan.ts';
import { rootOf, type Referrer } from '../../model/snapshot.ts';
import { missingObjects } from '../../plan/broken.ts';
import { makePlan, selectsNamespace } from '../../plan/plan.ts';
import { Failure } from '../../util/failure.ts';
import { arrayAt, stringAt, stringsAt } from '../../util/json.ts';
import { nearest } from '../../util/text.ts';
import { placeOf, readFirst, spansNamespaces, type FirstScan } from '../first-scan.ts';
import type { NamedWorkload } from '../flags/parse.ts';
import type { Invocation, Report } from '../invocation.ts';
import { describeForbidden } from '../output/unchecked.ts';
import { planWarnings } from '../output/warnings.ts';
import { graphDot, graphTree } from './render.ts';
import { leavesOf, referrersOf, viewOf, type Leaf } from './view.ts';

/** Workloads, their revisions and the generated or missing objects that these name. */
export async function graph(invocation: Invocation): Promise<Report> {
  const { flags, operands, terminal } = invocation;
  const first = await readFirst(invocation, { depth: 'as-needed', isDetailed: true });
  const { snapshot, scope, selection, policy } = first;
  const plan = makePlan(snapshot, selection, policy);
  for (const warning of planWarnings(plan, first)) terminal.warn(warning);
  const forbidden = plan.verdicts.some(isUnused) ? describeForbidden(snapshot, first.scope) : undefined;
  if (forbidden) terminal.warn(`${forbidden}.`);
  const leaves = leavesOf(snapshot, selection, plan, missingObjects(snapshot, selection, scope.schemes));
  const only = operands.workload && (await referrersIn(operands.workload, leaves, first, invocation));
  const view = viewOf(snapshot, leaves, only);

  const withNamespace = spansNamespaces(flags, [
    ...leaves.map(({ object }) => object),
    ...view.roots.map(({ root }) => root).filter(({ namespace }) => namespace),
  ]);
  terminal.results(
    flags.output === 'dot' ? graphDot(view, withNamespace) : graphTree(view, withNamespace, terminal.color),
  );
  if (leaves.length === 0) terminal.note(`No generated ConfigMaps or Secrets found ${placeOf(selection, invocation)}.`);
  return {};
}

/** The workload itself, its revisions and its pods. */
async function referrersIn(
  wanted: NamedWorkload,
  leaves: readonly Leaf[],
  { snapshot, selection }: FirstScan,
  invocation: Invocation,
): Promise<Set<Referrer>> {
  const { client, signal } = invocation;
  const discovered = client ? await discoverKindNames(client, signal) : [];
  const knownAs = (referrer: Referrer): ObjectName[] => [
    rootOf(snapshot, referrer),
    referrer.owner ?? referrer,
    referrer,
  ];
  const isOfKind = (object: ObjectName): boolean => spellsKind(wanted.kind, object, discovered);
  const referrers = referrersOf(leaves, snapshot).filter(
    ({ namespace }) => !namespace || selectsNamespace(selection, namespace),
  );
  const found = referrers.filter((referrer) =>
    knownAs(referrer).some((object) => object.name === wanted.name && isOfKind(object)),
  );
  if (found.length > 0) return new Set(found);

  const roots = referrers.map((referrer) => rootOf(snapshot, referrer));
  const name = nearest(
    wanted.name,
    roots.filter(isOfKind).map((root) => root.name),
  );
  const meant = roots.find((root) =>
    name === undefined ? root.name === wanted.name : root.name === name && isOfKind(root),
  );
  throw new Failure(
    `found no ${kindAndName(wanted)} ${placeOf(selection, invocation)} that refers to a generated ConfigMap or Secret; ${meant ? `did you mean ${kindAndName(meant)}?` : 'leave it out to see all that do'}`,
  );
}

// The ways in which kubectl lets people spell a kind: `deploy`, `deployments`, `Deployment.v1.apps`.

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
async function discoverKindNames(client: Client, signal: AbortSignal): Promise<KindNames[]> {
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
