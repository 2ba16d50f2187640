import { encryptionTo, type Encryption } from '../../backup/encryption.ts';
import { serverTime } from '../../backup/find.ts';
import { findRepairs, restoreObjects, type MissingAgain, type RestoreOutcome } from '../../backup/restore.ts';
import { removeExpiredFolders, removeExpiredSecrets } from '../../backup/retention.ts';
import { foreseeObstacles, RunBackup, type BackupSettings } from '../../backup/save.ts';
import { openStores, type SecretStores } from '../../backup/secret-store.ts';
import { recordEvents } from '../../cluster/api/events.ts';
import { serverName } from '../../cluster/config/target.ts';
import type { Client } from '../../cluster/http/client.ts';
import { explained } from '../../cluster/http/request-error.ts';
import { idOf, namespacesOf } from '../../model/names.ts';
import { NO_CHANGES, type SweepResult } from '../../model/outcome.ts';
import { toDelete, type MarkChange, type Plan } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { findBreakages, kindsRead, missingObjects, wasGenerated } from '../../plan/broken.ts';
import { suggestFlags } from '../../plan/hints.ts';
import { versionsToTouch } from '../../plan/loaded.ts';
import { makePlan, selectsNamespace } from '../../plan/plan.ts';
import { liveCluster } from '../../sweep/cluster.ts';
import type { Sweep } from '../../sweep/ports.ts';
import { runSweep, tryOnServer } from '../../sweep/sweep.ts';
import { unique } from '../../util/collections.ts';
import { Failure, messageOf } from '../../util/failure.ts';
import { count, someOf } from '../../util/text.ts';
import { readFirst, type FirstScan } from '../first-scan.ts';
import { backupSettingsOf, dryRunOf, namespacesFrom } from '../flags/settings.ts';
import { mayGoAhead, searchBackups, type Invocation, type Report } from '../invocation.ts';
import type { Document } from '../output/document.ts';
import { describeHints, type Hint } from '../output/hints.ts';
import type { Terminal } from '../output/terminal.ts';
import { describeForbidden } from '../output/unchecked.ts';
import { planWarnings } from '../output/warnings.ts';
import { readSavedPlan, settingsOf } from '../saved-plan.ts';
import { foreseenWarnings, repairItems, repairLines, showRepaired, unrepairedWarnings } from './backup.ts';
import { pushMetrics } from './metrics.ts';
import { countByKind, describeBriefly, pruneDocument, unrestorableNotes, withOutcome } from './outcomes.ts';
import { describeProgress, planLines, showHints, showPlan, showPreview, showResult } from './report.ts';

/** What a run knows before it changes anything. */
interface Prepared {
  first: FirstScan;
  plan: Plan;
  /** What an earlier run deleted, and a pod or a rollback needs now. */
  missingAgain: readonly MissingAgain[];
  backup: BackupSettings;
  encryption?: Encryption;
  settings: Document['settings'];
}

interface Done {
  /** For a server dry run, its answers. */
  result?: SweepResult;
  repaired?: ReadonlyMap<string, RestoreOutcome>;
}

/** Scan, plan, show, ask, repair, sweep, report. */
export async function prune(invocation: Invocation): Promise<Report> {
  const { flags, client, terminal } = invocation;
  const started = performance.now();
  const dryRun = dryRunOf(flags) !== 'none';
  const fail = (error: unknown): undefined => {
    terminal.fail(error);
    return undefined;
  };

  const run = await prepare(invocation).catch(fail);
  const { result, repaired } = (run && (await carryOut(run, invocation).catch(fail))) ?? {};
  if (invocation.signal.aborted) fail(invocation.signal.reason);
  const hints = run && !terminal.hasFailed ? hintsFor(run, dryRun ? undefined : result, invocation) : undefined;

  if (flags.pushgateway) {
    await pushMetrics(flags.pushgateway, {
      verdicts: run?.plan.verdicts ?? [],
      outcomes: dryRun ? undefined : result?.outcomes,
      dryRun,
      unchecked: terminal.uncheckedCount,
      seconds: (performance.now() - started) / 1000,
      succeeded: !terminal.hasFailed,
      namespaces: run?.first.scope.namespaces ?? namespacesFrom(flags, client?.target.namespace),
    }).catch(fail);
  }
  if (!run) return {};
  return {
    ...pruneDocument(run.plan, result, flags),
    repairs: repairItems(repairsOf(run), repaired, dryRun),
    settings: run.settings,
    hints,
    brief: describeBriefly(run.plan, result, repaired, dryRun),
    findings: flags['detailed-exitcode'] && toDelete(run.plan).length > 0,
  };
}

