const LONGEST_TAIL = 8;

/** The names that are searched for. A search costs the same however many there are. */
export class NameIndex {
  /** Most names are in one namespace, and a set for each would double the memory of a large run. */
  private readonly namespacesByName = new Map<string, string | Set<string>>();
  private readonly lengthsByTail = new Map<string, number[]>();
  private readonly tailLength: number;

  constructor(objects: readonly { namespace: string; name: string }[]) {
    this.tailLength = objects.reduce((shortest, { name }) => Math.min(shortest, name.length), LONGEST_TAIL);
    for (const { namespace, name } of objects) {
      const known = this.namespacesByName.get(name);
      this.namespacesByName.set(name, known === undefined ? namespace : asSet(known).add(namespace));
      const tail = name.slice(-this.tailLength);
      const lengths = this.lengthsByTail.get(tail) ?? [];
      if (!lengths.includes(name.length)) this.lengthsByTail.set(tail, [...lengths, name.length]);
    }
  }

  namespacesOf(name: string): ReadonlySet<string> {
    return asSet(this.namespacesByName.get(name) ?? new Set());
  }

  /** The names that stand in a word and are not followed by a letter or a digit. */
  namesIn(word: string): string[] {
    const names: string[] = [];
    for (let end = this.tailLength; end <= word.length; end++) {
      if (end < word.length && word[end] !== '-' && word[end] !== '.') continue;
      for (const length of this.lengthsByTail.get(word.slice(end - this.tailLength, end)) ?? []) {
        if (length > end) continue;
        const name = word.slice(end - length, end);
        if (this.namespacesByName.has(name)) names.push(name);
      }
    }
    return names;
  }
}

function asSet(namespaces: string | Set<string>): Set<string> {
  return typeof namespaces === 'string' ? new Set([namespaces]) : namespaces;
}
