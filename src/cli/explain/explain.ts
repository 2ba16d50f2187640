import { configNameOf, idOf, kindAndName, namespacesOf, type ConfigName } from '../../model/names.ts';
import { referencesTo, unreadKind } from '../../model/snapshot.ts';
import { generatedFrom } from '../../plan/broken.ts';
import { selectsNamespace } from '../../plan/plan.ts';
import { Failure } from '../../util/failure.ts';
import { nearest, someOf } from '../../util/text.ts';
import { placeOf, planWithWarnings, readFirst, traceMissing, type FirstScan } from '../first-scan.ts';
import type { NamedObject } from '../flags/parse.ts';
import type { Invocation, Report } from '../invocation.ts';
import type { Missing } from '../output/missing.ts';
import { explainExisting, explainMissing } from './render.ts';

/** One object's verdict with all that led to it, why it has none, or what became of it. */
export async function explain(invocation: Invocation): Promise<Report> {
  const { given, operands, terminal } = invocation;
  const [wanted] = operands.objects;
  if (!wanted) throw new Error('explain has no operand');
  const first = await readFirst(invocation, { depth: 'everything', isDetailed: true, alsoSearched: wanted });
  const { snapshot, selection } = first;
  const isWanted = ({ kind, name, namespace }: ConfigName): boolean =>
    kind === wanted.kind && name === wanted.name && selectsNamespace(selection, namespace);
  const existing = onlyOne([...snapshot.present].map(configNameOf).filter(isWanted));
  const plan = planWithWarnings(first, terminal, ({ object }) => isWanted(object));
  const { item, lines } = existing
    ? explainExisting(existing, plan, first, given, terminal)
    : explainMissing(await findMissing(wanted, first, invocation), snapshot, given, terminal);
  terminal.results(lines);
  return { items: [item] };
}

/** Fails for a name that nothing refers to and no run deleted, which is more likely a typing error. */
async function findMissing(wanted: NamedObject, first: FirstScan, invocation: Invocation): Promise<Missing> {
  const { snapshot, selection } = first;
  const unread = unreadKind(snapshot, wanted.kind);
  if (unread)
    throw new Failure(
      `cannot explain ${kindAndName(wanted)}, because ${wanted.kind}s were not read (${unread.message})`,
    );
  const seen = [...snapshot.present, ...snapshot.references.keys()].map(configNameOf);
  const namespaces = selection.namespaces === 'all' ? namespacesOf(seen) : selection.namespaces;
  const objects = namespaces.map((namespace) => ({ ...wanted, namespace }));
  const traces = await traceMissing(objects, invocation);
  const known = traces.filter(
    ({ object, deleted, copy }) => deleted || copy?.run.origin === 'unknown' || snapshot.references.has(idOf(object)),
  );
  onlyOne(known.map(({ object }) => object));
  const [trace] = known;
  if (!trace) {
    const cause = first.live && traces.find(({ unsearched }) => unsearched)?.unsearched;
    const doubt = cause ? `; a backup could be in the cluster, which was not searched (${cause})` : '';
    throw new Failure(
      `${kindAndName(wanted)} was not found ${placeOf(first)}; ${suggest(wanted, seen, first)}${doubt}`,
    );
  }
  const isDeclared = referencesTo(snapshot, { id: idOf(trace.object) }).some(({ via }) => via === 'declared');
  return { ...trace, isDeclared, generatedAs: generatedFrom(snapshot)(trace.object) };
}

function onlyOne(objects: readonly ConfigName[]): ConfigName | undefined {
  const [first] = objects;
  if (!first || objects.length === 1) return first;
  const namespaces = objects.map(({ namespace }) => namespace);
  throw new Failure(`${kindAndName(first)} is in the namespaces ${someOf(namespaces, 5)}; choose one with -n`);
}

function suggest({ kind, name }: NamedObject, seen: ConfigName[], { snapshot, selection }: FirstScan): string {
  const ofKind = seen.filter((each) => each.kind === kind);
  const elsewhere = ofKind.find((each) => each.name === name && snapshot.present.has(idOf(each)));
  if (elsewhere) return `did you mean -n ${elsewhere.namespace}?`;
  const nearby = ofKind.filter(({ namespace }) => selectsNamespace(selection, namespace)).map((each) => each.name);
  const meant = nearest(name, nearby);
  if (meant) return `did you mean ${meant}?`;
  return 'check the name and -n. If a run with another backup folder deleted it, pass that with --backup-dir';
}
