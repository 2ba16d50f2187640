// What `explain` prints.
import type { ChalkInstance } from 'chalk';
import { MANAGED_LABEL } from '../../model/metadata.ts';
import { configNameOf, idOf, kindAndName, type ConfigName } from '../../model/names.ts';
import type { Plan, Selection, Verdict } from '../../model/plan.ts';
import { referencesTo, rootOf, type Generated, type Reference, type Snapshot } from '../../model/snapshot.ts';
import { waysToDelete, type PlanInput } from '../../plan/hints.ts';
import { leftOutBy } from '../../plan/plan.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { formatAge, formatTime, indented, plain } from '../../util/text.ts';
import { restoreCommand } from '../flags/command-line.ts';
import type { Given } from '../flags/parse.ts';
import { DECLARED, revisionLabel } from '../graph/view.ts';
import { referenceItem, verdictItem } from '../output/document.ts';
import { risksOf, spellSteps } from '../output/hints.ts';
import { adviceOn, missingFields, type Missing } from '../output/missing.ts';
import { describeLimit, describeReasons, firstReason, paintAction, WORDING } from '../output/reasons.ts';
import { tableLines, treeLines, type Column, type TreeNode } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';

interface Explanation {
  item: object;
  lines: string[];
}

type Section = [title: string, lines: string[]];

export function explainExisting(
  name: ConfigName,
  { verdicts }: Plan,
  input: PlanInput,
  given: Given,
  { color, screenWidth }: Terminal,
): Explanation {
  const { snapshot, selection } = input;
  const object = snapshot.generated.get(idOf(name));
  const verdict = verdicts.find((each) => each.object === object);
  const { references, namedBy } = referencesOf(name, snapshot);
  const steps = object && verdict?.action !== 'delete' ? waysToDelete(object, input) : [];
  const ways = steps.map((each) => ({ flags: spellSteps(each), risk: risksOf(each) || undefined }));
  const wayLines = ways.flatMap(({ flags, risk }) => [flags, ...indented(risk ? [risk] : [], screenWidth - 2)]);
  const waysSection: Section = ['These flags would delete it', wayLines];

  if (!verdict) {
    const noCandidate = whyNoCandidate(object, selection, given.get('selector')?.[0]);
    // Nothing is searched for a name that is not generated.
    const sections: Section[] = [['Why', [plain(noCandidate)]], ...(object ? [namedBy] : []), waysSection];
    return {
      item: { ...name, family: object?.baseName, action: 'keep', reasons: [], noCandidate, references, ways },
      lines: page(name, 'not a candidate', sections, color),
    };
  }

  const { family, reasons } = verdict;
  const members = new Set(family.members);
  const others = family.namesakes.filter((other) => !members.has(other));
  const goesWhen = verdict.action === 'delete' ? [] : verdict.reasons.map(({ code }) => WORDING[code].remedy);
  const versions = familyTable(verdict, verdicts, snapshot.now, screenWidth - 2);
  const sections: Section[] = [
    ['Why', describeReasons(verdict).map((message, index) => plain(`${message} [${reasons[index]?.code}]`))],
    ['Mark', indented(describeMark(verdict.object, snapshot.now), screenWidth - 2, '')],
    namedBy,
    [`Versions of ${verdict.object.baseName}, newest first, with ${describeLimit(family.limit)}`, versions],
    ['From another generator, since the app or all data keys differ', others.map((other) => plain(other.name))],
    ['It can be deleted when', goesWhen.map((remedy, index) => `${index > 0 ? 'and ' : ''}${remedy}`)],
    waysSection,
  ];
  return {
    item: { ...verdictItem(verdict), references, members: family.members.map((each) => each.name), goesWhen, ways },
    lines: page(name, paintAction(color, verdict.action), sections, color),
  };
}

export function explainMissing(missing: Missing, snapshot: Snapshot, given: Given, terminal: Terminal): Explanation {
  const { color, screenWidth } = terminal;
  const { object } = missing;
  const { references, namedBy } = referencesOf(object, snapshot);
  const { happened, remedy, restore } = adviceOn(missing, snapshot.now);
  const command = restore ? [`  ${plain(restoreCommand(given, restore.run, [object], restore.needsKey))}`] : [];
  const sections: Section[] = [
    namedBy,
    ['What happened', indented([happened], screenWidth - 2, '')],
    ['What to do', [...indented([remedy], screenWidth - 2, ''), ...command]],
  ];
  return {
    item: { ...object, missing: true, references, ...missingFields(missing, given, snapshot.now) },
    lines: page(object, color.red('missing'), sections, color),
  };
}

