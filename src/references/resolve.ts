import { CONFIG_KINDS, idOf, isBuiltIn, qualifiedKind, type ConfigKind } from '../model/names.ts';
import type { Reference } from '../model/snapshot.ts';
import { formatPath } from '../model/field-path.ts';
import { NameIndex } from './name-index.ts';
import type { Summary } from './summary.ts';
import type { TypedName } from './typed-fields.ts';

/** What the names in an object are matched against. */
export interface Targets {
  index: NameIndex;
  /** The ids of all ConfigMaps and Secrets, generated or not. */
  present: ReadonlySet<string>;
  /** By qualified kind, for the kinds of which this is known. */
  isNamespaced: ReadonlyMap<string, boolean>;
}

/** One object may repeat a name without end, and a few fields are enough to say why that name stays. */
const FIELDS_PER_NAME = 8;

/** Past this many objects with one name, a mention that counts everywhere is held once (the benchmark `overlays`). */
const MOST_TARGETS = 10;

/** Where a name is looked for. */
interface Reach {
  /** Where the object itself says to look. */
  near: ReadonlySet<string> | 'all';
  /** Nothing marks where the namespace starts in `${CONFIG:-prod/name}` or `\nprod/name`, so any ending may be it. */
  qualifier?: string;
  /** Whether it counts everywhere if nothing near has the name. */
  mayLeave: boolean;
  /** The ids that have their reference already. */
  except?: readonly string[];
}

/** Matches the names in an object with the generated objects that they may mean. */
export function referencesIn(summary: Summary, { index, present, isNamespaced }: Targets): Reference[] {
  const { referrer } = summary.details;
  const references: Reference[] = [];
  const add = (
    found: TypedName,
    { near, qualifier = '', mayLeave, except = [] }: Reach,
    more?: Partial<Reference>,
  ): readonly string[] => {
    const { name, kind, field, via, optional } = found;
    if (index.objectsNamed(name).length === 0) return [];
    const nearby = near === 'all' ? index.idsNamed(name, kind) : index.idsNear(name, kind, near, qualifier);
    const far = mayLeave && near !== 'all' && nearby.length === 0 && !existsIn(near, name, kind, present);
    const targets = far ? index.idsNamed(name, kind) : nearby;
    const isWidespread = (far || near === 'all') && targets.length > MOST_TARGETS;
    for (const target of isWidespread ? targets.slice(0, 1) : targets) {
      const reference = { referrer, target, field, via, optional, far };
      if (isWidespread) references.push({ ...reference, ...more, allTargets: targets });
      else if (target !== referrer.id && !except.includes(target))
        references.push(more ? { ...reference, ...more } : reference);
    }
    return targets;
  };

  // The history of a cluster-scoped owner is stored in some namespace, but is meant for any.
  const owner = referrer.role === 'history' ? referrer.owner : undefined;
  const isOwnerNamespaced = !owner || isBuiltIn(owner) || isNamespaced.get(qualifiedKind(owner));
  const isClusterWide = referrer.namespace === '' || isOwnerNamespaced === false;
  for (const typed of summary.typedNames) {
    const near = isClusterWide ? 'all' : new Set([typed.namespace ?? referrer.namespace]);
    add(typed, { near, mayLeave: typed.via === 'field' || !isOwnerNamespaced });
  }

  const near = isClusterWide ? 'all' : new Set([referrer.namespace, ...summary.namespaces]);
  const timesSeen = new Map<string, number>();
  for (const { text, field, qualifier, inventory } of summary.mentions) {
    const names = index.namesIn(text);
    const exact = inventory?.namespace;
    // Istio reads a certificate beside the gateway's pods, whatever the Gateway's own namespace has.
    const isCertificate = qualifiedKind(referrer) === 'Gateway.networking.istio.io' && /credentialName/i.test(field);
    for (const name of names) {
      const key = `${exact}/${qualifier}/${name}/${isCertificate}`;
      const times = (timesSeen.get(key) ?? 0) + 1;
      timesSeen.set(key, times);
      if (times > FIELDS_PER_NAME) continue;
      // Overlays with a namePrefix share their hashes: `prod-web-HASH` does not also mean `web-HASH` everywhere.
      const mayLeave = !names.some((longer) => longer !== name && longer.endsWith(name));
      const reach: Reach = exact ? { near: new Set([exact]), mayLeave: false } : { near, qualifier, mayLeave };
      const namesItsSource = summary.copying?.isAutomatic && name === referrer.name && field.startsWith('metadata');
      const mention: TypedName = { name, field, via: 'mention' };
      const reached = add(
        mention,
        reach,
        namesItsSource ? { whileUsed: true } : inventory && { inventory, onlyKeeps: inventory.onlyKeeps },
      );
      if (isCertificate && mayLeave)
        add(mention, { near: 'all', mayLeave, except: reached }, { far: true, onlyKeeps: true });
    }
  }

  const pushedAt = summary.copying?.pushedAt;
  for (const { id, kind, pushesCopies } of pushedAt ? index.objectsNamed(referrer.name) : []) {
    if (pushedAt && pushesCopies && kind === referrer.kind && id !== referrer.id)
      references.push({ referrer, target: id, field: formatPath(pushedAt), via: 'mention', whileUsed: true });
  }
  return references;
}

function existsIn(
  namespaces: ReadonlySet<string>,
  name: string,
  kind: ConfigKind | undefined,
  present: ReadonlySet<string>,
): boolean {
  return [...namespaces].some((namespace) =>
    (kind ? [kind] : CONFIG_KINDS).some((each) => present.has(idOf({ kind: each, namespace, name }))),
  );
}

/** The references of a pod spec to objects that do not exist. */
export function danglingReferencesIn({ details, typedNames }: Summary, { index, present }: Targets): Reference[] {
  const { referrer } = details;
  return typedNames.flatMap(({ kind, name, field, via, optional }) => {
    const target = kind && via === 'pod-spec' && idOf({ kind, namespace: referrer.namespace, name });
    if (!target || present.has(target) || index.objectsNamed(name).some(({ id }) => id === target)) return [];
    return [{ referrer, target, field, via, optional }];
  });
}
