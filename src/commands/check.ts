import { isOfCluster, readRuns } from '../backup/reader.ts';
import { restoreCommand } from '../cli/command-line.ts';
import { referenceItem } from '../output/items.ts';
import { tableLines } from '../output/table.ts';
import { findBreakages, type Breakage } from '../plan/broken.ts';
import { describeReferrer } from '../references/graph.ts';
import { idOf, kindAndName, resourceOf } from '../references/model.ts';
import { isInScope, type Inventory } from '../scan/inventory.ts';
import { unique } from '../util/collections.ts';
import { count } from '../util/units.ts';
import type { Session } from './session.ts';

/** Finds the pods, templates and rollbacks that need a generated object which is gone. */
export async function check(session: Session): Promise<boolean> {
  const { options, terminal, scope } = session;
  const inventory = await session.scan(true);
  const kinds = scope.optIn.kinds.filter(
    (kind) => !inventory.unchecked.some(({ source }) => source === resourceOf(kind)),
  );
  const breakagesIn = (read: Inventory): Breakage[] =>
    findBreakages(read, kinds, scope.optIn.schemes).filter(({ missing }) => isInScope(missing.namespace, scope));
  let breakages = breakagesIn(inventory);
  if (breakages.length > 0 && !session.fromFiles) {
    // A rollout during the scan names an object that was created after its kind was listed.
    const { present } = await session.scanner.scan({ signal: session.signal, podSpecsOnly: true });
    breakages = breakages.filter(({ missing }) => !present.has(idOf(missing)));
  }
  const restoreCommands = await findBackups(breakages, session);

  terminal.document.items = breakages.map(({ missing, impact, reference }) => ({
    ...missing,
    impact,
    ...referenceItem(reference, inventory.graph),
    restore: restoreCommands.get(idOf(missing)),
  }));
  if (terminal.wantsDocument) return breakages.length > 0;
  if (breakages.length === 0) {
    terminal.summary(
      `No pod, template or rollback ${session.place} needs a generated ${kinds.join(' or ')} that is gone.`,
    );
    return false;
  }

  const paint = (text: string): string => (text === 'live' ? terminal.color.red(text) : terminal.color.yellow(text));
  const withNamespace = session.spansNamespaces(breakages.map(({ missing }) => missing));
  terminal.results(
    tableLines<Breakage>(
      [
        withNamespace && { header: 'NAMESPACE', text: ({ missing }) => missing.namespace },
        { header: 'BROKEN', text: ({ impact }) => impact, paint },
        { header: 'WHAT', text: ({ reference }) => describeReferrer(reference) },
        { header: 'MISSING', text: ({ missing }) => kindAndName(missing) },
      ],
      breakages,
      options.headers,
    ),
  );
  terminal.gap();
  terminal.summary(summaryOf(breakages));
  if (restoreCommands.size > 0) terminal.note('To put back what a backup has:');
  for (const command of restoreCommands.values()) terminal.note(`  ${command}`);
  const lost = unique(breakages.map(({ missing }) => idOf(missing))).length - restoreCommands.size;
  if (lost > 0)
    terminal.note(
      `No backup here has ${count(lost, 'object')}; apply the revision that generated ${lost === 1 ? 'it' : 'each'} again.`,
    );
  return true;
}

function summaryOf(breakages: readonly Breakage[]): string {
  const amount = (wanted: Breakage['impact']): number =>
    unique(breakages.filter(({ impact }) => impact === wanted).map(({ reference }) => reference.referrer.id)).length;
  return `${count(amount('live'), 'pod or template', 'pods or templates')} cannot start, and ${count(amount('rollback'), 'rollback')} would fail.`;
}

/** For each missing object, the command that restores it from the newest backup which has it. */
async function findBackups(breakages: readonly Breakage[], session: Session): Promise<Map<string, string>> {
  const commands = new Map<string, string>();
  if (breakages.length === 0 || session.fromFiles) return commands;
  const { args, backup } = session.options;
  const identity = await session.client.identity();
  const missing = new Set(breakages.map((breakage) => idOf(breakage.missing)));
  for (const run of readRuns(backup.dir).filter((each) => isOfCluster(each, identity))) {
    for (const object of run.objects) {
      if (object.saved && missing.delete(idOf(object)))
        commands.set(idOf(object), restoreCommand(args, run.name, object));
    }
  }
  return commands;
}
