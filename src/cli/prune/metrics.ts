import type { Namespaces } from '../../model/names.ts';
import { OUTCOME_CODES, type SweepResult } from '../../model/outcome.ts';
import { DELETE_CODES, type Verdict } from '../../model/plan.ts';
import { KEEP_CODES } from '../../plan/rules.ts';
import { unique } from '../../util/collections.ts';
import { codeOf, Failure, messageOf } from '../../util/failure.ts';

interface RunFigures {
  verdicts: readonly Verdict[];
  outcomes?: SweepResult['outcomes'];
  dryRun: boolean;
  unchecked: number;
  seconds: number;
  succeeded: boolean;
  namespaces: Namespaces;
}

const DEADLINE = 10_000;

/** POST replaces only the metrics that it sends, so a failed run leaves the time of the last success. */
export async function pushMetrics(gateway: URL, figures: RunFigures): Promise<void> {
  const url = new URL(gateway.origin + gateway.pathname.replace(/\/+$/, ''));
  if (!url.pathname.includes('/metrics/job')) {
    url.pathname = `${url.pathname.replace(/\/$/, '')}/metrics/job/cfg-gc/scope/${figures.namespaces !== 'all' && figures.namespaces.length === 1 ? figures.namespaces[0] : '_all'}`;
  }
  const body = await exposition(figures);
  let cause: string;
  try {
    const login = Buffer.from(decodeURIComponent(`${gateway.username}:${gateway.password}`)).toString('base64');
    const headers = {
      'Content-Type': 'text/plain; version=0.0.4',
      ...(gateway.username && { Authorization: `Basic ${login}` }),
    };
    const answer = await fetch(url, {
      method: 'POST',
      headers,
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(DEADLINE),
    });
    await answer.body?.cancel();
    if (answer.ok) return;
    cause = `it answered ${answer.status}`;
  } catch (error) {
    cause = codeOf(error instanceof Error ? error.cause : undefined) ?? codeOf(error) ?? messageOf(error);
  }
  throw new Failure(`cannot send metrics to ${gateway.origin} (${cause}); check --pushgateway`);
}

async function exposition(figures: RunFigures): Promise<string> {
  const { verdicts, outcomes, dryRun, unchecked, seconds, succeeded, namespaces } = figures;
  const { Gauge, Registry } = (await import('prom-client')).default;
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): InstanceType<typeof Gauge<string>> =>
    new Gauge({ name: `cfg_gc_${name}`, help, labelNames, registers: [registry] });

  // Zeros are sent too, or the last run's series would stay.
  const objects = gauge('objects', 'Candidates in the last run, by action and first reason.', 'action', 'reason');
  for (const reason of KEEP_CODES) objects.set({ action: 'keep', reason }, 0);
  for (const reason of DELETE_CODES) objects.set({ action: 'delete', reason }, 0);
  const byNamespace = gauge(
    'namespace_objects',
    'Candidates in the last run, by namespace and action.',
    'namespace',
    'action',
  );
  const seen = unique([...(namespaces === 'all' ? [] : namespaces), ...verdicts.map(({ object }) => object.namespace)]);
  // A gauge without any series would replace nothing.
  const stuck = gauge('namespace_unfinished', 'Changes that the last run planned and did not make.', 'namespace');
  for (const namespace of seen.length > 0 ? seen : ['']) {
    stuck.set({ namespace }, 0);
    for (const action of ['keep', 'delete']) byNamespace.set({ namespace, action }, 0);
  }
  const byOutcome = gauge('outcomes', 'What became of the objects that the last run was to delete.', 'outcome');
  for (const outcome of OUTCOME_CODES) byOutcome.set({ outcome }, 0);
  const freed = gauge('freed_bytes', 'Bytes of data that the last run deleted.');

  for (const { object, action, reasons } of verdicts) {
    objects.inc({ action, reason: reasons[0].code });
    byNamespace.inc({ namespace: object.namespace, action });
    const outcome = outcomes?.get(object.id)?.code ?? (!dryRun && action === 'delete' && 'skipped');
    if (outcome) byOutcome.inc({ outcome });
    if (outcome && ['skipped', 'failed', 'unknown'].includes(outcome)) stuck.inc({ namespace: object.namespace });
    if (outcome === 'deleted') freed.inc(object.bytes);
  }
  gauge('unchecked_sources', 'Sources that the last run did not read.').set(unchecked);
  gauge('duration_seconds', 'How long the last run took.').set(seconds);
  gauge('dry_run', '1 if the last run was a dry run.').set(dryRun ? 1 : 0);
  gauge('success', '1 if the last run succeeded.').set(succeeded ? 1 : 0);
  if (succeeded) gauge('last_success_timestamp_seconds', 'When a run last succeeded.').setToCurrentTime();
  return registry.metrics();
}
