import { Client } from '../../cluster/http/client.ts';
import { explained, hasStatus } from '../../cluster/http/request-error.ts';
import { coreResource } from '../../cluster/api/resources.ts';
import { configNameOf, groupKindOf, includesNamespace, namespacesOf, qualifiedKind } from '../../model/names.ts';
import type { Selection } from '../../model/plan.ts';
import { matches, type Labels, type Selector } from '../../model/selector.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { Failure } from '../../util/failure.ts';
import { stringAt, stringMapAt, type JsonObject } from '../../util/json.ts';
import { matchesWildcard } from '../../util/wildcard.ts';
import { readSource } from './read-source.ts';

/** A mistyped namespace lists as empty, and a mistyped exclusion would protect nothing. */
export async function checkNamespacesExist(
  client: Client,
  names: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  for (const name of names) {
    const path = `/api/v1/namespaces/${encodeURIComponent(name)}`;
    await client.json({ path, signal }, 'Namespace').catch((error: unknown) => {
      if (hasStatus(error, 403)) return;
      if (!hasStatus(error, 404) || !error.fromApiServer)
        throw explained(error, `cannot read namespace ${name}`, 'check --context, and try again');
      throw new Failure(`namespace "${name}" does not exist; kubectl get namespaces lists those that do`);
    });
  }
}

/** The labels of each namespace, by its name. */
export type NamespaceLabels = ReadonlyMap<string, Labels>;

/** Undefined if the user may not list them. */
export async function listNamespaces(client: Client, signal: AbortSignal): Promise<NamespaceLabels | undefined> {
  const options = { namespaces: 'all', required: false, signal } as const;
  const { results } = await readSource(client, coreResource('Namespace'), options, ({ metadata }) => ({
    kind: 'Namespace',
    metadata,
  }));
  return namespacesAmong(results);
}

/** Undefined if there is no Namespace among the objects. */
export function namespacesAmong(objects: readonly JsonObject[]): NamespaceLabels | undefined {
  const found = objects.filter((object) => qualifiedKind(groupKindOf(object)) === 'Namespace');
  if (found.length === 0) return undefined;
  return new Map(found.map(({ metadata }) => [stringAt(metadata, 'name') ?? '', stringMapAt(metadata, 'labels')]));
}

/** Applies `--namespace-selector`, and refuses a wildcard in `--exclude-namespace` that would protect nothing. */
export function withNamespaceFlags(
  selection: Selection,
  selector: Selector | undefined,
  known: NamespaceLabels | undefined,
  { present }: Snapshot,
): Selection {
  for (const pattern of selection.excludedNamespaces.filter((each) => each.includes('*'))) {
    const names = [...(known?.keys() ?? []), ...namespacesOf([...present].map(configNameOf))];
    if (!names.some((name) => matchesWildcard(pattern, name)))
      throw new Failure(
        `--exclude-namespace ${pattern} matches no namespace; kubectl get namespaces lists those that exist`,
      );
  }
  if (!selector) return selection;
  if (!known)
    throw new Failure(
      "--namespace-selector needs the namespaces' labels; ask for permission to list namespaces, or with -f add them to the input",
    );
  const namespaces = [...known].filter(
    ([name, labels]) => matches(selector, labels) && includesNamespace(selection.namespaces, name),
  );
  return { ...selection, namespaces: namespaces.map(([name]) => name) };
}
