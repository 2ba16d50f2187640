import { MANAGED_LABEL } from '../../model/metadata-keys.ts';
import type { Policy } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Rung, StepName } from '../../plan/ladder.ts';
import type { Scope } from '../../scan/scope.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { count } from '../../util/units.ts';
import type { Arguments } from '../flags/argv.ts';
import { commandLine, OF_THIS_RUN } from '../flags/command-line.ts';

export interface Hint {
  message: string;
  /** Always a preview. It includes the flags of the hints before it. */
  command: string;
  /** How many objects that command shows as to be deleted. */
  count: number;
}

const RISKS: Partial<Record<StepName, string>> = {
  'delete-retired':
    '--delete-retired deletes only what the build or the deploying tool no longer wants, and keeps what a rollback needs.',
  all: "--all takes the build for all there is in its namespaces, so it can delete another team's live object that nothing in the cluster refers to.",
  'delete-orphaned':
    '--delete-orphaned deletes the newest version too, which may be live if a script or an application reads it.',
  'keep 0': '--keep 0 still keeps what a rollback needs.',
  'min-age 0': '--min-age 0 can delete what an apply in progress is about to use.',
  'trim orphaned':
    '--trim orphaned keeps the newest version, but can delete an older one that is live and used from outside the cluster.',
  'trim selected': '--trim selected can delete a live object: whatever loads these by label loses the old versions.',
};

export function describeHints(
  rungs: readonly Rung[],
  { snapshot, scope, policy }: { snapshot: Snapshot; scope: Scope; policy: Policy },
  args: Arguments,
): Hint[] {
  const isUpperBound = scope.reach === 'nearby' || policy.grace !== undefined;
  // `--all` implies `--strict`, which would refuse even the preview.
  const needsLenience = snapshot.unchecked.some(({ skipped }) => !skipped) && !args.given.has('strict');
  return rungs.map((rung) => ({
    message: describeRung(rung, isUpperBound),
    command: commandFor(rung.taken, args, needsLenience && rung.taken.includes('all') ? ['--strict=false'] : []),
    count: rung.total,
  }));
}

function describeRung({ added, total, more, unlabeled }: Rung, isUpperBound: boolean): string {
  const amount = `${isUpperBound ? 'up to ' : ''}${count(total, 'object')}${more < total ? ` (${more} more)` : ''}`;
  const sentences = [
    added.includes('include-unlabeled') &&
      `${count(unlabeled, 'generated object lacks', 'generated objects lack')} the label ${MANAGED_LABEL}.`,
    added.includes('all') &&
      `${count(more, 'unused object is', 'unused objects are')} from no generator of the build, perhaps from one that was renamed or removed.`,
    `Adding ${flagsOf(added)} would delete ${amount}.`,
    risksOf(added),
  ];
  return sentences.filter(Boolean).join(' ');
}

export function flagsOf(steps: readonly StepName[]): string {
  return steps.map((step) => `--${step}`).join(' ');
}

export function risksOf(steps: readonly StepName[]): string {
  return steps.flatMap((step) => RISKS[step] ?? []).join(' ');
}

function commandFor(steps: readonly StepName[], args: Arguments, more: readonly string[]): string {
  const byFlag = groupBy(
    steps.map((step) => step.split(' ')),
    ([flag = '']) => flag,
  );
  const words = [...byFlag].flatMap(([flag, group]) => {
    const values = unique([...(flag === 'trim' ? args.flags.trim : []), ...group.flatMap((each) => each.slice(1))]);
    return [`--${flag}`, ...(values.length > 0 ? [values.join()] : [])];
  });
  const preview = args.flags.filename.length > 0 ? [] : ['--dry-run'];
  return commandLine(args, 'prune', [...OF_THIS_RUN, ...byFlag.keys()], [...words, ...more, ...preview]);
}
