// However a run ends, what stays never needs what is gone, unless the run reports that loss.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { config, deployment, nameOf, revisionName } from '../../harness/objects.ts';
import { MemoryCluster } from '../support/memory-cluster.ts';

const FAULTS = [
  'refusal',
  'late refusal',
  'lost answer',
  'dead webhook',
  'revert',
  'pin',
  'stop',
  'broken source',
  'no create',
];

const scene = fc.record({
  garbage: fc.array(
    fc.record({
      kind: fc.constantFrom('ConfigMap', 'Secret', 'Secret'),
      namespace: fc.constantFrom('a', 'a', 'b'),
      names: fc.array(fc.nat(99), { maxLength: 2 }),
    }),
    { minLength: 4, maxLength: 12 },
  ),
  faults: fc.array(
    fc.record({ fault: fc.constantFrom(...FAULTS), step: fc.nat(24), victim: fc.nat(99), delay: fc.nat(4000) }),
    { minLength: 1, maxLength: 3 },
  ),
  batchSize: fc.constantFrom(1, 3, 500),
  // A few to a round, or all in one.
  claimedBytes: fc.constantFrom(10 * 2 ** 20, 20 * 2 ** 20, 1),
  settles: fc.boolean(),
  flags: fc.constantFrom([], [], ['--no-backup'], ['--backup-recipient=age1']),
});

const idOf = ({ kind, metadata }) => `${metadata.namespace}/${kind}/${metadata.name}`;

async function play({ garbage, faults, batchSize, claimedBytes, settles, flags }) {
  const nameAt = (index) => revisionName(`app${index % garbage.length}`, 1);
  const objects = garbage.map(({ kind, namespace, names }, index) =>
    config(kind, namespace, nameAt(index), { value: names.map(nameAt).join(' ') }),
  );
  const needs = garbage.flatMap(({ names }, from) => names.map((to) => [objects[from], objects[to % objects.length]]));
  const current = garbage.map(({ kind, namespace }, index) => config(kind, namespace, revisionName(`app${index}`, 2)));
  const users = current.map((each) => deployment(each.metadata.namespace, nameOf(each).split('-')[0], [each]));
  const cluster = Object.assign(new MemoryCluster([...objects, ...current, ...users]), { batchSize, claimedBytes });

  const answers = [];
  cluster.answersDelete = (object, dryRun) =>
    answers.reduce((found, answer) => found || answer(object, dryRun), undefined) || undefined;
  const strike = ({ fault, victim, delay }) => {
    const object = objects[victim % objects.length];
    const refuse = (applies, outcome) =>
      answers.push((each, dryRun) => applies(each, dryRun) && { error: fault, ...outcome });
    const isVictim = ({ id }) => id === idOf(object);
    if (fault === 'refusal') refuse(isVictim, { code: 'failed' });
    if (fault === 'late refusal') refuse((each, dryRun) => isVictim(each) && !dryRun, { code: 'failed' });
    if (fault === 'lost answer')
      refuse((each, dryRun) => isVictim(each) && !dryRun && (delay % 2 === 0 || cluster.remove(object)), {
        code: 'unknown',
      });
    if (fault === 'dead webhook')
      refuse(({ namespace }) => namespace === object.metadata.namespace, { code: 'failed', stopsNamespace: true });
    if (fault === 'stop') cluster.stop.abort(new Error('stopped'));
    if (fault === 'broken source') cluster.broken.push('Widget');
    if (fault === 'no create')
      cluster.refuses = (whole) => (nameOf(whole) === nameOf(object) ? { by: 'admission', error: fault } : undefined);
    if (fault === 'pin' && cluster.has(object))
      cluster.apply({ ...object, metadata: { ...object.metadata, annotations: { 'cfg-gc/keep': 'true' } } });
    if (fault !== 'revert' || !cluster.has(object)) return;
    // An apply leaves the object untouched, and reaches the workload later. Only a mark would make it a write.
    const user = deployment(object.metadata.namespace, `reverted-${victim}`, [object]);
    needs.push([user, object]);
    if (settles) void cluster.clock.sleep(delay).then(() => cluster.apply(user));
    else cluster.apply(object, user);
  };
  let step = 0;
  cluster.before = () => {
    for (const each of faults) if (each.step === step) strike(each);
    step++;
  };
  const result = await cluster.run(...flags, settles ? '--settle=5s' : '--settle=none');
  return { cluster, objects, needs, result, hasBackup: !flags.includes('--no-backup') };
}

test('what stays never needs what is gone, unless that is reported, and the backup lists all that is gone', async () => {
  const seen = { deleted: 0, restored: 0, lost: 0, spared: 0, rounds: 0, batches: 0, cycles: 0 };
  const property = fc.asyncProperty(scene, async (drawn) => {
    const { cluster, objects, needs, result, hasBackup } = await play(drawn);
    const lost = result.losses.map(({ object }) => object.id);
    const unmet = needs.filter(([from, to]) => cluster.has(from) && !cluster.has(to) && !lost.includes(idOf(to)));
    expect(unmet.map((pair) => pair.map(idOf))).toEqual([]);
    expect(result.errors.filter((error) => error.includes('bug') || error.includes('TypeError'))).toEqual([]);

    const gone = objects.filter((object) => !cluster.has(object));
    expect(gone.filter((object) => !['deleted', 'unknown'].includes(result.outcomeOf(object).code))).toEqual([]);
    expect(objects.filter((object) => cluster.has(object) && result.outcomeOf(object).code === 'deleted')).toEqual([]);
    if (hasBackup) {
      expect(gone.map(idOf).filter((id) => !cluster.listed.has(id))).toEqual([]);
      expect(gone.filter((object) => object.kind === 'ConfigMap' && !cluster.saved.has(idOf(object)))).toEqual([]);
    }

    seen.deleted += Number(gone.length > 0);
    seen.restored += Number(result.names('restored').length > 0);
    seen.lost += Number(lost.length > 0);
    seen.spared += Number(objects.some((object) => result.outcomeOf(object).reason?.code === 'mentioned'));
    seen.rounds += Number(cluster.taken.length > 1);
    seen.batches += Number(cluster.count('readWorkloads') > cluster.taken.length);
    seen.cycles += Number(cluster.count('tryDelete') > 0);
  });
  await fc.assert(property, { seed: 20_261_226, numRuns: Number(process.env.CFG_GC_RUNS ?? 500) });
  // Or the property would say nothing.
  expect(Object.entries(seen).filter(([, runs]) => runs < 3)).toEqual([]);
});
