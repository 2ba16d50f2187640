import { encryptionTo } from '../../backup/encryption.ts';
import { serverName } from '../../cluster/config/target.ts';
import { namespacesOf } from '../../model/names.ts';
import { NO_CHANGES, type SweepResult } from '../../model/outcome.ts';
import { toDelete, type MarkChange, type Plan } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { suggestFlags } from '../../plan/hints.ts';
import { makePlan } from '../../plan/plan.ts';
import { Failure, messageOf } from '../../util/failure.ts';
import { count } from '../../util/units.ts';
import { dryRunOf, namespacesFrom } from '../flags/options.ts';
import type { Document } from '../render/document.ts';
import { describeHints, type Hint } from '../render/hints.ts';
import { pushMetrics } from '../render/metrics.ts';
import { withOutcome } from '../render/outcomes.ts';
import { planWarnings } from '../render/plan-warnings.ts';
import { pruneDocument } from '../render/prune-document.ts';
import { countByKind, unrestorableNotes } from '../render/totals.ts';
import type { Connection } from './ports.ts';
import { mayGoAhead, type Invocation, type Report } from './invocation.ts';
import { recordEvents, sweepCluster, tryOnServer } from './prune-changes.ts';
import { nothingToDo, planLines, showHints, showPlan, showPreview, showResult } from './prune-output.ts';
import { readFirst } from './read.ts';
import { readSavedPlan, settingsOf } from './saved-plan.ts';

/** Scan, plan, show, ask, sweep, report. */
export async function prune(invocation: Invocation): Promise<Report> {
  const { args, flags, connection, terminal, signal } = invocation;
  const started = performance.now();
  const dryRun = dryRunOf(flags) !== 'none';
  let namespaces = namespacesFrom(flags, connection?.target.namespace);
  let settings: Document['settings'];
  let plan: Plan | undefined;
  let result: SweepResult | undefined;
  let tried: SweepResult | undefined;
  let hints: Hint[] | undefined;
  try {
    const encrypt = await encryptionTo(flags['backup-recipient']);
    const saved = flags.plan === undefined ? undefined : await readSavedPlan(flags.plan, args, invocation.host);
    if (connection && saved?.server && saved.server !== serverName(connection.target.server))
      terminal.warn(
        `the plan was made for ${saved.server}. Objects are matched by uid, so nothing is deleted if that is another cluster.`,
      );
    const first = await readFirst(invocation, { depth: saved ? 'everything' : 'as-needed', saved });
    settings = saved?.settings ?? settingsOf(args, first.snapshot, first.policy.build);
    namespaces = first.scope.namespaces;
    plan = makePlan(first.snapshot, first.selection, first.policy);
    for (const warning of planWarnings(plan, first)) terminal.warn(warning);
    const ifEmpty = nothingToDo(first, invocation);
    showPlan(plan, invocation);
    checkCap(plan, flags['max-delete']);

    if (dryRun || !connection) {
      if (connection && dryRunOf(flags) === 'server')
        tried = await tryOnServer(plan, connection.clusterFor(first, plan), signal);
      showPreview(plan, tried, ifEmpty, invocation);
    } else if (await confirm(plan, connection, invocation)) {
      result = await sweepCluster(plan, first, encrypt, connection, invocation);
      showResult(plan, result, ifEmpty, invocation);
      if (flags.events) await recordEvents(plan, result, connection, invocation);
      if (!signal.aborted)
        await connection
          .removeOldBackups(first, result.backup?.run)
          .catch((error: unknown) => terminal.warn(messageOf(error)));
    } else terminal.summary('Nothing was deleted.');

    signal.throwIfAborted();
    if (!terminal.hasFailed) {
      const removed = withOutcome(plan, result ?? NO_CHANGES, 'deleted', 'gone');
      hints = saved ? [] : describeHints(suggestFlags(plan, first, args.given.has('selector'), removed), first, args);
      showHints(hints, terminal);
    }
  } catch (error) {
    terminal.fail(error);
  }

  if (flags.pushgateway) {
    await pushMetrics(flags.pushgateway, {
      verdicts: plan?.verdicts ?? [],
      outcomes: result?.outcomes,
      dryRun,
      unchecked: terminal.uncheckedCount,
      seconds: (performance.now() - started) / 1000,
      succeeded: !terminal.hasFailed,
      namespaces,
    }).catch((error: unknown) => terminal.fail(error));
  }
  const findings = flags['detailed-exitcode'] && plan !== undefined && toDelete(plan).length > 0;
  return { ...(plan && pruneDocument(plan, result ?? tried, flags)), settings, hints, findings };
}

function checkCap(plan: Plan, maxDelete = Infinity): void {
  const { length } = toDelete(plan);
  if (length <= maxDelete) return;
  throw new Failure(
    `the plan has ${count(length, 'object')} to delete, over --max-delete ${maxDelete}, so nothing was deleted; review it, then raise the limit or narrow the run`,
  );
}

async function confirm(plan: Plan, connection: Connection, invocation: Invocation): Promise<boolean> {
  const objects = toDelete(plan);
  const marks = (change: MarkChange['change']): Generated[] =>
    plan.markChanges.filter((each) => each.change === change).map(({ object }) => object);
  const changes = Object.entries({ delete: objects, mark: marks('mark'), unmark: marks('unmark') }).filter(
    ([, group]) => group.length > 0,
  );
  if (changes.length === 0) return true;
  const namespaces = namespacesOf(changes.flatMap(([, group]) => group));
  const place = namespaces.length === 1 ? `namespace ${namespaces[0]}` : `${namespaces.length} namespaces`;
  const question = `${changes.map(([verb, group]) => `${verb} ${countByKind(group)}`).join(', and ')} in ${place}?`;
  return mayGoAhead(invocation, connection, {
    question: question.charAt(0).toUpperCase() + question.slice(1),
    notes: unrestorableNotes(objects, invocation.flags),
    plan: () => planLines(plan, invocation),
  });
}
