import type { Inventory } from '../tools/deployer.ts';
import { formatPath, type FieldPath, type JsonObject } from '../util/json.ts';
import { Unpacker } from './encoded-data.ts';

/** A run of name characters in which the name of a generated object may stand. */
export interface PossibleMention {
  text: string;
  field: string;
  /** What stands before the `/` of `ns/name` or the `_` of `ns_name`. It ends with the namespace. */
  qualifier?: string;
  /** In a deploying tool's list of what it deployed. An entry there may have a namespace, and then counts in no other. */
  inventory?: { namespace?: string; wording?: string; onlyKeeps?: boolean };
}

export interface PossibleMentions {
  mentions: PossibleMention[];
  /** The values of keys that end in `namespace`. */
  namespaces: string[];
  /** Why the search was given up. */
  problem?: string;
}

const NAMESPACE_KEY = /namespace$/i;
const NAMESPACE = /^[a-z0-9-]{1,63}$/;
// Inside a Helm release's JSON, quotes and tabs are escaped.
const NAMESPACE_IN_TEXT =
  /namespace(?:\\*["'])?[ \t]{0,8}[:=](?:[ \t]|\\t){0,8}(?:\\*["'])?([a-z0-9-]{1,63})(?![\w-])/gi;

/** Below this depth an object is still searched, but fields are no longer told apart. */
const DEEPEST_PATH = 40;
/** More than fit into an object that is not compressed. */
const MOST_MENTIONS = 200_000;
/** Strings of megabytes cost more to allocate and collect than to search (the benchmark `helm`). */
const PIECE_BYTES = 32 * 1024;

/**
 * Cuts an object down to the words in its keys, strings and Buffers that `endings` matches somewhere.
 * This needs no names, so it can run on ConfigMaps while they are still being listed.
 */
export function possibleMentionsIn(object: JsonObject, endings: RegExp): PossibleMentions {
  const unpacker = new Unpacker();
  const result: PossibleMentions = { mentions: [], namespaces: [] };
  const path: FieldPath = [];
  const tooDeep: unknown[] = [];
  const searchText = (text: string): void => {
    if (nextEnding(text, 0, endings) >= 0) search([text], endings, path, result);
  };
  const walk = (value: unknown, depth: number): void => {
    if (typeof value === 'string') {
      searchText(value);
      return walk(unpacker.unpack(value), depth);
    }
    if (typeof value !== 'object' || value === null) return;
    if (value instanceof Buffer) return search(piecesOf(value), endings, path, result);
    if (depth > DEEPEST_PATH) return void tooDeep.push(value);
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) {
        path.push(index);
        walk(value[index], depth + 1);
        path.pop();
      }
      return;
    }
    const inMetadata = depth === 1 && path[0] === 'metadata';
    for (const key in value) {
      if (inMetadata && (key === 'name' || key === 'managedFields')) continue;
      const child = (value as JsonObject)[key];
      if (typeof child === 'string' && key.length > 8 && NAMESPACE_KEY.test(key) && NAMESPACE.test(child))
        result.namespaces.push(child);
      path.push(key);
      searchText(key);
      walk(child, depth + 1);
      path.pop();
    }
  };
  walk(object, 0);
  // Starting again for what lies deeper keeps the call stack short, however deep that is.
  path.push('...');
  while (tooDeep.length > 0) walk(tooDeep.pop(), 2);
  result.problem ??= unpacker.problem;
  return result;
}

/** Cuts at commas, which are no part of anything that is searched for. */
function piecesOf(bytes: Buffer): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < bytes.length;) {
    const comma = bytes.indexOf(',', start + PIECE_BYTES);
    const end = comma < 0 ? bytes.length : comma;
    pieces.push(bytes.toString('latin1', start, end));
    start = end;
  }
  return pieces;
}

/** Searches the pieces of one value. */
function search(pieces: readonly string[], endings: RegExp, path: FieldPath, result: PossibleMentions): void {
  const field = formatPath(path);
  const seen = new Set<string>();
  for (const text of pieces) {
    let end = nextEnding(text, 0, endings);
    for (; end >= 0 && !result.problem; end = nextEnding(text, end, endings)) {
      const start = startOfRun(text, end);
      while (isNameCharacter(text.charCodeAt(end))) end++;

      const word = text.slice(start, end);
      const qualified = text[start - 1] === '/' || text[start - 1] === '_';
      const qualifier = qualified ? text.slice(startOfRun(text, start - 1), start - 1).slice(-63) : '';
      if (seen.has(`${qualifier}/${word}`)) continue;
      seen.add(`${qualifier}/${word}`);
      result.mentions.push({ text: detach(word, text), field, qualifier: detach(qualifier, text) || undefined });
      if (result.mentions.length > MOST_MENTIONS)
        result.problem = `it has over ${MOST_MENTIONS} words that look like generated names`;
    }
  }
  if (seen.size > 0) for (const namespace of namespacesIn(pieces)) result.namespaces.push(namespace);
}

/** A value may be a whole file or manifest, with keys of its own. */
function namespacesIn(pieces: readonly string[]): Set<string> {
  const namespaces = new Set<string>();
  for (const text of pieces) {
    if (!text.includes(':') && !text.includes('=')) continue;
    for (const [, namespace = ''] of text.matchAll(NAMESPACE_IN_TEXT))
      if (namespaces.size < MOST_MENTIONS && !namespaces.has(namespace)) namespaces.add(detach(namespace, text));
  }
  return namespaces;
}

/** Where the next match stops, or -1. To skip from dash to dash is many times faster (the benchmark `helm`). */
function nextEnding(text: string, from: number, endings: RegExp): number {
  if (!endings.sticky) {
    endings.lastIndex = from;
    return endings.test(text) ? endings.lastIndex : -1;
  }
  for (let dash = text.indexOf('-', from); dash >= 0; dash = text.indexOf('-', dash + 1)) {
    endings.lastIndex = dash;
    if (endings.test(text)) return endings.lastIndex;
  }
  return -1;
}

function startOfRun(text: string, end: number): number {
  let start = end;
  while (isNameCharacter(text.charCodeAt(start - 1))) start--;
  return start;
}

/** `a-z`, `0-9`, `-` and `.` */
function isNameCharacter(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 48 && code <= 57) || code === 45 || code === 46;
}

/** A slice keeps the whole string alive, which may be a megabyte of a Secret. */
function detach(slice: string, whole: string): string {
  return whole.length < 128 ? slice : Buffer.from(slice, 'latin1').toString('latin1');
}

/** Searches an object of a deploying tool, and tells the entries of its inventory from its other mentions. */
export function mentionsInInventory(object: JsonObject, inventory: Inventory, endings: RegExp): PossibleMentions {
  const { searched = object, listedAt, wanted = [] } = inventory;
  const result = possibleMentionsIn(searched, endings);
  for (const mention of result.mentions)
    if (listedAt !== undefined && mention.field.startsWith(listedAt)) mention.inventory = {};

  const found = possibleMentionsIn({ entries: wanted.map(({ content }) => content) }, endings);
  for (const mention of found.mentions) {
    const [, index, rest = ''] = /^entries\[(\d+)\](.*)/s.exec(mention.field) ?? [];
    const entry = wanted[Number(index)];
    const { namespace, wording, onlyKeeps } = entry ?? {};
    const field = entry ? formatPath(entry.path) + rest : mention.field;
    result.mentions.push({ ...mention, field, inventory: { namespace, wording, onlyKeeps } });
  }
  return {
    mentions: result.mentions,
    namespaces: result.namespaces.concat(found.namespaces),
    problem: result.problem ?? found.problem,
  };
}
