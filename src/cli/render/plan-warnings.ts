// Warnings about what a plan could not take into account, or should make its reader look twice.
import { KEEP_KEY, KEEP_VERSIONS_KEY } from '../../model/metadata-keys.ts';
import { kindAndName, namespacesOf } from '../../model/names.ts';
import type { Plan, Policy, Verdict } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { Retirement } from '../../plan/retired.ts';
import { unique } from '../../util/collections.ts';
import { someOf } from '../../util/text.ts';
import { count } from '../../util/units.ts';
import { describeUnread } from './reasons.ts';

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
