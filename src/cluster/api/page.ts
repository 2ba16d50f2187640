import { StringDecoder } from 'node:string_decoder';
import { setImmediate } from 'node:timers/promises';
import { isObject, parseJson, type JsonObject } from '../../util/json.ts';

/**
 * Parses one page of a list, and hands each item over as it arrives. `limit` counts objects and not bytes, so a whole
 * page can be larger than the longest string. There is no `page` unless all of it was JSON; its `items` are empty.
 */
export async function readPage(
  body: AsyncIterable<Buffer>,
  onItem: (item: unknown) => void,
): Promise<{ page?: JsonObject; length: number }> {
  const decoder = new StringDecoder();
  const splitter = new ItemSplitter();
  let length = 0;
  for await (const part of body) {
    length += part.length;
    const itemsText = splitter.write(decoder.write(part));
    const items = parseJson(`[${itemsText}]`);
    if (!Array.isArray(items)) return { length };
    for (const item of items) onItem(item);
    // The server writes in pieces of 2 KB. Letting them gather spares a pass through here for each.
    await setImmediate();
  }
  const page = parseJson(splitter.envelope);
  return { page: isObject(page) ? page : undefined, length };
}

const [QUOTE, BACKSLASH, COMMA, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\,{}[]');

/**
 * Finds where items end, and leaves all parsing to `JSON.parse`. A streaming parser would do, but @streamparser/json
 * drops U+FEFF from values, and a backup must be exact.
 */
class ItemSplitter {
  /** The page without its items. */
  envelope = '';
  /** The start of an item whose end has not arrived. */
  private unfinished = '';
  /** A backslash whose escaped character has not arrived. */
  private carried = '';
  private depth = 0;
  private inString = false;
  private inItems = false;

  /** Gives the items that this text completes, with commas between them. */
  write(next: string): string {
    let text = this.carried + next;
    this.carried = isEscaped(text, text.length) ? '\\' : '';
    text = text.slice(0, text.length - this.carried.length);

    let { depth, inString, inItems } = this;
    /** Where the text starts that has gone neither into the envelope nor into an item. */
    let start = 0;
    let lastComma = -1;
    let complete = '';
    for (let index = 0; index < text.length; index++) {
      if (inString) {
        index = text.indexOf('"', index);
        if (index < 0) break;
        inString = isEscaped(text, index);
        continue;
      }
      const character = text.charCodeAt(index);
      if (character === QUOTE) inString = true;
      else if (character === COMMA && depth === 2 && inItems) lastComma = index;
      else if (character === OPEN_BRACE || character === OPEN_BRACKET) {
        if (++depth !== 2) continue;
        this.envelope += text.slice(start, index + 1);
        start = index + 1;
        inItems = /"items"\s*:\s*\[$/.test(this.envelope.slice(-100));
      } else if (character === CLOSE_BRACE || character === CLOSE_BRACKET) {
        if (--depth !== 1 || !inItems) continue;
        complete += this.unfinished + text.slice(start, index);
        [this.unfinished, start, inItems] = ['', index, false];
      }
    }
    Object.assign(this, { depth, inString, inItems });

    if (!inItems) this.envelope += text.slice(start);
    else if (lastComma < start) this.unfinished += text.slice(start);
    else {
      complete += this.unfinished + text.slice(start, lastComma);
      this.unfinished = text.slice(lastComma + 1);
    }
    return complete;
  }
}

/** Whether an odd number of backslashes stands before this place. */
function isEscaped(text: string, index: number): boolean {
  let start = index;
  while (text.charCodeAt(start - 1) === BACKSLASH) start--;
  return (index - start) % 2 === 1;
}