function referencesOf(name: ConfigName, snapshot: Snapshot): { references: object[]; namedBy: Section } {
  const references = referencesTo(snapshot, { id: idOf(name) });
  const trees = referenceTrees(references, snapshot).flatMap(treeLines);
  return {
    references: references.map((reference) => referenceItem(reference, snapshot)),
    namedBy: ['Referenced by', trees.length > 0 ? trees : ['nothing that was read']],
  };
}

function page(name: ConfigName, status: string, sections: readonly Section[], color: ChalkInstance): string[] {
  return [
    `${color.bold(plain(kindAndName(name)))} in ${plain(name.namespace)}: ${status}`,
    ...sections.flatMap(([title, lines]) =>
      lines.length === 0 ? [] : ['', color.bold(plain(title)), ...lines.map((line) => `  ${line}`)],
    ),
  ];
}

/** A run without --grace ignores the mark, but somebody who asks about the nightly run needs to know of it. */
function describeMark({ mark }: Generated, now: number): string[] {
  if (!mark) return [];
  if (mark.since === undefined)
    return ['It was marked as unused, but has been written since, so the wait starts again.'];
  return [
    `Marked as unused ${formatAge(mark.since, now)} ago, at ${formatTime(mark.since)}.`,
    'A run with --grace, such as the nightly one, deletes it only once the mark is that old.',
  ];
}

function whyNoCandidate(object: Generated | undefined, selection: Selection, selector?: string): string {
  if (!object)
    return 'its name does not look generated, so it is never deleted; if it is, describe such names with --name-pattern';
  const cause = leftOutBy(object, selection);
  if (cause === 'selector')
    return `its labels do not match ${selector ?? MANAGED_LABEL}; label it, or use -k or --include-unlabeled${selector ? ' without -l' : ''}`;
  if (cause === 'declared') return `the manifests given with -k or --declared do not generate ${object.baseName}`;
  if (cause) return `--${cause} leaves it out`;
  return `its app or its data keys differ from those of the build's ${object.baseName}, so it counts as another generator's`;
}

function familyTable({ object: own, family }: Verdict, all: readonly Verdict[], now: number, width: number): string[] {
  const verdicts = new Map(all.filter((each) => each.family === family).map((each) => [each.object, each]));
  const rows = family.members.map((object) => ({ object, verdict: verdicts.get(object) }));
  const columns: Column<(typeof rows)[number]>[] = [
    { header: '  NAME', text: ({ object }) => `${object === own ? '>' : ' '} ${object.name}` },
    { header: 'AGE', text: ({ object }) => formatAge(object.firstCreatedAt, now) },
    { header: 'ACTION', text: ({ verdict }) => verdict?.action ?? '-' },
    { header: 'REASON', text: ({ verdict }) => (verdict ? firstReason(verdict) : 'not opted in') },
  ];
  return tableLines(columns, rows, true, width);
}

/** From each workload through its revisions and pods to the fields. */
function referenceTrees(references: readonly Reference[], snapshot: Snapshot): TreeNode[] {
  return [...groupBy(references, ({ referrer }) => idOf(rootOf(snapshot, referrer))).values()].map((group) => {
    const [first] = group;
    const root = rootOf(snapshot, first.referrer);
    if (first.via === 'declared') return { label: 'the manifests, which declare it' };
    const children = [...groupBy(group, ({ referrer }) => referrer)].flatMap(([referrer, own]): TreeNode[] => {
      const labels = unique(own.map(({ field, via }) => plain(via === 'mention' ? `${field} (mention)` : field)));
      const fields = labels.map((label) => ({ label }));
      if (referrer.role === 'declared') return [{ label: DECLARED, children: fields }];
      const revision = referrer.revision === undefined ? '' : `${revisionLabel(referrer, snapshot)}, `;
      return referrer.owner ? [{ label: plain(revision + kindAndName(referrer)), children: fields }] : fields;
    });
    const isElsewhere = root.namespace && root.namespace !== configNameOf(first.target).namespace;
    return { label: plain(kindAndName(root) + (isElsewhere ? ` in ${root.namespace}` : '')), children };
  });
}
