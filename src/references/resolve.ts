import { CONFIG_KINDS, configNameOf, idOf, isBuiltIn, isNamespaceName, qualifiedKind } from '../model/names.ts';
import type { ConfigKind, ConfigName } from '../model/names.ts';
import type { Reference, Referrer } from '../model/snapshot.ts';
import { append, unique } from '../util/collections.ts';
import { formatPath, objectAt, type JsonObject } from '../util/json.ts';
import type { TypedName } from './known-kinds.ts';
import type { Summary } from './summary.ts';

/** What the names in an object are matched against. */
interface Targets {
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
interface Lookup {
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
    { near, qualifier = '', mayLeave, except = [] }: Lookup,
    more?: Partial<Reference>,
  ): readonly string[] => {
    const { name, kind, field, via, optional } = found;
    if (index.objectsNamed(name).length === 0) return [];
    const nearby = near === 'all' ? index.idsNamed(name, kind) : index.idsNear(name, kind, near, qualifier);
    const isGuess = mayLeave && near !== 'all' && nearby.length === 0 && !existsIn(near, name, kind, present);
    const targets = isGuess ? index.idsNamed(name, kind) : nearby;
    const isWidespread = (isGuess || near === 'all') && targets.length > MOST_TARGETS;
    for (const target of isWidespread ? targets.slice(0, 1) : targets) {
      const reference = { referrer, target, field, via, optional, isGuess };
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
      const lookup: Lookup = exact ? { near: new Set([exact]), mayLeave: false } : { near, qualifier, mayLeave };
      const namesItsSource = summary.copying?.isAutomatic && name === referrer.name && field.startsWith('metadata');
      const mention: TypedName = { name, field, via: 'mention' };
      const traits = namesItsSource ? { whileUsed: true } : inventory && { inventory, onlyKeeps: inventory.onlyKeeps };
      const reached = add(mention, lookup, traits);
      if (isCertificate && mayLeave)
        add(mention, { near: 'all', mayLeave, except: reached }, { isGuess: true, onlyKeeps: true });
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

// Tools that copy an object into other namespaces delete the copies with it. Whatever the tool, a copy has its source's
// kind and name, and a label or annotation whose whole value is the source's namespace or uid.

const FIELDS = ['labels', 'annotations'] as const;

/** A label or annotation whose value could be a namespace. Every uid could be one too. */
export type SourceLabel = readonly [field: (typeof FIELDS)[number], key: string, value: string];

export function sourceLabelsOf({ metadata }: JsonObject): SourceLabel[] {
  const sourceLabels: SourceLabel[] = [];
  for (const field of FIELDS) {
    const values = objectAt(metadata, field);
    for (const key in values) {
      const value = values[key];
      if (typeof value === 'string' && !key.startsWith('cfg-gc/') && isNamespaceName(value))
        sourceLabels.push([field, key, value]);
    }
  }
  return sourceLabels;
}

/** `referrerOf` is asked only for an object that turns out to be a copy, which few are. */
export function sourcesOf(
  id: string,
  sourceLabels: readonly SourceLabel[],
  index: NameIndex,
  referrerOf: () => Referrer,
): Reference[] {
  return sourceLabels.flatMap(([field, key, value]) => {
    // Many objects have their own namespace in a label.
    if (id.startsWith(`${value}/`)) return [];
    const { kind, name } = configNameOf(id);
    const target = index.objectAt(value, kind, name)?.id;
    if (target === undefined || target === id) return [];
    const path = formatPath(['metadata', field, key]);
    return { referrer: referrerOf(), target, field: path, via: 'mention', whileUsed: true, onlyKeeps: true };
  });
}

const LONGEST_TAIL = 8;
const UID = /^[0-9a-f]{8}-/;

export type Named = ConfigName & { id: string; uid?: string; scheme?: string; pushesCopies?: boolean };

/** The objects whose names are searched for. A search costs the same however many there are. */
export class NameIndex {
  private readonly byName = new Map<string, Named[]>();
  private readonly lengthsByTail = new Map<string, number[]>();
  private readonly namespaces = new Set<string>();
  /** These two are filled when asked, since few names are in many namespaces, and few objects may be copies. */
  private readonly places = new Map<string, ReadonlyMap<string, Named>>();
  private readonly ids = new Map<string, readonly string[]>();
  private readonly tailLength: number;

  constructor(objects: readonly Named[]) {
    this.tailLength = objects.reduce((shortest, { name }) => Math.min(shortest, name.length), LONGEST_TAIL);
    for (const object of objects) {
      append(this.byName, object.name, object);
      this.namespaces.add(object.namespace);
      const tail = object.name.slice(-this.tailLength);
      if (!this.lengthsByTail.get(tail)?.includes(object.name.length))
        append(this.lengthsByTail, tail, object.name.length);
    }
  }

  objectsNamed(name: string): readonly Named[] {
    return this.byName.get(name) ?? [];
  }

  /** The same list each time. Without a kind, of both. */
  idsNamed(name: string, kind: ConfigKind | undefined): readonly string[] {
    const key = `${kind} ${name}`;
    const ids = this.ids.get(key) ?? this.objectsNamed(name).flatMap((each) => (isOfKind(each, kind) ? each.id : []));
    this.ids.set(key, ids);
    return ids;
  }

  /** Those in these namespaces, or in one that `qualifier` ends with. */
  idsNear(name: string, kind: ConfigKind | undefined, namespaces: ReadonlySet<string>, qualifier: string): string[] {
    const all = this.objectsNamed(name);
    const isNear = ({ namespace }: Named): boolean => namespaces.has(namespace) || qualifier.endsWith(namespace);
    // One overlay may be in thousands of namespaces, and then it is faster to look up the few (the benchmark `overlays`).
    const isFasterToLookUp = all.length > 4 * (namespaces.size + qualifier.length);
    const lookUp = (namespace: string): Named[] =>
      CONFIG_KINDS.flatMap((each) => this.objectAt(namespace, each, name) ?? []);
    const endings = Array.from(qualifier, (_, start) => qualifier.slice(start));
    const found = isFasterToLookUp ? unique([...namespaces, ...endings].flatMap(lookUp)) : all;
    return found.filter((each) => isOfKind(each, kind) && isNear(each)).map(({ id }) => id);
  }

  objectAt(namespaceOrUid: string, kind: ConfigKind, name: string): Named | undefined {
    if (!this.namespaces.has(namespaceOrUid) && !UID.test(namespaceOrUid)) return undefined;
    if (!this.places.has(name)) {
      const entries = this.objectsNamed(name).flatMap((each) =>
        [each.namespace, each.uid].map((place) => [`${each.kind} ${place}`, each] as const),
      );
      this.places.set(name, new Map(entries));
    }
    return this.places.get(name)?.get(`${kind} ${namespaceOrUid}`);
  }

  /** The names that stand in a word and are not followed by a letter or a digit. */
  namesIn(word: string): string[] {
    const names: string[] = [];
    for (let end = this.tailLength; end <= word.length; end++) {
      if (end < word.length && word[end] !== '-' && word[end] !== '.') continue;
      for (const length of this.lengthsByTail.get(word.slice(end - this.tailLength, end)) ?? []) {
        if (length > end) continue;
        const name = word.slice(end - length, end);
        if (this.byName.has(name)) names.push(name);
      }
    }
    return names;
  }
}

function isOfKind(object: Named, kind: ConfigKind | undefined): boolean {
  return kind === undefined || object.kind === kind;
}
