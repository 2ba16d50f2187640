// The type of every field that kubectl knows in a kubeconfig, and of those in a kuberc that concern us.
// As in Go, a field that is absent or null is empty. A value of another type is an error: read as absent, an unquoted
// `namespace: 20240101` would send a run to the namespace "default".
import * as v from 'valibot';
import { Failure } from '../../util/failure.ts';
import { isObject, type JsonObject } from '../../util/json.ts';

// valibot's own messages quote the value, which may be a token. Its objects and records would also take a list.
const aString = v.string(({ input }) =>
  wrongType(input, 'a string', typeof input === 'object' ? undefined : 'put the value in quotes'),
);
const aBoolean = v.boolean(({ input }) => wrongType(input, 'true or false', 'write one of those, without quotes'));
const aMap = v.custom<JsonObject>(isObject, ({ input }) => wrongType(input, 'a map'));

function wrongType(value: unknown, expected: string, advice = 'correct or remove it'): string {
  const found = Array.isArray(value) ? 'a list' : isObject(value) ? 'a map' : `a ${typeof value}`;
  return `must be ${expected}, but is ${found}; ${advice}`;
}

type Schema<T> = v.GenericSchema<unknown, T>;
type OrEmpty<T> = v.NullishSchema<Schema<T>, JsonObject | unknown[]>;

function listOf<T>(item: Schema<T>): OrEmpty<T[]> {
  const list = v.array(item, ({ input }) => wrongType(input, 'a list'));
  return v.nullish(list, []);
}

function mapOf<T>(item: Schema<T>): OrEmpty<Record<string, T>> {
  return v.nullish(v.pipe(aMap, v.record(v.string(), item)), {});
}

function fields<T extends v.ObjectEntries>(entries: T): OrEmpty<v.InferOutput<v.ObjectSchema<T, undefined>>> {
  const object: Schema<v.InferOutput<v.ObjectSchema<T, undefined>>> = v.object(entries);
  return v.nullish(v.pipe(aMap as Schema<unknown>, object), {});
}

const text = v.nullish(aString, '');
const flag = v.nullish(aBoolean, false);
const isByte = (value: unknown): value is number => typeof value === 'number' && value === (value & 0xff);
const base64 = v.pipe(
  v.nullish(v.unknown(), ''),
  // Some libraries write bytes as a list of numbers, and Go reads that too.
  v.transform((value) => (Array.isArray(value) && value.every(isByte) ? Buffer.from(value).toString('base64') : value)),
  aString,
  v.transform((encoded) => encoded.replace(/[\r\n]/g, '')),
  v.base64('is not valid base64; copy the whole value again, without spaces'),
);
const extensions = listOf(fields({ name: text, extension: v.optional(v.unknown()) }));

export const CLUSTER = fields({
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': base64,
  'proxy-url': text,
  'disable-compression': flag,
  extensions,
});

const EXEC = fields({
  command: text,
  args: listOf(text),
  env: listOf(fields({ name: text, value: text })),
  apiVersion: text,
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
});

export const USER = fields({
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
  'auth-provider': v.nullish(fields({ name: text, config: mapOf(text) })),
  exec: v.nullish(EXEC),
  extensions,
});

const CONTEXT = fields({ cluster: text, user: text, namespace: text, extensions });

export const KUBECONFIG = fields({
  apiVersion: text,
  kind: text,
  preferences: fields({ colors: flag, extensions }),
  clusters: listOf(fields({ name: text, cluster: CLUSTER })),
  users: listOf(fields({ name: text, user: USER })),
  contexts: listOf(fields({ name: text, context: CONTEXT })),
  'current-context': text,
  extensions,
});

export const KUBERC = fields({
  credentialPluginPolicy: v.nullish(
    v.picklist(['', 'AllowAll', 'DenyAll', 'Allowlist'], 'must be AllowAll, DenyAll or Allowlist'),
  ),
  // kubectl 1.35 has `name`, and later versions call it `command`.
  credentialPluginAllowlist: listOf(fields({ name: text, command: text })),
});

export type ClusterEntry = v.InferOutput<typeof CLUSTER>;
export type User = v.InferOutput<typeof USER>;
export type Exec = v.InferOutput<typeof EXEC>;
export type Context = v.InferOutput<typeof CONTEXT>;

/** Like kubectl, checks the whole document, including entries that the run will not use. */
export function decode<T>(schema: Schema<T>, document: unknown, file: string): T {
  const result = v.safeParse(schema, document, { abortEarly: true });
  if (result.success) return result.output;
  const [{ path = [], message }] = result.issues;
  const steps = path.map(({ key }) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  throw new Failure(`in ${file}, ${steps.join('').slice(1) || 'the document'} ${message}`);
}
