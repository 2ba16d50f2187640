import { MANAGED_LABEL } from '../../model/metadata.ts';
import { configNameOf, kindAndName, namespacesOf } from '../../model/names.ts';
import { NO_CHANGES, type Outcome, type SweepResult } from '../../model/outcome.ts';
import { deferredIn, toDelete, type Plan } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { leftOutBy } from '../../plan/plan.ts';
import type { SweepProgress } from '../../sweep/ports.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { formatDuration, plain, someOf } from '../../util/text.ts';
import { placeOf, spansNamespaces, type FirstScan } from '../first-scan.ts';
import { commandIn, commandLine, OF_THIS_RUN, restoreCommand } from '../flags/command-line.ts';
import { hasDeclared } from '../flags/settings.ts';
import type { Invocation } from '../invocation.ts';
import type { Hint } from '../output/hints.ts';
import type { Terminal } from '../output/terminal.ts';
import { secondStoreWarnings, undoCommands, unsavedFailures } from './backup.ts';
import {
  describeCluster,
  describeLoss,
  describeSweep,
  describeTotals,
  exceptionsTable,
  ownershipWarning,
  skipWarnings,
  unrestorableNotes,
  untouchedWarning,
  withOutcome,
} from './outcomes.ts';
import { planTable, summaryTable, type Layout } from './plan-table.ts';

interface Planned {
  first: FirstScan;
  plan: Plan;
}

function layoutOf({ verdicts }: Plan, { flags, terminal }: Invocation): Layout {
  return {
    wide: flags.output === 'wide',
    withNamespace: spansNamespaces(
      flags,
      verdicts.map(({ object }) => object),
    ),
    headers: !flags['no-headers'],
    color: terminal.color,
    screenWidth: terminal.screenWidth,
  };
}

export function planLines(plan: Plan, invocation: Invocation): string[] {
  const layout = layoutOf(plan, invocation);
  if (invocation.flags.output === 'summary')
    return summaryTable(plan.verdicts, layout.withNamespace ? 'namespace' : 'family', layout.headers);
  const onlyDeletes = invocation.flags['all-namespaces'] && !layout.wide;
  return planTable(
    plan.verdicts.filter(({ action, reasons }) => !onlyDeletes || action === 'delete' || reasons[0].code === 'grace'),
    plan.now,
    layout,
  );
}

export function showPlan(plan: Plan, invocation: Invocation): void {
  const { flags, terminal } = invocation;
  const lines = terminal.wantsTable ? planLines(plan, invocation) : [];
  terminal.results(lines);
  if (lines.length === 0) return;
  terminal.gap();
  if (!flags['all-namespaces'] || flags.output === 'summary') return;
  const losing = new Set(namespacesOf(toDelete(plan)));
  terminal.summaryTable(
    summaryTable(
      plan.verdicts.filter(({ object }) => losing.has(object.namespace)),
      'namespace',
      true,
    ),
  );
}

/** `tried` has the answers of a server dry run. */
export function showPreview({ first, plan }: Planned, tried: SweepResult | undefined, invocation: Invocation): void {
  const ifEmpty = nothingToDo(first, invocation);
  const going = tried ? withOutcome(plan, tried, 'deleted') : toDelete(plan);
  const mode = !invocation.client ? 'Preview of saved output' : tried ? 'Server dry run' : 'Dry run';
  const totals = `${describeTotals('Would delete', going, plan)} ${mode}: nothing was changed.`;
  showEnd(
    plan,
    tried ?? { ...NO_CHANGES, outcomes: plan.dropped },
    going,
    hasWork(plan) ? totals : ifEmpty,
    invocation,
  );
  for (const note of unrestorableNotes(going, invocation.flags)) invocation.terminal.summary(note);
  for (const error of tried?.errors ?? []) invocation.terminal.fail(error);
  if (tried) showFailures(plan, tried, 'the server would not delete', invocation);
}

export function showResult({ first, plan }: Planned, result: SweepResult, invocation: Invocation): void {
  const { args, flags, terminal } = invocation;
  const { backup } = result;
  const deleted = withOutcome(plan, result, 'deleted');
  terminal.ifReportIsLost(() => deleted.map((object) => `${kindAndName(object)} deleted from ${object.namespace}`));
  const totals = hasWork(plan) ? describeSweep(plan, result) : nothingToDo(first, invocation);
  showEnd(plan, result, deleted, totals, invocation);
  if (backup && deleted.length > 0)
    for (const command of undoCommands(backup, deleted, args)) terminal.summary(`To undo: ${command}`);
  for (const warning of backup ? secondStoreWarnings(backup) : []) terminal.warn(warning);
  for (const note of unrestorableNotes(deleted, flags)) terminal.summary(note);

  for (const [id, outcome] of result.outcomes) {
    if (outcome.code === 'restored' && outcome.ownershipError)
      terminal.warn(ownershipWarning(configNameOf(id), outcome.ownershipError));
  }
  for (const warning of [...skipWarnings(result), ...stallWarnings(plan, result)]) terminal.warn(warning);
  for (const [object, error] of result.untouched ?? []) terminal.warn(untouchedWarning(object, error, args));
  for (const error of [...result.errors, ...unsavedFailures(result, args)]) terminal.fail(error);
  if (result.checkError !== undefined) {
    const [only, ...others] = namespacesOf(toDelete(plan));
    const command =
      only !== undefined && others.length === 0
        ? commandIn(only, args, 'check', OF_THIS_RUN, [])
        : commandLine(args, 'check', [...OF_THIS_RUN, 'namespace', 'all-namespaces'], ['-A']);
    terminal.fail(
      new Failure(
        `the check after deleting failed (${result.checkError}); to see whether something is missing, run: ${command}`,
      ),
    );
  }
  for (const loss of result.losses) {
    const { kind, namespace } = loss.object;
    const needsKey = kind === 'Secret' && flags['backup-recipient'].length > 0;
    const command =
      backup && loss.backedUp
        ? restoreCommand(args, { run: backup.run, needsKey, namespace }, [loss.object])
        : undefined;
    terminal.fail(new Failure(describeLoss(loss, command)));
  }
  showFailures(plan, result, 'the request failed for', invocation);
}

