import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toDelete } from '../../src/model/plan.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { optionsOf, planOf } from '../support/in-memory.ts';
import { firstScan, StubClient } from '../support/stub-client.ts';
import { build, idOf, NAMESPACES, referrer, world } from '../support/worlds.ts';

const deletedIn = (scene, ...flags) => planOf(build(scene).objects, ...scene.flags, ...flags).deleted;
const holds = (...property) => fc.assert(fc.property(...property), { seed: 20_260_101, numRuns: 150 });
const idOfObject = ({ kind, metadata }) => idOf({ kind, ...metadata });

// Without `--kinds=configmaps`, which also leaves Secrets unread, and an exact `--family`, which also vouches for it.
const narrowing = fc.constantFrom(
  ['-n', 'a'],
  ['-n', 'b'],
  ['-A', '--exclude-namespace=a'],
  ['--family=web*'],
  ['--kinds=secrets'],
  ['-l', 'cfg-gc/managed=true,tier=web'],
  ['-n', 'a', '--family=d*'],
);

test('the generated worlds have garbage, chains, guessed mentions and copies, or the properties would say nothing', () => {
  const plans = fc
    .sample(world, { seed: 1, numRuns: 100 })
    .map((scene) => planOf(build(scene).objects, ...scene.flags));
  const keptBy = (counts) =>
    plans.filter(({ plan, snapshot }) =>
      plan.verdicts.some(({ reasons: [{ reference }] }) => reference && counts(reference, snapshot.generated)),
    ).length;
  expect(plans.filter(({ deleted }) => deleted.length > 0).length).toBeGreaterThan(60);
  expect(keptBy(({ referrer }, generated) => generated.has(referrer.id))).toBeGreaterThan(60);
  expect(keptBy(({ isGuess }) => isGuess)).toBeGreaterThan(30);
  expect(keptBy(({ whileUsed }) => whileUsed)).toBeGreaterThan(10);
});

test('nothing that stays mentions something that goes, and nothing goes that is not opted in', () => {
  holds(world, fc.oneof(fc.constant([]), narrowing), (scene, flags) => {
    const deleted = new Set(deletedIn(scene, ...flags));
    const { names, objects } = build(scene);
    expect(names.filter(([from, to]) => !deleted.has(from) && deleted.has(to))).toEqual([]);
    const unlabeled = objects.filter(({ metadata }) => !metadata.labels?.['cfg-gc/managed']);
    expect(unlabeled.map(idOfObject).filter((id) => deleted.has(id))).toEqual([]);
  });
});

test('no narrowing flag deletes an object that the wider run keeps', () => {
  holds(world, narrowing, (scene, flags) => {
    const wider = deletedIn(scene);
    expect(deletedIn(scene, ...flags).filter((id) => !wider.includes(id))).toEqual([]);
  });
});

test('in a cluster, -n never deletes what -A keeps, and deletes what it does from files', async () => {
  const known = new Map();
  const deletedLive = async (objects, flags) => {
    const options = known.get(flags.join()) ?? optionsOf([...flags, '--strict=false']);
    known.set(flags.join(), options);
    const { snapshot } = await firstScan(new StubClient(objects), options);
    return toDelete(makePlan(snapshot, options.selection, options.policy)).map(({ id }) => id);
  };
  const property = fc.asyncProperty(world, fc.constantFrom(...NAMESPACES), async (scene, namespace) => {
    const { objects } = build(scene);
    const everywhere = await deletedLive(objects, ['-A', ...scene.flags]);
    const here = await deletedLive(objects, ['-n', namespace, ...scene.flags]);
    expect(here.filter((id) => !everywhere.includes(id))).toEqual([]);
    expect(here.sort()).toEqual(deletedIn(scene, '-n', namespace));
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 40 });
});

test('the order of the input does not matter', () => {
  holds(world, fc.gen(), (scene, draw) => {
    const { objects } = build(scene);
    const shuffled = draw(fc.shuffledSubarray, objects, { minLength: objects.length });
    expect(planOf(shuffled, ...scene.flags).items).toEqual(planOf(objects, ...scene.flags).items);
  });
});

test('one more referrer never puts its object up for deletion', () => {
  holds(world, referrer, (scene, added) => {
    const chosen = scene.members[added.mention.member % scene.members.length].target;
    const referrers = [...scene.referrers, { ...added, elsewhere: undefined }];
    expect(deletedIn({ ...scene, referrers })).not.toContain(idOf(chosen));
  });
});

test('planning again after the deletes finds nothing', () => {
  holds(world, (scene) => {
    const deleted = new Set(deletedIn(scene));
    const left = build(scene).objects.filter((each) => !deleted.has(idOfObject(each)));
    expect(planOf(left, ...scene.flags).deleted).toEqual([]);
  });
});
