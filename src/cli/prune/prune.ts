import { encryptionTo } from '../../backup/encryption.ts';
import { restoreObjects, type Restored } from '../../backup/restore.ts';
import { removeExpiredBackups } from '../../backup/retention.ts';
import { RunBackup, type BackupSettings } from '../../backup/save.ts';
import { SecretStores } from '../../backup/secret-store.ts';
import { recordEvents } from '../../cluster/api/events.ts';
import { serverName } from '../../cluster/config/target.ts';
import type { Client } from '../../cluster/http/client.ts';
import { namespacesOf } from '../../model/names.ts';
import type { SweepResult } from '../../model/outcome.ts';
import { toDelete, type MarkChange, type Plan } from '../../model/plan.ts';
import { readsSecrets, type Generated } from '../../model/snapshot.ts';
import { suggestFlags } from '../../plan/hints.ts';
import { versionsToTouch } from '../../plan/loaded.ts';
import { makePlan, selectsNamespace } from '../../plan/plan.ts';
import { Cluster, type Sweep } from '../../sweep/cluster.ts';
import { runSweep, tryOnServer } from '../../sweep/sweep.ts';
import { unique } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { count, someOf } from '../../util/text.ts';
import { readFirst, type FirstScan } from '../first-scan.ts';
import { namespacesFrom } from '../flags/settings.ts';
import { ask, type Invocation, type Report } from '../invocation.ts';
import { describeHints, type Hint } from '../output/hints.ts';
import { countByKind } from '../output/outcomes.ts';
import type { Terminal } from '../output/terminal.ts';
import { describeForbidden } from '../output/unchecked.ts';
import { planWarnings } from '../output/warnings.ts';
import { readSavedPlan, recordSettings } from '../saved-plan.ts';
import { warnOfObstacles } from './backup.ts';
import { pushMetrics } from './metrics.ts';
import { layoutOf, planLines, showPlan } from './plan-table.ts';
import { findMissingAgain, repairItems, repairTable, showRepaired, unrepairedWarnings } from './repair.ts';
import type { MissingAgain } from './repair.ts';
import { type Planned, showPreview, showResult } from './report.ts';
import { describeBriefly, pruneDocument, unrestorableNotes, withOutcome } from './totals.ts';

/** What a run knows before it changes anything. */
interface Prepared extends Planned {
  /** What an earlier run deleted, and a pod or a rollback needs now. */
  missingAgain: readonly MissingAgain[];
  backup: BackupSettings;
  /** What `--plan` needs from the document. */
  record: object;
}

interface Done {
  /** For a server dry run, its answers. */
  result?: SweepResult;
  repaired?: Restored;
}

/** Scan, plan, show, ask, repair, sweep, report. */
export async function prune(invocation: Invocation): Promise<Report> {
  const { flags, client, terminal, signal } = invocation;
  const started = performance.now();
  const dryRun = invocation.dryRun !== 'none';

  const run = await prepare(invocation).catch(terminal.fail);
  const { result, repaired } = (run && (await carryOut(run, invocation).catch(terminal.fail))) ?? {};
  if (signal.aborted) terminal.fail(signal.reason);
  const hints = run && !terminal.hasFailed ? hintsFor(run, dryRun ? undefined : result, invocation) : undefined;

  if (flags.pushgateway) {
    await pushMetrics(flags.pushgateway, {
      verdicts: run?.plan.verdicts ?? [],
      outcomes: dryRun ? undefined : result?.outcomes,
      dryRun,
      unchecked: terminal.unchecked.length,
      seconds: (performance.now() - started) / 1000,
      succeeded: !terminal.hasFailed,
      namespaces: run?.first.scope.namespaces ?? namespacesFrom(flags, client?.target.namespace),
    }).catch(terminal.fail);
  }
  if (!run) return {};
  return {
    ...pruneDocument(run.plan, result, !dryRun, run.backup.stores !== 'none'),
    repairs: repairItems(run.repairs, repaired, dryRun),
    settings: run.record,
    hints,
    brief: dryRun ? `dry run, would delete ${toDelete(run.plan).length}` : describeBriefly(result, repaired),
    findings: flags['detailed-exitcode'] && toDelete(run.plan).length > 0,
  };
}

async function prepare(invocation: Invocation): Promise<Prepared> {
  const { flags, given, client, host, terminal } = invocation;
  const encryption = await encryptionTo(flags['backup-recipient']);
  const saved = flags.plan === undefined ? undefined : await readSavedPlan(flags.plan, given, host);
  if (client && saved?.server && saved.server !== serverName(client.target.server))
    terminal.warn(
      `the plan was made for ${saved.server}. Objects are matched by uid, so nothing is deleted if that is another cluster.`,
    );

  const read = await readFirst(invocation, { depth: saved ? 'everything' : 'as-needed', saved });
  const first = withoutTerminating(read, terminal);
  const { snapshot, selection, policy } = first;
  const plan = makePlan(snapshot, selection, policy);
  planWarnings(plan.verdicts, first).forEach(terminal.warn);

  // A run that does not read Secrets cannot keep its backup in them.
  const { stores } = invocation.backup;
  const hasOnlyFolder = !readsSecrets(snapshot) && (stores === 'either' || stores === 'folder-first');
  const backup: BackupSettings = { ...invocation.backup, stores: hasOnlyFolder ? 'folder' : stores, encryption };
  const missingAgain = client ? await findMissingAgain(first, invocation) : [];
  const repairs = missingAgain.filter(({ obstacle }) => !obstacle).map(({ object }) => object);
  const record = saved?.record ?? recordSettings(given, snapshot, policy);
  return { first, plan, missingAgain, repairs, backup, record };
}

