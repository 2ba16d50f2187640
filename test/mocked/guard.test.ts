import { expect, test, vi } from 'vitest';
import { clusterWithGarbage } from '../support/memory-cluster.ts';

vi.mock('../../src/plan/rules.ts', async (original) => ({
  ...(await original()),
  verdictOn: ({ object, family }) => ({ object, family, action: 'delete', reasons: [{ code: 'orphaned' }] }),
}));

test('with a planner that keeps nothing, the last guard still saves what is in use', async () => {
  const { cluster, newest } = clusterWithGarbage();
  const { errors } = await cluster.run('--settle=none');
  expect([errors, cluster.has(newest)]).toEqual([[expect.stringContaining('Deployment/web still names')], true]);
});
