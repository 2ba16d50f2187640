// Which further flags would delete more, so that the first run shows all that could go.
import { toDelete, type KeepCode, type Plan, type Policy, type Selection, type Verdict } from '../model/plan.ts';
import { referencesTo, type Generated, type Referrer, type Snapshot } from '../model/snapshot.ts';
import { groupBy, unique } from '../util/collections.ts';
import { leftOutBy, makePlan } from './plan.ts';

export interface PlanInput {
  snapshot: Snapshot;
  selection: Selection;
  policy: Policy;
}

/** One more flag. */
export interface Step {
  flag: string;
  value?: string;
  /** The keep rule that it lifts, if it can help only there. */
  lifts?: KeepCode;
  apply: (run: PlanInput) => PlanInput;
}

export interface Suggestion {
  /** All the further flags, and those of them that no earlier suggestion has. */
  steps: readonly Step[];
  added: readonly Step[];
  /** How many objects would go with them, and how many of these only because of `added`. */
  total: number;
  more: number;
}

function setting(flag: string, value: string | undefined, change: (policy: Policy) => Partial<Policy>): Step {
  return { flag, value, apply: (run) => ({ ...run, policy: { ...run.policy, ...change(run.policy) } }) };
}

const DELETE_RETIRED = setting('delete-retired', undefined, () => ({ deleteRetired: true }));
const ALL = setting('all', undefined, ({ all }) => ({ all: all ?? {} }));
const DELETE_ORPHANED = setting('delete-orphaned', undefined, () => ({ deleteOrphaned: true }));
const KEEP_NONE: Step = { ...setting('keep', '0', () => ({ keep: 0 })), lifts: 'history-limit' };
const ANY_AGE: Step = { ...setting('min-age', '0', () => ({ minAge: 0 })), lifts: 'too-young' };
const INCLUDE_UNLABELED: Step = {
  flag: 'include-unlabeled',
  apply: (run) => ({ ...run, selection: { ...run.selection, selector: [] } }),
};

function trimming(rule: Policy['trim'][number]): Step {
  return { ...setting('trim', rule, ({ trim }) => ({ trim: [...trim, rule] })), lifts: rule };
}

function naming(families: readonly string[]): Step {
  const step = setting('family', families.join(), () => ({ namedFamilies: families }));
  return { ...step, apply: (run) => step.apply({ ...run, selection: { ...run.selection, families } }) };
}

function skipping(source: string): Step {
  const apply = ({ snapshot, ...run }: PlanInput): PlanInput => {
    const isRead = ({ referrer }: { referrer: Referrer }): boolean => referrer.source !== source;
    const references = new Map([...snapshot.references].map(([id, all]) => [id, all.filter(isRead)]));
    const labelConsumers = snapshot.labelConsumers.filter(isRead);
    return { ...run, snapshot: { ...snapshot, references, labelConsumers } };
  };
  return { flag: 'skip-source', value: source, apply };
}

/** What goes only in a later run counts as going. */
function verdictsWith(steps: readonly Step[], run: PlanInput): readonly Verdict[] {
  const start: PlanInput = { ...run, policy: { ...run.policy, grace: 'none', namespaceLimit: undefined } };
  const { snapshot, selection, policy } = steps.reduce((each, step) => step.apply(each), start);
  return makePlan(snapshot, selection, policy).verdicts;
}

export function countUnlabeled({ snapshot, selection }: PlanInput): number {
  return [...snapshot.generated.values()].filter((object) => leftOutBy(object, selection) === 'selector').length;
}

/**
 * The safest first. `removed` are left out of the counts. With `hasOwnSelector`, the user chose to leave other labels
 * out. `--delete-orphaned` guesses, and has taken live objects, so nothing leads to it.
 */
export function suggestFlags(
  plan: Plan,
  run: PlanInput,
  hasOwnSelector: boolean,
  removed: readonly Generated[],
): Suggestion[] {
  const { snapshot, selection, policy } = run;
  const gone = new Set(removed);
  const goingIn = (verdicts: readonly Verdict[]): Generated[] =>
    toDelete({ verdicts }).filter((each) => !gone.has(each));
  const isHeldBack = plan.verdicts.some(({ reasons: [{ code }] }) => code === 'grace' || code === 'deferred');
  const verdicts = isHeldBack ? verdictsWith([], run) : plan.verdicts;
  const retiring = !policy.deleteRetired && (policy.build || snapshot.deployers.size > 0) ? [DELETE_RETIRED] : [];
  const steps = [
    ...retiring,
    ...(!hasOwnSelector && countUnlabeled(run) > 0 ? [INCLUDE_UNLABELED] : []),
    KEEP_NONE,
    ANY_AGE,
    trimming('orphaned'),
    trimming('selected'),
    ...(policy.build && !policy.all && selection.kinds.includes('Secret') ? [ALL] : []),
  ];
  return [
    ...suggestInTurn(steps, verdicts, run, goingIn),
    ...suggestFamily(retiring, verdicts, run, goingIn),
    ...suggestSkipSource(verdicts, run, goingIn),
  ];
}

