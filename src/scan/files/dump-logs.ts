// Takes out of saved output what a parser cannot read. Line breaks stay, so that an error has the file's own line number.
import { parseDocuments, TooDeep } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';

/** Each costs another pass over the file. */
const MOST_DEEP_OBJECTS = 20;

/** `kubectl cluster-info dump` prints each container's log between its lists. */
export function withoutLogs(text: string, file: string): string {
  const start = /^==== START (logs for container \S+ of pod \S+ ====)/gm;
  const parts: string[] = [];
  let from = 0;
  for (let found = start.exec(text); found; found = start.exec(text)) {
    // A log may quote other markers, and need not end with a line break.
    const marker = `==== END ${found[1]}`;
    const end = text.indexOf(marker, found.index);
    if (end < 0)
      throw new Failure(`${file} ends in the middle of a container's log; run kubectl cluster-info dump again`);
    parts.push(text.slice(from, found.index), lineBreaksOf(text.slice(found.index, end)));
    from = start.lastIndex = end + marker.length;
  }
  return parts.join('') + text.slice(from);
}

/** The documents, without the YAML objects that are nested too deeply. `deepLines` has the first line of each. */
export function parseAroundDeepObjects(text: string, file: string): { documents: unknown[]; deepLines: number[] } {
  const deepLines: number[] = [];
  for (;;) {
    try {
      return { documents: parseDocuments(text, file), deepLines };
    } catch (error) {
      if (!(error instanceof TooDeep) || error.position === undefined || deepLines.length === MOST_DEEP_OBJECTS)
        throw error;
      const { start, end, isDocument } = objectAround(text, error.position);
      const cut = text.slice(start, end);
      // In JSON, or a list that is not laid out as kubectl does it, the other objects would go too.
      if (/^["']?items["']?:/m.test(cut) || (isDocument && /^\s*[-[{]/.test(cut))) throw error;
      deepLines.push(lineBreaksOf(text.slice(0, start)).length + 1);
      text = text.slice(0, start) + lineBreaksOf(cut) + text.slice(end);
    }
  }
}

/** The range of the list item that has this position, or else of the document. */
function objectAround(text: string, position: number): { start: number; end: number; isDocument: boolean } {
  const before = text.slice(0, position);
  const startOfLast = (pattern: RegExp): number => [...before.matchAll(pattern)].at(-1)?.index ?? 0;
  const startOfNext = (pattern: RegExp): number => {
    pattern.lastIndex = position;
    return pattern.exec(text)?.index ?? text.length;
  };
  const document = startOfLast(/^---/gm);
  const list = /^items:\s*?\n( *)- /m.exec(before.slice(document));
  if (!list)
    return { start: text.startsWith('---', document) ? document + 3 : 0, end: startOfNext(/^---/gm), isDocument: true };
  const [, indent = ''] = list;
  return {
    start: startOfLast(new RegExp(`^${indent}- `, 'gm')),
    end: startOfNext(new RegExp(`^ {0,${indent.length}}[^\\s#]`, 'gm')),
    isDocument: false,
  };
}

function lineBreaksOf(text: string): string {
  return text.replace(/[^\n]+/g, '');
}
