// The preview and the result of `restore`.
import type { Availability } from '../../backup/contents.ts';
import type { Run } from '../../backup/reader.ts';
import type { Restorable, RestoreOutcome } from '../../backup/restore.ts';
import type { Target } from '../../cluster/config/target.ts';
import { KEEP_KEY } from '../../model/metadata-keys.ts';
import { idOf, kindAndName, type ConfigName } from '../../model/names.ts';
import { unique } from '../../util/collections.ts';
import { toYaml } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { plainLines, someOf } from '../../util/text.ts';
import { count } from '../../util/units.ts';
import { dryRunOf } from '../flags/options.ts';
import type { Flags } from '../flags/table.ts';
import type { Document } from './document.ts';
import { ownershipWarning } from './outcomes.ts';
import { objectColumns, tableLines } from './table.ts';
import { Terminal } from './terminal.ts';
import { countByKind, describeCluster } from './totals.ts';

export interface RestoreItem extends ConfigName {
  run: string;
  availability: Availability;
  outcome?: RestoreOutcome['code'] | 'skipped';
  message?: string;
}

const AVAILABILITY: Record<Availability, string> = {
  ready: 'ready to restore',
  encrypted: 'encrypted; pass --identity with the age key file',
  'wrong-key': 'encrypted to another key than those in --identity',
  'not-saved': 'not saved, because a folder holds Secrets only with --backup-recipient',
  damaged: 'missing or damaged in the backup',
  refused: 'of a type that cfg-gc never deletes, so the backup may be forged',
};

export function restoreDocument(
  runs: readonly Run[],
  objects: readonly Restorable[],
  outcomes: ReadonlyMap<string, RestoreOutcome>,
  isRealRun: boolean,
): Pick<Document, 'backup'> & { items: RestoreItem[] } {
  const items = objects.map(({ run, ...object }): RestoreItem => {
    const outcome = outcomes.get(idOf(object));
    return {
      ...object,
      run: run.name,
      outcome: outcome?.code ?? (isRealRun ? 'skipped' : undefined),
      message: outcome?.code === 'failed' ? outcome.error : undefined,
    };
  });
  const [only] = unique(runs.map(({ name }) => name)).length === 1 ? runs : [];
  return { items, backup: only && { run: only.name, folder: only.folder } };
}

/** YAML in which a terminal finds nothing to act on. Only between double quotes does an escape keep its meaning. */
export function manifestText(manifest: JsonObject): string {
  const text = toYaml(manifest);
  const exact = plainLines(text) === text ? text : toYaml(manifest, { forceQuotes: true });
  return plainLines(exact).slice(0, -1);
}

export function restoreTable(objects: readonly Restorable[], headers: boolean, screenWidth?: number): string[] {
  return tableLines<Restorable>(
    [
      ...objectColumns<Restorable>((object) => object, true),
      runsOf(objects).length > 1 && { header: 'RUN', text: ({ run }) => run.name },
      { header: 'STATUS', text: ({ availability }) => AVAILABILITY[availability] },
    ],
    objects,
    headers,
    screenWidth,
  );
}

export function restoreQuestion(ready: readonly Restorable[]): string {
  return `Restore ${countByKind(ready)}${fromRuns(ready)}?`;
}

interface Restored {
  objects: readonly Restorable[];
  outcomes: ReadonlyMap<string, RestoreOutcome>;
  /** The user asked for these objects by name. */
  wereNamed: boolean;
}

export function showRestored(result: Restored, target: Target, flags: Flags, terminal: Terminal): void {
  const { objects, outcomes } = result;
  const having = (code: RestoreOutcome['code']): number =>
    [...outcomes.values()].filter((outcome) => outcome.code === code).length;
  const dryRun = dryRunOf(flags) !== 'none';
  const restored =
    dryRunOf(flags) === 'client'
      ? objects.filter(({ availability }) => availability === 'ready').length
      : having('restored');
  const existing =
    having('exists') > 0
      ? `; ${count(having('exists'), 'already exists and was', 'already exist and were')} not changed`
      : '';
  for (const object of objects) {
    const outcome = outcomes.get(idOf(object));
    if (outcome?.code === 'restored' && outcome.ownershipError)
      terminal.warn(ownershipWarning(object, outcome.ownershipError));
  }
  terminal.gap();
  terminal.summary(describeCluster(target));
  terminal.summary(
    `${dryRun ? 'Would restore' : 'Restored'} ${restored} of ${count(objects.length, 'object')}${fromRuns(objects)}${existing}.${dryRun ? ' Dry run: nothing was changed.' : ''}`,
  );
  if (!dryRun && restored > 0 && !flags.pin)
    terminal.note(
      `Hint: a later run deletes a restored object again if nothing refers to it. To keep it, annotate it with ${KEEP_KEY}=true.`,
    );
  showFailures(result, terminal);
}

function showFailures({ objects, outcomes, wereNamed }: Restored, terminal: Terminal): void {
  const unavailable = objects.filter(({ availability }) => availability !== 'ready');
  // The run said that it could not save these, so they are a failure only when asked for, or when there is nothing else.
  const isExpected = !wereNamed && unavailable.length < objects.length;
  const lost = unavailable.filter(({ availability }) => availability !== 'not-saved' || !isExpected);
  const notSaved = unavailable.length - lost.length;
  if (notSaved > 0) terminal.warn(`${count(notSaved, 'Secret was', 'Secrets were')} ${AVAILABILITY['not-saved']}.`);

  const failed = [...objects.filter((object) => outcomes.get(idOf(object))?.code === 'failed'), ...lost];
  const [first] = failed;
  if (!first) return;
  const outcome = outcomes.get(idOf(first));
  const cause =
    outcome?.code === 'failed'
      ? `${outcome.error}; fix that, and try again`
      : `it is ${AVAILABILITY[first.availability]}`;
  terminal.fail(new Failure(`cannot restore ${someOf(failed.map(kindAndName), 1)}: ${cause}`));
}

function runsOf(objects: readonly Restorable[]): string[] {
  return unique(objects.map(({ run }) => run.name));
}

function fromRuns(objects: readonly Restorable[]): string {
  const runs = runsOf(objects);
  return runs.length === 0 ? '' : runs.length === 1 ? ` from run ${runs[0]}` : ` from ${runs.length} runs`;
}
