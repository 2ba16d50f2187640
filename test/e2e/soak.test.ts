import { expect, test } from 'vitest';
import { soak } from '../../scripts/soak/soak.js';
import { onCluster, ownCluster } from '../support/suites.ts';

onCluster.concurrent('a short soak', () => {
  const own = ownCluster({});

  test.for(['default', 'grace'])(
    'in the mode %s leaves no object missing for longer than promised, and the garbage goes',
    async (mode) => {
      const result = await soak(own, { seed: 1, operations: 72, mode });
      expect(result).toMatchObject({ broken: [], failedRuns: 0 });
      expect(result.deleted).toBeGreaterThan(10);
      expect(result.unnamedLeft).toBeLessThanOrEqual(result.mostUnnamedLeft);
    },
  );
});
