// A re-check leaves out families, and must come to the same verdicts as a whole read.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toDelete } from '../../src/model/plan.ts';
import { judge } from '../../src/plan/needed.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { optionsOf } from '../support/in-memory.ts';
import { firstScan, StubClient } from '../support/stub-client.ts';
import { build, referrer, world } from '../support/worlds.ts';
import { focusOf } from '../../src/scan/focus.ts';

async function recheck(before, after, ...flags) {
  const options = optionsOf([...flags, '--strict=false']);
  const client = new StubClient(before);
  const first = await firstScan(client, options);
  const plan = makePlan(first.snapshot, options.selection, options.policy);
  Object.assign(client, { objects: after, lists: [] });
  const { snapshot, failures } = await firstScan(client, options, {
    earlier: first,
    focus: focusOf(plan, first.snapshot),
  });
  const goingIn = (seen) => toDelete({ verdicts: judge(seen, options.policy, toDelete(plan)) }).map(({ id }) => id);
  const whole = await firstScan(client, options);
  return { snapshot, failures, going: goingIn(snapshot), expected: goingIn(whole.snapshot) };
}

test('whatever has come to refer to something, the verdicts are those of a whole read', async () => {
  let narrowed = 0;
  const holds = async (scene, added, narrowing) => {
    // Without mentions between them, one family is out of focus.
    const members = scene.members.map((each, index) =>
      index % 4 === 0 && each.target.name.startsWith('db') ? each : { ...each, mention: undefined },
    );
    const [before, after] = [[], added].map(
      (more) => build({ members, referrers: [...scene.referrers, ...more] }).objects,
    );
    const { snapshot, failures, going, expected } = await recheck(before, after, '-A', ...scene.flags, ...narrowing);
    expect([failures, going]).toEqual([[], expected]);
    narrowed += Number(going.length > 0 && snapshot.generated.size < members.length);
  };
  const narrowing = fc.constantFrom([], ['--family=db'], ['--family=web']);
  await fc.assert(fc.asyncProperty(world, fc.array(referrer, { maxLength: 3 }), narrowing, holds), {
    seed: 23,
    numRuns: 100,
  });
  expect(narrowed).toBeGreaterThan(5);
});
