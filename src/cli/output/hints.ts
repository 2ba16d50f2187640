import { MANAGED_LABEL } from '../../model/metadata.ts';
import { countUnlabeled, type PlanInput, type Step, type Suggestion } from '../../plan/hints.ts';
import { gracePeriods } from '../../plan/needed.ts';
import type { Scope } from '../../scan/scope.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { count } from '../../util/text.ts';
import { commandLine, OF_THIS_RUN } from '../flags/command-line.ts';
import type { Arguments } from '../flags/parse.ts';

export interface Hint {
  message: string;
  /** Always a preview. */
  command: string;
  /** How many objects that command shows as to be deleted. */
  count: number;
}

/** By flag, or by flag and value. */
const RISKS: Record<string, string> = {
  'delete-retired':
    '--delete-retired deletes only what the build or the deploying tool no longer wants, and keeps what a rollback needs.',
  all: "--all takes the build for all there is in its namespaces, so it can delete another team's live object that nothing in the cluster refers to.",
  'delete-orphaned':
    '--delete-orphaned deletes the newest version too, which may be live if a script or an application reads it.',
  keep: '--keep 0 still keeps what a rollback needs.',
  'min-age': '--min-age 0 can delete what an apply in progress is about to use.',
  'trim orphaned':
    '--trim orphaned keeps the newest version, but can delete an older one that is live and used from outside the cluster.',
  'trim selected': '--trim selected can delete a live object: whatever loads these by label loses the old versions.',
  family:
    "--family with an exact name takes your word that one generator made all its versions, and that your checkout is up to date. Otherwise it can delete a live object, such as another team's.",
  'skip-source': 'Pass --skip-source only if that kind reports on objects, and does not use them.',
};

/** The safest first. */
export function describeHints(
  suggestions: readonly Suggestion[],
  run: PlanInput & { scope: Scope },
  args: Arguments,
): Hint[] {
  const isUpperBound =
    run.scope.reach === 'nearby' || [...run.snapshot.generated.values()].some(gracePeriods(run.snapshot, run.policy));
  // `--all` implies `--strict`, which would refuse even the preview.
  const needsLenience = run.snapshot.unchecked.some(({ skipped }) => !skipped) && !args.given.has('strict');
  return suggestions.map(({ steps, added, total, more }) => {
    const amount = `${isUpperBound ? 'up to ' : ''}${count(total, 'object')}${more < total ? ` (${more} more)` : ''}`;
    const causes = added.flatMap((step) => causeOf(step, more, run) ?? []);
    const lenience = needsLenience && steps.some(({ flag }) => flag === 'all') ? ['--strict=false'] : [];
    return {
      message: [...causes, `Adding ${spellSteps(added)} would delete ${amount}.`, risksOf(added)].join(' ').trim(),
      command: commandFor(steps, args, lenience),
      count: total,
    };
  });
}

/** Why objects stay without the flag, where the table does not show that. */
function causeOf({ flag, value }: Step, more: number, run: PlanInput): string | undefined {
  if (flag === 'include-unlabeled')
    return `${count(countUnlabeled(run), 'generated object lacks', 'generated objects lack')} the label ${MANAGED_LABEL}.`;
  if (flag === 'all')
    return `${count(more, 'unused object is', 'unused objects are')} from no generator of the build, perhaps from one that was renamed or removed.`;
  return flag === 'skip-source' ? `Only ${value} keep ${more} old versions.` : undefined;
}

export function spellSteps(steps: readonly Step[]): string {
  return steps.map(({ flag, value }) => (value ? `--${flag} ${value}` : `--${flag}`)).join(' ');
}

export function risksOf(steps: readonly Step[]): string {
  return steps.flatMap(({ flag, value }) => RISKS[flag] ?? RISKS[`${flag} ${value}`] ?? []).join(' ');
}

function commandFor(steps: readonly Step[], args: Arguments, more: readonly string[]): string {
  const byFlag = groupBy(steps, ({ flag }) => flag);
  const words = [...byFlag].flatMap(([flag, group]) => {
    const given = flag === 'trim' || flag === 'skip-source' ? args.flags[flag] : [];
    const values = unique([...given, ...group.flatMap(({ value }) => value ?? [])]);
    return [`--${flag}`, ...(values.length > 0 ? [values.join()] : [])];
  });
  const preview = args.flags.filename.length > 0 ? [] : ['--dry-run'];
  return commandLine(args, 'prune', [...OF_THIS_RUN, ...byFlag.keys()], [...words, ...more, ...preview]);
}
