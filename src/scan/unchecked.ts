// What a scan could not read: the warning, or under `--strict` the refusal.
import { configNameOf, isBuiltIn, namespacesOf } from '../model/names.ts';
import { OTHER_NAMESPACES, type Snapshot, type Unchecked } from '../model/snapshot.ts';
import type { Scope } from './scope.ts';
import { groupBy } from '../util/collections.ts';
import { Failure } from '../util/failure.ts';
import { someOf } from '../util/text.ts';
import { count } from '../util/units.ts';

/** The message of a kind that is unchecked because no object of it was saved. */
export const NOT_IN_INPUT = 'the input has none';

const NAMED_AT_MOST = 6;

/** `--strict` allows nothing to stay unchecked but what was left out on purpose. */
export function checkStrict(snapshot: Snapshot, scope: Scope, origin: 'cluster' | 'files'): void {
  if (!scope.strict || snapshot.unchecked.every(({ skipped }) => skipped)) return;
  throw new Failure(origin === 'cluster' ? strictRefusal(snapshot.unchecked) : strictRefusalOfInput(snapshot, scope));
}

/** Secrets first, since then none is pruned. Then what is most likely to use config: other namespaces and custom kinds. */
function rank(source: string): number {
  if (source === 'secrets') return 0;
  if (source === OTHER_NAMESPACES) return 1;
  return isBuiltIn({ group: source.split('.').slice(1).join('.') }) || source.includes('/') ? 3 : 2;
}

function describeUnchecked(unchecked: readonly Unchecked[]): string {
  const sources = unchecked
    .filter(({ skipped }) => !skipped)
    .map(({ source }) => source)
    .sort((a, b) => rank(a) - rank(b));
  // A whole group, or one object, has no shorter name.
  const names =
    sources.length > 2
      ? sources.map((source) => (source.includes('/') ? source : source.replace(/s\..*/, 's')))
      : sources;
  return `${count(sources.length, 'source is', 'sources are')} unchecked (${someOf(names, NAMED_AT_MOST)})`;
}

export function uncheckedWarnings(unchecked: readonly Unchecked[]): string[] {
  if (unchecked.every(({ skipped }) => skipped)) return [];
  return [`${describeUnchecked(unchecked)}; use -o json to see why.`];
}

function strictRefusal(unchecked: readonly Unchecked[]): string {
  const lacksOthers = unchecked.some(({ source, skipped }) => source === OTHER_NAMESPACES && !skipped);
  const skips = lacksOthers ? '--skip-other-namespaces and --skip-source' : '--skip-source';
  return `${describeUnchecked(unchecked)}, which --strict, --all and --delete-orphaned do not allow; ask for access, leave them out with ${skips}, or pass --strict=false. Use -o json to list them all`;
}

/** For `-f`: the files and objects that were not understood, and every kind that is missing. */
export function inputWarnings(snapshot: Snapshot, scope: Scope): string[] {
  const warnings = describeUnread(snapshot.unchecked).map((text) => `${text}.`);
  const missing = missingKinds(snapshot.unchecked);
  if (missing.length === 0) return warnings;
  return [
    ...warnings,
    `the input has no ${missing.join(', ')}. If the cluster has any, the result may be wrong. Save them, and add -f more.yaml: ${saveCommand(missing, snapshot, scope)}`,
  ];
}

function strictRefusalOfInput(snapshot: Snapshot, scope: Scope): string {
  const unchecked = snapshot.unchecked.filter(({ skipped }) => !skipped);
  const missing = missingKinds(unchecked);
  const gaps = [...describeUnread(unchecked), ...(missing.length > 0 ? [`there are no ${missing.join(', ')}`] : [])];
  const wayOut =
    missing.length > 0
      ? `, or save the missing kinds and add -f more.yaml: ${saveCommand(missing, snapshot, scope)}`
      : '';
  return `--strict, --all and --delete-orphaned need a complete input, but ${gaps.join(', and ')}. Pass --strict=false to go on without them${wayOut}`;
}

/** Without their groups, which kubectl does not need for built-in kinds. */
function missingKinds(unchecked: readonly Unchecked[]): string[] {
  return unchecked.filter(({ message }) => message === NOT_IN_INPUT).map(({ source }) => source.replace(/\..*/, ''));
}

function describeUnread(unchecked: readonly Unchecked[]): string[] {
  const unread = unchecked.filter(({ skipped, message }) => !skipped && message !== NOT_IN_INPUT);
  return [...groupBy(unread, ({ message }) => message)].map(([message, group]) => {
    const sources = group.map(({ source }) => source);
    return `${someOf(sources, NAMED_AT_MOST)} ${group.length === 1 ? 'is' : 'are'} unchecked (${message})`;
  });
}

function saveCommand(kinds: readonly string[], { present }: Snapshot, { namespaces }: Scope): string {
  const [only, ...others] = namespaces === 'all' ? namespacesOf([...present].map(configNameOf)) : namespaces;
  return `kubectl get ${kinds.join()} ${only && others.length === 0 ? `-n ${only}` : '-A'} -o yaml > more.yaml`;
}
