// YAML as kubectl's parser (go-yaml) reads it, which is neither YAML 1.1 nor 1.2.
import {
  boolYaml11Tag,
  defineMappingTag,
  defineScalarTag,
  FAILSAFE_SCHEMA,
  loadAll,
  NOT_RESOLVED,
  nullCoreTag,
  YAMLException,
} from 'js-yaml';
import { decodeText } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';
import { isObject, type JsonObject } from '../../util/json.ts';

const STANDARD = 'tag:yaml.org,2002:';
const neverWritten = { identify: () => false };

const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const PREFIXED = /^[-+]?0(x[0-9a-f]+|o[0-7]+|b[01]+)$/i;

/** Dates and `1:30` are text, and so is what overflows, such as the commit hash `12e4567`. */
function resolveNumber(source: string): number | typeof NOT_RESOLVED {
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(source)) return NaN;
  if (!/^([-+\d]|\.\d)/.test(source)) return NOT_RESOLVED;
  const text = source.replaceAll('_', '');
  const digits = text.replace(/^[-+]/, '');
  const size = Number(digits);
  if (!(DECIMAL.test(text) ? size < Infinity : PREFIXED.test(text) && size < 2 ** 64)) return NOT_RESOLVED;
  return (text.startsWith('-') ? -1 : 1) * (/^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : size);
}

/** Unlike in the standard, a merge (`<<`) overwrites the keys that come before it. */
function addPair(map: Map<string, unknown>, key: unknown, value: unknown): string {
  if (key !== '<<') {
    map.set(String(key), value);
    return '';
  }
  for (const source of [value].flat().reverse()) {
    if (!isObject(source)) return 'only a map can be merged';
    for (const [name, item] of Object.entries(source)) map.set(name, item);
  }
  return '';
}

const SCHEMA = FAILSAFE_SCHEMA.withTags(
  nullCoreTag,
  boolYaml11Tag,
  defineScalarTag(`${STANDARD}int`, { ...neverWritten, implicit: true, resolve: resolveNumber }),
  defineScalarTag(`${STANDARD}float`, { ...neverWritten, resolve: resolveNumber }),
  defineScalarTag(`${STANDARD}binary`, { ...neverWritten, resolve: (text) => Buffer.from(text, 'base64').toString() }),
  // Any other tag leaves its value as text.
  defineScalarTag('', { ...neverWritten, matchByTagPrefix: true, resolve: (text) => text }),
  defineMappingTag<Map<string, unknown>, JsonObject>(`${STANDARD}map`, {
    ...neverWritten,
    create: () => new Map(),
    addPair,
    // So that a repeated key is no error, and its last value wins.
    has: () => false,
    keys: Object.keys,
    get: (map, key) => map[String(key)],
    finalize: (map) => Object.fromEntries(map),
  }),
);

/** The file's first document. An error gives a position and never the text, which may be a token. */
export function parseKubeconfigYaml(bytes: Buffer, file: string): unknown {
  let text = firstDocument(decodeText(bytes, `kubeconfig ${file}`));
  for (let indentedLine = -1; ;) {
    try {
      return loadAll(text, { schema: SCHEMA })[0];
    } catch (error) {
      const { reason, mark } = error instanceof YAMLException ? error : new YAMLException('');
      if (!mark || reason !== 'deficient indentation' || mark.line <= indentedLine) {
        const where = mark ? ` near line ${mark.line + 1}` : '';
        throw new Failure(`kubeconfig ${file} is not valid YAML or JSON${where}; fix the syntax there`);
      }
      // Inside brackets or quotes, go-yaml asks for no indentation. It means nothing there, so adding some is safe.
      indentedLine = mark.line;
      const start = mark.position - mark.column;
      text = `${text.slice(0, start)}${' '.repeat(80)}${text.slice(start)}`;
    }
  }
}

/** kubectl does not look at later documents, even if they are broken. */
function firstDocument(text: string): string {
  const separators = [...text.matchAll(/^---(?!\S)/gm)];
  const end = separators.find(({ index }) => /^[ \t]*[^\s#%]/m.test(text.slice(0, index)));
  return text.slice(0, end?.index);
}
