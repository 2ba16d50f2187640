import { encryptionTo, type Encrypt } from '../backup/encryption.ts';
import { removeRunsBefore } from '../backup/folder.ts';
import { restoreCommand } from '../cli/command-line.ts';
import { pushMetrics } from '../output/metrics.ts';
import { countByKind } from '../output/plan-table.ts';
import type { Generated } from '../plan/generated.ts';
import { makePlan } from '../plan/plan.ts';
import { kindAndName } from '../references/model.ts';
import type { Inventory } from '../scan/inventory.ts';
import { deleteAll } from '../sweep/delete.ts';
import type { Ledger } from '../sweep/ledger.ts';
import { sweep } from '../sweep/sweep.ts';
import { unique } from '../util/collections.ts';
import { Failure, messageOf } from '../util/failure.ts';
import { count } from '../util/units.ts';
import { PruneReport } from './prune-report.ts';
import type { Session } from './session.ts';

/** Plan, show, ask, delete. */
export async function prune(session: Session): Promise<boolean> {
  const { options, terminal, signal } = session;
  const started = performance.now();
  let report: PruneReport | undefined;
  try {
    const encrypt = await encryptionTo(options.backup.recipients);
    const inventory = await session.scan();
    report = new PruneReport(session, inventory, makePlan(inventory, options.policy));
    report.showPlan();
    checkCap(report.doomed, options.maxDelete);

    if (options.dryRun === 'none') await deleteOnceAgreed(session, report, inventory, encrypt);
    else await preview(session, report);
    signal.throwIfAborted();
    if (terminal.errors.length === 0) report.showHints();
  } catch (error) {
    terminal.fail(error);
  }
  report?.fillDocument();

  if (options.pushgateway) {
    await pushMetrics(options.pushgateway, {
      verdicts: report?.verdicts ?? [],
      ledger: report?.ledger,
      dryRun: options.dryRun !== 'none',
      unchecked: session.unchecked.length,
      seconds: (performance.now() - started) / 1000,
      succeeded: terminal.errors.length === 0,
      namespace: session.scope.namespace,
    });
  }
  return options.detailedExitCode && report !== undefined && report.doomed.length > 0;
}

function checkCap(doomed: readonly Generated[], maxDelete = Infinity): void {
  if (doomed.length <= maxDelete) return;
  throw new Failure(
    `the plan has ${count(doomed.length, 'object')} to delete, over --max-delete ${maxDelete}, so nothing was deleted; review it, then raise the cap or narrow the run`,
  );
}

async function preview(session: Session, report: PruneReport): Promise<void> {
  const { doomed, ledger } = report;
  if (session.options.dryRun === 'server')
    await deleteAll(doomed, { client: session.client, ledger, dryRun: true, signal: session.signal });
  report.showPreview();
  failOnFailedDeletes(doomed, ledger, 'the server would not delete');
}

async function deleteOnceAgreed(
  session: Session,
  report: PruneReport,
  inventory: Inventory,
  encrypt: Encrypt | undefined,
): Promise<void> {
  const { options, terminal, signal } = session;
  const { doomed, ledger } = report;
  let backup: { name: string; folder: string } | undefined;
  if (doomed.length > 0) {
    const namespaces = unique(doomed.map(({ namespace }) => namespace));
    const what = `${countByKind(doomed)} in ${namespaces.length === 1 ? `namespace ${namespaces[0]}` : `${namespaces.length} namespaces`}`;
    if (!(await session.mayGoAhead('Delete', what, report.lossNotes(doomed), () => report.planLines()))) {
      return terminal.summary('Nothing was deleted.');
    }
    const onStop = (): void =>
      terminal.note('Stopping: no more deletes start. What is needed again is put back first.');
    signal.addEventListener('abort', onStop);
    const backupDir = options.backup.enabled ? options.backup.dir : undefined;
    const { policy, settle } = options;
    backup = await sweep(doomed, {
      scanner: session.scanner,
      inventory,
      policy,
      ledger,
      settle,
      backupDir,
      encrypt,
      signal,
      onProgress: terminal.progress,
      restoreCommand: (run, object) => restoreCommand(options.args, run, object),
    });
    signal.removeEventListener('abort', onStop);
  }
  report.showOutcome(backup);
  for (const warning of ledger.warnings) terminal.warn(warning);
  for (const error of [...ledger.errors, ...ledger.losses.values()]) terminal.fail(error);

  try {
    if (options.backup.enabled)
      removeRunsBefore(options.backup.dir, Date.now() - options.backup.retention, backup?.name);
  } catch (error) {
    if (ledger.errors.length === 0) terminal.warn(messageOf(error));
  }
  failOnFailedDeletes(doomed, ledger, 'could not delete, or is not sure of,');
}

function failOnFailedDeletes(doomed: readonly Generated[], ledger: Ledger, verb: string): void {
  const failed = doomed.filter((object) => ['failed', 'unknown'].includes(ledger.resultOf(object).outcome));
  const [first] = failed;
  if (!first) return;
  const others = failed.length > 1 ? ` and ${failed.length - 1} more` : '';
  throw new Failure(
    `${verb} ${kindAndName(first)}${others}: ${ledger.resultOf(first).message}; mend that, and run again`,
  );
}
