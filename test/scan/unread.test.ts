// What a run does where it may not read everything. The whole command, against a cluster in memory.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { config, deployment, nameOf, namesOf, object, pod, podSpec, range } from '../../harness/objects.ts';
import { clusterWithGarbage, MemoryCluster, refusal } from '../support/memory-cluster.ts';
import { cfgGc } from '../support/plugin.ts';
import { build, NAMESPACES, world } from '../support/worlds.ts';

const scaledJob = (x) => object('keda.sh/v1alpha1', 'ScaledJob', 'shop', 'job', { spec: { template: podSpec([x]) } });
const CLUSTER_KINDS = ['StorageClass', 'CSINode', 'CSIDriver'].map((kind) =>
  object('storage.k8s.io/v1', kind, undefined, 'one'),
);

/** The admin of `shop`, who may read nothing outside it, and nothing of these kinds. */
function asAdmin(...forbiddenKinds) {
  const scene = clusterWithGarbage();
  scene.cluster.apply(...CLUSTER_KINDS);
  scene.cluster.refuses = ({ call, kind, namespace, isOne }) => {
    const isOwn = namespace === 'shop' || (kind === 'Namespace' && isOne);
    return call === 'read' && kind !== undefined && (!isOwn || forbiddenKinds.includes(kind)) && refusal(403);
  };
  return scene;
}

describe("a namespace's admin", () => {
  const FORBIDDEN = 'you may not read other namespaces, scaledjobs.keda.sh and 3 built-in kinds, so an object';
  function withScaledJob() {
    const scene = asAdmin('ScaledJob');
    scene.cluster.apply(scaledJob(scene.oldest));
    return scene;
  }

  test.for([[['--yes']], [['--yes', '--grace=1h']], [[]]])(
    'is stopped by a kind that they may not list (%j)',
    async ([flags]) => {
      const { cluster } = withScaledJob();
      const { code, errors, warnings, unchecked } = await cluster.report(...flags);
      expect({ code, warnings, writes: cluster.writes() }).toEqual({ code: 1, warnings: [], writes: [] });
      expect(errors).toEqual([expect.stringMatching(`^nothing was changed: ${FORBIDDEN}.*--strict=false`)]);
      expect(unchecked.map(({ source }) => source)).toContain('storageclasses.storage.k8s.io');
    },
  );

  test('sees the plan in a dry run, and that a real run would stop', async () => {
    const { code, summary, warnings } = await withScaledJob().cluster.report('--dry-run');
    expect({ code, delete: summary.delete, warnings }).toEqual({
      code: 0,
      delete: 3,
      warnings: [expect.stringMatching(`^${FORBIDDEN}.*A real run would stop`)],
    });
  });

  test.for([
    ['\n', 0],
    ['y\n', 3],
  ])('is asked at a terminal, in a question of its own (%j)', async ([input, deletes]) => {
    const { cluster } = withScaledJob();
    const { code, stderr } = await cfgGc([], { cluster, input, columns: 200 });
    expect({ code, deletes: cluster.count('delete'), questions: stderr.match(/\[y\/N\]/g).length }).toEqual({
      code: 0,
      deletes,
      questions: deletes ? 2 : 1,
    });
    expect(stderr).toMatch(`${FORBIDDEN}`);
  });

  test.for([
    [['--strict=false'], 0],
    [['--strict', '--strict=false'], 0],
    [['--strict=false', '--strict'], 1],
    [['--skip-other-namespaces'], 1],
    [['--skip-source=keda.sh'], 1],
    [['--skip-other-namespaces', '--skip-source=keda.sh'], 0],
    [['--skip-other-namespaces', '--skip-source=keda.sh', '--strict'], 0],
  ])('with %j exits %i, without a warning', async ([flags, exitCode]) => {
    const { cluster } = withScaledJob();
    const { code, warnings } = await cluster.run('-n', 'shop', ...flags);
    expect({ code, warnings, deletes: cluster.count('delete') }).toEqual({
      code: exitCode,
      warnings: [],
      deletes: exitCode ? 0 : 3,
    });
  });

  test('hears nothing of it where there is nothing to delete', async () => {
    expect(await withScaledJob().cluster.run('-n', 'shop', '--keep=9')).toMatchObject({ code: 0, warnings: [] });
  });

  test.for([
    [['--strict=false'], 'unchecked'],
    [['--skip-other-namespaces'], 'unchecked'],
    [['--strict=false', '--skip-source=namespaces'], 'superseded'],
  ])('who may not read the Namespace, with %j, gets the reason %s', async ([flags, code]) => {
    const { cluster, oldest } = asAdmin('Namespace');
    const { itemOf } = await cluster.run('-n', 'shop', ...flags);
    expect({ code: itemOf(oldest).reasons[0].code, stays: cluster.has(oldest) }).toEqual({
      code,
      stays: code === 'unchecked',
    });
  });
});

