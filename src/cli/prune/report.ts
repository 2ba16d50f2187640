// What a run prints when it has ended.
import type { DeletedObject } from '../../backup/reader.ts';
import { KEEP_VERSIONS_KEY, MANAGED_LABEL, TOUCHED_ANNOTATION } from '../../model/metadata.ts';
import { configNameOf, kindAndName, namesOf, namespacesOf, type ConfigName } from '../../model/names.ts';
import type { Loss, Outcomes, SweepResult } from '../../model/outcome.ts';
import { toDelete, type Plan } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { countUnlabeled } from '../../plan/hints.ts';
import { compareText, groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { formatTime, plain, someOf } from '../../util/text.ts';
import { placeOf, type FirstScan } from '../first-scan.ts';
import { commandIn, commandLine, kubectlCommand, NAMESPACE_FLAGS, restoreCommand } from '../flags/command-line.ts';
import type { Given } from '../flags/parse.ts';
import type { Invocation } from '../invocation.ts';
import { describeCluster, describeOutcome, ownershipWarnings, whyNeeded } from '../output/outcomes.ts';
import { objectColumns } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';
import { showBackup, unsavedFailures } from './backup.ts';
import { layoutOf } from './plan-table.ts';
import { describeSweep, describeTotals, unrestorableNotes, withOutcome } from './totals.ts';

export interface Planned {
  first: FirstScan;
  plan: Plan;
  /** What an earlier run deleted, and this one restores. */
  repairs: DeletedObject[];
}

/** `tried` has the answers of a server dry run. */
export function showPreview(run: Planned, tried: SweepResult | undefined, invocation: Invocation): void {
  const { flags, given, terminal } = invocation;
  const { first, plan, repairs } = run;
  const going = tried ? withOutcome(plan, tried, 'deleted') : toDelete(plan);
  const mode = !first.live ? 'Preview of saved output' : tried ? 'Server dry run' : 'Dry run';
  const others = repairs.length > 0 ? [`would restore ${repairs.length}`] : [];
  const totals = `${describeTotals('Would delete', going, plan, others)} ${mode}: nothing was changed.`;
  showEnd(run, tried?.outcomes ?? plan.dropped, going, totals, invocation);
  if (flags['no-backup'])
    for (const note of unrestorableNotes(going, 'could not be restored afterward')) terminal.summary(note);
  if (tried) [...tried.errors, ...failuresOf(plan, tried, 'the server would not delete', given)].forEach(terminal.fail);
}

export function showResult(run: Planned, result: SweepResult, invocation: Invocation): void {
  const { flags, given, terminal } = invocation;
  const { plan } = run;
  const { backup, outcomes, checkError } = result;
  const deleted = withOutcome(plan, result, 'deleted');
  terminal.ifReportIsLost(() => deleted.map((object) => `${kindAndName(object)} deleted from ${object.namespace}`));
  showEnd(run, outcomes, deleted, describeSweep(plan, result), invocation);
  if (backup) showBackup(backup, deleted, given, terminal);
  if (flags['no-backup']) for (const note of unrestorableNotes(deleted, 'cannot be restored')) terminal.summary(note);

  [...ownershipWarnings(outcomes), ...skipWarnings(result), ...undoneMarks(plan, result)].forEach(terminal.warn);
  for (const [object, error] of result.untouched) terminal.warn(untouchedWarning(object, error, given));
  [...result.errors, ...unsavedFailures(result, given)].forEach(terminal.fail);
  if (checkError !== undefined) terminal.fail(checkFailure(checkError, namespacesOf(toDelete(plan)), given));
  for (const loss of result.losses) terminal.fail(lossFailure(loss, backup?.run, given));
  failuresOf(plan, result, 'the request failed for', given).forEach(terminal.fail);
}

function showEnd(run: Planned, outcomes: Outcomes, going: Generated[], totals: string, invocation: Invocation): void {
  const { flags, client, terminal } = invocation;
  const { first, plan, repairs } = run;
  if (flags.output === 'name') terminal.results(going.map(({ kind, name }) => plain(`${kind.toLowerCase()}/${name}`)));
  terminal.summaryTable(exceptionsTable(outcomes, layoutOf(plan, flags).withNamespace, terminal));
  if (client) terminal.summary(describeCluster(client.target));
  const hasWork = plan.verdicts.length + plan.dropped.size + repairs.length > 0;
  terminal.summary(hasWork ? totals : `Nothing to do: ${whyNothingToDo(first, invocation.given)}.`);
}

function whyNothingToDo(first: FirstScan, given: Given): string {
  const place = placeOf(first);
  if (given.has('plan')) return 'the plan deletes nothing';
  if (first.selection.declared) return `no version of the declared objects was found ${place}`;
  if (given.has('include-unlabeled') || given.has('selector') || given.has('family'))
    return `no generated ConfigMap or Secret ${place} matches the flags`;
  if (countUnlabeled(first) === 0) return `no ConfigMap or Secret ${place} has a generated name`;
  return `no generated ConfigMap or Secret ${place} has the label ${MANAGED_LABEL}. With -k DIR or --include-unlabeled, no label is needed`;
}

/** The objects that did not simply go. */
function exceptionsTable(outcomes: Outcomes, withNamespace: boolean, terminal: Terminal): string[] {
  const rows = [...outcomes]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([id, outcome]) => {
      const object = configNameOf(id);
      const hasOwnError = outcome.code === 'skipped' && ['stopped', 'not-saved'].includes(outcome.why);
      const detail = !hasOwnError && describeOutcome(outcome, object);
      return detail ? [{ ...object, code: outcome.code, detail }] : [];
    });
  return terminal.table(rows, [
    ...objectColumns(withNamespace),
    { header: 'OUTCOME', text: ({ code }) => code },
    { header: 'DETAIL', text: ({ detail }) => detail },
  ]);
}

