import { KEEP_KEY, KEEP_VERSIONS_KEY } from '../../model/metadata.ts';
import { kindAndName, namespacesOf, resourceOf } from '../../model/names.ts';
import type { Plan, Policy, Selection, Verdict } from '../../model/plan.ts';
import { matches } from '../../model/selector.ts';
import { referencesTo, type Generated, type Snapshot } from '../../model/snapshot.ts';
import { baseIdOf } from '../../plan/families.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { Retirement } from '../../plan/retired.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { count, matchesWildcard, nearest, someOf } from '../../util/text.ts';
import { describeUnread } from './reasons.ts';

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

// Warnings about what a plan could not take into account, or should make its reader look twice.

export function planWarnings(
  { verdicts }: Pick<Plan, 'verdicts'>,
  { snapshot, policy }: { snapshot: Snapshot; policy: Policy },
): string[] {
  const retirement = new Retirement(snapshot, policy);
  const warnings = [
    ...keepSettingWarnings(verdicts, snapshot),
    keptAsUnchecked(verdicts),
    policy.deleteRetired && withheldEvidence(verdicts, retirement, policy),
  ];
  return warnings.filter((warning) => typeof warning === 'string');
}

const WARNED_AT_MOST = 10;

function keepSettingWarnings(verdicts: readonly Verdict[], { namespaceKeepSettings }: Snapshot): string[] {
  const members = unique(verdicts.map(({ family }) => family)).flatMap((family) => family.members);
  const places = [
    ...namespacesOf(members).map((name) => ({
      place: `Namespace/${name}`,
      keepSettings: namespaceKeepSettings.get(name),
    })),
    ...members
      .filter(({ keepSettings }) => keepSettings)
      .map((object) => ({ place: `${kindAndName(object)} in ${object.namespace}`, keepSettings: object.keepSettings })),
  ];
  const warnings = places.flatMap(({ place, keepSettings: { mistyped, numberInPin } = { pinned: false } }) => [
    ...(mistyped === undefined
      ? []
      : [
          `${place} has ${KEEP_VERSIONS_KEY}=${JSON.stringify(mistyped.slice(0, 100))}, which is not a whole number, so every version that it applies to is kept. Correct or remove it.`,
        ]),
    ...(numberInPin
      ? [
          `${place} has ${KEEP_KEY}=${numberInPin}, which pins it whatever the number. To keep ${numberInPin} old versions, use ${KEEP_VERSIONS_KEY} instead.`,
        ]
      : []),
  ]);
  const more = warnings.length - WARNED_AT_MOST;
  return more > 0 ? [...warnings.slice(0, WARNED_AT_MOST), `${more} more objects have such a value.`] : warnings;
}

/** Only for the objects that would go otherwise. */
function keptAsUnchecked(verdicts: readonly Verdict[]): string | undefined {
  const causes = verdicts.flatMap(({ object, reasons: [reason] }) =>
    reason.code === 'unchecked' ? [describeUnread(reason.unread, object.namespace)] : [],
  );
  if (causes.length === 0) return undefined;
  return `${count(causes.length, 'object is', 'objects are')} kept as unchecked, because ${someOf(unique(causes), 3)}. A run that can read these sources decides.`;
}

function withheldEvidence(verdicts: readonly Verdict[], retirement: Retirement, { build }: Policy): string | undefined {
  if (verdicts.length > 0 && !build && verdicts.every(({ object }) => !object.tracking?.claims.length))
    return '--delete-retired changes nothing here, because no object is from Flux or Argo CD. For kustomize, add -k DIR.';
  const causes = verdicts.flatMap(({ object, family, action }) => {
    const finding = action === 'keep' && retirement.findingOn(object, family, false);
    return finding && 'withheld' in finding ? [finding.withheld] : [];
  });
  const all = unique([retirement.withheldBuild ?? [], retirement.withheldAll ?? [], causes].flat());
  return all.length === 0 ? undefined : `--delete-retired could not tell what is retired, because ${someOf(all, 3)}.`;
}
