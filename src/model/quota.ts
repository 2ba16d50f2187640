// For how many more objects a ResourceQuota has room. The number is negative where the quota is exceeded.
import { objectAt, type JsonObject } from '../util/json.ts';
import { resourceOf, type ConfigKind } from './names.ts';

const SUFFIXES: Record<string, number> = { '': 1, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

function parseCount(quantity: unknown): number {
  const [, digits, suffix = ''] = /^(\d+)([A-Za-z]*)$/.exec(String(quantity)) ?? [];
  return Number(digits) * (SUFFIXES[suffix] ?? NaN);
}

function freePlacesOf(used: JsonObject, hard: JsonObject, keys: readonly string[]): number {
  const places = keys.filter((key) => key in hard).map((key) => parseCount(hard[key]) - parseCount(used[key]));
  // A figure that cannot be read leaves no room.
  return Math.min(...places.map((free) => (Number.isNaN(free) ? -Infinity : free)));
}

/** Undefined unless the message is a quota's refusal, which gives the figures to a user who may not read the quota. */
export function freePlacesInRefusal(message: string): number | undefined {
  const [, used, hard] =
    /is forbidden: exceeded quota: \S+, requested: \S+, used: (\S+), limited: (\S+)$/.exec(message.slice(0, 2000)) ??
    [];
  if (used === undefined || hard === undefined) return undefined;
  const figures = (text: string): JsonObject =>
    Object.fromEntries(text.split(',').map((pair) => pair.split('=') as [string, string]));
  return freePlacesOf(figures(used), figures(hard), Object.keys(figures(hard)));
}

export function freePlacesInQuota(quota: JsonObject, kind: ConfigKind): number {
  const keys = [resourceOf(kind), `count/${resourceOf(kind)}`];
  return freePlacesOf(objectAt(quota, 'status', 'used'), objectAt(quota, 'status', 'hard'), keys);
}
