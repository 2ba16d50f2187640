import { configNameOf, idOf, kindAndName, resourceOf, type ConfigName } from '../../model/names.ts';
import { isUnused, type Selection } from '../../model/plan.ts';
import { referencesTo, type Snapshot } from '../../model/snapshot.ts';
import { generatedFrom } from '../../plan/broken.ts';
import { makePlan, selectsNamespace } from '../../plan/plan.ts';
import { Failure } from '../../util/failure.ts';
import { nearest, someOf } from '../../util/text.ts';
import { placeOf, readFirst, traceMissing, type FirstScan } from '../first-scan.ts';
import type { NamedObject } from '../flags/parse.ts';
import type { Invocation, Report } from '../invocation.ts';
import { doubtsAbout, type Missing } from '../output/missing.ts';
import { describeForbidden } from '../output/unchecked.ts';
import { planWarnings } from '../output/warnings.ts';
import { explainExisting, explainMissing } from './render.ts';

/** One object's verdict with all that led to it, why it has none, or what became of it. */
export async function explain(invocation: Invocation): Promise<Report> {
  const { args, operands, terminal } = invocation;
  const [wanted] = operands.objects;
  if (!wanted) throw new Error('explain has no operand');
  const first = await readFirst(invocation, { depth: 'everything', isDetailed: true, alsoSearched: wanted });
  const { snapshot, selection, policy } = first;

  const existing = onlyOne(selectedAmong(snapshot.present, wanted, selection));
  const plan = makePlan(snapshot, selection, policy);
  const own = plan.verdicts.filter(({ object }) => existing && object.id === idOf(existing));
  for (const warning of planWarnings({ verdicts: own }, first)) terminal.warn(warning);
  const forbidden = own.some(isUnused) ? describeForbidden(snapshot, first.scope) : undefined;
  if (forbidden) terminal.warn(`${forbidden}.`);
  const { item, lines } = existing
    ? explainExisting(existing, plan, first, args, terminal)
    : explainMissing(await findMissing(wanted, first, invocation), snapshot, args, terminal);
  if (!terminal.wantsDocument) terminal.results(lines);
  return { items: [item] };
}

/** Fails for a name that nothing refers to and no run deleted, which is more likely a typing error. */
async function findMissing(
  wanted: NamedObject,
  { snapshot, selection }: FirstScan,
  invocation: Invocation,
): Promise<Missing> {
  const unread = snapshot.unchecked.find(({ source }) => source === resourceOf(wanted.kind));
  if (unread)
    throw new Failure(
      `cannot explain ${kindAndName(wanted)}, because ${wanted.kind}s were not read (${unread.message})${wanted.kind === 'Secret' && invocation.client ? '; a backup could be in them too' : ''}`,
    );

  const namespaces =
    selection.namespaces === 'all'
      ? [...snapshot.present, ...snapshot.references.keys()].map((id) => configNameOf(id).namespace)
      : selection.namespaces;
  const traces = await traceMissing(
    namespaces.map((namespace) => ({ ...wanted, namespace })),
    invocation,
  );
  const known = traces.filter(
    ({ object, deleted, copy }) =>
      deleted !== undefined || copy?.run.origin === 'unknown' || snapshot.references.has(idOf(object)),
  );
  onlyOne(known.map(({ object }) => object));
  const [trace] = known;
  if (!trace)
    throw new Failure(
      `${kindAndName(wanted)} was not found ${placeOf(selection, invocation)}; ${[adviceOn(wanted, snapshot, selection), doubtsAbout(traces, invocation.args)].filter(Boolean).join('; ')}`,
    );
  const isDeclared = referencesTo(snapshot, { id: idOf(trace.object) }).some(({ via }) => via === 'declared');
  return { ...trace, isDeclared, generatedAs: generatedFrom(snapshot)(trace.object) };
}

function selectedAmong(ids: Iterable<string>, { kind, name }: NamedObject, selection: Selection): ConfigName[] {
  return [...ids]
    .map(configNameOf)
    .filter((each) => each.kind === kind && each.name === name && selectsNamespace(selection, each.namespace));
}

function onlyOne(objects: readonly ConfigName[]): ConfigName | undefined {
  const [first] = objects;
  if (!first || objects.length === 1) return first;
  const namespaces = objects.map(({ namespace }) => namespace);
  throw new Failure(`${kindAndName(first)} is in the namespaces ${someOf(namespaces, 5)}; choose one with -n`);
}

function adviceOn({ kind, name }: NamedObject, { present, references }: Snapshot, selection: Selection): string {
  const ofKind = [...present, ...references.keys()].map(configNameOf).filter((each) => each.kind === kind);
  const elsewhere = ofKind.find((each) => each.name === name && present.has(idOf(each)));
  if (elsewhere) return `did you mean -n ${elsewhere.namespace}?`;
  const meant = nearest(
    name,
    ofKind.filter(({ namespace }) => selectsNamespace(selection, namespace)).map((each) => each.name),
  );
  return meant
    ? `did you mean ${meant}?`
    : 'check the name and -n. If a run with another backup folder deleted it, pass that with --backup-dir';
}
