import { describe, expect, test } from 'vitest';
import { config, deployment, family, history, object, range } from '../../harness/objects.ts';
import { clusterWithGarbage, DAY, MemoryCluster, refusal } from '../support/memory-cluster.ts';
import { cfgGc } from '../support/plugin.ts';

const HOUR = 36e5;
const timeAgo = (cluster, age: number) => new Date(cluster.now() - age).toISOString();

/** A CronJob that cleans all namespaces, and its Jobs with their pods. */
function addCronJob(cluster, runs, { name = 'cfg-gc', labels = {}, suspend = false, status = {} } = {}) {
  const spec = { suspend, jobTemplate: { spec: { template: { spec: { containers: [{ args: ['-A'] }] } } } } };
  cluster.apply(object('batch/v1', 'CronJob', 'ops', name, { metadata: { labels }, spec, status }));
  for (const [index, { age, exitCode, message }] of runs.entries()) {
    const end = { type: exitCode === 0 ? 'Complete' : 'Failed', status: 'True' };
    cluster.apply(
      object('batch/v1', 'Job', 'ops', `${name}-${index}`, {
        metadata: { ownerReferences: [{ kind: 'CronJob', name }] },
        status: { conditions: [{ ...end, lastTransitionTime: timeAgo(cluster, age) }] },
      }),
      object('v1', 'Pod', 'ops', `${name}-${index}-pod`, {
        metadata: { labels: { 'job-name': `${name}-${index}` } },
        status: { containerStatuses: [{ state: { terminated: { exitCode, message } } }] },
      }),
    );
  }
}

test('it counts versions, marks and deletes, and changes nothing', async () => {
  const { cluster } = clusterWithGarbage('Secret', 6);
  await cluster.run('--grace=1h');
  await cluster.clock.run(cluster.clock.sleep(2 * HOUR));
  await cluster.run('--grace=1h', '--namespace-limit=2');
  const writes = cluster.writes().length;

  const { code, items } = await cluster.report('status', '-A');
  expect({ code, items }).toEqual({
    code: 0,
    items: [{ namespace: 'shop', versions: 4, marked: 3, deleted: 2, backupBytes: expect.any(Number), problems: [] }],
  });
  expect(items[0].backupBytes).toBeGreaterThan(0);
  expect(cluster.writes()).toHaveLength(writes);
});

test('--since sets the period of the deletes', async () => {
  const { cluster } = clusterWithGarbage('ConfigMap');
  await cluster.run();
  for (const _day of range(1, 10)) await cluster.clock.run(cluster.clock.sleep(DAY));
  const deleted = async (...flags) => (await cluster.report('status', ...flags)).items[0].deleted;
  expect({ week: await deleted(), month: await deleted('--since=30d') }).toEqual({ week: 0, month: 3 });
});

test.for(['--keep=1', '--grace=1h', '--delete-retired', '--yes'])('it refuses %s', async (flag) => {
  expect(await cfgGc(['status', flag], { cluster: new MemoryCluster() })).toMatchObject({ code: 1, stdout: '' });
});

