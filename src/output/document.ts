import { dump } from 'js-yaml';
import { chunks } from '../util/collections.ts';
import type { JsonObject } from '../util/json.ts';
import { plainLines } from './text.ts';

/** What `-o json` and `-o yaml` print. Items may be a generator, so that a long list never exists as a whole. */
export interface Document extends JsonObject {
  version: 1;
  items: Iterable<object>;
}

const ITEMS_AT_ONCE = 200;

/** The text of one document, in pieces. */
export function* documentText(document: Document, format: 'json' | 'one-line json' | 'yaml'): Generator<string> {
  const render = (value: object): string =>
    plainLines(
      format === 'yaml'
        ? dump(JSON.parse(JSON.stringify(value)), { lineWidth: -1 })
        : `${JSON.stringify(value, null, format === 'json' ? 2 : 0)}\n`,
    );
  const [opening, separator, closing] =
    format === 'yaml'
      ? ['items:\n', '', '']
      : format === 'json'
        ? ['"items": [', ',', '\n  ]']
        : ['"items":[', ',', ']'];
  const envelope = render({ ...document, items: [] });
  // No string has this match: JSON escapes its quotes, and YAML indents its lines.
  const { index, 0: placeholder } = (format === 'yaml' ? /^items: \[\]\n/m : /"items": ?\[\]/).exec(envelope) ?? {
    index: 0,
    0: '',
  };

  let started = false;
  for (const items of chunks(document.items, ITEMS_AT_ONCE)) {
    const text = render({ items });
    yield started ? separator : envelope.slice(0, index) + opening;
    yield text.slice(text.indexOf(opening) + opening.length, text.lastIndexOf(closing));
    started = true;
  }
  yield started ? closing + envelope.slice(index + placeholder.length) : envelope;
}
