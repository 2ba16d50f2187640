import { Failure } from '../../util/failure.ts';

/**
 * `kubectl cluster-info dump` prints each container's log between its lists.
 * Line breaks stay, so that an error has the file's own line number.
 */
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

function lineBreaksOf(text: string): string {
  return text.replace(/[^\n]+/g, '');
}
