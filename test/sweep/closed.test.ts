// Seeded properties of whole runs, with faults at random steps.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { config, deployment, nameOf, revisionName } from '../../harness/objects.ts';
import { deadWebhook, MemoryCluster, refusal } from '../support/memory-cluster.ts';

const RUNS = Number(process.env.CFG_GC_RUNS ?? 100);
const REFUSALS = ['refusal', 'late refusal', 'lost answer', 'dead webhook', 'no backup Secret', 'no create'];
const CHANGES = ['revert', 'pin', 'stop', 'broken source'];
const FULL_STORES = ['full quota', 'full backups'];

const scene = (faults: string[], flags: string[][]) =>
  fc.record({
    garbage: fc.array(
      fc.record({
        kind: fc.constantFrom('ConfigMap', 'Secret', 'Secret'),
        namespace: fc.constantFrom('a', 'a', 'b'),
        names: fc.array(fc.nat(99), { maxLength: 2 }),
      }),
      { minLength: 4, maxLength: 12 },
    ),
    faults: fc.array(
      fc.record({
        fault: fc.constantFrom(...faults),
        step: fc.oneof(fc.constant(0), fc.nat(16), fc.nat(16)),
        victim: fc.nat(99),
        delay: fc.nat(4000),
      }),
      { minLength: 1, maxLength: 3 },
    ),
    batchSize: fc.constantFrom(1, 3, 500),
    // A few to a part, or all in one.
    partBytes: fc.constantFrom(4000, 50_000, 2 ** 25),
    settles: fc.boolean(),
    flags: fc.constantFrom(...flags),
  });

const idOf = ({ kind, metadata }) => `${metadata.namespace}/${kind}/${metadata.name}`;

async function play({ garbage, faults, batchSize, partBytes, settles, flags }) {
  const nameAt = (index) => revisionName(`app${index % garbage.length}`, 1);
  const objects = garbage.map(({ kind, namespace, names }, index) =>
    config(kind, namespace, nameAt(index), { value: names.map(nameAt).join(' ') }),
  );
  const needs = garbage.flatMap(({ names }, from) => names.map((to) => [objects[from], objects[to % objects.length]]));
  const current = garbage.map(({ kind, namespace }, index) => config(kind, namespace, revisionName(`app${index}`, 2)));
  const users = current.map((each) => deployment(each.metadata.namespace, nameOf(each).split('-')[0], [each]));
  const cluster = Object.assign(new MemoryCluster([...objects, ...current, ...users]), {
    pace: { batchSize, partBytes },
  });

  const refusals = [];
  cluster.refuses = (request) => refusals.find(([applies]) => applies(request))?.[1];
  const strike = ({ fault, victim, delay }) => {
    const object = objects[victim % objects.length];
    const { namespace } = object.metadata;
    const isVictim = (request, ...calls) =>
      calls.includes(request.call) && request.name === nameOf(object) && request.kind === object.kind;
    const isWriteThere = (request, call) => request.call === call && request.namespace === namespace;
    if (fault === 'refusal') refusals.push([(request) => isVictim(request, 'delete', 'tryDelete'), refusal(403)]);
    if (fault === 'late refusal') refusals.push([(request) => isVictim(request, 'delete'), refusal(403)]);
    if (fault === 'lost answer' && delay % 2) refusals.push([(request) => isVictim(request, 'delete'), refusal(503)]);
    else if (fault === 'lost answer') cluster.losesAnswer = (request) => isVictim(request, 'delete');
    if (fault === 'dead webhook') refusals.push([(request) => isWriteThere(request, 'delete'), deadWebhook()]);
    if (fault === 'no backup Secret') refusals.push([(request) => isWriteThere(request, 'backup'), refusal(422)]);
    if (fault === 'no create' || fault === 'revert in vain')
      refusals.push([(request) => isVictim(request, 'create', 'tryCreate'), refusal(422)]);
    if (fault === 'full quota')
      cluster.quotas.set(namespace, cluster.all('Secret', namespace).length + [0, 0, 1, -1][delay % 4]);
    if (fault === 'full backups') cluster.apply(fullBackup(namespace));
    if (fault === 'stop') cluster.signal();
    if (fault === 'kill') cluster.kill();
    if (fault === 'broken source') cluster.broken.push('Widget');
    if (fault === 'pin' && cluster.has(object))
      cluster.apply({ ...object, metadata: { ...object.metadata, annotations: { 'cfg-gc/keep': 'true' } } });
    if (!fault.startsWith('revert') || !cluster.has(object)) return;
    // An apply leaves the object untouched, and reaches the workload later. Only a mark would make it a write.
    const user = deployment(namespace, `reverted-${victim}`, [object]);
    needs.push([user, object]);
    if (settles) cluster.after(delay, () => cluster.apply(user));
    else cluster.apply(object, user);
  };

  // A step is anything but the reading of one more kind.
  let step = 0;
  const sentWithoutBackup = [];
  cluster.before = ({ call, kind, namespace, name }) => {
    if (call === 'read' && kind !== 'Pod') return;
    for (const each of faults) if (each.step === step) strike(each);
    step++;
    if (call !== 'delete' || kind !== 'Secret') return;
    const values = cluster.backups(namespace).flatMap(({ data }) => Object.entries(data));
    const isSaved = values.some(([key, value]) => key.includes('run.json') && atob(value).includes(name));
    if (!isSaved)
      sentWithoutBackup.push({ id: `${namespace}/${kind}/${name}`, hasQuota: cluster.quotas.has(namespace) });
  };
  const report = await cluster.run(...flags, settles ? '--settle=5s' : '--settle=none');
  await cluster.clock.run(cluster.clock.sleep(5000));
  const heal = () => {
    Object.assign(cluster, { before() {}, refuses() {}, losesAnswer: () => false, broken: [] });
    cluster.quotas.clear();
    for (const namespace of 'ab') cluster.remove(fullBackup(namespace));
  };
  return { cluster, objects, needs, report, heal, sentWithoutBackup };
}

