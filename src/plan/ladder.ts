// The ladder of further flags, so that the first run shows all that could go.
import { toDelete, type KeepCode, type Plan, type Policy, type Selection } from '../model/plan.ts';
import type { Generated, Snapshot } from '../model/snapshot.ts';
import { makePlan } from './plan.ts';
import { leftOutBy } from './selection.ts';

interface Settings {
  selection: Selection;
  policy: Policy;
}

/** What the plan so far keeps objects for, or leaves unused. */
type Obstacle = KeepCode | 'unlabeled' | 'evidence' | 'other-families';

interface Step {
  /** It can help only where one of these is in the way. */
  lifts: readonly Obstacle[];
  apply: (settings: Settings) => Settings;
}

const withPolicy =
  (change: (policy: Policy) => Partial<Policy>) =>
  ({ selection, policy }: Settings): Settings => ({ selection, policy: { ...policy, ...change(policy) } });

/** From the safest to the boldest, by the flag that takes each. */
// prettier-ignore
const STEPS = {
  'delete-retired': { lifts: ['evidence'], apply: withPolicy(() => ({ deleteRetired: true })) },
  'include-unlabeled': { lifts: ['unlabeled'], apply: ({ selection, policy }) => ({ selection: { ...selection, selector: [] }, policy }) },
  'keep 0': { lifts: ['history-limit'], apply: withPolicy(() => ({ keep: 0 })) },
  'min-age 0': { lifts: ['too-young'], apply: withPolicy(() => ({ minAge: 0 })) },
  'trim orphaned': { lifts: ['orphaned'], apply: withPolicy(({ trim }) => ({ trim: [...trim, 'orphaned'] })) },
  'trim selected': { lifts: ['selected'], apply: withPolicy(({ trim }) => ({ trim: [...trim, 'selected'] })) },
  all: { lifts: ['other-families'], apply: ({ selection, policy }) => ({ selection, policy: { ...policy, all: policy.all ?? {} } }) },
  // It guesses, and has taken live objects, so no hint leads to it.
  'delete-orphaned': { lifts: [], apply: withPolicy(() => ({ deleteOrphaned: true })) },
} satisfies Record<string, Step>;

export type StepName = keyof typeof STEPS;

export interface Rung {
  /** The steps that this rung adds, and all of them so far. */
  added: readonly StepName[];
  taken: readonly StepName[];
  /** How many objects would go with all of them, and how many more that is than on the rung before. */
  total: number;
  more: number;
  /** How many generated objects only the label keeps out of the run. */
  unlabeled: number;
}

/** `removed` are left out of the counts. With `hasOwnSelector`, the user chose to leave the other labels out. */
export function ladderFrom(
  plan: Plan,
  { snapshot, selection, policy }: Settings & { snapshot: Snapshot },
  hasOwnSelector: boolean,
  removed: readonly Generated[],
): Rung[] {
  const gone = new Set(removed);
  const unlabeled = hasOwnSelector
    ? 0
    : [...snapshot.generated.values()].filter((object) => leftOutBy(object, selection) === 'selector').length;
  const standing: Obstacle[] = [];
  if (unlabeled > 0) standing.push('unlabeled');
  if (!policy.deleteRetired && (policy.build || snapshot.deployers.size > 0)) standing.push('evidence');
  if (policy.build && !policy.all && selection.kinds.includes('Secret')) standing.push('other-families');
  const outcomeOf = (steps: readonly StepName[]): { count: number; obstacles: Set<string> } => {
    const isThePlan = steps.length === 0 && policy.grace === undefined && policy.namespaceLimit === undefined;
    const { verdicts } = isThePlan ? plan : planWith(steps, { snapshot, selection, policy });
    const obstacles = new Set<string>(standing);
    for (const { reasons } of verdicts) for (const { code } of reasons) obstacles.add(code);
    return { count: toDelete({ verdicts }).filter((object) => !gone.has(object)).length, obstacles };
  };

  const rungs: Rung[] = [];
  let taken: StepName[] = [];
  let idle: StepName[] = [];
  let reached = outcomeOf([]);
  for (const step of Object.keys(STEPS) as StepName[]) {
    if (!STEPS[step].lifts.some((obstacle) => reached.obstacles.has(obstacle))) continue;
    const before = reached.count;
    reached = outcomeOf([...taken, ...idle, step]);
    if (reached.count <= before) {
      idle.push(step);
      continue;
    }
    // A step that freed nothing by itself comes along only if this one needs it.
    let needed = idle;
    for (const other of idle) {
      const without = needed.filter((each) => each !== other);
      if (outcomeOf([...taken, ...without, step]).count === reached.count) needed = without;
    }
    const added = [...needed, step];
    [taken, idle] = [[...taken, ...added], idle.filter((each) => !needed.includes(each))];
    rungs.push({ added, taken, total: reached.count, more: reached.count - before, unlabeled });
  }
  return rungs;
}

/** The ways in which an object may go, each with the steps that it may need. */
const WAYS: readonly (readonly StepName[])[] = [
  ['delete-retired', 'all', 'keep 0'],
  ['keep 0', 'trim orphaned', 'trim selected'],
  ['delete-orphaned', 'trim selected'],
];

/** Each set of further flags that would delete this object, with none to spare. */
export function waysToDelete(object: Generated, run: Settings & { snapshot: Snapshot }): StepName[][] {
  const deletes = (steps: readonly StepName[]): boolean => toDelete(planWith(steps, run)).includes(object);
  const ways = WAYS.flatMap((way) => {
    let steps: StepName[] = ['include-unlabeled', ...way, 'min-age 0'];
    if (!run.policy.build) steps = steps.filter((step) => step !== 'all');
    if (!deletes(steps)) return [];
    for (const step of steps.toReversed()) {
      const without = steps.filter((each) => each !== step);
      if (deletes(without)) steps = without;
    }
    return steps.length > 0 ? [steps] : [];
  });
  return [...new Map(ways.map((steps) => [steps.join(), steps])).values()];
}

function planWith(
  steps: readonly StepName[],
  { snapshot, selection, policy }: Settings & { snapshot: Snapshot },
): Plan {
  const start: Settings = { selection, policy: { ...policy, grace: undefined, namespaceLimit: undefined } };
  const settings = steps.reduce((each, step) => STEPS[step].apply(each), start);
  return makePlan(snapshot, settings.selection, settings.policy);
}
