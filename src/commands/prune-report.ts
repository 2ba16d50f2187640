import { commandLine, OF_THIS_RUN } from '../cli/command-line.ts';
import { hintsFor } from '../output/hints.ts';
import { verdictItem } from '../output/items.ts';
import { bytesOf, exceptionsTable, planTable, summarize, summarizeSweep, type Layout } from '../output/plan-table.ts';
import { plain } from '../output/text.ts';
import type { Generated } from '../plan/generated.ts';
import { toDelete, type Verdict } from '../plan/plan.ts';
import type { Inventory } from '../scan/inventory.ts';
import { Ledger } from '../sweep/ledger.ts';
import { mapLazily } from '../util/collections.ts';
import { count } from '../util/units.ts';
import type { Session } from './session.ts';

/** What a prune tells the user at each step, in the format that was asked for. */
export class PruneReport {
  readonly verdicts: readonly Verdict[];
  readonly doomed: readonly Generated[];
  readonly ledger = new Ledger();
  private readonly session: Session;
  private readonly inventory: Inventory;
  private readonly layout: Layout;
  private readonly isTable: boolean;
  private hasRows = false;

  constructor(session: Session, inventory: Inventory, verdicts: readonly Verdict[]) {
    const { output, headers } = session.options;
    this.session = session;
    this.inventory = inventory;
    this.verdicts = verdicts;
    this.doomed = toDelete(verdicts);
    this.isTable = output === 'table' || output === 'wide';
    const withNamespace = session.spansNamespaces(verdicts.map(({ object }) => object));
    const { color, screenWidth } = session.terminal;
    this.layout = { wide: output === 'wide', withNamespace, headers, color, screenWidth };
  }

  planLines(): string[] {
    const onlyDeletes = this.session.options.allNamespaces && !this.layout.wide;
    return planTable(
      this.verdicts.filter(({ action }) => !onlyDeletes || action === 'delete'),
      this.inventory.now,
      this.layout,
    );
  }

  showPlan(): void {
    const lines = this.isTable ? this.planLines() : [];
    this.session.terminal.results(lines);
    this.hasRows = lines.length > 0;
  }

  showPreview(): void {
    const going = this.doomed.filter(
      (object) => this.ledger.isOpen(object) || this.ledger.resultOf(object).outcome === 'deleted',
    );
    const { fromFiles, options } = this.session;
    const mode = fromFiles ? 'Preview of saved output' : options.dryRun === 'server' ? 'Server dry run' : 'Dry run';
    this.showEnd(going, `${summarize('Would delete', going, this.verdicts)} ${mode}: nothing was changed.`);
  }

  showOutcome(backup: { name: string; folder: string } | undefined): void {
    const { terminal, options } = this.session;
    const deleted = this.deleted();
    this.showEnd(deleted, summarizeSweep(this.doomed, this.verdicts, this.ledger));
    terminal.document.backup = backup && { run: backup.name, folder: backup.folder };
    if (backup && deleted.length > this.unsaved(deleted).length) {
      const identity = deleted.some(({ kind }) => kind === 'Secret') && options.backup.recipients.length > 0;
      const added = [backup.name, ...(identity ? ['--identity', 'KEYFILE'] : [])];
      terminal.summary(`To undo: ${commandLine(options.args, 'restore', OF_THIS_RUN, added)}`);
    }
    for (const note of this.lossNotes(deleted)) terminal.summary(note);
  }

  lossNotes(objects: readonly Generated[]): string[] {
    const { length } = this.unsaved(objects);
    if (length === 0) return [];
    return this.session.options.backup.enabled
      ? [`${count(length, 'Secret')} cannot be restored: Secrets are saved only with --backup-recipient.`]
      : [`${count(length, 'object')} cannot be restored, because of --no-backup.`];
  }

  showHints(): void {
    const { terminal, options } = this.session;
    const hints = hintsFor(this.verdicts, this.inventory.generated, options);
    terminal.document.hints = hints;
    for (const { message, command } of hints) {
      terminal.note(`Hint: ${message}. Preview with:`);
      terminal.note(`  ${command}`);
    }
  }

  fillDocument(): void {
    const { terminal, options } = this.session;
    if (!terminal.wantsDocument) return;
    const { verdicts, doomed, ledger } = this;
    const real = options.dryRun === 'none';
    terminal.document.items = mapLazily(verdicts, (verdict) =>
      verdictItem(verdict, real && verdict.action === 'delete' ? ledger.resultOf(verdict.object) : undefined),
    );
    const deleted = this.deleted();
    const freed = real && {
      deleted: deleted.length,
      freedBytes: bytesOf(deleted),
      unrestorable: this.unsaved(deleted).length,
    };
    terminal.document.summary = {
      keep: verdicts.length - doomed.length,
      delete: doomed.length,
      deleteBytes: bytesOf(doomed),
      ...freed,
    };
  }

  private showEnd(going: readonly Generated[], summary: string): void {
    const { terminal, options, place } = this.session;
    if (options.output === 'name')
      terminal.results(going.map(({ kind, name }) => plain(`${kind.toLowerCase()}/${name}`)));
    if (this.hasRows) terminal.gap();
    const exceptions = terminal.wantsDocument ? [] : exceptionsTable(this.doomed, this.ledger, this.layout);
    for (const line of exceptions.length > 0 ? [...exceptions, ''] : []) terminal.summary(line);
    terminal.summary(
      this.verdicts.length > 0 ? summary : `Nothing to do: no generated ConfigMap or Secret ${place} is opted in.`,
    );
  }

  private deleted(): Generated[] {
    return this.doomed.filter((object) => this.ledger.resultOf(object).outcome === 'deleted');
  }

  private unsaved(objects: readonly Generated[]): Generated[] {
    const { enabled, recipients } = this.session.options.backup;
    return objects.filter(({ kind }) => !enabled || (kind === 'Secret' && recipients.length === 0));
  }
}
