// What is said about the sources that a scan could not read.
import { configNameOf, isBuiltIn, namespacesOf } from '../../model/names.ts';
import { OTHER_NAMESPACES, type Snapshot, type Unchecked } from '../../model/snapshot.ts';
import type { Scope } from '../../scan/scope.ts';
import { NOT_IN_INPUT } from '../../scan/sources.ts';
import { groupBy } from '../../util/collections.ts';
import { Failure } from '../../util/failure.ts';
import { count, someOf } from '../../util/text.ts';

const NAMED_AT_MOST = 6;

/** `--strict` allows nothing to stay unchecked but what was left out on purpose. */
export function checkStrict(snapshot: Snapshot, scope: Scope, origin: 'cluster' | 'files'): void {
  if (scope.strict !== 'always' || snapshot.unchecked.every(({ skipped }) => skipped)) return;
  throw new Failure(origin === 'cluster' ? strictRefusal(snapshot.unchecked) : strictRefusalOfInput(snapshot, scope));
}

/** Names what is likely to use config, and only counts the other built-in kinds. */
function describeSources(unchecked: readonly Unchecked[]): string {
  const has = (name: string): boolean => unchecked.some(({ source }) => source === name);
  const isBuiltInKind = ({ source }: Unchecked): boolean =>
    !source.includes('/') && isBuiltIn({ group: source.split('.').slice(1).join('.') });
  const lacksOthers = has(OTHER_NAMESPACES);
  const rest = unchecked.filter(
    ({ source, partly }) => source !== OTHER_NAMESPACES && source !== 'secrets' && !(partly && lacksOthers),
  );
  // A kind that the run's own namespace may have comes before one that is cluster-scoped.
  const named = rest
    .filter((each) => !isBuiltInKind(each))
    .sort((a, b) => Number(a.clusterScoped ?? false) - Number(b.clusterScoped ?? false))
    .map(({ source }) => source);
  const builtIn = rest.filter(isBuiltInKind).map(({ source }) => source);
  const parts = [
    ...(lacksOthers ? ['other namespaces'] : []),
    ...(has('secrets') ? ['Secrets'] : []),
    ...named.slice(0, NAMED_AT_MOST),
    ...(named.length > NAMED_AT_MOST ? [count(named.length - NAMED_AT_MOST, 'more custom kind')] : []),
    ...(builtIn.length > 2 ? [count(builtIn.length, 'built-in kind')] : builtIn),
  ];
  return [parts.slice(0, -1).join(', '), parts.at(-1)].filter(Boolean).join(' and ');
}

/** Undefined if nothing is forbidden, or the user has said what to do about that. */
export function describeForbidden({ unchecked }: Snapshot, { strict }: Scope): string | undefined {
  const forbidden = unchecked.filter((each) => each.forbidden);
  if (strict !== 'if-forbidden' || forbidden.length === 0) return undefined;
  return `you may not read ${describeSources(forbidden)}, so an object that is used only there would look unused`;
}

/** For the sources that are unchecked for another cause than a 403, and stop no run. */
export function uncheckedWarnings(unchecked: readonly Unchecked[]): string[] {
  const unreadable = unchecked.filter(({ skipped, forbidden }) => !skipped && !forbidden);
  return unreadable.length === 0
    ? []
    : [`could not check ${describeSources(unreadable)} for references; use -o json to see why.`];
}

function strictRefusal(unchecked: readonly Unchecked[]): string {
  const lacksOthers = unchecked.some(({ source, skipped }) => source === OTHER_NAMESPACES && !skipped);
  const skips = lacksOthers ? '--skip-other-namespaces and --skip-source' : '--skip-source';
  return `could not check ${describeSources(unchecked.filter(({ skipped }) => !skipped))} for references, which --strict, --all and --delete-orphaned do not allow; ask for access, leave them out with ${skips}, or pass --strict=false. Use -o json to list them all`;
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
