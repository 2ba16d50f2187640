import { MANAGED_LABEL } from '../../model/metadata-keys.ts';
import type { Policy } from '../../model/plan.ts';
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
  'keep 0': '--keep 0 still keeps what a rollback needs.',
  'min-age 0': '--min-age 0 can delete what an apply in progress is about to use.',
  'trim orphaned':
    '--trim orphaned keeps the newest version, but can delete an older one that is live and used from outside the cluster.',
  'trim selected': '--trim selected can delete a live object: whatever loads these by label loses the old versions.',
};

export function describeHints(
  rungs: readonly Rung[],
  { scope, policy }: { scope: Scope; policy: Policy },
  args: Arguments,
): Hint[] {
  const isUpperBound = scope.reach === 'nearby' || policy.grace !== undefined;
  return rungs.map((rung) => ({
    message: describeRung(rung, isUpperBound),
    command: commandFor(rung.taken, args),
    count: rung.total,
  }));
}

function describeRung({ added, total, more, unlabeled }: Rung, isUpperBound: boolean): string {
  const cause =
    added.includes('include-unlabeled') &&
    `${count(unlabeled, 'generated object lacks', 'generated objects lack')} the label ${MANAGED_LABEL}.`;
  const flags = added.map((step) => `--${step}`).join(' ');
  const amount = `${isUpperBound ? 'up to ' : ''}${count(total, 'object')}${more < total ? ` (${more} more)` : ''}`;
  return [cause, `Adding ${flags} would delete ${amount}.`, ...added.map((step) => RISKS[step])]
    .filter(Boolean)
    .join(' ');
}

function commandFor(steps: readonly StepName[], args: Arguments): string {
  const byFlag = groupBy(
    steps.map((step) => step.split(' ')),
    ([flag = '']) => flag,
  );
  const words = [...byFlag].flatMap(([flag, group]) => {
    const values = unique([...(flag === 'trim' ? args.flags.trim : []), ...group.flatMap((each) => each.slice(1))]);
    return [`--${flag}`, ...(values.length > 0 ? [values.join()] : [])];
  });
  const preview = args.flags.filename.length > 0 ? [] : ['--dry-run'];
  return commandLine(args, 'prune', [...OF_THIS_RUN, ...byFlag.keys()], [...words, ...preview]);
}
