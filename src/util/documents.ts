import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import { Failure } from './failure.ts';
import { parseJson } from './json.ts';

export const MAX_DEPTH = 200;
const MAX_ALIASES = 1000;
/** How much aliases may add to a file, in characters and nodes. */
const MAX_EXPANSION = 10_000_000;

/** UTF-8, or the UTF-16 that PowerShell writes, by its byte-order mark. */
export function decodeText(bytes: Buffer, file = 'the file'): string {
  const text = legacyHookDecode(bytes);
  if (!text.slice(0, 2).includes('\0')) return text;
  throw new Failure(`${file} is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8`);
}

/** The YAML parser is recursive, so it has to stop at some depth. */
export function tooDeep(place: string): Failure {
  return new Failure(`${place} is nested more than ${MAX_DEPTH} levels deep; remove the object with that nesting`);
}

/**
 * The documents in a YAML or JSON text. JSON may be of any depth.
 * An error gives a position and never the text, which may be a Secret's.
 */
export function parseDocuments(saved: string, file: string): unknown[] {
  // Files that were joined with `cat` have a byte-order mark at the start of each.
  const text = saved.replace(/^\uFEFF+/gm, '');
  // No JSON string spans lines, so a line that starts like a comment is one.
  const documents = parseJsonStream(text.replace(/(?<![^\n])[ \t]*(\/\/|#)[^\n]*/g, '')) ?? parseYaml(text, file);
  return documents.filter((document) => document !== null && document !== undefined);
}

/** One JSON document, or several in a row, as `>>` and `jq` write them. */
function parseJsonStream(text: string): unknown[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  const whole = parseJson(text);
  if (whole !== undefined) return [whole];
  const parts = text.split(/(?<=\})[ \t]*\r?\n\s*(?=\{)/).map(parseJson);
  return parts.includes(undefined) ? undefined : parts;
}

function parseYaml(text: string, file: string): unknown[] {
  let documents: unknown[];
  try {
    documents = loadAll(text, { schema: CORE_SCHEMA.withTags(mergeTag), maxDepth: MAX_DEPTH, maxAliases: MAX_ALIASES });
  } catch (error) {
    const { reason, mark } = error instanceof YAMLException ? error : new YAMLException('');
    if (reason.includes('maxDepth')) throw tooDeep(mark ? `${file}, at line ${mark.line + 1},` : file);
    if (/maxAliases|maxTotalMergeKeys/.test(reason)) throw tooManyAliases(file);
    const position = mark ? ` at line ${mark.line + 1}, column ${mark.column + 1}` : '';
    throw new Failure(
      reason.startsWith('duplicated')
        ? `${file} repeats a key${position}; remove one of the two, or if they belong to different documents, put a line with --- between them`
        : `${file} is not valid YAML or JSON${position}; fix the syntax, or save it again`,
    );
  }
  checkExpansion(documents, text.length + MAX_EXPANSION, file);
  return documents;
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

function tooManyAliases(file: string): Failure {
  return new Failure(
    `${file} has more than ${MAX_ALIASES} YAML aliases in one document, or its aliases expand to more than ${MAX_EXPANSION / 1e6} MB; save it without aliases, for example with kubectl get -o yaml`,
  );
}