/** Nothing can be created in a terminating namespace, so nothing there could be backed up or put back. */
function withoutTerminating(first: FirstScan, terminal: Terminal): FirstScan {
  const { selection } = first;
  const names = [...first.namespaces]
    .filter(([name, { isTerminating }]) => isTerminating && selectsNamespace(selection, name))
    .map(([name]) => name);
  if (names.length > 0) terminal.note(`Passing over namespace ${someOf(names, 5)}, which is being deleted.`);
  return { ...first, selection: { ...selection, excludedNamespaces: [...selection.excludedNamespaces, ...names] } };
}

async function carryOut(run: Prepared, invocation: Invocation): Promise<Done> {
  const { flags, given, dryRun, client, pace, terminal, signal } = invocation;
  const { first, plan, repairs } = run;
  showPlan(plan, layoutOf(plan, flags), terminal);
  terminal.summaryTable(repairTable(repairs, terminal));
  unrepairedWarnings(run.missingAgain, given).forEach(terminal.warn);
  checkCap(plan, flags['max-delete']);
  if (!client || !first.live) {
    showPreview(run, undefined, invocation);
    return {};
  }

  const isAtRisk = toDelete(plan).length > 0 || plan.markChanges.some(({ change }) => change === 'mark');
  const forbidden = isAtRisk ? describeForbidden(first.snapshot, first.scope) : undefined;
  const stores = new SecretStores(client, first.selection.namespaces, signal);
  const sweep: Sweep = {
    ...pace,
    cluster: new Cluster(client, first.live, plan),
    policy: first.policy,
    touches: versionsToTouch(plan, first.snapshot),
    settle: flags.settle,
    signal,
    onProgress: (text) => terminal.progress(text),
  };
  if (dryRun !== 'none') {
    const result = dryRun === 'server' ? await tryOnServer(plan, sweep) : undefined;
    await warnOfObstacles(toDelete(plan), run.backup, stores, terminal);
    showPreview(run, result, invocation);
    if (forbidden) terminal.warn(`${forbidden}. A real run would stop, unless you pass --strict=false.`);
    return { result };
  }
  if (!(await acceptsRisk(forbidden, invocation)) || !(flags.yes || (await confirm(run, client, invocation)))) {
    terminal.summary('Nothing was deleted.');
    return {};
  }

  const repaired = await restoreObjects(repairs, client, { signal });
  showRepaired(repairs, repaired, given, terminal);
  // Before the new backup is written, which may need the room.
  (await removeExpiredBackups(first, run.backup, stores)).forEach(terminal.warn);

  const namespaces = namespacesOf(toDelete(plan));
  const backup = run.backup.stores === 'none' ? undefined : new RunBackup(run.backup, namespaces, stores, pace.clock);
  const onStop = (): void => terminal.note('Stopping. Objects that are needed again are put back first.');
  signal.addEventListener('abort', onStop);
  const result = await runSweep(plan, { ...sweep, backup }).finally(() => signal.removeEventListener('abort', onStop));
  showResult(run, result, invocation);
  // The changes are done, so an Event that fails is only a warning.
  if (flags.events) (await recordEvents(plan, result, first.policy, client)).forEach(terminal.warn);
  return { result, repaired };
}

function checkCap(plan: Plan, maxDelete = Infinity): void {
  const { length } = toDelete(plan);
  if (length <= maxDelete) return;
  throw new Failure(
    `the plan has ${count(length, 'object')} to delete, over --max-delete ${maxDelete}, so nothing was deleted; review it, then raise the limit or narrow the run`,
  );
}

/** A run that may not read a source cannot tell what is unused. Only the user can say that it should go on. */
async function acceptsRisk(forbidden: string | undefined, { flags, terminal }: Invocation): Promise<boolean> {
  if (forbidden === undefined) return true;
  if (flags.yes || !terminal.canAsk)
    throw new Failure(`nothing was changed: ${forbidden}; pass --strict=false to go on regardless`);
  return terminal.confirm([`Warning: ${forbidden}.`, 'Go on regardless, as --strict=false would?']);
}

async function confirm({ plan, repairs }: Prepared, client: Client, { flags, terminal }: Invocation): Promise<boolean> {
  const marks = (change: MarkChange['change']): Generated[] =>
    plan.markChanges.filter((each) => each.change === change).map(({ object }) => object);
  const all = { restore: repairs, delete: toDelete(plan), mark: marks('mark'), unmark: marks('unmark') };
  const changes = Object.entries(all).filter(([, group]) => group.length > 0);
  if (changes.length === 0) return true;

  const namespaces = unique(changes.flatMap(([, group]) => namespacesOf(group)));
  const place = namespaces.length === 1 ? `namespace ${namespaces[0]}` : `${namespaces.length} namespaces`;
  const question = `${changes.map(([verb, group]) => `${verb} ${countByKind(group)}`).join(', and ')} in ${place}?`;
  const notes = flags['no-backup'] ? unrestorableNotes(all.delete, 'cannot be restored') : [];
  const lines = [...notes, question.charAt(0).toUpperCase() + question.slice(1)];
  return ask(terminal, client, lines, () => planLines(plan, layoutOf(plan, flags), terminal));
}

function hintsFor({ first, plan }: Prepared, result: SweepResult | undefined, { given, terminal }: Invocation): Hint[] {
  if (given.has('plan')) return [];
  const removed = withOutcome(plan, result, 'deleted', 'gone');
  const hints = describeHints(suggestFlags(plan, first, given.has('selector'), removed), first, given);
  // The first is the safest step that frees something. The document has them all.
  const [safest] = hints;
  if (safest) terminal.note(`Hint: ${safest.message}`, safest.command);
  return hints;
}
