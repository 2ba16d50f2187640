import type { Resource } from '../../cluster/api/list.ts';
import { kindAndName, resourceOf, type GroupKind, type ObjectName } from '../../model/names.ts';
import { rootOf, type Referrer } from '../../model/snapshot.ts';
import { missingObjects } from '../../plan/broken.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { Failure } from '../../util/failure.ts';
import { nearest } from '../../util/text.ts';
import { placeOf, planWithWarnings, readFirst, spansNamespaces, type FirstScan } from '../first-scan.ts';
import type { NamedWorkload } from '../flags/parse.ts';
import type { Invocation, Report } from '../invocation.ts';
import { graphDot, graphTree } from './render.ts';
import { leavesOf, referrersOf, viewOf, type Leaf } from './view.ts';

/** Workloads, their revisions and the generated or missing objects that these name. */
export async function graph(invocation: Invocation): Promise<Report> {
  const { flags, operands, terminal } = invocation;
  const first = await readFirst(invocation, { depth: 'as-needed', isDetailed: true });
  const { snapshot, scope, selection } = first;
  const plan = planWithWarnings(first, terminal);
  const leaves = leavesOf(snapshot, selection, plan, missingObjects(snapshot, selection, scope.schemes));
  const only = operands.workload && referrersIn(operands.workload, leaves, first);
  const view = viewOf(snapshot, leaves, only);

  const roots = view.roots.map(({ root }) => root).filter(({ namespace }) => namespace);
  const withNamespace = spansNamespaces(flags, [...leaves.map(({ object }) => object), ...roots]);
  const render = flags.output === 'dot' ? graphDot : graphTree;
  terminal.results(render(view, withNamespace, terminal.color));
  if (leaves.length === 0) terminal.note(`No generated ConfigMaps or Secrets found ${placeOf(first)}.`);
  return {};
}

/** The workload itself, its revisions and its pods. */
function referrersIn(wanted: NamedWorkload, leaves: readonly Leaf[], first: FirstScan): Set<Referrer> {
  const { snapshot, selection, live } = first;
  const discovered = live?.reads.map(({ source }) => source) ?? [];
  const knownAs = (each: Referrer): ObjectName[] => [rootOf(snapshot, each), each.owner ?? each, each];
  const isOfKind = (object: ObjectName): boolean => spellsKind(wanted.kind, object, discovered);
  const referrers = referrersOf(leaves, snapshot).filter(
    ({ namespace }) => !namespace || selectsNamespace(selection, namespace),
  );
  const found = referrers.filter((referrer) =>
    knownAs(referrer).some((object) => object.name === wanted.name && isOfKind(object)),
  );
  if (found.length > 0) return new Set(found);

  const roots = referrers.map((referrer) => rootOf(snapshot, referrer));
  const names = roots.filter(isOfKind).map((root) => root.name);
  const name = nearest(wanted.name, names);
  const meant = roots.find((root) => root.name === (name ?? wanted.name) && (name === undefined || isOfKind(root)));
  const advice = meant ? `did you mean ${kindAndName(meant)}?` : 'leave it out to see all that do';
  const what = `${kindAndName(wanted)} ${placeOf(first)}`;
  throw new Failure(`found no ${what} that refers to a generated ConfigMap or Secret; ${advice}`);
}

/** Saved output has no discovery to ask. */
// prettier-ignore
const SHORT_NAMES: Record<string, string> = {
  cm: 'ConfigMap', cj: 'CronJob', ds: 'DaemonSet', deploy: 'Deployment', ing: 'Ingress', pv: 'PersistentVolume',
  po: 'Pod', rs: 'ReplicaSet', rc: 'ReplicationController', ro: 'Rollout', svc: 'Service', sa: 'ServiceAccount',
  sts: 'StatefulSet', sc: 'StorageClass',
};

/** The ways in which kubectl lets people spell a kind: `deploy`, `deployments`, `Deployment.v1.apps`. */
export function spellsKind(text: string, { group, kind }: GroupKind, discovered: readonly Resource[]): boolean {
  const [word = '', ...rest] = text.toLowerCase().split('.');
  const qualifier = rest.join('.').replace(/^v\d+((alpha|beta)\d+)?(\.|$)/, '');
  const { resource, shortNames = [] } = discovered.find((each) => each.kind === kind && each.group === group) ?? {};
  const isName = [kind.toLowerCase(), resourceOf(kind), resource, ...shortNames].includes(word);
  return (isName || SHORT_NAMES[word] === kind) && (qualifier === '' || `${group}.`.startsWith(`${qualifier}.`));
}
