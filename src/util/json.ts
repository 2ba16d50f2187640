export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function at(value: unknown, ...path: string[]): unknown {
  return follow(value, path);
}

function follow(value: unknown, path: readonly string[]): unknown {
  for (const key of path) {
    if (!isObject(value)) return undefined;
    value = value[key];
  }
  return value;
}

/** Like Go, takes an empty string for an absent one. */
export function stringAt(value: unknown, ...path: string[]): string | undefined {
  const found = follow(value, path);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

/** A whole number may be in quotes, as in an annotation. */
export function numberAt(value: unknown, ...path: string[]): number | undefined {
  const found = follow(value, path);
  return typeof found === 'number' || (typeof found === 'string' && /^-?\d+$/.test(found)) ? Number(found) : undefined;
}

export function objectAt(value: unknown, ...path: string[]): JsonObject {
  const found = follow(value, path);
  return isObject(found) ? found : {};
}

export function arrayAt(value: unknown, ...path: string[]): unknown[] {
  const found = follow(value, path);
  return Array.isArray(found) ? found : [];
}

export function stringsAt(value: unknown, ...path: string[]): string[] {
  return arrayAt(value, ...path).filter((item) => typeof item === 'string');
}

/** Labels, annotations or data. An edited file may have `true` or `1` where the server has a string. */
export function stringMapAt(value: unknown, ...path: string[]): Record<string, string> {
  const found = objectAt(value, ...path);
  if (Object.values(found).every((item) => typeof item === 'string')) return found as Record<string, string>;
  const asText = (item: unknown): string =>
    typeof item === 'string' ? item : typeof item === 'object' ? '' : JSON.stringify(item);
  return Object.fromEntries(Object.entries(found).map(([key, item]) => [key, asText(item)]));
}

/** Gives undefined for what is not JSON, since the parser's own message quotes the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export type FieldPath = (string | number)[];

/** An object could otherwise repeat a huge key in the paths of thousands of fields. */
const LONGEST = 400;

/** As in `spec.volumes[0].configMap.name` or `data["app.yaml"]`. */
export function formatPath(path: Readonly<FieldPath>): string {
  const text = path
    .map((step, index) => {
      if (typeof step === 'number') return `[${step}]`;
      if (step === '...') return step;
      if (step.length > LONGEST) return `[${JSON.stringify(step.slice(0, LONGEST))}]`;
      if (!/^[A-Za-z_][\w-]*$/.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join('');
  return text.length > LONGEST ? `${Buffer.from(text.slice(0, LONGEST)).toString()}...` : text;
}