function hasWork({ verdicts, dropped }: Plan): boolean {
  return verdicts.length + dropped.size > 0;
}

/** What to say in place of the totals when the plan is empty. */
function nothingToDo({ snapshot, selection }: FirstScan, invocation: Invocation): string {
  const { args, flags } = invocation;
  const place = placeOf(selection, invocation);
  const hasUnlabeled = [...snapshot.generated.values()].some((object) => leftOutBy(object, selection) === 'selector');
  if (flags.plan !== undefined) return 'Nothing to do: the plan deletes nothing.';
  if (hasDeclared(flags)) return `Nothing to do: no version of the declared objects was found ${place}.`;
  if (flags['include-unlabeled'] || args.given.has('selector') || args.given.has('family'))
    return `Nothing to do: no generated ConfigMap or Secret ${place} matches the flags.`;
  if (!hasUnlabeled) return `Nothing to do: no ConfigMap or Secret ${place} has a generated name.`;
  return `Nothing to do: no generated ConfigMap or Secret ${place} has the label ${MANAGED_LABEL}. With -k DIR or --include-unlabeled, no label is needed.`;
}

function showEnd(
  plan: Plan,
  result: SweepResult,
  going: readonly Generated[],
  totals: string,
  invocation: Invocation,
): void {
  const { flags, client, terminal } = invocation;
  if (flags.output === 'name') terminal.results(going.map(({ kind, name }) => plain(`${kind.toLowerCase()}/${name}`)));
  terminal.summaryTable(exceptionsTable(result, layoutOf(plan, invocation)));
  if (client) terminal.summary(describeCluster(client.target));
  terminal.summary(totals);
}

function showFailures(plan: Plan, result: SweepResult, opening: string, { args, terminal }: Invocation): void {
  const errorOf = ([object]: readonly Generated[]): string | undefined => {
    const outcome = result.outcomes.get(object?.id ?? '');
    return outcome && 'error' in outcome && typeof outcome.error === 'string' ? outcome.error : undefined;
  };
  const marking = new Set(plan.markChanges.filter(({ change }) => change === 'mark').map(({ object }) => object));
  const isRefusedMark = (object: Generated): boolean =>
    marking.has(object) && !('stopsNamespace' in (result.outcomes.get(object.id) ?? {}));
  const failed = withOutcome(plan, result, 'failed', 'unknown');

  const others = failed.filter((object) => !isRefusedMark(object));
  const names = others.map((object) => `${kindAndName(object)} in ${object.namespace}`);
  if (others.length > 0)
    terminal.fail(new Failure(`${opening} ${someOf(names, 1)}: ${errorOf(others)}; fix that, and run again`));

  for (const [namespace, objects] of groupBy(failed.filter(isRefusedMark), (object) => object.namespace)) {
    const command = commandIn(namespace, args, 'prune', [...OF_THIS_RUN, 'grace'], ['--grace=none']);
    terminal.fail(
      new Failure(
        `cannot mark ${someOf(objects.map(kindAndName), 1)} in ${namespace}: ${errorOf(objects)}. Allow that change, or to clean the namespace without marks, run: ${command}`,
      ),
    );
  }
}

export function showHints(hints: readonly Hint[], terminal: Terminal): void {
  for (const { message, command } of hints) {
    terminal.note(`Hint: ${message}`);
    terminal.command(command);
  }
}

export function describeProgress(progress: SweepProgress): string {
  switch (progress.step) {
    case 'marking':
      return `Marked ${progress.done} of ${progress.total}`;
    case 'deleting':
      return `Deleted ${progress.done} of ${progress.total}`;
    case 'settling':
      return `Waiting ${formatDuration(progress.settle)} to check that nothing is needed again`;
    case 'waiting-for-server':
      return 'Waiting for the API server, to check that nothing deleted is needed';
  }
}

// Signs that nightly runs are getting nowhere, although each of them succeeds.

function stallWarnings(plan: Plan, result: SweepResult): string[] {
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
