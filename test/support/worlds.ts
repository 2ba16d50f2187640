// Random clusters with mentions across namespaces, chains, cycles and copies, for property tests.
import fc from 'fast-check';
import { NOW } from './in-memory.ts';
import { config, deployment, history, MANAGED, object, pod, podSpec, revisionName } from '../../harness/objects.ts';

export const NAMESPACES = ['a', 'b', 'c'];
const REFLECTOR = 'reflector.v1.k8s.emberstack.com';

const namespace = fc.constantFrom('a', ...NAMESPACES);
const sometimes = (arbitrary, weight = 5) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight }, { arbitrary, weight: 1 });
const target = fc.record({
  namespace,
  kind: fc.constantFrom('ConfigMap', 'ConfigMap', 'Secret'),
  name: fc
    .tuple(fc.constantFrom('web', 'db'), fc.integer({ min: 1, max: 6 }))
    .map(([base, revision]) => revisionName(base, revision)),
});
/** Of a member, picked by its place, so that chains and cycles are common. */
const mention = fc.record({ member: fc.nat(39), qualified: fc.boolean() });

const member = fc.record({
  target,
  hours: fc.nat(5),
  version: fc.nat(12),
  labels: fc.constantFrom(MANAGED, MANAGED, MANAGED, { ...MANAGED, tier: 'web' }, { ...MANAGED, tier: 'web' }, {}),
  /** Namesakes with other keys or of another app are another generator's. */
  key: sometimes(fc.constant('other'), 8),
  app: sometimes(fc.constantFrom('pay', 'shop'), 8),
  pinned: sometimes(fc.constant(true), 20),
  mention: sometimes(mention, 2),
  copiedTo: sometimes(namespace),
});
export const referrer = fc.record({
  mention,
  elsewhere: sometimes(namespace, 2),
  shape: fc.constantFrom('pod', 'workload', 'workload', 'history', 'custom', 'argument'),
  limit: fc.constantFrom(0, 0, 0, 1, 2, null),
});

export const idOf = ({ namespace, kind, name }) => `${namespace}/${kind}/${name}`;

export const world = fc.record({
  members: fc.uniqueArray(member, { selector: (each) => idOf(each.target), minLength: 12, maxLength: 40, size: 'max' }),
  referrers: fc.array(referrer, { maxLength: 10 }),
  flags: fc.subarray(['--keep=0', '--min-age=0', '--delete-orphaned']),
});

/**
 * The objects of a world, and what each one names by the rules of the manual, as `[from, to]` ids.
 * `prefix` starts every namespace and generated name, so that several worlds fit into one cluster.
 */
export function build({ members, referrers }, prefix = '') {
  const placed = members.map(({ target: { kind, namespace, name }, ...rest }) => ({
    ...rest,
    kind,
    namespace: prefix + namespace,
    name: prefix + name,
  }));
  const copies = new Map();
  for (const source of placed.filter(({ copiedTo }) => copiedTo)) {
    const copy = { kind: source.kind, namespace: prefix + source.copiedTo, name: source.name, source };
    if (!placed.some((each) => idOf(each) === idOf(copy))) copies.set(idOf(copy), copy);
  }
  const all = [...placed, ...copies.values()];

  const names = [];
  const mentionFrom = (from, namespace, { member, qualified }) => {
    const meant = placed[member % placed.length];
    const namesakes = all.filter(({ name }) => name === meant.name);
    const near = namesakes.filter((each) => [namespace, qualified && meant.namespace].includes(each.namespace));
    for (const each of near.length > 0 ? near : namesakes) names.push([from, idOf(each)]);
    return qualified ? `${meant.namespace}/${meant.name}` : meant.name;
  };

  const configs = placed.map((each) => {
    const metadata = {
      creationTimestamp: new Date(NOW - each.hours * 3600_000).toISOString(),
      resourceVersion: String(each.version),
      annotations: each.pinned && { 'cfg-gc/keep': 'true' },
    };
    const value = each.mention && mentionFrom(idOf(each), each.namespace, each.mention);
    const labels = { ...each.labels, ...(each.app && { app: each.app }) };
    const made = config(each.kind, each.namespace, each.name, { metadata, labels, value });
    return { ...made, data: { [each.key ?? 'key']: made.data.key } };
  });
  const reflections = [...copies.values()].map(({ kind, namespace, name, source }) => {
    const annotations = {
      [`${REFLECTOR}/reflects`]: `${source.namespace}/${name}`,
      [`${REFLECTOR}/auto-reflects`]: 'True',
    };
    return config(kind, namespace, name, {
      labels: {},
      metadata: { annotations, creationTimestamp: new Date(NOW).toISOString() },
    });
  });
  const others = referrers.flatMap(({ mention, elsewhere, shape, limit }, index) => {
    const meant = placed[mention.member % placed.length];
    const [namespace, name] = [elsewhere ? prefix + elsewhere : meant.namespace, `user${index}`];
    if (shape === 'custom')
      return object('example.com/v1', 'Widget', namespace, name, {
        spec: { uses: mentionFrom(name, namespace, mention) },
      });
    const owner = deployment(namespace, name, [], { limit });
    if (shape === 'argument') {
      owner.spec.template.spec.containers[0].args = [mentionFrom(name, namespace, mention)];
      return owner;
    }
    names.push([name, idOf({ ...meant, namespace })]);
    const uses = [config(meant.kind, namespace, meant.name)];
    if (shape === 'pod') return pod(namespace, name, podSpec(uses));
    return shape === 'history' ? [owner, history(owner, 1, uses)] : deployment(namespace, name, uses, { limit });
  });

  // A copy needs its source only if something that stays names the copy.
  const sources = names.flatMap(([from, to]) => (copies.has(to) ? [[from, idOf(copies.get(to).source)]] : []));
  const accounts = NAMESPACES.map((each) => object('v1', 'ServiceAccount', prefix + each, 'default'));
  return { objects: [...configs, ...reflections, ...others, ...accounts], names: [...names, ...sources] };
}
