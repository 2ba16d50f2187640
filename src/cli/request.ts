import { configKindOf, namespacesOf } from '../model/names.ts';
import type { Policy, Selection } from '../model/plan.ts';
import { baseIdOf } from '../plan/families.ts';
import { schemesWith } from '../plan/schemes.ts';
import { buildOf, declare, summariesFrom, type Declared } from '../scan/declared.ts';
import { buildKustomization } from '../scan/files/kustomize.ts';
import { objectsInText, readManifests } from '../scan/files/saved-output.ts';
import type { Scope } from '../scan/scope.ts';
import { groupBy, unique } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import type { JsonObject } from '../util/json.ts';
import { commandLine, OF_THIS_RUN } from './flags/command-line.ts';
import type { Arguments } from './flags/parse.ts';
import { hasDeclared, namespacesFrom, policyOf, scopeOf, selectionOf } from './flags/settings.ts';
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
      declared: declared && groupBy(declared.generated, baseIdOf),
      reviewed: saved && new Map(saved.objects.map((object) => [object.id, object])),
    },
    policy: { ...policyOf(flags), build: saved?.build ?? (declared && buildOf(declared)) },
    declared,
  };
}

async function readDeclared({ args, flags, host, terminal }: Invocation, namespace: string): Promise<Declared> {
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
  if (builds.some((objects) => objects.length === 0))
    throw new Failure(
      'the declared manifests are empty, so nothing was changed; check -k or --declared, and that the command which builds them succeeded',
    );
  const barren = generated.size === 0 ? parts : parts.slice(0, flags.kustomize.length);
  const withoutGenerated = barren.filter((part) => part.generated.length === 0);
  if (withoutGenerated.length > 0) throw nothingGenerated(withoutGenerated, args);
  return { generated: [...generated.values()], summaries: parts.flatMap(({ summaries }) => summaries) };
}

/** After `disableNameSuffixHash`, the build's fixed names are the base names of what is left over. */
function nothingGenerated(parts: readonly Declared[], args: Arguments): Failure {
  const cause = 'the declared manifests have no ConfigMap or Secret with a generated name, so nothing was changed';
  const check = `check -k or --declared${args.flags.declared.length > 0 ? ', or describe the names with --name-pattern' : ''}`;
  const configs = parts
    .flatMap(({ summaries }) => summaries.map(({ details }) => details.referrer))
    .filter(configKindOf);
  const namespace = configs[0]?.namespace;
  if (namespace === undefined) return new Failure(`${cause}; ${check}`);

  const names = unique(configs.filter((config) => config.namespace === namespace).map(({ name }) => name));
  const words = ['-n', namespace, '--include-unlabeled', '--delete-orphaned', '--family', names.join(), '--dry-run'];
  const replaced = ['kustomize', 'declared', 'delete-retired', 'all', 'namespace', 'all-namespaces', 'family'];
  const command = commandLine(
    args,
    'prune',
    [...OF_THIS_RUN, ...replaced, 'include-unlabeled', 'delete-orphaned'],
    words,
  );
  return new Failure(
    `${cause}; ${check}. If you have turned the hash suffix off, preview the old versions with: ${command}`,
  );
}
