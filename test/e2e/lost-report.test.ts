import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NOW } from '../../harness/driver.js';
import { nameOf, namesOf } from '../../harness/objects.ts';
import { cluster } from '../support/cluster.ts';
import { onCluster } from '../support/suites.ts';
import { sceneWithGarbage } from '../support/scenes.ts';

onCluster.concurrent('where standard output is a full disk', () => {
  const toFullDisk = (...args) => cluster.start('sh', ['-c', 'kubectl cfg-gc "$@" >/dev/full', 'sh', ...args]);

  test.skipIf(!existsSync('/dev/full')).for([['-ojson'], ['-ojson', '--quiet'], ['-oname']])(
    'a real run with %j says on stderr what it deleted',
    async (flags) => {
      const scene = await sceneWithGarbage(cluster, { size: 2 });
      const { code, stderr } = await toFullDisk(...scene.flags, ...NOW, ...flags);
      expect([code, await scene.existing()]).toEqual([1, namesOf(scene.used)]);
      for (const each of scene.garbage)
        expect(stderr).toContain(`${each.kind}/${nameOf(each)} deleted from ${scene.namespace}\n`);
      expect(stderr).toMatch(/Deleted 2 of 4 objects[^]*To undo: kubectl cfg-gc restore/);
      expect(stderr).toMatch(/^error: .*\(ENOSPC\), so the report was lost$/m);

      const restored = await toFullDisk('restore', ...scene.flags, '--yes', '-ojson');
      expect([restored.code, restored.stderr]).toEqual([1, expect.stringMatching(/Restored 2 of[^]*report was lost/)]);
    },
  );
});
