// What docs/gitops.md tells users of Argo CD to do, and to expect.
import { describe, expect, test } from 'vitest';
import { succeed } from '../../harness/processes.js';
import { recipeWith } from '../support/recipes.ts';
import {
  AUTO_PRUNE,
  cluster,
  deployAll,
  expectEveryRevisionToStart,
  idsOf,
  newApp,
  prune,
  RECIPE,
  syncStatusOf,
} from './support.ts';

const BEFORE = { limit: 2, recipe: '' };
const AFTER = { limit: 2 };

function annotateExistingVersions(app) {
  const command = recipeWith('kubectl get applications.argoproj.io shop').replace(' shop ', ` ${app.name} `);
  return succeed(cluster.start('bash', ['-o', 'pipefail', '-c', command]));
}

describe.concurrent('moving a running app', () => {
  test('from auto-prune, no rollback breaks', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [{ web: 1 }], BEFORE);
    await annotateExistingVersions(app);
    // The steps forbid this config change. After the first step, it does no harm either.
    await deployAll(app, [{ web: 2 }, { web: 3 }], AFTER);
    await prune(app, '--delete-retired');
    expect([await idsOf(app), await syncStatusOf(app)]).toEqual([['web@1', 'web@2', 'web@3'], 'Synced']);
    await expectEveryRevisionToStart(app, 3);
  });

  test('without the steps, auto-prune deletes the previous version', async () => {
    const app = await newApp(AUTO_PRUNE);
    await deployAll(app, [{ web: 1 }], BEFORE);
    await deployAll(app, [{ web: 2 }], AFTER);
    expect(await idsOf(app)).toEqual(['web@2']);
  });

  test('from no pruning, the app becomes Synced and its backlog goes', async () => {
    const app = await newApp({ automated: {} });
    await deployAll(app, [{ web: 1, removed: 1 }, { web: 2 }, { web: 3 }], { ...BEFORE, limit: 1 });
    expect(await syncStatusOf(app)).toBe('OutOfSync');
    await annotateExistingVersions(app);
    await deployAll(app, [{ web: 3 }], { limit: 1 });
    expect(await syncStatusOf(app)).toBe('Synced');
    expect((await app.argocd('diff')).code).toBe(1);

    await deployAll(app, [{ web: 4 }], { limit: 1 });
    await prune(app, '--delete-retired');
    expect(await idsOf(app)).toEqual(['web@3', 'web@4']);
    await expectEveryRevisionToStart(app, 2);
  });

  test('dashboards that the patch leaves out are still pruned by Argo CD', async () => {
    const app = await newApp(AUTO_PRUNE);
    const recipe = RECIPE.replace('  - target:\n', `$&      ${recipeWith('labelSelector')}`);
    const steps = [1, 2].map((version) => ({ params: version, dashboard: version }));
    await deployAll(app, steps, { recipe });
    expect(await idsOf(app)).toEqual(['dashboard@2', 'params@1', 'params@2']);
  });
});
