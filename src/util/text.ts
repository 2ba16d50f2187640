import { closest, distance } from 'fastest-levenshtein';

/** Control characters, and the marks that break lines or turn the direction of text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line that a terminal shows and does not act on. */
export function plain(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** For JSON and YAML, which escape most of these themselves, and whose only raw line breaks are their own. */
export function plainLines(text: string): string {
  return /[^\n -~]/.test(text) ? text.split('\n').map(plain).join('\n') : text;
}

/** As in `a, b and 3 more`. */
export function someOf(items: readonly string[], most: number): string {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}

/** A word that is longer than the width gets a line of its own. */
export function wrapWords(text: string, width: number): string[] {
  if (width === Infinity) return [text];
  return text.match(new RegExp(String.raw`\S.{0,${width - 1}}(?=\s|$)|\S+`, 'g')) ?? [''];
}

/** One word of a command that we suggest. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The option that a mistyped word most likely means, if any is near. */
export function nearest<T extends string>(word: string, options: readonly T[]): T | undefined {
  const typed = word.toLowerCase().slice(0, 64);
  if (options.length === 0) return undefined;
  const best = closest(typed, options);
  if (distance(typed, best) <= Math.min(2, typed.length / 2)) return options.find((option) => option === best);
  return typed.length > 2 ? options.find((option) => option.startsWith(typed)) : undefined;
}

/** `*` stands for any text. Not a regular expression, which many stars would make slow. */
export function matchesWildcard(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop() ?? '';
  let position = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && position <= text.length - last.length;
}

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|[smhdw])/g;

/** Milliseconds of `0`, `90s`, `1h30m`, `7d` or `2w`. A bare number other than 0 has no unit, and is refused. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  if (text === '' || text.replace(DURATION_PART, '') !== '') return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.matchAll(DURATION_PART)) total += Number(amount) * (MILLISECONDS[unit] ?? 0);
  return Number.isFinite(total) ? total : undefined;
}

const UNITS = [
  ['d', 864e5],
  ['h', 36e5],
  ['m', 6e4],
  ['s', 1e3],
] as const;

/** Exact, in the form that `parseDuration` reads. */
export function formatDuration(milliseconds: number): string {
  let text = '';
  let rest = milliseconds;
  for (const [unit, size] of [...UNITS, ['ms', 1] as const]) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || '0';
}

/** Rounded down to one unit, for an AGE column. */
export function formatAge(since: number | undefined, now: number): string {
  if (since === undefined) return '<unknown>';
  const age = Math.max(0, now - since);
  const [unit, size] = UNITS.find(([, length]) => age >= 2 * length) ?? ['s', 1e3];
  return `${Math.floor(age / size)}${unit}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${' KMG'.charAt(power)}iB`;
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** RFC 3339 alone: `Date.parse` makes a date of almost anything. */
export function parseTime(value: unknown): number | undefined {
  if (typeof value !== 'string' || !/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$/.test(value))
    return undefined;
  const time = Date.parse(value);
  return time > 0 ? time : undefined;
}

/** RFC 3339, as Kubernetes writes it. */
export function formatTime(time: number): string {
  return new Date(time).toISOString().replace('.000', '');
}
