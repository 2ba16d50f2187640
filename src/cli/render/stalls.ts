// Signs that nightly runs are getting nowhere, although each of them succeeds.
import { kindAndName, namespacesOf } from '../../model/names.ts';
import type { Outcome, SweepResult } from '../../model/outcome.ts';
import { deferredIn, toDelete, type Plan } from '../../model/plan.ts';
import { groupBy } from '../../util/collections.ts';
import { someOf } from '../../util/text.ts';

export function stallWarnings(plan: Plan, result: SweepResult): string[] {
  return [usedUpAllowances(plan, result), undoneMarks(plan, result)].filter((warning) => warning !== undefined);
}

function usedUpAllowances(plan: Plan, { outcomes }: SweepResult): string | undefined {
  const isInVain = (outcome: Outcome | undefined): boolean =>
    outcome?.code === 'failed' ||
    outcome?.code === 'restored' ||
    (outcome?.code === 'skipped' && outcome.why !== 'stopped');
  const planned = groupBy(toDelete(plan), ({ namespace }) => namespace);
  const stuck = namespacesOf(deferredIn(plan)).filter((namespace) =>
    planned.get(namespace)?.every(({ id }) => isInVain(outcomes.get(id))),
  );
  if (stuck.length === 0) return undefined;
  return `in ${stuck.length === 1 ? 'namespace' : 'namespaces'} ${someOf(stuck, 5)}, every object that --namespace-limit allowed was refused or skipped, so the others there never get their turn. Fix the cause, pin those objects with cfg-gc/keep, or raise the limit.`;
}

function undoneMarks({ verdicts }: Plan, { outcomes }: SweepResult): string | undefined {
  const names = verdicts
    .filter(
      ({ object, reasons }) =>
        outcomes.get(object.id)?.code === 'unmarked' && reasons.every(({ code }) => code === 'history-limit'),
    )
    .map(({ object }) => `${kindAndName(object)} in ${object.namespace}`);
  if (names.length === 0) return undefined;
  return `removed the mark from ${someOf(names, 2)}, which only a limit keeps. If another run has a lower --keep, the two undo each other's marks, and neither deletes. Set the limit with cfg-gc/keep-versions instead.`;
}
