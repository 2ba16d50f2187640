// The preview and the result of `restore`.
import { isReady, type Availability, type DeletedObject, type Run } from '../../backup/reader.ts';
import type { Restored } from '../../backup/restore.ts';
import type { Target } from '../../cluster/config/target.ts';
import { KEEP_KEY } from '../../model/metadata.ts';
import { idOf, namesOf } from '../../model/names.ts';
import { unique } from '../../util/collections.ts';
import { toYaml } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { count, plainLines } from '../../util/text.ts';
import type { Report } from '../invocation.ts';
import { countByKind, describeCluster, ownershipWarnings } from '../output/outcomes.ts';
import { objectColumns } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';

const AVAILABILITY: Record<Availability, string> = {
  ready: 'ready to restore',
  encrypted: 'encrypted; pass --identity with the age key file',
  'wrong-key': 'encrypted to another key than those in --identity',
  'not-saved': 'not saved in the folder, which holds Secrets only with --backup-recipient',
  damaged: 'missing or damaged in the backup',
  refused: 'of a type that cfg-gc never deletes, so the backup may be forged',
};

export function restoreDocument(runs: Run[], objects: DeletedObject[], outcomes?: Restored, isReal = false): Report {
  const items = objects.map(({ run, ...object }) => {
    const outcome = outcomes?.get(idOf(object));
    const message = outcome?.code === 'failed' ? outcome.error : undefined;
    return { ...object, run: run.name, outcome: outcome?.code ?? (isReal ? 'skipped' : undefined), message };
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

/** With `outcomes`, it shows what happened or, in a dry run, what the server would not create. */
export function restoreTable(
  objects: readonly DeletedObject[],
  outcomes: Restored | undefined,
  terminal: Terminal,
  isDryRun = false,
): string[] {
  const statusOf = (object: DeletedObject): string => {
    if (!outcomes || object.availability !== 'ready') return AVAILABILITY[object.availability];
    const outcome = outcomes.get(idOf(object));
    if (outcome?.code === 'failed') return `failed: ${outcome.error}`;
    if (outcome?.code === 'exists') return 'already exists';
    return isDryRun ? AVAILABILITY.ready : (outcome?.code ?? 'skipped');
  };
  return terminal.table(objects, [
    ...objectColumns(true),
    runsOf(objects).length > 1 && { header: 'RUN', text: ({ run }) => run.name },
    { header: 'STATUS', text: statusOf },
  ]);
}

export function restoreQuestion(ready: readonly DeletedObject[]): string {
  return `Restore ${countByKind(ready)}${fromRuns(ready)}?`;
}

interface Result {
  objects: readonly DeletedObject[];
  outcomes: Restored;
  /** The user asked for these objects by name. */
  wereNamed: boolean;
  pins: (object: DeletedObject) => boolean;
  dryRun: 'client' | 'server' | 'none';
}

export function showRestored(result: Result, target: Target, terminal: Terminal): void {
  const { objects, outcomes, dryRun } = result;
  const having = (code: string): DeletedObject[] => objects.filter((each) => outcomes.get(idOf(each))?.code === code);
  const restored = dryRun === 'client' ? objects.filter(isReady) : having('restored');
  const { length: existing } = having('exists');
  const unchanged = `; ${count(existing, 'already exists and was', 'already exist and were')} not changed`;
  const totals = `${restored.length} of ${count(objects.length, 'object')}${fromRuns(objects)}${existing ? unchanged : ''}`;
  ownershipWarnings(outcomes).forEach(terminal.warn);
  terminal.gap();
  terminal.summary(describeCluster(target));
  terminal.summary(
    dryRun === 'none' ? `Restored ${totals}.` : `Would restore ${totals}. Dry run: nothing was changed.`,
  );

  const created = dryRun === 'none' ? restored : [];
  const pinned = created.filter(result.pins);
  const purpose = `so that later runs keep ${pinned.length === 1 ? 'it' : 'them'}`;
  if (pinned.length > 0) terminal.summary(`Pinned ${namesOf(pinned, 3)} with the annotation ${KEEP_KEY}, ${purpose}.`);
  else if (created.length > 0 && !result.wereNamed)
    terminal.note(
      `Hint: a later run deletes a restored object again if nothing refers to it. To keep it, annotate it with ${KEEP_KEY}=true.`,
    );
  showFailures(result, terminal);
}

function showFailures({ objects, outcomes, wereNamed }: Result, terminal: Terminal): void {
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
  const refusal = outcome?.code === 'failed' && `${outcome.error}; fix that, and try again`;
  const cause = refusal || `it is ${AVAILABILITY[first.availability]}`;
  terminal.fail(new Failure(`cannot restore ${namesOf(failed, 1)}: ${cause}`));
}

function runsOf(objects: readonly DeletedObject[]): string[] {
  return unique(objects.map(({ run }) => run.name));
}

function fromRuns(objects: readonly DeletedObject[]): string {
  const runs = runsOf(objects);
  return runs.length === 0 ? '' : runs.length === 1 ? ` from run ${runs[0]}` : ` from ${runs.length} runs`;
}
