import { unique } from '../util/collections.ts';
import { stringAt } from '../util/json.ts';
import { someOf } from '../util/text.ts';

export const CONFIG_KINDS = ['ConfigMap', 'Secret'] as const;
export type ConfigKind = (typeof CONFIG_KINDS)[number];

export interface ConfigName {
  kind: ConfigKind;
  namespace: string;
  name: string;
}

/** The core group is the empty string. */
export interface GroupKind {
  group: string;
  kind: string;
}

/** A cluster-scoped object has the empty namespace. */
export interface ObjectName extends GroupKind {
  namespace: string;
  name: string;
}

/** Resolved once, so that a missing value can never mean "everywhere". */
export type Namespaces = 'all' | readonly string[];

export function includesNamespace(namespaces: Namespaces, namespace: string): boolean {
  return namespaces === 'all' || namespaces.includes(namespace);
}

export function isNamespaceName(text: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
}

export function qualifiedKind({ group, kind }: { group?: string; kind: string }): string {
  return group ? `${kind}.${group}` : kind;
}

export function idOf(object: ConfigName | ObjectName): string {
  return [object.namespace, qualifiedKind(object), object.name].join('/');
}

/** The reverse of `idOf`. */
export function objectNameOf(id: string): ObjectName {
  const [namespace = '', qualified = '', ...name] = id.split('/');
  const [kind = '', ...group] = qualified.split('.');
  return { group: group.join('.'), kind, namespace, name: name.join('/') };
}

/** The same for a ConfigMap or Secret. */
export function configNameOf(id: string): ConfigName {
  const [namespace = '', kind, ...name] = id.split('/');
  return { kind: kind === 'Secret' ? kind : 'ConfigMap', namespace, name: name.join('/') };
}

export function kindAndName({ kind, name }: { kind: string; name: string }): string {
  return `${kind}/${name}`;
}

/** As in `ConfigMap/a, Secret/b and 3 more`. */
export function namesOf(objects: readonly { kind: string; name: string }[], most: number): string {
  return someOf(objects.map(kindAndName), most);
}

export function groupKindOf(object: unknown): GroupKind {
  const apiVersion = stringAt(object, 'apiVersion') ?? '';
  return { group: apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))), kind: stringAt(object, 'kind') ?? '' };
}

export function configKindOf(type: GroupKind): ConfigKind | undefined {
  return type.group === '' ? CONFIG_KINDS.find((kind) => kind === type.kind) : undefined;
}

/** The usual plural. Only discovery knows that of a custom kind for sure. */
export function resourceOf(kind: string): string {
  const word = kind.toLowerCase();
  return /[^aeiou]y$/.test(word) ? `${word.slice(0, -1)}ies` : `${word}${/(s|x|ch|sh)$/.test(word) ? 'es' : 's'}`;
}

export function namespacesOf(objects: readonly { namespace: string }[]): string[] {
  return unique(objects.map(({ namespace }) => namespace));
}

const BUILT_IN_GROUPS = new Set([
  '',
  'apps',
  'autoscaling',
  'batch',
  'policy',
  ...[
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'certificates',
    'coordination',
    'discovery',
    'flowcontrol.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
  ].map((name) => `${name}.k8s.io`),
]);

/** A `k8s.io` group proves nothing: the Gateway API is custom, and crosses namespaces. */
export function isBuiltIn({ group }: { group: string }): boolean {
  return BUILT_IN_GROUPS.has(group);
}
