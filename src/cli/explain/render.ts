// What `explain` prints.
import type { ChalkInstance } from 'chalk';
import { MANAGED_LABEL } from '../../model/metadata.ts';
import { idOf, kindAndName, type ConfigName } from '../../model/names.ts';
import type { Plan, Selection, Verdict } from '../../model/plan.ts';
import { referencesTo, type Generated, type Snapshot } from '../../model/snapshot.ts';
import { waysToDelete, type PlanInput } from '../../plan/hints.ts';
import { leftOutBy } from '../../plan/plan.ts';
import { formatAge, formatTime, plain } from '../../util/text.ts';
import type { Arguments } from '../flags/parse.ts';
import { referenceTrees } from '../graph/render.ts';
import { referenceItem, verdictItem, type ReferenceItem, type VerdictItem } from '../output/document.ts';
import { risksOf, spellSteps } from '../output/hints.ts';
import { adviceLines, adviceOn, commandFor, missingFields } from '../output/missing.ts';
import type { Missing, MissingFields } from '../output/missing.ts';
import { describeLimit, firstReason, WORDING } from '../output/reasons.ts';
import { tableLines, treeLines } from '../output/table.ts';
import type { Terminal } from '../output/terminal.ts';
import { paintAction } from '../prune/plan-table.ts';

/** Further flags that would delete an object. */
interface Way {
  flags: string;
  risk?: string;
}

type ExplainItem = { references: ReferenceItem[] } & (
  | (VerdictItem & { members: string[]; goesWhen: string[]; ways: Way[] })
  | (ConfigName & { family?: string; action: 'keep'; reasons: []; noCandidate: string; ways: Way[] })
  | (ConfigName & MissingFields & { missing: true })
);

interface Explanation {
  item: ExplainItem;
  lines: string[];
}

type Section = [title: string, lines: string[]];

export function explainExisting(
  name: ConfigName,
  { verdicts }: Plan,
  run: PlanInput,
  args: Arguments,
  { color, screenWidth = Infinity }: Terminal,
): Explanation {
  const { snapshot, selection } = run;
  const object = snapshot.generated.get(idOf(name));
  const verdict = verdicts.find((each) => each.object === object);
  const { references, namedBy } = referencesOf(name, snapshot);
  const steps = object && verdict?.action !== 'delete' ? waysToDelete(object, run) : [];
  const ways = steps.map((each) => ({ flags: spellSteps(each), risk: risksOf(each) || undefined }));
  const waysSection: Section = [
    'These flags would delete it',
    ways.flatMap(({ flags, risk }) => [
      flags,
      ...adviceLines(risk ? [risk] : [], screenWidth === Infinity ? undefined : screenWidth - 2).map(
        (line) => `  ${line}`,
      ),
    ]),
  ];
  if (!verdict) {
    const noCandidate = whyNoCandidate(object, selection, args.given.get('selector')?.[0] ?? MANAGED_LABEL);
    return {
      item: { ...name, family: object?.family, action: 'keep', reasons: [], noCandidate, references, ways },
      // Nothing is searched for a name that is not generated.
      lines: page(
        name,
        'not a candidate',
        [['Why', [plain(noCandidate)]], ...(object ? [namedBy] : []), waysSection],
        color,
      ),
    };
  }
  const item = verdictItem(verdict);
  const { family } = verdict;
  const members = new Set(family.members);
  const others = family.namesakes.filter((other) => !members.has(other));
  const goesWhen = verdict.action === 'delete' ? [] : verdict.reasons.map(({ code }) => WORDING[code].remedy);
  const sections: Section[] = [
    ['Why', item.reasons.map(({ code, message }) => plain(`${message} [${code}]`))],
    [
      'Mark',
      adviceLines(describeMark(verdict.object, snapshot.now), screenWidth === Infinity ? undefined : screenWidth),
    ],
    namedBy,
    [
      `Versions of ${item.family}, newest first, with ${describeLimit(family.limit)}`,
      familyTable(verdict, verdicts, snapshot.now, screenWidth - 2),
    ],
    ['From another generator, since the app or all data keys differ', others.map((other) => plain(other.name))],
    ['It can be deleted when', goesWhen.map((remedy, index) => `${index > 0 ? 'and ' : ''}${remedy}`)],
    waysSection,
  ];
  return {
    item: { ...item, references, members: family.members.map((member) => member.name), goesWhen, ways },
    lines: page(name, paintAction(color, verdict.action), sections, color),
  };
}

export function explainMissing(
  missing: Missing,
  snapshot: Snapshot,
  args: Arguments,
  { color, screenWidth }: Pick<Terminal, 'color' | 'screenWidth'>,
): Explanation {
  const { object } = missing;
  const { references, namedBy } = referencesOf(object, snapshot);
  const { happened, remedy, restore } = adviceOn(missing, snapshot.now);
  const command = restore ? [`  ${plain(commandFor(restore, [object], args))}`] : [];
  const sections: Section[] = [
    namedBy,
    ['What happened', adviceLines([happened], screenWidth)],
    ['What to do', [...adviceLines([remedy], screenWidth), ...command]],
  ];
  return {
    item: { ...object, missing: true, references, ...missingFields(missing, args, snapshot.now) },
    lines: page(object, color.red('missing'), sections, color),
  };
}

function referencesOf(name: ConfigName, snapshot: Snapshot): { references: ReferenceItem[]; namedBy: Section } {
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

function whyNoCandidate(object: Generated | undefined, selection: Selection, selector: string): string {
  if (!object)
    return 'its name does not look generated, so it is never deleted; if it is, describe such names with --name-pattern';
  const cause = leftOutBy(object, selection);
  if (cause === 'selector')
    return `its labels do not match ${selector}; label it, or use -k or --include-unlabeled without -l`;
  if (cause === 'declared') return `the manifests given with -k or --declared do not generate ${object.family}`;
  if (cause) return `--${cause} leaves it out`;
  return `its app or its data keys differ from those of the build's ${object.family}, so it counts as another generator's`;
}

function familyTable(verdict: Verdict, verdicts: readonly Verdict[], now: number, width: number): string[] {
  const relatives = new Map(
    verdicts.filter(({ family }) => family === verdict.family).map((each) => [each.object, each]),
  );
  return tableLines<Generated>(
    [
      { header: '  NAME', text: (object) => `${object === verdict.object ? '>' : ' '} ${object.name}` },
      { header: 'AGE', text: (object) => formatAge(object.firstCreatedAt, now) },
      { header: 'ACTION', text: (object) => relatives.get(object)?.action ?? '-' },
      {
        header: 'REASON',
        text: (object) => {
          const own = relatives.get(object);
          return own ? firstReason(own) : 'not opted in';
        },
      },
    ],
    verdict.family.members,
    true,
    width,
  );
}
