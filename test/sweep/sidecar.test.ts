// k8s-sidecar writes a key's file on every change of any object that has the key, and removes it on any delete.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { family, MANAGED, nameOf } from '../../harness/objects.ts';
import { clusterWithGarbage, DAY, MemoryCluster, refusal } from '../support/memory-cluster.ts';

function dashboards(labels = {}) {
  const versions = family('ConfigMap', 'shop', 'dashboard', 3, {
    labels: { ...MANAGED, grafana_dashboard: '1', ...labels },
  });
  const cluster = new MemoryCluster(versions);
  const served = () => {
    const last = cluster.writes().findLast(({ kind }) => kind === 'ConfigMap');
    return last.call === 'delete' ? undefined : last.name;
  };
  const buildAt = (version) => {
    writeFileSync(join(cluster.home, 'build.json'), JSON.stringify(version));
    return ['--declared', join(cluster.home, 'build.json'), '--delete-retired', '--family=dashboard'];
  };
  return { cluster, versions, served, buildAt };
}

test.for([1, 2])("after each night, the sidecar serves the build's version %i", async (index) => {
  const { cluster, versions, served, buildAt } = dashboards();
  const night = () => cluster.run(...buildAt(versions[index]), '--grace=20h');
  expect((await night()).names('marked')).toHaveLength(2);
  expect(served()).toBe(nameOf(versions[index]));
  cluster.clock.advance(DAY);
  expect((await night()).names('deleted')).toHaveLength(2);
  expect(served()).toBe(nameOf(versions[index]));
  expect(cluster.get(versions[index]).metadata.annotations).toEqual({
    'cfg-gc/touched': expect.stringMatching(/^2026-01-02T/),
  });
});

test('without a build it serves the newest, and does not wait for --settle, also after a signal', async () => {
  const { cluster, versions, served } = dashboards();
  cluster.at('after the first delete', () => cluster.signal());
  await cluster.run('--trim=selected,orphaned', '--keep=0');
  expect(served()).toBe(nameOf(versions[2]));
  expect(cluster.timeOf('touch', versions[2])).toBeLessThan(1000);
});

test("nothing is annotated that nothing loads by label, that is kapp's, or in a run that changes nothing", async () => {
  const [plain, kapp, idle] = [clusterWithGarbage(), dashboards({ 'kapp.k14s.io/app': '1' }), dashboards()];
  await plain.cluster.run();
  expect((await kapp.cluster.run('--trim=selected,orphaned', '--keep=0')).names('deleted')).toHaveLength(2);
  await idle.cluster.run();
  expect([plain, kapp, idle].flatMap(({ cluster }) => cluster.calls.filter(({ call }) => call === 'touch'))).toEqual(
    [],
  );
});

test('if the annotation is refused, the run says what the user will see and how to mend it', async () => {
  const { cluster, versions, buildAt } = dashboards();
  cluster.refuses = ({ call }) => call === 'touch' && refusal(403);
  const { code, warnings } = await cluster.run(...buildAt(versions[2]), '--context=memory');
  expect({ code, warnings }).toEqual({
    code: 0,
    warnings: [
      expect.stringMatching(
        `may serve an older version.*kubectl annotate --overwrite -n shop configmap/${nameOf(versions[2])} cfg-gc/touched=\\S+ --context memory$`,
      ),
    ],
  });
});
