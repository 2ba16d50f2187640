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
