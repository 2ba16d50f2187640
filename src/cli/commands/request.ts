import { namespacesOf } from '../../model/names.ts';
import type { Policy, Selection } from '../../model/plan.ts';
import { familyIdOf } from '../../plan/families.ts';
import { schemesWith } from '../../plan/schemes.ts';
import { buildOf, declare, summariesFrom, type Declared } from '../../scan/declared.ts';
import { buildKustomization } from '../../scan/files/kustomize.ts';
import { objectsInText, readManifests } from '../../scan/files/saved-output.ts';
import type { Scope } from '../../scan/scope.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { hasDeclared, namespacesFrom, policyOf, scopeOf, selectionOf } from '../flags/options.ts';
import type { Invocation } from './invocation.ts';
import type { SavedPlan } from './saved-plan.ts';

/** What a command is to read and judge, with the namespaces resolved. */
export interface RunRequest {
  scope: Scope;
  selection: Selection;
  policy: Policy;
  declared?: Declared;
}

/** `defaultNamespace` is for declared manifests that have none. */
export async function requestOf(
  invocation: Invocation,
  defaultNamespace: string,
  saved: SavedPlan | undefined,
): Promise<RunRequest> {
  const args = saved?.args ?? invocation.args;
  const { flags } = args;
  const declared = hasDeclared(flags) ? await readDeclared(invocation, flags.namespace ?? defaultNamespace) : undefined;
  const picked = saved?.objects ?? declared?.generated;
  const namespaces = picked ? namespacesOf(picked).sort() : namespacesFrom(flags, invocation.client?.target.namespace);
  if (flags.output === 'name' && namespaces !== 'all' && namespaces.length > 1)
    throw new Failure(
      '-o name cannot be used for a run in several namespaces, because it does not show them; use -o json',
    );
  return {
    scope: {
      ...scopeOf(args, namespaces),
      declared: saved?.declared ? summariesFrom(saved.declared) : declared?.summaries,
    },
    selection: {
      ...selectionOf(args, namespaces),
      declaredFamilies: declared && new Set(declared.generated.map(familyIdOf)),
      reviewed: saved && new Map(saved.objects.map((object) => [object.id, object])),
    },
    policy: { ...policyOf(flags), build: saved?.build ?? (declared && buildOf(declared)) },
    declared,
  };
}

async function readDeclared({ flags, host, terminal }: Invocation, namespace: string): Promise<Declared> {
  const builds: JsonObject[][] = [];
  for (const folder of flags.kustomize) {
    const { manifests, warnings, deprecations } = await buildKustomization(folder, host);
    for (const warning of warnings) terminal.warn(`kustomize: ${warning}`);
    for (const deprecation of deprecations) terminal.debug(`kustomize: ${deprecation}`);
    builds.push(objectsInText(manifests, `the build of ${folder}`));
  }
  for (const path of flags.declared) builds.push(await readManifests(path, '--declared', host));
  const placement = { namespace, isExplicit: flags.namespace !== undefined };
  const parts = builds.map((objects) => declare(objects, placement, schemesWith(flags['name-pattern'])));
  const generated = new Map(parts.flatMap((part) => part.generated).map((object) => [object.id, object]));
  // One build that is fine must not hide another that came out empty.
  const lacksGenerated = parts.slice(0, flags.kustomize.length).some((part) => part.generated.length === 0);
  if (lacksGenerated || generated.size === 0 || builds.some((objects) => objects.length === 0))
    throw nothingDeclared(builds);
  return { generated: [...generated.values()], summaries: parts.flatMap(({ summaries }) => summaries) };
}

function nothingDeclared(builds: readonly JsonObject[][]): Failure {
  return new Failure(
    builds.some((objects) => objects.length === 0)
      ? 'the declared manifests are empty, so nothing was changed; check -k or --declared, and that the command which builds them succeeded'
      : 'the declared manifests have no ConfigMap or Secret with a generated name, so nothing was changed; check -k or --declared, or describe the names with --name-pattern',
  );
}