type GoingIn = (verdicts: readonly Verdict[]) => Generated[];

/** Tries each step once, on top of those before it. */
function suggestInTurn(
  steps: readonly Step[],
  start: readonly Verdict[],
  run: PlanInput,
  goingIn: GoingIn,
): Suggestion[] {
  const suggestions: Suggestion[] = [];
  /** Each step so far, with the verdicts that it added, or took a reason from. */
  const tried = new Map<Step, Verdict[]>();
  const rulesKeeping = ({ action, reasons }: Verdict): number => (action === 'keep' ? reasons.length : 0);
  let before = start;
  for (const step of steps) {
    if (step.lifts && !before.some(({ reasons }) => reasons.some(({ code }) => code === step.lifts))) continue;
    const after = verdictsWith([...tried.keys(), step], run);
    const rulesBefore = new Map(before.map((verdict) => [verdict.object, rulesKeeping(verdict)]));
    const helped = after.filter((verdict) => rulesKeeping(verdict) < (rulesBefore.get(verdict.object) ?? Infinity));
    tried.set(step, helped);

    const going = new Set(goingIn(after));
    const more = going.size - goingIn(before).length;
    before = after;
    if (more <= 0) continue;
    // A step that freed nothing by itself comes along only if it helped an object that goes now. `--all` is invalid alone.
    const isNeeded = (each: Step): boolean =>
      (step === ALL && each === DELETE_RETIRED) || (tried.get(each) ?? []).some(({ object }) => going.has(object));
    const needed = [...tried.keys()].filter(isNeeded);
    const added = needed.filter((each) => !suggestions.at(-1)?.steps.includes(each));
    suggestions.push({ steps: needed, added, total: going.size, more });
  }
  return suggestions;
}

/** `--family` also narrows the run, so it does not build on the other suggestions. */
function suggestFamily(retiring: Step[], verdicts: readonly Verdict[], run: PlanInput, goingIn: GoingIn): Suggestion[] {
  const mayGain = verdicts.filter(
    ({ family: { members, namesakes, declared } }) =>
      members.length < namesakes.length || declared.some((own) => own !== members[0]),
  );
  if (mayGain.length === 0) return [];
  const goingAnyway = new Set(goingIn(retiring.length > 0 ? verdictsWith(retiring, run) : verdicts));
  const tried = verdictsWith([...retiring, naming(unique(mayGain.map(({ object }) => object.baseName)))], run);
  const freed = new Set(goingIn(tried).filter((object) => !goingAnyway.has(object)));
  if (freed.size === 0) return [];

  const needsEvidence = tried.some(({ object, reasons }) => freed.has(object) && reasons[0].code === 'retired');
  const steps = [...(needsEvidence ? retiring : []), naming(unique([...freed].map(({ baseName }) => baseName)))];
  return [{ steps, added: steps, total: goingIn(verdictsWith(steps, run)).length, more: freed.size }];
}

/** A scanner that we do not know names all that it finds, and so keeps it for good. */
function suggestSkipSource(verdicts: readonly Verdict[], run: PlanInput, goingIn: GoingIn): Suggestion[] {
  const soleSources = verdicts.flatMap(({ object, reasons }) => {
    if (reasons.length > 1 || reasons[0].code !== 'mentioned') return [];
    const references = referencesTo(run.snapshot, object);
    const [source, ...others] = unique(references.map(({ referrer }) => referrer.source));
    return source && others.length === 0 && !references.some(({ inventory }) => inventory) ? [source] : [];
  });
  const [[source, several] = []] = [...groupBy(soleSources, (each) => each).values()].sort(
    (a, b) => b.length - a.length,
  );
  if (!source || !several) return [];
  const steps = [skipping(source)];
  const total = goingIn(verdictsWith(steps, run)).length;
  const more = total - goingIn(verdicts).length;
  return more > 1 ? [{ steps, added: steps, total, more }] : [];
}

/** Each set of further flags that would delete this object, with none to spare. */
export function waysToDelete(object: Generated, run: PlanInput): Step[][] {
  const deletes = (steps: readonly Step[]): boolean =>
    toDelete({ verdicts: verdictsWith(steps, run) }).includes(object);
  const ways = [
    [DELETE_RETIRED, ...(run.policy.build ? [ALL] : []), KEEP_NONE, naming([object.baseName])],
    [KEEP_NONE, trimming('orphaned'), trimming('selected'), naming([object.baseName])],
    [DELETE_ORPHANED, trimming('selected')],
  ].flatMap((way) => {
    // `--family` can also keep an object, by leaving out another that names it.
    const all = [INCLUDE_UNLABELED, ...way, ANY_AGE];
    let steps = [all.filter(({ flag }) => flag !== 'family'), all].find(deletes) ?? [];
    for (const step of steps.toReversed()) {
      const without = steps.filter((each) => each !== step);
      if (deletes(without)) steps = without;
    }
    return steps.length > 0 ? [steps] : [];
  });
  return [...new Map(ways.map((steps) => [JSON.stringify(steps), steps])).values()];
}
