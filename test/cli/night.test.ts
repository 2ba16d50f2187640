// What a run that nobody watches does with ordinary trouble, and what it leaves for the morning.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { base64, config, deployment, family, nameOf, namesOf, object, range } from '../../harness/objects.ts';
import { terminationMessage } from '../../src/cli/status/render.ts';
import { clusterWithGarbage, MemoryCluster, refusal } from '../support/memory-cluster.ts';
import { cfgGc } from '../support/plugin.ts';

function teamIn(namespace: string) {
  const members = family('ConfigMap', namespace, `app-${namespace}`, 2);
  return [...members, deployment(namespace, 'web', members.slice(1))];
}

describe('the termination message', () => {
  async function leftBy(cluster, ...flags: string[]) {
    const file = join(cluster.home, 'termination-log');
    await cfgGc(['-A', ...flags], { cluster, env: { CFG_GC_TERMINATION_LOG: file } });
    return readFileSync(file, 'utf8');
  }

  test.for([
    [['--yes'], 'deleted 3'],
    [['--yes', '--grace=1h'], 'deleted 0, marked 3'],
    [['--dry-run'], 'dry run, would delete 3'],
  ])('of a run with %j is its summary', async ([flags, message]) => {
    expect(await leftBy(clusterWithGarbage().cluster, ...flags)).toBe(message);
  });

  test("has the errors, and no Secret's value although the server quotes it", async () => {
    const { cluster } = clusterWithGarbage();
    const quote = `denied: some value ${base64('some value')}`;
    cluster.refuses = ({ call }) => (call === 'delete' || call === 'backup') && refusal(422, quote);
    const message = await leftBy(cluster, '--yes');
    expect(message).toMatch(/^deleted 0, skipped 3\nerror: /);
    expect(message).not.toMatch(/some value|c29tZSB2YWx1Z/);
  });

  test('has the error of a run that could not plan', async () => {
    const { cluster } = clusterWithGarbage();
    cluster.broken.push('Deployment');
    expect(await leftBy(cluster, '--yes')).toMatch(/^no plan was made\nerror: cannot list deployments/);
  });

  test.for(['a', 'é', '😀'])("fits the kubelet's 4 KiB with errors full of %s", (character) => {
    const message = terminationMessage('deleted 0', Array(50).fill(character.repeat(5000)));
    expect(Buffer.byteLength(message)).toBeLessThanOrEqual(4096);
    expect(message).toMatch(/^deleted 0\nerror: .*\nand \d+ more errors$/s);
  });
});

test('under -A, labeled names that fit no scheme get their warning although another namespace has candidates', async () => {
  const cluster = new MemoryCluster([...teamIn('shop'), config('ConfigMap', 'pay', 'web-v1')]);
  expect((await cluster.run()).warnings).toEqual([expect.stringMatching(/^1 labeled object is ignored.*pay\/web-v1/)]);
});

test('--delete-retired is no cause for a warning in a cluster without Flux or Argo CD', async () => {
  expect((await new MemoryCluster(teamIn('shop')).run('--delete-retired')).warnings).toEqual([]);
});

test('a terminating namespace is passed over', async () => {
  const metadata = { deletionTimestamp: '2025-12-01T00:00:00Z' };
  const stuck = object('v1', 'Namespace', undefined, 'stuck', { metadata, status: { phase: 'Terminating' } });
  const cluster = new MemoryCluster([stuck, ...teamIn('stuck'), ...teamIn('shop')]);
  const { code, names } = await cluster.run();
  expect({ code, deleted: names('deleted') }).toEqual({ code: 0, deleted: [nameOf(teamIn('shop')[0])] });
  expect(cluster.writes().filter(({ namespace }) => namespace === 'stuck')).toEqual([]);
});

describe('--events', () => {
  test('says when marked objects are due', async () => {
    const { cluster, garbage } = clusterWithGarbage('ConfigMap');
    await cluster.run('--grace=20h', '--events');
    const [{ reason, message }, ...others] = cluster.all('Event');
    expect({ reason, others }).toEqual({ reason: 'ConfigUnused', others: [] });
    expect(message).toContain('due to be deleted from 2026-01-01T20:00:0');
    expect(message.split(': ')[1].split(', ').sort()).toEqual(namesOf(garbage));
  });

  test('reach 59 namespaces when one of 60 refuses them', async () => {
    const cluster = new MemoryCluster(range(1, 60).flatMap((number) => teamIn(`team${number}`)));
    cluster.refuses = ({ call, namespace }) => call === 'event' && namespace === 'team1' && refusal(403);
    const { code, warnings } = await cluster.run('--events');
    expect({ code, warnings, events: cluster.all('Event').length }).toEqual({
      code: 0,
      warnings: [expect.stringMatching(/^cannot record Events in namespace team1:/)],
      events: 59,
    });
  });
});

describe('where a policy refuses marks,', () => {
  function frozen() {
    const scene = clusterWithGarbage('ConfigMap');
    scene.cluster.refuses = ({ call }) => call === 'mark' && refusal(422, 'no updates');
    return scene;
  }

  test('the error has the command that cleans that namespace without them', async () => {
    const { cluster, garbage } = frozen();
    const { code, errors } = await cluster.run('--grace=20h');
    expect({ code, errors }).toEqual({ code: 1, errors: [expect.stringMatching(/^cannot mark .* in shop/)] });
    expect((await cluster.runPrinted(errors[0], '--yes')).names('deleted')).toEqual(namesOf(garbage));
  });

  test('--dry-run=server finds that out', async () => {
    expect(await frozen().cluster.report('--dry-run=server', '--grace=20h')).toMatchObject({
      code: 1,
      errors: [expect.stringMatching(/^cannot mark .* in shop/)],
    });
  });
});

test('--dry-run=server sets no mark', async () => {
  const { cluster, garbage } = clusterWithGarbage('ConfigMap');
  const before = garbage.map(cluster.get);
  expect((await cluster.report('--dry-run=server', '--grace=20h')).code).toBe(0);
  expect({ tried: cluster.count('mark'), objects: garbage.map(cluster.get) }).toEqual({ tried: 3, objects: before });
});

test.for([[[]], [['--grace=20h']]])('explain with %j shows the mark, and when it was set', async ([flags]) => {
  const { cluster, oldest } = clusterWithGarbage('ConfigMap');
  await cluster.run('--grace=20h');
  await cluster.clock.run(cluster.clock.sleep(7 * 36e5));
  const { stdout } = await cfgGc(['explain', `configmap/${nameOf(oldest)}`, ...flags], { cluster });
  expect(stdout).toContain('Marked as unused 7h ago, at 2026-01-01T00:00:00Z.');
});

test('the terminal shows one hint, and the document has them all', async () => {
  const spare = family('ConfigMap', 'shop', 'spare', 3);
  const cluster = new MemoryCluster([
    ...family('ConfigMap', 'shop', 'unused', 13),
    ...spare,
    deployment('shop', 'web', spare.slice(2), { limit: 5 }),
  ]);
  const { hints } = await cluster.report('--dry-run');
  const { stderr } = await cfgGc(['--dry-run'], { cluster });
  expect(hints.length).toBeGreaterThan(1);
  expect(stderr).toBe(`Hint: ${hints[0].message}\n  ${hints[0].command}\n`);
});
