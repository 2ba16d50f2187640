// YAML and JSON as kubectl reads them: manifests, saved output, plans, kubeconfigs and kuberc.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { CORE_SCHEMA, DEFAULT_SCHEMA, dump, loadAll, Type, YAMLException } from 'js-yaml';
import { Failure } from './failure.ts';
import { parseJson } from './json.ts';

export const MAX_DEPTH = 200;
/** How much aliases may add to a file, in characters and nodes. */
const MAX_EXPANSION = 10_000_000;
const MAX_MERGED_KEYS = 100_000;

const YES = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const NO = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;

/** kubectl's YAML is older than js-yaml's: `yes` is a boolean, and `1_000` a number. */
const GO_BOOLEAN = new Type('tag:yaml.org,2002:bool', {
  kind: 'scalar',
  resolve: (text: string) => YES.test(text) || NO.test(text),
  construct: (text: string) => YES.test(text),
});
const GO_NUMBER = new Type('!number', {
  kind: 'scalar',
  resolve: (text: string) => /^[-+]?\.?\d/.test(text) && Number.isFinite(numberIn(text.replace(/^[-+]/, ''))),
  construct: numberIn,
});
const MERGE_KEY = new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' });
const BINARY = new Type('tag:yaml.org,2002:binary', {
  kind: 'scalar',
  construct: (text: string | null) => Buffer.from(text ?? '', 'base64').toString(),
});
const ANY_OTHER_TAG = new Type('', { kind: 'scalar', multi: true });

const READING = CORE_SCHEMA.extend({ implicit: [GO_BOOLEAN, GO_NUMBER, MERGE_KEY], explicit: [BINARY, ANY_OTHER_TAG] });
const WRITING = DEFAULT_SCHEMA.extend({ implicit: [GO_NUMBER] });

function numberIn(text: string): number {
  return Number(text.replaceAll('_', ''));
}

/** UTF-8, or the UTF-16 that PowerShell writes, by its byte-order mark. */
export function decodeText(bytes: Buffer, file = 'the file'): string {
  const text = legacyHookDecode(bytes);
  if (!text.slice(0, 2).includes('\0')) return text;
  throw new Failure(`${file} is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8`);
}

/** What JSON would hold of the value. Quotes every string that kubectl would read as something else. */
export function toYaml(value: object, { forceQuotes = false } = {}): string {
  const quotingType = forceQuotes ? '"' : "'";
  return dump(JSON.parse(JSON.stringify(value)), { schema: WRITING, lineWidth: -1, forceQuotes, quotingType });
}

/**
 * The documents in a YAML or JSON text. Of a repeated key, the last value counts. JSON may be of any depth.
 * An error gives a position and never the text, which may be a Secret's.
 */
export function parseDocuments(saved: string, file: string): unknown[] {
  // Files that were joined with `cat` have a byte-order mark at the start of each.
  const text = saved.replace(/^\uFEFF+/gm, '');
  const documents = parseJsonStream(text) ?? parseYaml(text, file);
  return documents.filter((document) => document !== null && document !== undefined);
}

/** One JSON document, or several in a row, as `>>` and `jq` write them. */
function parseJsonStream(commented: string): unknown[] | undefined {
  // No JSON string spans lines, so a line that starts like a comment is one.
  const text = commented.replace(/(?<![^\n])[ \t]*(\/\/|#)[^\n]*/g, '');
  if (!/^\s*[{[]/.test(text)) return undefined;
  const whole = parseJson(text);
  if (whole !== undefined) return [whole];
  const parts = text.split(/(?<=\})[ \t]*\r?\n\s*(?=\{)/).map(parseJson);
  return parts.includes(undefined) ? undefined : parts;
}

function parseYaml(text: string, file: string): unknown[] {
  const options = { schema: READING, json: true, maxDepth: MAX_DEPTH, maxTotalMergeKeys: MAX_MERGED_KEYS };
  let documents: unknown[];
  try {
    documents = loadAll(text, null, options);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { reason, mark } = error;
    if (reason.includes('maxDepth')) throw tooDeep(`${file}, at line ${mark.line + 1},`);
    if (reason.includes('maxTotalMergeKeys')) throw tooManyAliases(file);
    throw new Failure(
      `${file} is not valid YAML or JSON at line ${mark.line + 1}, column ${mark.column + 1}; fix the syntax, or save it again`,
    );
  }
  checkSeparators(text, file);
  checkExpansion(documents, text.length + MAX_EXPANSION, file);
  return documents;
}

/** Two objects or lists without `---` between them would read as the second alone. */
function checkSeparators(text: string, file: string): void {
  const seen = new Set<string>();
  for (const { 1: key, index } of text.matchAll(/^(?:---(?!\S)|["']?(metadata|items)["']?:(?!\S))/gm)) {
    if (key === undefined) {
      seen.clear();
    } else if (seen.has(key)) {
      const line = text.slice(0, index).split('\n').length;
      throw new Failure(
        `${file} repeats a key at line ${line}: "${key}". If a second object starts above it, put a line with --- between the two`,
      );
    } else {
      seen.add(key);
    }
  }
}

/** Aliases can make a small file endless or deep. */
function checkExpansion(documents: unknown[], budget: number, file: string): void {
  const visit = (value: unknown, depth: number): void => {
    // The parser counts levels in its own way, and only aliases can add this many.
    if (depth > 2 * MAX_DEPTH) throw tooDeep(file);
    budget -= typeof value === 'string' ? value.length + 1 : 1;
    if (budget < 0) throw tooManyAliases(file);
    if (typeof value !== 'object' || value === null) return;
    if (!Array.isArray(value)) for (const key in value) budget -= key.length;
    for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(documents, 0);
}

/** The YAML parser is recursive, so it has to stop at some depth. */
export function tooDeep(place: string): Failure {
  return new Failure(`${place} is nested more than ${MAX_DEPTH} levels deep; remove the object with that nesting`);
}

function tooManyAliases(file: string): Failure {
  return new Failure(
    `${file} has YAML aliases that add more than ${MAX_EXPANSION / 1e6} MB, or merge more than ${MAX_MERGED_KEYS} keys; save it without aliases, for example with kubectl get -o yaml`,
  );
}
