import { KEEP_KEY, KEEP_VERSIONS_KEY, type KeepSettings } from '../../model/metadata.ts';
import { kindAndName, namesOf, namespacesOf } from '../../model/names.ts';
import type { Selection, Verdict } from '../../model/plan.ts';
import { matches } from '../../model/selector.ts';
import { referencesTo, unreadKind, type Generated, type Snapshot } from '../../model/snapshot.ts';
import { baseIdOf } from '../../plan/families.ts';
import type { PlanInput } from '../../plan/hints.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { Retirement } from '../../plan/retired.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { atMost, count, matchesWildcard, nearest, someOf } from '../../util/text.ts';
import { describeUnread } from './reasons.ts';

// Warnings about flags and manifests that do not fit what was read, and about what a plan could not take into account.

export const UNLABELED_BESIDE_BUILD =
  "--include-unlabeled changes nothing beside -k or --declared, which already need no label and consider only the build's own objects. For what renamed or removed generators left, use --delete-retired --all.";

export function selectionWarnings(snapshot: Snapshot, selection: Selection): string[] {
  const inScope = [...snapshot.generated.values()].filter(({ namespace }) => selectsNamespace(selection, namespace));
  const families = unique(inScope.map(({ baseName }) => baseName));
  const warnings = selection.families
    .filter((pattern) => !families.some((family) => matchesWildcard(pattern, family)))
    .map((pattern) => {
      const meant = inScope.find(({ name }) => name === pattern)?.baseName ?? nearest(pattern, families);
      if (meant) return `--family ${pattern} matches nothing; did you mean --family ${meant}?`;
      const examples = families.length > 0 ? `, such as ${someOf(families.sort(), 5)}` : '';
      return `--family ${pattern} matches nothing; it takes a name without its generated suffix${examples}.`;
    });

  // Where the label also has candidates, it is probably on all that the team deploys, fixed names included.
  const labeled = inScope.filter(({ labels }) => matches(selection.selector, labels));
  const withCandidates = new Set(namespacesOf(labeled));
  const unfit = snapshot.labeledButNotGenerated.filter(
    ({ kind, namespace }) =>
      selection.kinds.includes(kind) && selectsNamespace(selection, namespace) && !withCandidates.has(namespace),
  );
  if (unfit.length > 0 && !selection.declared && !selection.reviewed) {
    const shown = unfit.map(({ namespace, name }) => (selection.namespaces === 'all' ? `${namespace}/${name}` : name));
    warnings.push(
      `${count(unfit.length, 'labeled object is', 'labeled objects are')} ignored, because the name fits no known naming scheme (${someOf(shown, 2)}). If your tool generates such names, describe them with --name-pattern, as in '(.+)-v[0-9]+'.`,
    );
  }
  if (selection.namespaces.length === 0 && !selection.reviewed)
    warnings.push('--namespace-selector matches no namespace.');
  return warnings;
}

export function declaredWarnings(snapshot: Snapshot, declared: readonly Generated[]): string[] {
  if (declared.length === 0) return [];
  const missing = declared.filter(({ id, kind }) => !unreadKind(snapshot, kind) && !snapshot.present.has(id));
  const warnings = [...groupBy(missing, ({ namespace }) => namespace)].map(
    ([namespace, group]) =>
      `${count(group.length, 'declared object does', 'declared objects do')} not exist in namespace ${namespace} (${namesOf(group, 3)}). Apply the manifests first, or check -n and --context.`,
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
      `workloads use versions that are not in the declared manifests (${namesOf(inUse, 3)}). These are kept too. Check that the manifests are up to date.`,
    );
  return warnings;
}

export function planWarnings(verdicts: readonly Verdict[], input: PlanInput): string[] {
  const others = [keptAsUnchecked(verdicts), input.policy.deleteRetired && withheldEvidence(verdicts, input)];
  return [...keepSettingWarnings(verdicts, input.snapshot), ...others.filter((each) => typeof each === 'string')];
}

function keepSettingWarnings(verdicts: readonly Verdict[], { namespaceKeepSettings }: Snapshot): string[] {
  const members = unique(verdicts.map(({ family }) => family)).flatMap((family) => family.members);
  const warnings = [
    ...namespacesOf(members).flatMap((name) => mistakesIn(namespaceKeepSettings.get(name), `Namespace/${name}`)),
    ...members.flatMap((each) => mistakesIn(each.keepSettings, `${kindAndName(each)} in ${each.namespace}`)),
  ];
  return atMost(10, warnings, (more) => `${more} more objects have such a value.`);
}

function mistakesIn(settings: KeepSettings | undefined, place: string): string[] {
  const { mistyped, numberInPin } = settings ?? {};
  return [
    mistyped !== undefined &&
      `${place} has ${KEEP_VERSIONS_KEY}=${JSON.stringify(mistyped.slice(0, 100))}, which is not a whole number, so every version that it applies to is kept. Correct or remove it.`,
    numberInPin !== undefined &&
      `${place} has ${KEEP_KEY}=${numberInPin}, which pins it whatever the number. To keep ${numberInPin} old versions, use ${KEEP_VERSIONS_KEY} instead.`,
  ].filter((warning) => warning !== false);
}

/** Only for the objects that would go otherwise. */
function keptAsUnchecked(verdicts: readonly Verdict[]): string | undefined {
  const causes = verdicts.flatMap(({ object, reasons: [reason] }) =>
    reason.code === 'unchecked' ? [describeUnread(reason.unread, object.namespace)] : [],
  );
  if (causes.length === 0) return undefined;
  return `${count(causes.length, 'object is', 'objects are')} kept as unchecked, because ${someOf(unique(causes), 3)}. A run that can read these sources decides.`;
}

function withheldEvidence(
  verdicts: readonly Verdict[],
  { snapshot, selection, policy }: PlanInput,
): string | undefined {
  const retirement = new Retirement(snapshot, policy);
  // install.yaml has the flag for whichever cluster it is in.
  const mayLackBuild = verdicts.length > 0 && !policy.build && selection.namespaces !== 'all';
  if (mayLackBuild && verdicts.every(({ object }) => !object.tracking?.claims.length))
    return '--delete-retired changes nothing here, because no object is from Flux or Argo CD. For kustomize, add -k DIR.';
  const causes = verdicts.flatMap(({ object, family, action }) => {
    const finding = action === 'keep' && retirement.findingOn(object, family, false);
    return finding && 'withheld' in finding ? [finding.withheld] : [];
  });
  const all = unique([retirement.withheldBuild ?? [], retirement.withheldAll ?? [], causes].flat());
  return all.length === 0 ? undefined : `--delete-retired could not tell what is retired, because ${someOf(all, 3)}.`;
}
