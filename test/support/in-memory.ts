// The planner without a cluster: objects in, verdicts out.
import { parseArguments, parseOperands } from '../../src/cli/flags/parse.ts';
import {
  checkConflicts,
  connectionOf,
  dryRunOf,
  namespacesFrom,
  policyOf,
  scopeOf,
  selectionOf,
} from '../../src/cli/flags/settings.ts';
import { verdictItem } from '../../src/cli/output/document.ts';
import { namespacesOf } from '../../src/model/names.ts';
import { baseIdOf } from '../../src/plan/families.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { buildOf, declare } from '../../src/scan/declared.ts';
import { scanObjects } from '../../src/scan/files/file-scan.ts';
import { groupBy } from '../../src/util/collections.ts';

export const NOW = Date.parse('2026-01-01T00:00:00Z');

export function optionsOf(argv: string[]) {
  const args = parseArguments(argv);
  const operands = parseOperands(args);
  checkConflicts(args);
  const { flags } = args;
  const namespaces = namespacesFrom(flags, undefined);
  return {
    args,
    flags,
    ...operands,
    dryRun: dryRunOf(flags),
    scope: scopeOf(args, namespaces),
    selection: selectionOf(args, namespaces),
    policy: policyOf(flags),
    connection: connectionOf(flags),
  };
}

/** Gives objects without a creation time one, a day apart in the order given, all long ago. */
export function aged(objects) {
  return objects.map((object, index) => {
    const creationTimestamp = new Date(NOW - (1000 - index) * 864e5).toISOString();
    return { ...object, metadata: { creationTimestamp, resourceVersion: '1', ...object.metadata } };
  });
}

const parsed = new Map<string, ReturnType<typeof optionsOf>>();

export function planOf(objects, ...flags: string[]) {
  return planAfter(undefined, objects, ...flags);
}

/** With these manifests as `--declared`. */
export function planAfter(manifests, objects, ...given: string[]) {
  const flags = manifests ? [...given, '--declared=-'] : given;
  const options = parsed.get(flags.join(' ')) ?? optionsOf(flags);
  parsed.set(flags.join(' '), options);
  const declared = manifests && declare(manifests, { namespace: 'shop', isExplicit: false }, options.scope.schemes);
  const snapshot = scanObjects(objects, { ...options.scope, declared: declared?.summaries }, NOW);
  const build = declared && buildOf(declared);
  const selection = {
    ...options.selection,
    ...(build && { declared: groupBy(declared.generated, baseIdOf), namespaces: namespacesOf(declared.generated) }),
  };
  const plan = makePlan(snapshot, selection, { ...options.policy, build });
  const { verdicts } = plan;
  return {
    snapshot,
    plan,
    items: verdicts.map((verdict) => ({ id: verdict.object.id, ...verdictItem(verdict) })),
    deleted: verdicts.flatMap(({ object, action }) => (action === 'delete' ? [object.id] : [])).sort(),
    /** The reason codes of each candidate, oldest first within a family. */
    codes: verdicts.map(({ reasons }) => reasons.map(({ code }) => code).join('+')).reverse(),
  };
}
