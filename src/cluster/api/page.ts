import { StringDecoder } from 'node:string_decoder';
import { setImmediate } from 'node:timers/promises';
import { isObject, parseJson, type JsonObject } from '../../util/json.ts';
import { ItemSplitter } from './item-splitter.ts';

/** `limit` counts objects, not bytes. Past this much unparsed text, items are cut out one character at a time. */
const MOST_UNPARSED = 16 * 2 ** 20;

const LEADING_TOKEN = /^[^[]{0,500}"continue":"([\w=-]+)"/;
/** A page up to its first item, and the way that the API server starts each item of a built-in or a custom kind. */
const PAGE_HEAD = /^([^[]*"items":\[)(\{"metadata":\{"name":|\{"apiVersion":"[^"]*","kind":"[^"]*")/;
const LONGEST_HEAD = 2000;

export interface PageListener {
  /** Gets items as they arrive. They are then missing from the result. */
  onItems: (items: unknown[]) => Promise<void>;
  /** Gets a guess at the page's continue token, long before the page has been parsed. */
  onToken: (token: string) => void;
}

/** Parses one page of a list. There is no `page` unless it is a whole JSON object. */
export async function readPage(
  body: AsyncIterable<Buffer>,
  { onItems, onToken }: PageListener,
): Promise<{ page?: JsonObject; length: number }> {
  const decoder = new StringDecoder();
  let length = 0;
  const unparsed = new UnparsedPage();
  let splitter: ItemSplitter | undefined;
  for await (const part of body) {
    const text = decoder.write(part);
    const token = length === 0 && LEADING_TOKEN.exec(text)?.[1];
    if (token) onToken(token);
    length += part.length;
    let items = splitter ? splitter.write(text) : unparsed.add(text);
    if (!splitter && unparsed.text.length > MOST_UNPARSED) {
      splitter = new ItemSplitter();
      items = items.concat(splitter.write(unparsed.text));
    }
    if (items.length > 0) await onItems(items);
    // The server writes in pieces of 2 KB. Letting them gather spares a pass through here for each.
    await setImmediate();
  }
  const page = splitter ? splitter.end() : parseJson(unparsed.text + decoder.end());
  return { page: isObject(page) ? page : undefined, length };
}

/**
 * A page from which items are taken off as they arrive, so that they are garbage while they are still young. That
 * halves the collector's work (the benchmark `usual`). Where an item ends is a guess, which `JSON.parse` confirms.
 */
class UnparsedPage {
  private head = '';
  private boundary = '';
  private searched = '';
  /** A boundary may start in here. */
  private unsearched = '';
  /** After a wrong guess the next waits for twice the text, which keeps the work linear. */
  private nextGuessAt = 0;

  /** Still a page, with fewer items. */
  get text(): string {
    return this.head + this.searched + this.unsearched;
  }

  add(text: string): unknown[] {
    const couldFindHead = !this.boundary && this.unsearched.length < LONGEST_HEAD;
    this.unsearched += text;
    if (couldFindHead) this.findHead();
    if (!this.boundary) return [];

    const { unsearched, boundary } = this;
    const end =
      this.searched.length >= this.nextGuessAt && unsearched.includes(boundary)
        ? unsearched.lastIndexOf(boundary) + 1
        : 0;
    const items = end > 0 ? parseJson(`[${this.searched}${unsearched.slice(0, end)}]`) : undefined;
    if (Array.isArray(items)) {
      [this.searched, this.unsearched, this.nextGuessAt] = ['', unsearched.slice(end + 1), 0];
      return items;
    }
    if (end > 0) this.nextGuessAt = 2 * this.searched.length;
    this.searched += unsearched.slice(0, -boundary.length);
    this.unsearched = unsearched.slice(-boundary.length);
    return [];
  }

  private findHead(): void {
    const [, head, itemStart] = PAGE_HEAD.exec(this.unsearched.slice(0, LONGEST_HEAD)) ?? [];
    if (!head || !isObject(parseJson(`${head}]}`))) return;
    [this.head, this.boundary, this.unsearched] = [head, `},${itemStart}`, this.unsearched.slice(head.length)];
  }
}
