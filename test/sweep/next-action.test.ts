import { expect, test } from 'vitest';
import { nextAction } from '../../src/sweep/next-action.ts';

const IDLE = { waitsFor: 'nothing', hasUntried: false, hasRefused: false };
const unchecked = [{ settledAt: 5000 }, { settledAt: 7000 }];
const ended = { deletingEndedAt: 2000 };
const reading = { fullRead: { startedAt: 7000 } };
const checked = { ...ended, unchecked: [], fullRead: { startedAt: 7000, endedAt: 8000 } };

// prettier-ignore
test.for([
  ['nothing is deleted yet', { unchecked: [] }, Infinity, undefined],
  ['deletes gather while deleting goes on', {}, 9500, 'read-all'],
  ['the last delete settles', ended, 7000, 'read-all'],
  ['a slow read is overtaken by the workloads', { ...ended, ...reading }, 10_500, 'read-workloads'],
  ['a read hangs while deleting', { ...reading, quickRead: { endedAt: 0, coversUpTo: 7000 } }, 27_000, 'stop-deleting'],
  ['a failed read is repeated after a pause', { ...ended, fullRead: { startedAt: 7000, endedAt: 8000 }, failing: { lateFailures: 0 } }, 9000, 'read-all'],
  ['the server stays away', { ...ended, ...reading, quickRead: { coversUpTo: 0 } }, 217_000, 'give-up'],
  ['a slow cluster gets longer', { ...ended, ...reading, quickRead: { coversUpTo: 0 }, readTime: 100_000 }, 307_000, 'give-up'],
  ['a refused create is repeated', { ...checked, lastTryEndedAt: 8000, putBack: { waitsFor: 'quota', hasRefused: true } }, 9000, 'create'],
  ["a quota's usage gets time to catch up", { ...checked, putBack: { waitsFor: 'quota' } }, 38_000, 'end'],
  ['a create waits for the server until the deadline', { ...checked, putBack: { waitsFor: 'server' } }, 247_000, 'end'],
])('%s', ([, fields, at, action]) => {
  const state = { settle: 5000, readTime: 100, unchecked, putBack: IDLE, ...fields };
  expect(nextAction(state, Math.min(at, 1e9) - 1)).toEqual({ waitUntil: at });
  if (action) expect(nextAction(state, at)).toBe(action);
});
