import { kindAndName, namespacesOf, resourceOf } from '../../model/names.ts';
import type { Selection } from '../../model/plan.ts';
import { matches } from '../../model/selector.ts';
import { referencesTo, type Generated, type Snapshot } from '../../model/snapshot.ts';
import { baseIdOf } from '../../plan/families.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { nearest } from '../../util/suggest.ts';
import { someOf } from '../../util/text.ts';
import { count } from '../../util/units.ts';
import { matchesWildcard } from '../../util/wildcard.ts';

// Warnings about flags and manifests that do not fit what was read.

export const UNLABELED_BESIDE_BUILD =
  "--include-unlabeled changes nothing beside -k or --declared, which already need no label and consider only the build's own objects. For what renamed or removed generators left, use --delete-retired --all.";

export function selectionWarnings(snapshot: Snapshot, selection: Selection): string[] {
  const inScope = [...snapshot.generated.values()].filter(({ namespace }) => selectsNamespace(selection, namespace));
  const families = unique(inScope.map(({ family }) => family));
  const warnings = selection.families
    .filter((pattern) => !families.some((family) => matchesWildcard(pattern, family)))
    .map((pattern) => {
      const meant = inScope.find(({ name }) => name === pattern)?.family ?? nearest(pattern, families);
      const advice = meant
        ? `did you mean --family ${meant}?`
        : families.length > 0
          ? `it takes a name without its generated suffix, such as ${someOf(families.sort(), 5)}.`
          : 'no ConfigMap or Secret with a generated name was found.';
      return `--family ${pattern} matches nothing; ${advice}`;
    });

  // Where the label also has candidates, it is probably on all that the team deploys, fixed names included.
  const labeled = inScope.filter(({ labels }) => matches(selection.selector, labels));
  const withCandidates = new Set(namespacesOf(labeled));
  const unfit = snapshot.labeledButNotGenerated.filter(
    ({ kind, namespace }) =>
      selection.kinds.includes(kind) && selectsNamespace(selection, namespace) && !withCandidates.has(namespace),
  );
  if (unfit.length > 0 && !selection.declared && !selection.reviewed) {
    const names = unfit.map(({ name }) => name);
    const shown = selection.namespaces === 'all' ? unfit.map(({ namespace, name }) => `${namespace}/${name}`) : names;
    warnings.push(
      `${count(unfit.length, 'labeled object is', 'labeled objects are')} ignored, because the name fits no known naming scheme (${someOf(shown, 2)}). If your tool generates such names, describe them with --name-pattern${examplePattern(names)}.`,
    );
  }
  if (selection.namespaces.length === 0 && !selection.reviewed)
    warnings.push('--namespace-selector matches no namespace.');
  return warnings;
}

/** Only a pattern that fits all of the names. */
function examplePattern(names: readonly string[]): string {
  const length = names[0]?.split('-').at(-1)?.length;
  const pattern = ['(.+)-v[0-9]+', '(.+)-[0-9]+', `(.+)-[0-9a-f]{${length}}`].find((each) =>
    names.every((name) => new RegExp(`^${each}$`).test(name)),
  );
  return pattern ? `, for example '${pattern}'` : '';
}

export function declaredWarnings(snapshot: Snapshot, declared: readonly Generated[]): string[] {
  if (declared.length === 0) return [];
  const wasRead = ({ kind }: Generated): boolean =>
    !snapshot.unchecked.some(({ source }) => source === resourceOf(kind));
  const missing = declared.filter((object) => wasRead(object) && !snapshot.present.has(object.id));
  const warnings = [...groupBy(missing, ({ namespace }) => namespace)].map(
    ([namespace, group]) =>
      `${count(group.length, 'declared object does', 'declared objects do')} not exist in namespace ${namespace} (${someOf(group.map(kindAndName), 3)}). Apply the manifests first, or check -n and --context.`,
  );

  const ids = new Set(declared.map(({ id }) => id));
  const applied = new Set(declared.filter(({ id }) => snapshot.present.has(id)).map(baseIdOf));
  const inUse = [...snapshot.generated.values()].filter(
    (object) =>
      !ids.has(object.id) &&
      applied.has(baseIdOf(object)) &&
      referencesTo(snapshot, object).some(({ referrer, via }) => referrer.role === 'workload' && via === 'pod-spec'),
  );
  if (inUse.length > 0)
    warnings.push(
      `workloads use versions that are not in the declared manifests (${someOf(inUse.map(kindAndName), 3)}). These are kept too. Check that the manifests are up to date.`,
    );
  return warnings;
}
