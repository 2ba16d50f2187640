// The three invariants under --delete-retired, --all and --namespace-limit, on random clusters.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MANAGED, object } from '../../harness/objects.ts';
import { application, fromArgo, fromFlux, kustomization } from '../support/deployers.ts';
import { planAfter, planOf } from '../support/in-memory.ts';
import { MemoryCluster } from '../support/memory-cluster.ts';
import { build, idOf, world } from '../support/worlds.ts';

const SEED = { seed: 20_261_226, numRuns: 120 };
const idOfObject = ({ kind, metadata }) => idOf({ kind, ...metadata });
const isMember = ({ metadata }) => metadata.labels?.['cfg-gc/managed'] !== undefined;

/** Each member is from Argo CD, from Flux or from neither, and wanted or not. The wanted ones of namespace `a` are a build too. */
const deployed = fc.tuple(world, fc.array(fc.nat(5), { minLength: 40, maxLength: 40 })).map(([scene, fates]) => {
  const { objects, names } = build(scene);
  const members = objects.filter(isMember);
  const withFate = (...wanted) => members.filter((_, index) => wanted.includes(fates[index]));
  for (const [make, ...fate] of [
    [fromArgo, 0, 1],
    [fromFlux, 2, 3],
  ]) {
    for (const { kind, metadata } of withFate(...fate)) {
      const { labels, annotations, managedFields } = make(kind, metadata.namespace, metadata.name).metadata;
      Object.assign(metadata, {
        labels: { ...metadata.labels, ...labels },
        annotations: { ...metadata.annotations, ...annotations },
        managedFields,
      });
    }
  }
  const service = object('v1', 'Service', 'a', 'web');
  const deployers = [application([service, ...withFate(0)], withFate(1)), kustomization([service, ...withFate(2)])];
  const manifests = withFate(4)
    .filter(({ metadata }) => metadata.namespace === 'a')
    .slice(0, 1);
  return { objects, deployers, manifests, names, wanted: withFate(0, 2), flags: scene.flags };
});

const MODES = ['tools', 'build', 'all'];
function deletedIn({ objects, deployers, manifests, flags }, mode, ...more) {
  const declared = mode === 'tools' || manifests.length === 0 ? undefined : manifests;
  const all = declared && mode === 'all' ? ['--all'] : [];
  return planAfter(declared, [...objects, ...deployers], ...flags, '--delete-retired', ...all, ...more).deleted;
}

test('closed: nothing that stays or is wanted needs something that goes', () => {
  const freed = { tools: 0, build: 0, all: 0 };
  const isClosed = (scene, mode, limit) => {
    const deleted = new Set(deletedIn(scene, mode, ...limit));
    expect(scene.names.filter(([from, to]) => !deleted.has(from) && deleted.has(to))).toEqual([]);
    expect(scene.wanted.map(idOfObject).filter((id) => deleted.has(id))).toEqual([]);
    const usual = planOf([...scene.objects, ...scene.deployers], ...scene.flags).deleted;
    freed[mode] += Number([...deleted].some((id) => !usual.includes(id)));
  };
  fc.assert(fc.property(deployed, fc.constantFrom(...MODES), fc.subarray(['--namespace-limit=2']), isClosed), SEED);
  expect(Object.entries(freed).filter(([, worlds]) => worlds < 5)).toEqual([]);
});

test('narrower is never more', () => {
  const narrowing = fc.constantFrom(
    ['--kinds=secrets'],
    ['-l', 'cfg-gc/managed=true,tier=web'],
    ['-A', '--exclude-namespace=b'],
    ['--family=db'],
    ['--namespace-limit=1'],
  );
  const holds = (scene, mode, flags) => {
    // An exact --family also vouches for the family, so both runs have it.
    const wider = deletedIn(scene, mode, ...(flags[0] === '--family=db' ? ['--family=db,web'] : []));
    expect(deletedIn(scene, mode, ...flags).filter((id) => !wider.includes(id))).toEqual([]);
  };
  fc.assert(fc.property(deployed, fc.constantFrom(...MODES), narrowing, holds), SEED);
});

test('unread is not unwanted: without its sources, the flag deletes nothing more', () => {
  const breakages = [
    () => [],
    (all) => all.map(({ status: _status, ...rest }) => rest),
    (all) => all.map((each) => ({ ...each, operation: {}, metadata: { ...each.metadata, generation: 9 } })),
  ];
  const holds = (scene, breakage) => {
    const objects = [...scene.objects, ...breakage(scene.deployers)];
    expect(planOf(objects, ...scene.flags, '--delete-retired').deleted).toEqual(
      planOf(objects, ...scene.flags).deleted,
    );
    const unapplied = [
      ...scene.manifests,
      object('v1', 'Secret', 'a', 'absent-2222222222', { metadata: { labels: MANAGED } }),
    ];
    const after = (...flags) => planAfter(unapplied, objects, ...scene.flags, ...flags).deleted;
    expect(after('--delete-retired', '--all')).toEqual(after());
  };
  fc.assert(fc.property(deployed, fc.constantFrom(...breakages), holds), { ...SEED, numRuns: 60 });
});

test('repeated limited runs delete what one unlimited run would, and each of them is closed', async () => {
  let mostRuns = 0;
  const holds = async (scene, limit) => {
    const { objects, names } = build(scene);
    const flags = [...scene.flags, '--settle=0', '--no-backup'];
    const [unlimited, limited] = [new MemoryCluster(objects), new MemoryCluster(objects)];
    await unlimited.run(...flags);
    for (let runs = 1; ; runs++) {
      const { items, names: withOutcome, errors } = await limited.run(...flags, `--namespace-limit=${limit}`);
      const isThere = (id) => !id.includes('/') || limited.objects.has(id);
      const wasThere = (id) => objects.some((each) => idOfObject(each) === id);
      expect([
        errors,
        withOutcome('skipped'),
        names.filter(([from, to]) => isThere(from) && wasThere(to) && !isThere(to)),
      ]).toEqual([[], [], []]);
      mostRuns = Math.max(mostRuns, runs);
      if (!items.some(({ reasons }) => reasons[0].code === 'deferred')) break;
      expect(withOutcome('deleted')).not.toEqual([]);
    }
    expect([...limited.objects.keys()]).toEqual([...unlimited.objects.keys()]);
  };
  await fc.assert(fc.asyncProperty(world, fc.integer({ min: 1, max: 3 }), holds), {
    ...SEED,
    numRuns: 80,
    endOnFailure: true,
  });
  expect(mostRuns).toBeGreaterThan(4);
});
