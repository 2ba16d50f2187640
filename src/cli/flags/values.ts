import { resourceName } from '../../cluster/api/list.ts';
import { CONFIG_KINDS, isNamespaceName, resourceOf, type ConfigKind } from '../../model/names.ts';
import { TRIMMABLE, type Policy } from '../../model/plan.ts';
import type { Scheme } from '../../plan/schemes.ts';
import { covers, REQUIRED_SOURCES } from '../../scan/sources.ts';
import { append, unique } from '../../util/collections.ts';
import { Failure, messageOf } from '../../util/failure.ts';
import { LONGEST_TIMER, parseDuration } from '../../util/text.ts';
import { withTimeLimit } from '../../util/waiting.ts';

/** Turns all that was given for a flag, or its default, into a checked value. */
export type FlagReader<T> = (given: readonly string[], flag: string) => T;

type Parser<T> = (text: string, flag: string) => T;

export function optional<T>(parse: Parser<T>): FlagReader<T | undefined> {
  return (given, flag) => {
    const last = given.at(-1);
    return last === undefined ? undefined : parse(last, flag);
  };
}

/** For a flag that has a default. */
export function always<T>(parse: Parser<T>): FlagReader<T> {
  return (given, flag) => parse(given.at(-1) ?? '', flag);
}

/** From every time that the flag is given, each with items between commas. */
export function listOf<T>(parse: Parser<T>): FlagReader<T[]> {
  return (given, flag) => {
    const items = given.flatMap((value) => value.split(',').map((item) => item.trim()));
    if (items.includes('')) throw new Failure(`--${flag} has an empty item; is a shell variable unset?`);
    return unique(items).map((item) => parse(item, flag));
  };
}

export const everyValue: FlagReader<readonly string[]> = (given) => given;
export const isOn: FlagReader<boolean> = (given) => given.at(-1) === 'true';
export const asText: Parser<string> = (text) => text;

export function wholeNumber(text: string, flag: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new Failure(`--${flag} takes a whole number from 0 to 999999999, not "${text}"`);
}

export function duration(text: string, flag: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined) return milliseconds;
  throw new Failure(`--${flag} takes a duration with a unit, such as 90s, 1h30m, 7d or 2w, not "${text}"`);
}

export function durationOrNone(text: string, flag: string): number | 'none' {
  return text === 'none' ? text : duration(text, flag);
}

export function retentionTime(text: string, flag: string): number {
  return text === 'forever' ? Infinity : duration(text, flag);
}

/** kubectl reads a bare number here as seconds. */
export function requestTimeout(text: string, flag: string): number {
  return Math.min(duration(text.replace(/^\d+$/, '$&s'), flag) || 60_000, LONGEST_TIMER);
}

export function userExtra(given: readonly string[], flag: string): Record<string, string[]> {
  const extra = new Map<string, string[]>();
  for (const pair of given) {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined || value === undefined) throw new Failure(`--${flag} takes KEY=VALUE, not "${pair}"`);
    append(extra, key, value);
  }
  return Object.fromEntries(extra);
}

export function parseKind(text: string): ConfigKind | undefined {
  const word = text.toLowerCase().replace(/\.v1\.?$/, '');
  return word === 'cm'
    ? 'ConfigMap'
    : CONFIG_KINDS.find((kind) => [kind.toLowerCase(), resourceOf(kind)].includes(word));
}

export function configKind(text: string): ConfigKind {
  const kind = parseKind(text);
  if (kind) return kind;
  throw new Failure(`--kinds takes configmaps, secrets or both, not "${text}"`);
}

export function namespaceName(name: string): string {
  if (isNamespaceName(name)) return name;
  throw new Failure(`"${name}" cannot be a namespace; kubectl get namespaces lists those that exist`);
}

export function namespacePattern(pattern: string): string {
  return isNamespaceName(pattern.replaceAll('*', 'a')) ? pattern : namespaceName(pattern);
}

export function trimmableRule(text: string): Policy['trim'][number] {
  const rule = TRIMMABLE.find((each) => each === text);
  if (rule) return rule;
  throw new Failure(`--trim takes orphaned, selected or both, not "${text}"`);
}

export function skippableSource(text: string): string {
  const skip = text.toLowerCase();
  const required = REQUIRED_SOURCES.find((source) => covers(skip, source) || skip === source.resource);
  if (!required) return skip;
  throw new Failure(
    `--skip-source cannot leave out ${resourceName(required)}, which is a required source; take it out of the flag`,
  );
}

export function namePattern(source: string): Scheme['baseNameOf'] {
  let groups: number;
  try {
    // Alone first, so that an unbalanced pattern cannot escape the anchors. The empty branch shows the groups.
    groups = (new RegExp(`${new RegExp(source).source}|`).exec('')?.length ?? 1) - 1;
  } catch (error) {
    throw new Failure(`--name-pattern: ${messageOf(error)}; write it as in '(.+)-v[0-9]+'`);
  }
  if (groups === 0) throw new Failure("--name-pattern needs a group for the base name, as in '(.+)-v[0-9]+'");
  return timeLimitedMatcher(source);
}

export function pushgatewayUrl(text: string): URL {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw new Failure('--pushgateway takes a URL, such as http://pushgateway.monitoring:9091');
}

const TIME_LIMIT = 1000;

/** Gives the first group of a user's pattern, and stops one that backtracks without end. */
function timeLimitedMatcher(source: string): Scheme['baseNameOf'] {
  const pattern = new RegExp(`^(?:${source})$`);
  // Each time limit starts a thread, and a run reads each name three times.
  const baseNames = new Map<string, string | undefined>();
  return (name) => {
    try {
      const match = (): string | undefined => pattern.exec(name)?.[1];
      if (!baseNames.has(name)) baseNames.set(name, withTimeLimit(TIME_LIMIT, match));
      return baseNames.get(name) || undefined;
    } catch {
      throw new Failure(
        `--name-pattern took more than ${TIME_LIMIT / 1000}s to match the name ${name.slice(0, 253)}; use a pattern without nested repetition, such as '(.+)-v[0-9]+'`,
      );
    }
  };
}
