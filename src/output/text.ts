/** Control characters, and the marks that break lines or turn the direction of text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line that a terminal shows and does not act on. */
export function plain(text: string): string {
  return text.replace(UNPRINTABLE, escaped);
}

/** JSON leaves some of these characters as they are; its own line breaks are the only raw ones. */
export function plainJson(value: unknown, indent: number): string {
  return JSON.stringify(value, null, indent).replace(UNPRINTABLE, (character) =>
    character === '\n' ? character : escaped(character),
  );
}

/** As in `a, b and 3 more`. */
export function someOf(items: readonly string[], most: number): string {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}