test.for([404, 405])('a kind whose list answers %i gets a warning, and stops nothing', async (status) => {
  const { cluster, garbage } = clusterWithGarbage();
  cluster.refuses = ({ kind }) => kind === 'Widget' && refusal(status);
  const { names, warnings } = await cluster.run();
  expect({ deleted: names('deleted'), warnings }).toEqual({
    deleted: namesOf(garbage),
    warnings: [expect.stringContaining('widgets.example.com')],
  });
});

test("a tenant's Helm release that cannot be decoded stops no other namespace", async () => {
  const { cluster, garbage } = clusterWithGarbage();
  cluster.apply(
    config('Secret', 'other', 'sh.helm.release.v1.a.v1', { type: 'helm.sh/release.v1', data: { release: 'AAAA' } }),
  );
  const { code, names } = await cluster.run();
  expect({ code, deleted: names('deleted') }).toEqual({ code: 0, deleted: namesOf(garbage) });
});

test.for([
  ['after the plan', 'skipped'],
  ['at the first delete', 'restored'],
])(
  'among many Pods, one that starts in another namespace %s keeps what its argument names',
  async ([moment, outcome]) => {
    const { cluster, oldest } = clusterWithGarbage();
    cluster.apply(...range(1, 100).map((number) => pod('edge', `p${number}`, podSpec())));
    const args = [`--default-ssl-certificate=shop/${nameOf(oldest)}`];
    cluster.at(moment, () => cluster.apply(pod('edge', 'proxy', podSpec([], { container: { args } }))));
    expect((await cluster.run('-n', 'shop')).names(outcome)).toEqual([nameOf(oldest)]);
  },
);

test('a run under -n that finds no candidate reads nothing outside its namespace', async () => {
  const { cluster } = clusterWithGarbage('Secret', 4, 'pay');
  cluster.apply(config('ConfigMap', 'shop', 'fixed'));
  expect((await cluster.run('-n', 'shop')).code).toBe(0);
  expect(cluster.calls.filter(({ kind, namespace }) => namespace !== 'shop' && kind !== 'Namespace')).toEqual([]);
});

test.for([
  [[], 1],
  [['--kinds=configmaps'], 0],
  [['--strict=false'], 0],
])(
  'check with %j, for a user who may not read a Secret that a Deployment names, exits %i',
  async ([flags, exitCode]) => {
    const { cluster, newest } = asAdmin('Secret');
    cluster.remove(newest);
    const { code, errors } = await cluster.report('check', ...flags);
    expect({ code, errors }).toEqual({
      code: exitCode,
      errors: exitCode ? [expect.stringContaining(nameOf(newest))] : [],
    });
    cluster.apply(deployment('shop', 'web', [config('Secret', 'shop', 'fixed')]));
    expect((await cluster.report('check', ...flags)).code).toBe(0);
  },
);

test('unread is not unused: with fewer permissions, a default run deletes no more', { timeout: 240_000 }, async () => {
  const seen = { stopped: 0, deleted: 0 };
  const denial = fc.record({
    kind: fc.nat(99),
    where: fc.constantFrom('across namespaces', 'everywhere', ...NAMESPACES),
  });
  const holds = async (scene, namespace, denials) => {
    const { objects } = build(scene);
    const kinds = [...new Set(['Secret', 'Namespace', ...objects.map(({ kind }) => kind)])];
    const deletedWith = async (denied) => {
      const cluster = new MemoryCluster(objects);
      const isDenied =
        (request) =>
        ({ kind, where }) =>
          request.kind === kinds[kind % kinds.length] &&
          (where === 'everywhere' || [undefined, where].includes(request.isOne ? request.name : request.namespace));
      cluster.refuses = (request) => request.call === 'read' && denied.some(isDenied(request)) && refusal(403);
      const { errors } = await cluster.run(...(namespace ? ['-n', namespace] : []), '--settle=0', '--keep=0');
      seen.stopped += Number(errors.some((error) => error.includes('--strict=false')));
      return objects.filter((each) => !cluster.has(each));
    };
    const [all, fewer] = [await deletedWith([]), await deletedWith(denials)];
    expect(fewer.filter((each) => !all.includes(each))).toEqual([]);
    seen.deleted += Number(all.length > 0);
  };
  const place = fc.constantFrom(undefined, ...NAMESPACES);
  await fc.assert(fc.asyncProperty(world, place, fc.array(denial, { minLength: 1, maxLength: 3 }), holds), {
    seed: 29,
    numRuns: 120,
  });
  expect(Object.entries(seen).filter(([, runs]) => runs < 5)).toEqual([]);
});