async function prepare(invocation: Invocation): Promise<Prepared> {
  const { args, flags, client, host, terminal } = invocation;
  const encryption = await encryptionTo(flags['backup-recipient']);
  const saved = flags.plan === undefined ? undefined : await readSavedPlan(flags.plan, args, host);
  if (client && saved?.server && saved.server !== serverName(client.target.server))
    terminal.warn(
      `the plan was made for ${saved.server}. Objects are matched by uid, so nothing is deleted if that is another cluster.`,
    );

  const read = await readFirst(invocation, { depth: saved ? 'everything' : 'as-needed', saved });
  const first = withoutTerminating(read, terminal);
  const plan = makePlan(first.snapshot, first.selection, first.policy);
  for (const warning of planWarnings(plan, first)) terminal.warn(warning);
  const backup = backupSettingsOf(args, host.platform, readsSecrets(first));
  const missingAgain = client ? await findMissingAgain(first, backup.dir, client, invocation) : [];
  const settings = saved?.settings ?? settingsOf(args, first.snapshot, first.policy.build);
  return { first, plan, missingAgain, backup, encryption, settings };
}

/** Nothing can be created in a terminating namespace, so nothing there could be backed up or put back. */
function withoutTerminating(first: FirstScan, terminal: Terminal): FirstScan {
  const { selection } = first;
  const terminating = [...first.namespaces]
    .filter(([name, { isTerminating }]) => isTerminating && selectsNamespace(selection, name))
    .map(([name]) => name);
  if (terminating.length > 0)
    terminal.note(`Passing over namespace ${someOf(terminating, 5)}, which is being deleted.`);
  return {
    ...first,
    selection: { ...selection, excludedNamespaces: [...selection.excludedNamespaces, ...terminating] },
  };
}

function readsSecrets({ snapshot }: FirstScan): boolean {
  const hasSeenOne = [...snapshot.generated.values()].some(({ kind }) => kind === 'Secret');
  return hasSeenOne || !snapshot.unchecked.some(({ source }) => source === 'secrets');
}

async function findMissingAgain(
  first: FirstScan,
  dir: string,
  client: Client,
  { flags, terminal, signal }: Invocation,
): Promise<MissingAgain[]> {
  const { snapshot, scope, selection, policy } = first;
  const covering = policy.all ? { ...selection, declared: undefined } : selection;
  const covered = new Set(missingObjects(snapshot, covering, scope.schemes).map(({ id }) => id));
  if (covered.size === 0) return [];
  const isGenerated = wasGenerated(snapshot, scope.schemes);
  const breakages = findBreakages(snapshot, (missing) => covered.has(idOf(missing)) && isGenerated(missing));
  if (breakages.length === 0) return [];

  const namespaces = readsSecrets(first) ? namespacesOf(breakages.map(({ missing }) => missing)) : [];
  const { runs } = await searchBackups({ dir, client, namespaces, signal }, terminal);
  const mayCreate = flags.plan === undefined && flags.settle !== 'none';
  return findRepairs(breakages, runs, { snapshot, selector: selection.selector, mayCreate });
}

function repairsOf({ missingAgain }: Prepared): MissingAgain['object'][] {
  return missingAgain.filter(({ obstacle }) => !obstacle).map(({ object }) => object);
}

