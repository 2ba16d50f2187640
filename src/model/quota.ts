import { resourceOf, type ConfigKind } from './names.ts';
import { objectAt, type JsonObject } from '../util/json.ts';

// A shortage is how many objects have to go before a quota has room for one more.

const SUFFIXES: Record<string, number> = { '': 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

function parseCount(quantity: unknown): number {
  const [, digits, suffix = ''] = /^(\d+)([A-Za-z]*)$/.exec(String(quantity)) ?? [];
  return Number(digits) * (SUFFIXES[suffix] ?? NaN);
}

function shortageOf(used: JsonObject, hard: JsonObject, keys: readonly string[]): number {
  const shortages = keys.filter((key) => key in hard).map((key) => parseCount(used[key]) + 1 - parseCount(hard[key]));
  // What cannot be read is taken to have no room.
  return Math.max(0, ...shortages.map((shortage) => (Number.isNaN(shortage) ? Infinity : shortage)));
}

/** Undefined unless the message is a quota's refusal, which gives the figures to a user who may not read the quota. */
export function shortageInRefusal(message: string): number | undefined {
  const [, used, hard] =
    /is forbidden: exceeded quota: \S+, requested: \S+, used: (\S+), limited: (\S+)$/.exec(message.slice(0, 2000)) ??
    [];
  if (used === undefined || hard === undefined) return undefined;
  const figures = (text: string): JsonObject =>
    Object.fromEntries(text.split(',').map((pair) => pair.split('=') as [string, string]));
  return shortageOf(figures(used), figures(hard), Object.keys(figures(hard)));
}

export function shortageInQuota(quota: JsonObject, kind: ConfigKind): number {
  const keys = [resourceOf(kind), `count/${resourceOf(kind)}`];
  return shortageOf(objectAt(quota, 'status', 'used'), objectAt(quota, 'status', 'hard'), keys);
}