describe('a CronJob', () => {
  const succeeded = (age) => ({ age, exitCode: 0, message: 'deleted 3' });
  const failed = (age) => ({ age, exitCode: 1, message: 'deleted 0\nerror: no' });

  test.for([
    ['whose last run succeeded', [failed(30 * HOUR), succeeded(7 * HOUR)], {}, []],
    ['whose last run failed', [succeeded(30 * HOUR), failed(7 * HOUR)], {}, ['its last run failed']],
    ['without a success for two days', [succeeded(3 * DAY)], {}, ['no run has succeeded for 3d']],
    ['that is suspended', [succeeded(3 * DAY)], { suspend: true }, []],
    [
      'that has another name, and the label',
      [succeeded(HOUR)],
      { name: 'gc', labels: { 'app.kubernetes.io/name': 'cfg-gc' } },
      [],
    ],
  ])('%s', async ([, runs, options, problems]) => {
    const cluster = new MemoryCluster();
    addCronJob(cluster, runs, options);
    addCronJob(cluster, [failed(HOUR)], { name: 'somebody-elses' });
    const { code, cronJobs } = await cluster.report('status');
    const { age, exitCode, message } = runs.at(-1);
    expect(code).toBe(problems.length > 0 ? 2 : 0);
    expect(cronJobs).toMatchObject([
      {
        namespace: 'ops',
        lastRun: timeAgo(cluster, age).replace('.000', ''),
        succeeded: exitCode === 0,
        message,
        problems: problems.map((text) => ({ message: text, command: expect.stringMatching(/^kubectl .* -n ops /) })),
      },
    ]);
  });

  test('whose failed Job has been removed is still a problem', async () => {
    const cluster = new MemoryCluster();
    const status = { lastScheduleTime: timeAgo(cluster, HOUR), lastSuccessfulTime: timeAgo(cluster, 25 * HOUR) };
    addCronJob(cluster, [], { status });
    expect(await cluster.report('status')).toMatchObject({ code: 2, cronJobs: [{ succeeded: false }] });
  });

  test('cannot write to the terminal through its message', async () => {
    const cluster = new MemoryCluster();
    addCronJob(cluster, [{ age: HOUR, exitCode: 1, message: '\u001b[2Jall\rwell\n\u001b]0;title\u0007\u202e' }]);
    const { stdout, stderr } = await cfgGc(['status'], { cluster, columns: 100 });
    expect(stdout).toMatch(/^CronJob ops\/cfg-gc: last run .* ago, failed: .*all.*well/);
    for (const character of '\u001b\r\u0007\u202e') expect(stdout + stderr).not.toContain(character);
  });
});

describe('a problem exits 2, and has the command to run next:', () => {
  test('a rollback that needs a missing object', async () => {
    const [old, current] = family('ConfigMap', 'shop', 'app', 2);
    const web = deployment('shop', 'web', [current], { limit: 5 });
    const cluster = new MemoryCluster([current, web]);
    cluster.apply(history(cluster.get(web), 1, [old]));
    const { code, items } = await cluster.report('status', '-A');
    expect({ code, items }).toMatchObject({
      code: 2,
      items: [{ problems: [{ message: '1 rollback needs a missing ConfigMap' }] }],
    });
    expect((await cluster.runPrinted(items[0].problems[0].command)).items).toMatchObject([{ name: old.metadata.name }]);
  });

  test('backups near their limit', async () => {
    const { cluster } = clusterWithGarbage();
    const data = { filler: Buffer.alloc(30 * 2 ** 20).toString('base64') };
    cluster.apply(config('Secret', 'shop', 'full', { labels: { 'cfg-gc/backup': '1' }, type: 'cfg-gc/backup', data }));
    expect(await cluster.report('status')).toMatchObject({
      code: 2,
      items: [{ problems: [{ message: 'backups are near their limit of 32 MiB' }] }],
    });
  });

  test('a quota that leaves backups no room', async () => {
    const { cluster } = clusterWithGarbage('ConfigMap');
    cluster.quotas.set('shop', 1);
    expect(await cluster.report('status')).toMatchObject({
      code: 2,
      items: [{ problems: [{ command: 'kubectl describe resourcequota -n shop' }] }],
    });
  });
});

test('a labeled name that fits no scheme gets a note, and is no problem', async () => {
  const cluster = new MemoryCluster([config('ConfigMap', 'shop', 'web-v1')]);
  const { code, stderr } = await cfgGc(['status'], { cluster });
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/^Note: 1 labeled object has a name/) });
});

test('it makes no guess at what the user may not read', async () => {
  const { cluster } = clusterWithGarbage('ConfigMap');
  await cluster.run();
  cluster.moveToNewHome();
  cluster.refuses = ({ kind }) => kind === 'Secret' && refusal(403);
  const { code, stdout, stderr } = await cfgGc(['status'], { cluster });
  expect({ code, stdout, stderr }).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^shop +1 +0 +<unknown> +<unknown>$/m),
    stderr: 'Warning: left out what you may not read: Secrets, and the backups in them.\n',
  });
});

test('completion offers it', async () => {
  expect((await cfgGc(['__complete', 'sta'])).stdout).toMatch(/^status\b/);
});
