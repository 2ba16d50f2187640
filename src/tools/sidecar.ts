// k8s-sidecar and its imitators load whatever has the label in `LABEL`, in the namespaces in `NAMESPACE`.
import { CONFIG_KINDS, idOf, isNamespaceName, type ConfigKind, type Namespaces } from '../model/names.ts';
import { readSelector } from '../model/selector.ts';
import type { LabelConsumer, Referrer } from '../model/snapshot.ts';
import { arrayAt, at, objectAt, stringAt, type JsonObject } from '../util/json.ts';

/** By the id of a ConfigMap or Secret, the entries of its data that a container's `LABEL` may come from. */
export type SidecarSettings = ReadonlyMap<string, Readonly<Record<string, string>>>;

const LONGEST_SETTING = 2000;
const UNKNOWN = Symbol('unknown');
const REF_PREFIX: Record<ConfigKind, string> = { ConfigMap: 'configMap', Secret: 'secret' };

/** All the rest of an object's data is dropped on arrival. */
export function settingsIn(kind: ConfigKind, object: JsonObject): Record<string, string> | undefined {
  let settings: Record<string, string> | undefined;
  for (const [key, value] of Object.entries(objectAt(object, 'data'))) {
    if (typeof value !== 'string' || value.length > LONGEST_SETTING || !/label/i.test(key)) continue;
    (settings ??= {})[key] = kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value;
  }
  return settings;
}

export function consumersIn(container: unknown, referrer: Referrer, settings: SidecarSettings): LabelConsumer[] {
  return labelsOf(container, referrer, settings).flatMap((label): LabelConsumer[] => {
    const consumer = { referrer, kinds: CONFIG_KINDS, namespaces: namespacesOf(container, referrer) };
    if (label === UNKNOWN) return [{ ...consumer, selector: [], isGuess: true }];
    // The sidecar sends both to the server as they are, so either may hold more of a selector than its name says.
    const value = stringAt(variableOf(container, 'LABEL_VALUE'), 'value');
    const selector = (value === undefined ? undefined : readSelector(`${label}=${value}`)) ?? readSelector(label);
    return selector ? [{ ...consumer, selector }] : [];
  });
}

/** What `LABEL` may be. */
function labelsOf(container: unknown, { namespace }: Referrer, settings: SidecarSettings): (string | typeof UNKNOWN)[] {
  const valuesIn = (holder: unknown, suffix: string, keyIn: (ref: unknown) => string | undefined): string[] =>
    CONFIG_KINDS.flatMap((kind) => {
      const ref = at(holder, REF_PREFIX[kind] + suffix);
      const [name, key] = [stringAt(ref, 'name'), keyIn(ref)];
      return (name && key && stringAt(settings.get(idOf({ kind, namespace, name })), key)?.trim()) || [];
    });
  const variable = variableOf(container, 'LABEL');
  const literal = stringAt(variable, 'value');
  if (literal !== undefined) return [literal.includes('$(') ? UNKNOWN : literal];
  if (at(variable, 'valueFrom'))
    return [valuesIn(at(variable, 'valueFrom'), 'KeyRef', (ref) => stringAt(ref, 'key'))[0] ?? UNKNOWN];
  if (settings.size === 0) return [];
  // With a prefix, the variable has another name.
  const sources = arrayAt(container, 'envFrom').filter((source) => stringAt(source, 'prefix') === undefined);
  return sources.flatMap((source) => valuesIn(source, 'Ref', () => 'LABEL'));
}

/** A value that comes from somewhere else may be any namespace. */
function namespacesOf(container: unknown, { namespace: own }: Referrer): Namespaces {
  const variable = variableOf(container, 'NAMESPACE');
  const listed = stringAt(variable, 'value')
    ?.split(',')
    .map((name) => name.trim());
  if (listed?.every(isNamespaceName)) return listed;
  const isOwn = variable
    ? at(variable, 'valueFrom', 'fieldRef', 'fieldPath') === 'metadata.namespace'
    : arrayAt(container, 'envFrom').length === 0;
  return isOwn && own ? [own] : 'all';
}

function variableOf(container: unknown, name: string): unknown {
  return arrayAt(container, 'env').findLast((each) => at(each, 'name') === name);
}
