import { CONFIG_KINDS, type ConfigKind, type ConfigName } from '../model/names.ts';
import { append, unique } from '../util/collections.ts';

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