const FILLER = Buffer.alloc(32 * 2 ** 20).toString('base64');
const fullBackup = (namespace) =>
  config('Secret', namespace, 'full', { labels: { 'cfg-gc/backup': '1' }, type: 'cfg-gc/backup', data: { FILLER } });

/** Or the property would say nothing. */
const rarelySeen = (seen) => Object.entries(seen).filter(([, runs]) => runs < 3);

test(
  'closed: what stays never needs what is gone, unless the run reports that loss',
  { timeout: 240_000 },
  async () => {
    const seen = { deleted: 0, restored: 0, lost: 0, spared: 0, passes: 0, cycles: 0 };
    const scenes = scene(
      [...REFUSALS, ...CHANGES, 'revert in vain', 'full quota'],
      [[], ['--backup-in-cluster'], ['--no-backup']],
    );
    const property = fc.asyncProperty(scenes, async (drawn) => {
      const { cluster, objects, needs, report } = await play(drawn);
      const { errors, itemOf } = report;
      const isReported = (object) =>
        errors.some((error) =>
          error.includes(`${nameOf(object)} in ${object.metadata.namespace} could not be put back`),
        );
      // Where the check failed, the run says that anything may be missing.
      const mayLackAny = errors.some((error) => error.startsWith('the check after deleting failed'));
      const unmet = needs.filter(([from, to]) => cluster.has(from) && !cluster.has(to) && !isReported(to));
      expect(
        unmet.filter(([from]) => !(mayLackAny && from.kind === 'Deployment')).map((pair) => pair.map(idOf)),
      ).toEqual([]);
      expect(errors.filter((error) => error.includes('bug'))).toEqual([]);

      const gone = objects.filter((object) => !cluster.has(object));
      expect(gone.filter((object) => !['deleted', 'unknown'].includes(itemOf(object).outcome))).toEqual([]);
      expect(objects.filter((object) => cluster.has(object) && itemOf(object)?.outcome === 'deleted')).toEqual([]);

      seen.deleted += Number(gone.length > 0);
      seen.restored += Number(report.names('restored').length > 0);
      seen.lost += Number(objects.some(isReported));
      seen.spared += Number(objects.some((object) => itemOf(object)?.message?.includes('mentioned by')));
      seen.passes += Number(cluster.count('discover') > 3);
      seen.cycles += Number(cluster.count('tryDelete') > 0);
    });
    await fc.assert(property, { seed: 20_261_226, numRuns: 2 * RUNS });
    expect(rarelySeen(seen)).toEqual([]);
  },
);

test(
  'a way back: all that is gone can be restored, and after a revert the next run brings it back',
  { timeout: 240_000 },
  async () => {
    const seen = { killed: 0, unsaved: 0, exception: 0, restored: 0, repaired: 0 };
    const faults = ['kill', 'kill', 'kill', 'stop', ...REFUSALS, 'full quota', 'full quota', 'full quota'];
    const holds = async (drawn, reverts) => {
      const { cluster, objects, report, heal, sentWithoutBackup } = await play(drawn);
      heal();
      const gone = objects.filter((object) => !cluster.has(object));
      if (reverts) {
        cluster.apply(...gone.map((object, index) => deployment(object.metadata.namespace, `late-${index}`, [object])));
        await cluster.run('--settle=0', '--keep=99');
      } else {
        for (const { run } of (await cluster.report('restore', '--list')).items)
          await cluster.report('restore', run, '--yes');
      }

      // The one exception: under an exactly full quota, one Secret in a namespace goes before its backup is written.
      const lost = gone.filter((object) => !cluster.has(object));
      expect(sentWithoutBackup.filter(({ hasQuota }) => !hasQuota)).toEqual([]);
      expect(lost.filter((object) => !sentWithoutBackup.some(({ id }) => id === idOf(object)))).toEqual([]);
      const isNamed = (object) => report.code === 137 || report.errors.some((error) => error.includes(nameOf(object)));
      expect(lost.filter((object) => !isNamed(object))).toEqual([]);
      for (const object of gone.filter(cluster.has)) expect(cluster.get(object).data).toEqual(object.data);

      seen.killed += Number(report.code === 137 && gone.length > 0);
      seen.unsaved += Number(report.errors.some((error) => error.startsWith('skipped')));
      seen.exception += Number(sentWithoutBackup.length > 0);
      seen[reverts ? 'repaired' : 'restored'] += Number(gone.length > 0);
    };
    const flags = [[], [], ['--backup-in-cluster']];
    await fc.assert(fc.asyncProperty(scene(faults, flags), fc.boolean(), holds), { seed: 20_261_229, numRuns: RUNS });
    const underQuota = scene(['full quota', 'full quota', 'kill'], flags);
    await fc.assert(fc.asyncProperty(underQuota, fc.boolean(), holds), { seed: 1229, numRuns: 40 });
    // These are slow, since each read has 32 MiB.
    await fc.assert(fc.asyncProperty(scene(FULL_STORES, flags), fc.boolean(), holds), { seed: 29, numRuns: 3 });
    expect(rarelySeen(seen)).toEqual([]);
  },
);
