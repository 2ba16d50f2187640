import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { onClusterWith } from '../support/suites.ts';
import { namesOf } from '../../harness/objects.ts';
import { shellLine } from '../../harness/processes.js';
import { sceneWithGarbage } from '../support/scenes.ts';
import { HAS_TERMINAL, onTerminal, TERMINAL_REMEDY } from '../support/terminal.ts';

const prune = (scene, ...flags) => shellLine(['kubectl', 'cfg-gc', ...scene.flags, '--min-age=0', ...flags]);

onClusterWith(HAS_TERMINAL, 'a terminal', TERMINAL_REMEDY).concurrent('on a terminal', () => {
  test('the prompt names the cluster and the counts, yes deletes, and a wait shows progress', async () => {
    const scene = await sceneWithGarbage(cluster);
    const { code, stdout } = await onTerminal(cluster, prune(scene, '--settle=2s'), { '[y/N]': 'yes\n' });
    expect(stdout).toContain(`Context: test, at ${cluster.plane.url}\r\n`);
    expect(stdout).toContain(`Delete 2 ConfigMaps and 2 Secrets in namespace ${scene.namespace}? [y/N]`);
    expect(stdout).toContain('\u001b[31mdelete');
    expect(stdout).toContain('Waiting 2s to check that nothing is needed again...');
    expect([code, await scene.existing()]).toEqual([0, namesOf(scene.used)]);
  });

  test.for([
    ['no', 'n\n', 0],
    ['Enter', '\n', 0],
    ['Ctrl-D', '\u0004', 0],
    ['Ctrl-C', '\u0003', 130],
  ])('%s deletes nothing', async ([, keys, expected]) => {
    const scene = await sceneWithGarbage(cluster);
    const { code, stdout } = await onTerminal(cluster, prune(scene), { '[y/N]': keys }, { NO_COLOR: '1' });
    expect([code, await scene.existing()]).toEqual([expected, scene.all]);
    expect(stdout).not.toContain('\u001b[3');
  });

  test('the plan is shown at the prompt even when the results go elsewhere', async () => {
    const scene = await sceneWithGarbage(cluster);
    const { stdout } = await onTerminal(cluster, `${prune(scene, '-ojson')} >/dev/null`, { '[y/N]': 'n\n' });
    expect(stdout.match(/superseded/g)).toHaveLength(4);
  });

  test('an exec plugin can ask for a password, and the prompt still works afterwards', async () => {
    const scene = await sceneWithGarbage(cluster);
    const apiVersion = 'client.authentication.k8s.io/v1';
    const answer = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: "'$token'" } });
    const command = cluster.tempFile(`#!/bin/sh\nprintf 'Password: ' >&2; read token; echo '${answer}'\n`);
    const { env } = cluster.via({ user: { exec: { apiVersion, command, interactiveMode: 'Always' } } });
    const { code } = await onTerminal(
      cluster,
      prune(scene, '--settle=0'),
      { 'Password:': 'admin-token\n', '[y/N]': 'y\n' },
      env,
    );
    expect([code, await scene.existing()]).toEqual([0, namesOf(scene.used)]);
  });
});
