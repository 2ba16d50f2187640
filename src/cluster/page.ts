import { JSONParser } from '@streamparser/json';
import { isObject, parseJson, type JsonObject } from '../util/json.ts';

/** `limit` counts objects, not bytes. Past this a page is parsed as it comes, which is slower but needs no room. */
const LARGEST_BUFFERED_PAGE = 16 * 2 ** 20;

/**
 * Parses one page of a list; undefined if it is not a whole JSON object.
 * The items of an oversized page go to `onItem` one by one, and are missing from the result.
 */
export async function readPage(
  body: AsyncIterable<Buffer>,
  onItem: (item: unknown) => void,
): Promise<JsonObject | undefined> {
  const buffered: Buffer[] = [];
  let size = 0;
  let streaming: StreamingPage | undefined;
  for await (const part of body) {
    buffered.push(part);
    size += part.length;
    if (size <= LARGEST_BUFFERED_PAGE) continue;
    streaming ??= new StreamingPage();
    for (const each of buffered.splice(0)) streaming.write(each).forEach(onItem);
  }
  if (streaming) return streaming.end();
  const page = parseJson(Buffer.concat(buffered, size).toString());
  return isObject(page) ? page : undefined;
}

class StreamingPage {
  private readonly parser = new JSONParser({
    paths: ['$.kind', '$.apiVersion', '$.metadata', '$.items.*'],
    keepStack: false,
    stringBufferSize: 64 * 1024,
  });
  private readonly envelope: JsonObject = { items: [] };
  private readonly items: unknown[] = [];
  private broken = false;

  constructor() {
    this.parser.onValue = ({ key, value }) => {
      if (typeof key === 'number') this.items.push(value);
      else this.envelope[key ?? ''] = value;
    };
    this.parser.onError = () => {
      this.broken = true;
    };
  }

  /** The items that this part completes. */
  write(part: Buffer): unknown[] {
    if (!this.broken) this.parser.write(part);
    return this.items.splice(0);
  }

  end(): JsonObject | undefined {
    return this.parser.isEnded && !this.broken ? this.envelope : undefined;
  }
}
