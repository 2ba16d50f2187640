import { stringAt } from '../util/json.ts';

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

export interface Referrer extends ObjectName {
  id: string;
  role: 'workload' | 'history' | 'pod' | 'other';
  /** The controller of a pod or of history. */
  owner?: ObjectName;
  revision?: number;
  /** A Pod or Job that will not run again. */
  finished?: boolean;
}

/** An edge of the reference graph. */
export interface Reference {
  referrer: Referrer;
  /** Absent where the text does not say: it then names a ConfigMap and a Secret alike. */
  kind?: ConfigKind;
  namespace: string;
  name: string;
  field: string;
  via: 'pod-spec' | 'field' | 'mention';
  optional?: boolean;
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

export function kindAndName({ kind, name }: { kind: string; name: string }): string {
  return `${kind}/${name}`;
}

export function groupKindOf(object: unknown): GroupKind {
  const apiVersion = stringAt(object, 'apiVersion') ?? '';
  return { group: apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))), kind: stringAt(object, 'kind') ?? '' };
}

export function configKindOf(type: GroupKind): ConfigKind | undefined {
  return type.group === '' ? CONFIG_KINDS.find((kind) => kind === type.kind) : undefined;
}

export function resourceOf(kind: ConfigKind): string {
  return `${kind.toLowerCase()}s`;
}
