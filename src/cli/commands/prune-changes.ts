import type { Encrypt } from '../../backup/encryption.ts';
import { NO_CHANGES, type Outcome, type SweepResult } from '../../model/outcome.ts';
import { toDelete, type Plan } from '../../model/plan.ts';
import { BATCH_SIZE, type Cluster, type SweepProgress } from '../../sweep/ports.ts';
import { runSweep } from '../../sweep/sweep.ts';
import { unique } from '../../util/collections.ts';
import { messageOf } from '../../util/failure.ts';
import { formatDuration } from '../../util/units.ts';
import { sideBySide } from '../../util/waiting.ts';
import { withOutcome } from '../render/outcomes.ts';
import { withoutBackup } from '../render/totals.ts';
import type { Invocation } from './invocation.ts';
import type { Connection } from './ports.ts';
import type { FirstScan } from './read.ts';

/** Hands the sweep its cluster, backup and clock. */
export async function sweepCluster(
  plan: Plan,
  first: FirstScan,
  encrypt: Encrypt | undefined,
  connection: Connection,
  { flags, terminal, signal }: Pick<Invocation, 'flags' | 'terminal' | 'signal'>,
): Promise<SweepResult> {
  const onStop = (): void => terminal.note('Stopping. Objects that are needed again are put back first.');
  signal.addEventListener('abort', onStop);
  return runSweep(plan, {
    cluster: connection.clusterFor(first, plan),
    backup: connection.newBackup(encrypt, first),
    clock: connection.clock,
    policy: first.policy,
    settle: flags.settle,
    batchSize: BATCH_SIZE,
    signal,
    onProgress: (progress) => terminal.progress(describeProgress(progress)),
  }).finally(() => signal.removeEventListener('abort', onStop));
}

function describeProgress(progress: SweepProgress): string {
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

/** `--dry-run=server`: the server checks each delete, and carries none out. */
export async function tryOnServer(plan: Plan, cluster: Cluster, signal: AbortSignal): Promise<SweepResult> {
  const outcomes = new Map<string, Outcome>(plan.dropped);
  await sideBySide(toDelete(plan), async (object) => {
    outcomes.set(object.id, await cluster.delete(object, { dryRun: true, signal }));
  });
  return { ...NO_CHANGES, outcomes };
}

/** One Event for each family that lost members. The deletes are done, so a failure here is only a warning. */
export async function recordEvents(
  plan: Plan,
  result: SweepResult,
  connection: Connection,
  { flags, terminal }: Pick<Invocation, 'flags' | 'terminal'>,
): Promise<void> {
  const deleted = new Set(withOutcome(plan, result, 'deleted'));
  const families = unique(plan.verdicts.filter(({ object }) => deleted.has(object)).map(({ family }) => family));
  await sideBySide(families, async ({ members }) => {
    const lost = members.filter((object) => deleted.has(object));
    const subject = members.find((object) => !deleted.has(object)) ?? members[0];
    const run = withoutBackup(lost, flags).length === 0 ? result.backup?.run : undefined;
    if (subject)
      await connection.recordPruned({ subject, deleted: lost, run, isInCluster: flags['backup-in-cluster'] });
  }).catch((error: unknown) =>
    terminal.warn(`cannot record the Events of --events: ${messageOf(error)}. That needs permission to create events.`),
  );
}