async function carryOut(run: Prepared, invocation: Invocation): Promise<Done> {
  const { args, flags, client, terminal, signal } = invocation;
  const { first, plan } = run;
  showPlan(plan, invocation);
  terminal.summaryTable(repairLines(repairsOf(run)));
  for (const warning of unrepairedWarnings(run.missingAgain, args)) terminal.warn(warning);
  checkCap(plan, flags['max-delete']);
  const isAtRisk = toDelete(plan).length > 0 || plan.markChanges.some(({ change }) => change === 'mark');
  const forbidden = isAtRisk ? describeForbidden(first.snapshot, first.scope) : undefined;

  let opening: Promise<SecretStores> | undefined;
  const storesIn = (connected: Client) => (): Promise<SecretStores> =>
    (opening ??= openStores(connected, first.selection.namespaces, signal));

  if (!client || dryRunOf(flags) !== 'none') {
    const result =
      client && dryRunOf(flags) === 'server'
        ? await tryOnServer(run.plan, sweepFor(run, client, invocation))
        : undefined;
    if (client) await warnOfObstacles(run, client, storesIn(client), invocation);
    showPreview(run, result, invocation);
    if (forbidden) terminal.warn(`${forbidden}. A real run would stop, unless you pass --strict=false.`);
    return { result };
  }
  if (!(await acceptsRisk(forbidden, invocation)) || !(await confirm(run, client, invocation))) {
    terminal.summary('Nothing was deleted.');
    return {};
  }

  const repaired = await restoreObjects(repairsOf(run), client, { signal });
  showRepaired(repairsOf(run), repaired, args, terminal);
  await removeExpiredBackups(run, client, storesIn(client), invocation);
  const result = await sweep(run, client, storesIn(client), invocation);
  showResult(run, result, invocation);
  // The changes are done, so an Event that fails is only a warning.
  const refusals = flags.events ? await recordEvents(plan, result, first.policy, client) : new Map<string, string>();
  const [cause] = refusals.values();
  if (cause !== undefined)
    terminal.warn(
      `cannot record Events in namespace ${someOf([...refusals.keys()].sort(), 3)}: ${cause}. That needs permission to create events.`,
    );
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

async function confirm(run: Prepared, client: Client, invocation: Invocation): Promise<boolean> {
  const { plan } = run;
  const marks = (change: MarkChange['change']): Generated[] =>
    plan.markChanges.filter((each) => each.change === change).map(({ object }) => object);
  const all = { restore: repairsOf(run), delete: toDelete(plan), mark: marks('mark'), unmark: marks('unmark') };
  const changes = Object.entries(all).filter(([, group]) => group.length > 0);
  if (changes.length === 0) return true;

  const namespaces = unique(changes.flatMap(([, group]) => namespacesOf(group)));
  const place = namespaces.length === 1 ? `namespace ${namespaces[0]}` : `${namespaces.length} namespaces`;
  const question = `${changes.map(([verb, group]) => `${verb} ${countByKind(group)}`).join(', and ')} in ${place}?`;
  return mayGoAhead(invocation, client, {
    question: question.charAt(0).toUpperCase() + question.slice(1),
    notes: unrestorableNotes(all.delete, invocation.flags),
    plan: () => planLines(plan, invocation),
  });
}

type Stores = () => Promise<SecretStores>;

async function warnOfObstacles(
  run: Prepared,
  client: Client,
  stores: Stores,
  { terminal, signal }: Invocation,
): Promise<void> {
  try {
    const obstacles = await foreseeObstacles(toDelete(run.plan), run.backup, { client, stores }, signal);
    for (const warning of foreseenWarnings(obstacles)) terminal.warn(warning);
  } catch (error) {
    signal.throwIfAborted();
    terminal.warn(`cannot tell whether the backup could be written: ${messageOf(error)}.`);
  }
}

/** Before the new backup is written, which may need the room. A failure here is only a warning. */
async function removeExpiredBackups(
  { first, backup }: Prepared,
  client: Client,
  stores: Stores,
  { terminal, signal }: Invocation,
): Promise<void> {
  const { snapshot, selection } = first;
  const retention = { settings: backup, client, now: serverTime(client), signal };
  const warn = (error: unknown): void => {
    if (!signal.aborted) terminal.warn(messageOf(explained(error, 'cannot look for old backups', 'try again')));
  };
  await removeExpiredFolders(retention).catch(warn);
  if (!readsSecrets(first)) return;

  const kinds = kindsRead(snapshot, { ...selection, kinds: ['ConfigMap', 'Secret'] });
  const missing = findBreakages(snapshot, ({ kind }) => kinds.includes(kind)).map((each) => each.missing);
  const removeFrom = ({ all }: SecretStores): Promise<void> => {
    const own = all.filter(({ namespace }) => selectsNamespace(selection, namespace));
    return removeExpiredSecrets(own, { present: snapshot.present, missing }, retention);
  };
  await stores().then(removeFrom).catch(warn);
}

function sweepFor({ first, plan }: Prepared, client: Client, { flags, pace, terminal, signal }: Invocation): Sweep {
  return {
    ...pace,
    cluster: liveCluster(client, first, plan),
    policy: first.policy,
    touches: versionsToTouch(plan, first.snapshot),
    settle: flags.settle,
    signal,
    onProgress: (progress) => terminal.progress(describeProgress(progress)),
  };
}

async function sweep(run: Prepared, client: Client, stores: Stores, invocation: Invocation): Promise<SweepResult> {
  const { pace, terminal, signal } = invocation;
  const { plan, encryption } = run;
  const context = {
    client,
    clock: pace.clock,
    now: serverTime(client),
    encryption,
    stores,
    namespaces: namespacesOf(toDelete(plan)),
  };
  const backup = run.backup.stores === 'none' ? undefined : new RunBackup(run.backup, context);
  const onStop = (): void => terminal.note('Stopping. Objects that are needed again are put back first.');
  signal.addEventListener('abort', onStop);
  return runSweep(plan, { ...sweepFor(run, client, invocation), backup }).finally(() =>
    signal.removeEventListener('abort', onStop),
  );
}

function hintsFor(
  { first, plan }: Prepared,
  result: SweepResult | undefined,
  { args, flags, terminal }: Invocation,
): Hint[] {
  if (flags.plan !== undefined) return [];
  const removed = withOutcome(plan, result ?? NO_CHANGES, 'deleted', 'gone');
  const hints = describeHints(suggestFlags(plan, first, args.given.has('selector'), removed), first, args);
  // The first is the safest step that frees something. The document has them all.
  showHints(hints.slice(0, 1), terminal);
  return hints;
}
