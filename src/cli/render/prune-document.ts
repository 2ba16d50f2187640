import { configNameOf } from '../../model/names.ts';
import { NO_CHANGES, type Outcome, type SweepResult } from '../../model/outcome.ts';
import { toDelete, type Plan, type Verdict } from '../../model/plan.ts';
import { dryRunOf } from '../flags/options.ts';
import type { Flags } from '../flags/table.ts';
import type { Document } from './document.ts';
import { verdictItem } from './items.ts';
import { describeOutcome, withOutcome } from './outcomes.ts';
import { bytesOf } from './totals.ts';

/** `result` has the answers of a server dry run too. It is absent for any other preview, and for a run that did not get as far as the sweep. */
export function pruneDocument(
  plan: Plan,
  result: SweepResult | undefined,
  flags: Flags,
): Pick<Document, 'items' | 'summary' | 'backup'> {
  const isReal = dryRunOf(flags) === 'none';
  const marking = new Set(plan.markChanges.map(({ object }) => object));
  const outcomeOf = ({ object, action }: Verdict): Outcome | undefined =>
    result?.outcomes.get(object.id) ??
    (isReal && (action === 'delete' || marking.has(object)) ? { code: 'skipped', why: 'stopped' } : undefined);
  const planned = toDelete(plan);
  const deleted = withOutcome(plan, result ?? NO_CHANGES, 'deleted');
  const lostForGood = result?.losses.filter(({ backedUp }) => !backedUp) ?? [];
  return {
    items: itemsOf(plan, outcomeOf, isReal),
    summary: {
      keep: plan.verdicts.length - planned.length,
      delete: planned.length,
      deleteBytes: bytesOf(planned),
      unrestorable: flags['no-backup'] ? (isReal ? deleted : planned).length : lostForGood.length,
      ...(isReal && {
        deleted: deleted.length,
        freedBytes: bytesOf(deleted),
      }),
    },
    backup: result?.backup && { run: result.backup.run, folder: result.backup.folder },
  };
}

/** What a saved plan deletes, and is now gone or another object, has no verdict. */
function* itemsOf(
  { verdicts, dropped }: Plan,
  outcomeOf: (verdict: Verdict) => Outcome | undefined,
  isReal: boolean,
): Generator<object> {
  for (const verdict of verdicts) {
    const item = verdictItem(verdict, outcomeOf(verdict));
    // A dry run has no outcomes, but says what the server refused.
    yield isReal ? item : { ...item, outcome: undefined };
  }
  for (const [id, outcome] of dropped) {
    if ('reason' in outcome) continue;
    const object = configNameOf(id);
    const message = describeOutcome(outcome, object);
    yield { ...object, action: 'keep', reasons: [], outcome: isReal ? outcome.code : undefined, message };
  }
}
