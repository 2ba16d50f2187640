import type { ConfigKind } from '../model/names.ts';
import { objectAt, type JsonObject } from '../util/json.ts';

/** A ConfigMap or Secret with its encoded values in a form that can be searched. `unpacked` replaces some of its data. */
export function decodeData(kind: ConfigKind, object: JsonObject, unpacked: JsonObject | undefined): JsonObject {
  const encodedField = kind === 'Secret' ? 'data' : 'binaryData';
  const values = Object.entries(objectAt(object, encodedField))
    .filter(([key]) => !(unpacked && kind === 'Secret' && key in unpacked))
    .map(([key, value]): [string, unknown] => [
      key,
      typeof value === 'string' ? Buffer.from(value, 'base64').toString('latin1') : value,
    ]);
  const decoded = encodedField in object ? { ...object, [encodedField]: Object.fromEntries(values) } : object;
  return unpacked ? { ...decoded, data: { ...objectAt(decoded, 'data'), ...unpacked } } : decoded;
}
