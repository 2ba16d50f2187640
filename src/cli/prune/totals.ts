// A run's figures: in its summary, its termination message and its document.
import type { Restored } from '../../backup/restore.ts';
import { configNameOf, type ConfigName } from '../../model/names.ts';
import { OUTCOME_CODES, type Outcome, type SweepResult } from '../../model/outcome.ts';
import { toDelete, type Plan } from '../../model/plan.ts';
import type { Generated } from '../../model/snapshot.ts';
import { KEEP_CODES } from '../../plan/rules.ts';
import { groupBy, sum } from '../../util/collections.ts';
import { count, formatBytes } from '../../util/text.ts';
import type { Report } from '../invocation.ts';
import { verdictItem } from '../output/document.ts';
import { describeOutcome } from '../output/outcomes.ts';
import { WORDING } from '../output/reasons.ts';

export function withOutcome(
  { verdicts }: Plan,
  result: SweepResult | undefined,
  ...codes: Outcome['code'][]
): Generated[] {
  const objects = verdicts.map(({ object }) => object);
  return objects.filter(({ id }) => codes.some((code) => code === result?.outcomes.get(id)?.code));
}

export function bytesOf(objects: readonly Generated[]): number {
  return sum(objects.map(({ bytes }) => bytes));
}

/** As in `Would delete 1 of 3 objects (4.1 KiB); keeping 1 in use, 1 for rollback.` */
export function describeTotals(verb: string, going: Generated[], { verdicts }: Plan, others: string[]): string {
  const kept = verdicts.filter(({ action }) => action === 'keep').map(({ reasons }) => reasons[0].code);
  const tallies = tally(kept, KEEP_CODES).map(([code, amount]) => `${amount} ${WORDING[code].tally}`);
  const size = going.length > 0 ? ` (${formatBytes(bytesOf(going))})` : '';
  const opening = `${verb} ${going.length} of ${count(verdicts.length, 'object')}${size}`;
  const keeping = tallies.length > 0 && `keeping ${tallies.join(', ')}`;
  return `${[opening, others.join(', '), keeping].filter(Boolean).join('; ')}.`;
}

/** How often each code occurs, in the order of `all`. */
function tally<Code>(codes: readonly unknown[], all: readonly Code[]): [Code, number][] {
  const groups = groupBy(codes, (code) => code);
  return all.filter((code) => groups.has(code)).map((code) => [code, groups.get(code)?.length ?? 0]);
}

const OUTCOME_TALLIES: Partial<Record<Outcome['code'], string>> = { gone: 'already gone', restored: 'put back' };

/** The outcomes other than `deleted`, each in words and with its number. */
function otherOutcomes(result: SweepResult | undefined): [string, number][] {
  const codes = [...(result?.outcomes.values() ?? [])].map(({ code }) => code).filter((code) => code !== 'deleted');
  return tally(codes, OUTCOME_CODES).map(([code, amount]) => [OUTCOME_TALLIES[code] ?? code, amount]);
}

export function describeSweep(plan: Plan, result: SweepResult): string {
  const others = otherOutcomes(result).map(([what, amount]) => `${amount} ${what}`);
  return describeTotals('Deleted', withOutcome(plan, result, 'deleted'), plan, others);
}

/** As in `deleted 103, marked 12`. */
export function describeBriefly(result?: SweepResult, repaired?: Restored): string {
  const deleted = [...(result?.outcomes.values() ?? [])].filter(({ code }) => code === 'deleted').length;
  const repairs = [...(repaired?.values() ?? [])].filter(({ code }) => code === 'restored').length;
  const others = otherOutcomes(result).map(([what, amount]) => `${what} ${amount}`);
  return [`deleted ${deleted}`, ...others, ...(repairs > 0 ? [`repaired ${repairs}`] : [])].join(', ');
}

export function unrestorableNotes({ length }: readonly Generated[], cannotBeRestored: string): string[] {
  return length === 0 ? [] : [`${count(length, 'object')} ${cannotBeRestored}, because of --no-backup.`];
}

/** `result` has the answers of a server dry run too. It is absent for a run that did not get as far as the sweep. */
export function pruneDocument(
  plan: Plan,
  result: SweepResult | undefined,
  isReal: boolean,
  hasBackup: boolean,
): Report {
  const planned = toDelete(plan);
  const deleted = withOutcome(plan, result, 'deleted');
  const lostForGood = result?.losses.filter(({ backedUp }) => !backedUp) ?? [];
  return {
    items: itemsOf(plan, result, isReal),
    summary: {
      keep: plan.verdicts.length - planned.length,
      delete: planned.length,
      deleteBytes: bytesOf(planned),
      unrestorable: hasBackup ? lostForGood.length : (isReal ? deleted : planned).length,
      ...(isReal && { deleted: deleted.length, freedBytes: bytesOf(deleted) }),
    },
    backup: result?.backup && { run: result.backup.run, folder: result.backup.folder },
  };
}

function* itemsOf(plan: Plan, result: SweepResult | undefined, isReal: boolean): Generator<object> {
  const marking = new Set(plan.markChanges.map(({ object }) => object));
  // A dry run has no outcomes, but says what the server refused.
  const fieldsOf = (outcome: Outcome | undefined, object: ConfigName): object => ({
    outcome: isReal ? outcome?.code : undefined,
    message: outcome && describeOutcome(outcome, object),
  });
  for (const verdict of plan.verdicts) {
    const { object, action } = verdict;
    const wasToChange = isReal && (action === 'delete' || marking.has(object));
    const outcome = result?.outcomes.get(object.id) ?? (wasToChange ? { code: 'skipped', why: 'stopped' } : undefined);
    yield { ...verdictItem(verdict), ...fieldsOf(outcome, object) };
  }
  // What a saved plan deletes, and is now gone or another object, has no verdict.
  for (const [id, outcome] of plan.dropped) {
    const object = configNameOf(id);
    if (!('reason' in outcome)) yield { ...object, action: 'keep', reasons: [], ...fieldsOf(outcome, object) };
  }
}
