import type { ConfigKind } from '../model/names.ts';
import { objectAt, type JsonObject } from '../util/json.ts';
import type { Release } from '../tools/helm.ts';

/** A ConfigMap or Secret with its encoded values in a form that can be searched. */
export function decodeData(kind: ConfigKind, object: JsonObject, release: Release | undefined): JsonObject {
  const encodedField = kind === 'Secret' ? 'data' : 'binaryData';
  const values = Object.entries(objectAt(object, encodedField))
    .filter(([key]) => !(release && kind === 'Secret' && key === 'release'))
    .map(([key, value]): [string, unknown] => [
      key,
      typeof value === 'string' ? Buffer.from(value, 'base64').toString('latin1') : value,
    ]);
  const decoded = encodedField in object ? { ...object, [encodedField]: Object.fromEntries(values) } : object;
  return release ? { ...decoded, data: { ...objectAt(decoded, 'data'), release: release.json } } : decoded;
}
