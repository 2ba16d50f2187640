// The preview and the result of `restore`.
import type { Availability, DeletedObject, Run } from '../../backup/reader.ts';
import type { RestoreOutcome } from '../../backup/restore.ts';
import type { Target } from '../../cluster/config/target.ts';
import { KEEP_KEY } from '../../model/metadata.ts';
import { idOf, kindAndName, type ConfigName } from '../../model/names.ts';
import { unique } from '../../util/collections.ts';
import { toYaml } from '../../util/documents.ts';
import { Failure } from '../../util/failure.ts';
import type { JsonObject } from '../../util/json.ts';
import { count, plainLines, someOf } from '../../util/text.ts';
import type { Document } from '../output/document.ts';
import { objectColumns, tableLines } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';
import { countByKind, describeCluster, ownershipWarning } from '../prune/outcomes.ts';

interface RestoreItem extends ConfigName {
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
  objects: readonly DeletedObject[],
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

/** With `outcomes`, it shows what happened. */
export function restoreTable(
  objects: readonly DeletedObject[],
  outcomes: ReadonlyMap<string, RestoreOutcome> | undefined,
  headers: boolean,
  screenWidth?: number,
): string[] {
  const statusOf = (object: DeletedObject): string => {
    if (!outcomes || object.availability !== 'ready') return AVAILABILITY[object.availability];
    const outcome = outcomes.get(idOf(object));
    if (outcome?.code === 'failed') return `failed: ${outcome.error}`;
    return outcome?.code === 'exists' ? 'already exists' : (outcome?.code ?? 'skipped');
  };
  return tableLines<DeletedObject>(
    [
      ...objectColumns<DeletedObject>((object) => object, true),
      runsOf(objects).length > 1 && { header: 'RUN', text: ({ run }) => run.name },
      { header: 'STATUS', text: statusOf },
    ],
    objects,
    headers,
    screenWidth,
  );
}

export function restoreQuestion(ready: readonly DeletedObject[]): string {
  return `Restore ${countByKind(ready)}${fromRuns(ready)}?`;
}

interface Restored {
  objects: readonly DeletedObject[];
  outcomes: ReadonlyMap<string, RestoreOutcome>;
  /** The user asked for these objects by name. */
  wereNamed: boolean;
  pins: (object: DeletedObject) => boolean;
  dryRun: 'client' | 'server' | 'none';
}

export function showRestored(result: Restored, target: Target, terminal: Terminal): void {
  const { objects, outcomes } = result;
  const having = (code: RestoreOutcome['code']): number =>
    [...outcomes.values()].filter((outcome) => outcome.code === code).length;
  const dryRun = result.dryRun !== 'none';
  const restored =
    result.dryRun === 'client'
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
  const created = dryRun ? [] : objects.filter((object) => outcomes.get(idOf(object))?.code === 'restored');
  const pinned = created.filter(result.pins);
  if (pinned.length > 0)
    terminal.summary(
      `Pinned ${someOf(pinned.map(kindAndName), 3)} with the annotation ${KEEP_KEY}, so that later runs keep ${pinned.length === 1 ? 'it' : 'them'}.`,
    );
  else if (created.length > 0 && !result.wereNamed)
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

function runsOf(objects: readonly DeletedObject[]): string[] {
  return unique(objects.map(({ run }) => run.name));
}

function fromRuns(objects: readonly DeletedObject[]): string {
  const runs = runsOf(objects);
  return runs.length === 0 ? '' : runs.length === 1 ? ` from run ${runs[0]}` : ` from ${runs.length} runs`;
}
