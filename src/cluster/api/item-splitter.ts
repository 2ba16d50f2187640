import { arrayAt, isObject, parseJson, type JsonObject } from '../../util/json.ts';

/** The brackets that are open at the top of an item: the page, its array, the item. */
const AT_ITEM = '{[{';

/**
 * Cuts the items out of a list's JSON as it arrives, and leaves all parsing to `JSON.parse`. A streaming parser
 * would do, but @streamparser/json drops U+FEFF from values, and a backup must be exact.
 */
export class ItemSplitter {
  /** The page, with a 0 in the place of each item. */
  private envelope = '';
  private item = '';
  private itemCount = 0;
  private open = '';
  private inString = false;
  private escaped = false;

  /** The items that this text completes; undefined for one that is not JSON. */
  write(text: string): unknown[] {
    const items: unknown[] = [];
    const special = /["\\{}[\]]/g;
    special.lastIndex = this.escaped ? 1 : 0;
    this.escaped &&= text === '';
    let start = 0;
    while (special.test(text)) {
      const end = special.lastIndex;
      const character = text.charAt(end - 1);
      if (character === '\\') this.escaped = ++special.lastIndex > text.length;
      else if (character === '"') this.inString = !this.inString;
      else if (this.inString) continue;
      else if (character === '{' || character === '[') {
        this.open += character;
        if (this.open !== AT_ITEM) continue;
        this.envelope += `${text.slice(start, end - 1)}0`;
        start = end - 1;
      } else {
        if (this.open === AT_ITEM) {
          items.push(parseJson(this.item + text.slice(start, end)));
          [this.item, start] = ['', end];
        }
        this.open = this.open.slice(0, -1);
      }
    }
    if (this.open.startsWith(AT_ITEM)) this.item += text.slice(start);
    else this.envelope += text.slice(start);
    this.itemCount += items.length;
    return items;
  }

  /** The page without its items; undefined unless it was whole, and they were all that `items` held. */
  end(): JsonObject | undefined {
    const page = parseJson(this.envelope);
    return isObject(page) && arrayAt(page, 'items').length === this.itemCount ? { ...page, items: [] } : undefined;
  }
}
