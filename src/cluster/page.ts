import { StringDecoder } from 'node:string_decoder';
import type { JSONParser } from '@streamparser/json';
import { isObject, parseJson, type JsonObject } from '../util/json.ts';

/** `limit` counts objects, not bytes. Past this a page is parsed as it comes, which is slower but needs no room. */
const LARGEST_BUFFERED_PAGE = 16 * 2 ** 20;

const LEADING_TOKEN = /^[^[]{0,500}"continue":"([\w=-]+)"/;

export interface PageListener {
  /** Gets the items of an oversized page one by one. They are then missing from the result. */
  onItem: (item: unknown) => void;
  /** Gets a guess at the page's continue token, long before the page has been parsed. */
  onToken: (token: string) => void;
}

/** Parses one page of a list; undefined if it is not a whole JSON object. */
export async function readPage(
  body: AsyncIterable<Buffer>,
  { onItem, onToken }: PageListener,
): Promise<JsonObject | undefined> {
  const decoder = new StringDecoder();
  let text = '';
  let streaming: StreamingPage | undefined;
  for await (const part of body) {
    const isFirst = text === '' && !streaming;
    text += decoder.write(part);
    const token = isFirst && LEADING_TOKEN.exec(text)?.[1];
    if (token) onToken(token);
    if (!streaming && text.length <= LARGEST_BUFFERED_PAGE) continue;
    streaming ??= new StreamingPage((await import('@streamparser/json')).JSONParser);
    streaming.write(text).forEach(onItem);
    text = '';
  }
  if (streaming) return streaming.end();
  const page = parseJson(text + decoder.end());
  return isObject(page) ? page : undefined;
}

class StreamingPage {
  private readonly parser: JSONParser;
  private readonly envelope: JsonObject = { items: [] };
  private readonly items: unknown[] = [];
  private broken = false;

  constructor(Parser: typeof JSONParser) {
    const paths = ['$.kind', '$.apiVersion', '$.metadata', '$.items.*'];
    this.parser = new Parser({ paths, keepStack: false });
    this.parser.onValue = ({ key, value }) => {
      if (typeof key === 'number') this.items.push(value);
      else this.envelope[key ?? ''] = value;
    };
    this.parser.onError = () => {
      this.broken = true;
    };
  }

  /** The items that this part completes. */
  write(part: string): unknown[] {
    // The parser would take this character for a byte-order mark, and drop it from the value.
    if (!this.broken) this.parser.write(Buffer.from(part.replaceAll('\uFEFF', String.raw`\ufeff`)));
    return this.items.splice(0);
  }

  end(): JsonObject | undefined {
    return this.parser.isEnded && !this.broken ? this.envelope : undefined;
  }
}
