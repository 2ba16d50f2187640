import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onClusterWith } from '../support/suites.ts';
import { NOW, PREVIEW } from '../../harness/driver.js';
import { freePorts, startServer, until } from '../../harness/processes.js';
import { onPath } from '../../harness/programs.js';
import { sceneWithGarbage } from '../support/scenes.ts';

const program = onPath('prometheus-pushgateway') ?? onPath('pushgateway');

onClusterWith(
  program,
  'a Pushgateway',
  "put one on PATH (Debian's package is prometheus-pushgateway)",
)('--pushgateway', () => {
  test('sends the counts, and a failed run leaves the last success', async () => {
    const [port, deadPort] = await freePorts(2);
    const url = `http://127.0.0.1:${port}`;
    onTestFinished(
      startServer(
        program,
        [`--web.listen-address=127.0.0.1:${port}`, '--persistence.file='],
        join(cluster.tempFolder(), 'log'),
      ),
    );
    await until('the Pushgateway', async () => (await fetch(`${url}/-/ready`)).ok);
    const scene = await sceneWithGarbage(cluster);
    const metrics = async () => {
      const lines = (await (await fetch(`${url}/metrics`)).text()).matchAll(/^cfg_gc_(\w+)\{(.*)\} (\S+)$/gm);
      return Object.fromEntries(
        [...lines].map(([, name, labels, value]) => [
          [name, ...[...labels.matchAll(/(?:action|reason|outcome|namespace)="(.*?)"/g)].map((match) => match[1])].join(
            ' ',
          ),
          Number(value),
        ]),
      );
    };

    expect(
      (await cluster.report([...scene.flags, ...NOW, '--skip-source=podtemplates', '--pushgateway', url])).code,
    ).toBe(0);
    const first = await metrics();
    expect(first).toMatchObject({
      'objects keep in-use': 2,
      'objects delete superseded': 4,
      [`namespace_objects keep ${scene.namespace}`]: 2,
      [`namespace_objects delete ${scene.namespace}`]: 4,
      'outcomes deleted': 4,
      'outcomes failed': 0,
      freed_bytes: 40,
      unchecked_sources: 1,
      success: 1,
      dry_run: 0,
    });
    expect(first.duration_seconds).toBeGreaterThan(0);
    expect(first.last_success_timestamp_seconds).toBeGreaterThan(Date.now() / 1000 - 600);

    expect((await cluster.report([...scene.flags, ...NOW, '--token=wrong', '--pushgateway', url])).code).toBe(1);
    expect(await metrics()).toMatchObject({
      success: 0,
      'outcomes deleted': 0,
      last_success_timestamp_seconds: first.last_success_timestamp_seconds,
    });

    // A run without candidates has no namespace to report, and must not leave those of the run before it.
    const inAll = async (...flags) => {
      const only = `--namespace-selector=kubernetes.io/metadata.name=${scene.namespace}`;
      await cluster.report(['-A', only, ...PREVIEW, ...flags, '--pushgateway', `${url}/metrics/job/all`]);
      const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
      return lines.filter((line) => /^cfg_gc_namespace_objects.*job="all".* [^0]$/.test(line));
    };
    expect(await inAll()).toHaveLength(1);
    expect(await inAll('--token=wrong')).toEqual([]);

    const unreachable = await cluster.report([
      ...scene.flags,
      ...PREVIEW,
      '--pushgateway',
      `http://user:hunter2@127.0.0.1:${deadPort}`,
    ]);
    expect([unreachable.code, unreachable.items.length]).toEqual([1, 2]);
    expect(unreachable.stderr).toMatch(/^error: cannot send metrics to http:\/\/127\.0\.0\.1:\d+ \(\w+\)/);
    expect(unreachable.stdout).not.toContain('hunter2');
  });
});
