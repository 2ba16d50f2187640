import { isNamespaceName, resourceOf, CONFIG_KINDS, type ConfigKind } from '../references/model.ts';
import { Failure, messageOf } from '../util/failure.ts';
import { parseDuration } from '../util/units.ts';
import type { Arguments } from './argv.ts';
import { flagsOf } from './flags.ts';

/** Reads flags as typed values, with their defaults. */
export class Values {
  private readonly args: Arguments;

  constructor(args: Arguments) {
    this.args = args;
  }

  has(name: string): boolean {
    return this.args.given.has(name);
  }

  all(name: string): string[] {
    return this.args.given.get(name) ?? [];
  }

  text(name: string): string | undefined {
    return this.all(name).at(-1) ?? flagsOf(this.args.command).find((flag) => flag.name === name)?.default;
  }

  on(name: string): boolean {
    return this.text(name) === 'true';
  }

  list(name: string): string[] {
    const items = this.all(name).flatMap((value) => value.split(',').map((item) => item.trim()));
    if (items.includes('')) throw new Failure(`--${name} has an empty item; is a shell variable unset?`);
    return items;
  }

  count(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (!/^\d{1,9}$/.test(text)) throw new Failure(`--${name} takes a whole number from 0 to 999999999, not "${text}"`);
    return Number(text);
  }

  duration(name: string, text = this.text(name)): number | undefined {
    if (text === undefined) return undefined;
    const duration = parseDuration(text);
    if (duration === undefined)
      throw new Failure(`--${name} takes a duration with a unit, such as 90s, 1h30m, 7d or 2w, not "${text}"`);
    return duration;
  }
}

export function parseKind(text: string): ConfigKind | undefined {
  const word = text.toLowerCase().replace(/\.v1\.?$/, '');
  return word === 'cm'
    ? 'ConfigMap'
    : CONFIG_KINDS.find((kind) => [kind.toLowerCase(), resourceOf(kind)].includes(word));
}

export function checkNamespace(name: string): string {
  if (isNamespaceName(name)) return name;
  throw new Failure(`"${name}" cannot be a namespace; kubectl get namespaces lists those that exist`);
}

export function parseNamePattern(source: string): RegExp {
  try {
    // Alone first, so that an unbalanced pattern cannot escape the anchors. The empty branch shows the groups.
    const groups = (new RegExp(`${new RegExp(source).source}|`).exec('')?.length ?? 1) - 1;
    if (groups > 0) return new RegExp(`^(?:${source})$`);
  } catch (error) {
    throw new Failure(`--name-pattern: ${messageOf(error)}; write it as in '(.+)-v[0-9]+'`);
  }
  throw new Failure("--name-pattern needs a group for the base name, as in '(.+)-v[0-9]+'");
}

export function parsePushgateway(text: string): URL {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw new Failure('--pushgateway takes a URL, such as http://pushgateway.monitoring:9091');
}