/** One warning for each cause, since a run that skips these would otherwise look like a success for ever. */
function skipWarnings({ outcomes }: SweepResult): string[] {
  const stuck = [...outcomes].flatMap(([id, outcome]) => {
    const isStuck = outcome.code === 'skipped' && ['cannot-come-back', 'no-room'].includes(outcome.why);
    return isStuck ? [{ ...configNameOf(id), outcome }] : [];
  });
  return [...groupBy(stuck, ({ kind, outcome }) => `${kind} ${outcome.why}`).values()].map(
    (group) => `skipped ${namesOf(group, 1)}: ${describeOutcome(group[0].outcome, group[0])}.`,
  );
}

/** Two runs with different limits can undo each other's marks for good, and both succeed. */
function undoneMarks(plan: Plan, result: SweepResult): string[] {
  const verdicts = plan.verdicts.filter(({ reasons }) => reasons.every(({ code }) => code === 'history-limit'));
  const objects = withOutcome({ ...plan, verdicts }, result, 'unmarked');
  const advice = `If another run has a lower --keep, neither of them deletes. Set the limit with ${KEEP_VERSIONS_KEY} instead.`;
  return objects.length > 0
    ? [`removed the mark from ${namesOf(objects, 2)}, which only a limit keeps. ${advice}`]
    : [];
}

function untouchedWarning({ kind, namespace, name }: ConfigName, error: string, given: Given): string {
  const change = [`${kind.toLowerCase()}/${name}`, `${TOUCHED_ANNOTATION}=${formatTime(Date.now())}`];
  const command = kubectlCommand(given, ['annotate', '--overwrite', '-n', namespace, ...change]);
  return `cannot annotate ${kind}/${name} in ${namespace} (${error}). Until it changes, a sidecar that loads it by label may serve an older version, or none. To make it load this one, run: ${command}`;
}

function checkFailure(error: string, [only, ...others]: readonly string[], given: Given): Failure {
  const isInOne = only !== undefined && others.length === 0;
  const command = commandLine(given, 'check', isInOne ? ['-n', only] : ['-A'], NAMESPACE_FLAGS);
  return new Failure(
    `the check after deleting failed (${error}); to see whether something is missing, run: ${command}`,
  );
}

function lossFailure({ object, reason, error, backedUp }: Loss, run: string | undefined, given: Given): Failure {
  const needsKey = object.kind === 'Secret' && given.has('backup-recipient');
  const command = run !== undefined && backedUp && restoreCommand(given, run, [object], needsKey);
  const wayOut = command ? `to restore it, run: ${command}` : 'apply it again now';
  const what = `${kindAndName(object)} in ${object.namespace}`;
  return new Failure(`${what} could not be put back (${whyNeeded(reason, object.namespace)}): ${error}; ${wayOut}`);
}

/** One for the requests that failed, and one for each namespace that refuses marks. */
function failuresOf(plan: Plan, { outcomes }: SweepResult, opening: string, given: Given): Failure[] {
  const marking = new Set(plan.markChanges.filter(({ change }) => change === 'mark').map(({ object }) => object));
  const failed = plan.verdicts.flatMap(({ object }) => {
    const outcome = outcomes.get(object.id);
    if (outcome?.code !== 'failed' && outcome?.code !== 'unknown') return [];
    return [{ ...object, error: outcome.error, isRefusedMark: marking.has(object) && !outcome.stopsNamespace }];
  });
  return [...groupBy(failed, (each) => each.isRefusedMark && each.namespace).values()].map((group) => {
    const [{ namespace, error, isRefusedMark }] = group;
    const names = group.map((object) => `${kindAndName(object)} in ${object.namespace}`);
    if (!isRefusedMark) return new Failure(`${opening} ${someOf(names, 1)}: ${error}; fix that, and run again`);
    const command = commandIn(namespace, given, 'prune', ['--grace=none']);
    const wayOut = `Allow that change, or to clean the namespace without marks, run: ${command}`;
    return new Failure(`cannot mark ${namesOf(group, 1)} in ${namespace}: ${error}. ${wayOut}`);
  });
}
