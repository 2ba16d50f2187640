import type { NamedObject } from '../cli/operands.ts';
import { nearest } from '../cli/suggest.ts';
import { referenceTrees } from '../output/graph-tree.ts';
import { referenceItem, verdictItem } from '../output/items.ts';
import { paintAction } from '../output/plan-table.ts';
import { tableLines } from '../output/table.ts';
import { plain, someOf } from '../output/text.ts';
import { treeLines } from '../output/tree.ts';
import type { Member } from '../plan/families.ts';
import type { Generated } from '../plan/generated.ts';
import { makePlan, type Verdict } from '../plan/plan.ts';
import { describeLimit, RULES } from '../plan/rules.ts';
import { idOf, kindAndName, resourceOf, type ConfigName } from '../references/model.ts';
import type { Inventory } from '../scan/inventory.ts';
import { Failure } from '../util/failure.ts';
import { formatAge } from '../util/units.ts';
import type { Session } from './session.ts';

/** One object's verdict with all that led to it, or why it has none. */
export async function explain(session: Session): Promise<boolean> {
  const { options, terminal } = session;
  const inventory = await session.scan();
  const verdicts = new Map(makePlan(inventory, options.policy).map((verdict) => [verdict.object.id, verdict]));
  for (const wanted of options.objects) {
    const name = locate(wanted, inventory, session);
    const object = inventory.generated.find(({ id }) => id === idOf(name));
    const verdict = verdicts.get(idOf(name));
    const references = object ? inventory.graph.referencesTo(object) : [];
    const noCandidate = verdict ? undefined : whyNoCandidate(object, options.selector);

    terminal.document.items = [
      {
        ...(verdict ? verdictItem(verdict) : { ...name, family: object?.family, action: 'keep', reasons: [] }),
        noCandidate,
        references: references.map((reference) => referenceItem(reference, inventory.graph)),
        members: verdict?.family.members.map((member) => member.object.name),
        goesWhen: verdict && remediesFor(verdict),
      },
    ];
    if (terminal.wantsDocument) continue;

    const { color } = terminal;
    const section = (title: string, lines: string[]): string[] =>
      lines.length === 0 ? [] : ['', color.bold(plain(title)), ...lines.map((line) => `  ${line}`)];
    const namedBy = referenceTrees(references, inventory.graph).flatMap(treeLines);
    terminal.results([
      `${color.bold(plain(kindAndName(name)))} in ${plain(name.namespace)}: ${verdict ? paintAction(color, verdict.action) : 'not a candidate'}`,
      ...section(
        'Why',
        verdict?.reasons.map(({ code, message }) => `${message} [${code}]`).map(plain) ?? [plain(noCandidate ?? '')],
      ),
      ...section('Named by', object && namedBy.length === 0 ? ['nothing that was read'] : namedBy),
      ...(verdict
        ? [
            ...section(
              `Family ${verdict.object.family}, newest first, with ${describeLimit(verdict.family)}`,
              familyTable(verdict, verdicts, inventory.now),
            ),
            ...section(
              'It can go when',
              remediesFor(verdict).map((remedy, index) => `${index > 0 ? 'and ' : ''}${remedy}`),
            ),
          ]
        : []),
    ]);
  }
  return false;
}

function locate({ kind, name }: NamedObject, inventory: Inventory, session: Session): ConfigName {
  const found = [...inventory.present]
    .map((id) => ({ id, kind, name, namespace: id.slice(0, id.indexOf('/')) }))
    .filter((each) => idOf(each) === each.id);
  const [first] = found;
  if (first && found.length === 1) return { kind, namespace: first.namespace, name };
  const what = kindAndName({ kind, name });
  if (first)
    throw new Failure(
      `${what} is in the namespaces ${someOf(
        found.map(({ namespace }) => namespace),
        5,
      )}; pick one with -n`,
    );

  const unread = inventory.unchecked.find(({ source }) => source === resourceOf(kind));
  if (unread) throw new Failure(`${what} cannot be judged, since ${unread.source} are unchecked (${unread.message})`);
  const meant = nearest(
    name,
    inventory.generated.filter((object) => object.kind === kind).map((object) => object.name),
  );
  throw new Failure(
    `${what} is not ${session.place}; ${meant ? `did you mean ${meant}?` : 'check -n. If it was deleted, kubectl cfg-gc restore may have it'}`,
  );
}

function whyNoCandidate(object: Generated | undefined, selector: string): string {
  if (!object) return 'its name fits no naming scheme, so it is never deleted; --name-pattern adds a scheme';
  if (object.leftOutBy === 'selector')
    return `its labels do not match ${selector}; label it, or pass --include-unlabeled in place of a selector`;
  return `--${object.leftOutBy} leaves it out`;
}

function remediesFor({ action, reasons, object }: Verdict): string[] {
  if (action === 'delete') return [];
  return reasons.flatMap(({ code }) => {
    if (code === 'too-young' && object.createdAt === undefined)
      return ['it is read from a cluster, which gives its creation time'];
    return code === 'superseded' ? [] : [RULES[code].remedy];
  });
}

function familyTable(verdict: Verdict, verdicts: ReadonlyMap<string, Verdict>, now: number): string[] {
  return tableLines<Member>(
    [
      { header: '  NAME', text: ({ object }) => `${object === verdict.object ? '>' : ' '} ${object.name}` },
      { header: 'AGE', text: ({ object }) => formatAge(object.firstCreatedAt, now) },
      { header: 'ACTION', text: ({ object }) => verdicts.get(object.id)?.action ?? '-' },
      { header: 'REASON', text: ({ object }) => verdicts.get(object.id)?.reasons[0].message ?? 'not opted in' },
    ],
    verdict.family.members,
    true,
  );
}
