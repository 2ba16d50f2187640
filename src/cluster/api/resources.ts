import { resourceOf, type ConfigName, type GroupKind } from '../../model/names.ts';

/** A kind that can be listed. */
export interface Resource extends GroupKind {
  resource: string;
  /** The served versions, the preferred one first. */
  versions: string[];
  namespaced: boolean;
}

/** As kubectl and `--skip-source` spell it. */
export function resourceName({ resource, group }: { resource: string; group: string }): string {
  return group ? `${resource}.${group}` : resource;
}

export function coreResource(kind: string): Resource {
  return { group: '', kind, resource: resourceOf(kind), versions: ['v1'], namespaced: kind !== 'Namespace' };
}

export function collectionPath({ group, resource }: Resource, version: string, namespace?: string): string {
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${group ? `/apis/${group}` : '/api'}/${version}${scope}/${resource}`;
}

export function configPath({ kind, namespace, name }: ConfigName): string {
  return `${collectionPath(coreResource(kind), 'v1', namespace)}/${encodeURIComponent(name)}`;
}
