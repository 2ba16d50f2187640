export function append<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

export type NonEmpty<T> = [T, ...T[]];

export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, NonEmpty<V>> {
  const groups = new Map<K, NonEmpty<V>>();
  for (const value of values) append(groups, keyOf(value), value);
  return groups;
}

/** Each chunk has at least one value, and otherwise no more than `size` in all. */
export function* chunks<T>(values: Iterable<T>, size: number, sizeOf: (value: T) => number = () => 1): Generator<T[]> {
  let chunk: T[] = [];
  let filled = 0;
  for (const value of values) {
    if (chunk.length > 0 && filled + sizeOf(value) > size) {
      yield chunk;
      [chunk, filled] = [[], 0];
    }
    chunk.push(value);
    filled += sizeOf(value);
  }
  if (chunk.length > 0) yield chunk;
}

/** Gives one instance for each key. A large cluster repeats the same few labels, paths and reasons without end. */
export function sharing<T>(): (key: string, value: T) => T {
  const seen = new Map<string, T>();
  return (key, value) => {
    const known = seen.get(key);
    if (known !== undefined) return known;
    if (seen.size >= 1000) seen.clear();
    seen.set(key, value);
    return value;
  };
}

export function unique<T>(values: Iterable<T>): T[] {
  return [...new Set(values)];
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** By code unit, so that the order does not depend on the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
