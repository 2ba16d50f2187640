import { configNameOf, type ConfigName } from '../model/names.ts';
import { append } from '../util/collections.ts';

const LONGEST_TAIL = 8;
const UID = /^[0-9a-f]{8}-/;

export type Named = ConfigName & { id: string; uid?: string; scheme?: string; pushesCopies?: boolean };

/** The objects whose names are searched for. A search costs the same however many there are. */
export class NameIndex {
  private readonly byName = new Map<string, Named[]>();
  private readonly lengthsByTail = new Map<string, number[]>();
  private readonly namespaces = new Set<string>();
  /** By name, and then by kind and namespace or uid. It is filled when asked, since few objects may be copies. */
  private readonly places = new Map<string, ReadonlyMap<string, Named>>();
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

  /** The object with the kind and name in this id that has this namespace or uid. */
  namesakeAt(namespaceOrUid: string, id: string): Named | undefined {
    if (!this.namespaces.has(namespaceOrUid) && !UID.test(namespaceOrUid)) return undefined;
    const { kind, name } = configNameOf(id);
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
