// The type of every field that kubectl knows. A value of another type must be an error: read as absent, an unquoted
// `namespace: 20240101` would send a run to the namespace "default".
import { Failure } from '../../util/failure.ts';
import { isObject, type JsonObject } from '../../util/json.ts';

/** Gives the value as kubectl would hold it. `path` is for the error, which never quotes a value. */
type Decoder<T = unknown> = (value: unknown, path: string) => T;

class WrongField extends Error {}

function wrongType(path: string, value: unknown, expected: string, advice = 'correct or remove it'): WrongField {
  const found = Array.isArray(value) ? 'a list' : isObject(value) ? 'a map' : `a ${typeof value}`;
  return new WrongField(`${path} must be ${expected}, but is ${found}; ${advice}`);
}

const text: Decoder<string> = (value, path) => {
  if (value === null || typeof value === 'string') return value ?? '';
  throw wrongType(path, value, 'a string', typeof value === 'object' ? undefined : 'put the value in quotes');
};

const flag: Decoder = (value, path) => {
  if (typeof value === 'boolean') return value;
  throw wrongType(path, value, 'true or false', 'write one of those, without quotes');
};

const isByte = (value: unknown): value is number => typeof value === 'number' && value === (value & 0xff);

const base64: Decoder = (value, path) => {
  // Some libraries write bytes as a list of numbers, and Go reads that too.
  if (Array.isArray(value) && value.every(isByte)) return Buffer.from(value).toString('base64');
  const encoded = text(value, path).replace(/[\r\n]/g, '');
  if (encoded.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(encoded)) return encoded;
  throw new WrongField(`${path} is not valid base64; copy the whole value again, without spaces`);
};

function listOf(item: Decoder): Decoder {
  return (value, path) => {
    if (value !== null && !Array.isArray(value)) throw wrongType(path, value, 'a list');
    return (value ?? []).map((each: unknown, index) => item(each, `${path}[${index}]`));
  };
}

function entriesOf(value: unknown, path: string): [string, unknown][] {
  if (value !== null && !isObject(value)) throw wrongType(path, value, 'a map');
  return Object.entries(value ?? {});
}

function mapOf(item: Decoder): Decoder {
  return (value, path) =>
    Object.fromEntries(entriesOf(value, path).map(([key, each]) => [key, item(each, `${path}.${key}`)]));
}

/** Unknown fields and nulls are left out. */
function fields(known: Record<string, Decoder>): Decoder<JsonObject> {
  return (value, path) =>
    Object.fromEntries(
      entriesOf(value, path).flatMap(([key, each]) =>
        each !== null && Object.hasOwn(known, key) ? [[key, known[key]?.(each, path ? `${path}.${key}` : key)]] : [],
      ),
    );
}

const extensions = listOf(fields({ name: text, extension: (value) => value }));

const cluster = fields({
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': base64,
  'proxy-url': text,
  'disable-compression': flag,
  extensions,
});

const user = fields({
  'client-certificate': text,
  'client-certificate-data': base64,
  'client-key': text,
  'client-key-data': base64,
  token: text,
  tokenFile: text,
  as: text,
  'as-uid': text,
  'as-groups': listOf(text),
  'as-user-extra': mapOf(listOf(text)),
  username: text,
  password: text,
  'auth-provider': fields({ name: text, config: mapOf(text) }),
  exec: fields({
    command: text,
    args: listOf(text),
    env: listOf(fields({ name: text, value: text })),
    apiVersion: text,
    installHint: text,
    provideClusterInfo: flag,
    interactiveMode: text,
  }),
  extensions,
});

const context = fields({ cluster: text, user: text, namespace: text, extensions });

const kubeconfig = fields({
  apiVersion: text,
  kind: text,
  preferences: fields({ colors: flag, extensions }),
  clusters: listOf(fields({ name: text, cluster })),
  users: listOf(fields({ name: text, user })),
  contexts: listOf(fields({ name: text, context })),
  'current-context': text,
  extensions,
});

/** Like kubectl, checks the whole file, including entries that the run will not use. */
export function decodeKubeconfig(document: JsonObject, file: string): JsonObject {
  try {
    return kubeconfig(document, '');
  } catch (error) {
    throw error instanceof WrongField ? new Failure(`in kubeconfig ${file}, ${error.message}`) : error;
  }
}
