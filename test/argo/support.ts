import { expect, inject } from 'vitest';
import { argoApp, GATE, inWave } from '../../harness/argo-app.js';
import { driverFor, NOW } from '../../harness/driver.js';
import { historyOf } from '../../harness/kustomize-app.js';
import { deployment } from '../../harness/objects.ts';
import { recipeWith } from '../support/recipes.ts';
import { generators, nextSecond, versionsIn, web, webRolledOut } from '../support/versions.ts';

export const cluster = driverFor(inject('plane'));
export const AUTO_PRUNE = { automated: { prune: true } };
export const RECIPE = recipeWith('argocd.argoproj.io/sync-options: Prune=false');

export const newApp = (syncPolicy) => argoApp(cluster, inject('argo'), syncPolicy);
export const versionsOf = (app) => versionsIn(cluster.api, app.namespace);
export const idsOf = async (app) => (await versionsOf(app)).ids;
export const syncStatusOf = async (app) => (await app.read()).status.sync.status;

/** A kustomization with these versions, and with a Deployment if one of them is `web` or `site`. */
export function shop(app, versions, { limit, gate = false, recipe = RECIPE } = {}) {
  const uses = ['web', 'site'].find((name) => name in versions);
  const workload = web({ uses, limit });
  if (gate) workload.metadata.annotations = inWave(2);
  return { resources: [uses && workload, gate && GATE].filter(Boolean), ...generators(app.name, versions), recipe };
}

export async function deployAll(app, steps, options) {
  for (const versions of steps) {
    const kustomization = shop(app, versions, options);
    await app.deploy(kustomization);
    await nextSecond();
    if (kustomization.resources.length > 0) await webRolledOut(cluster.api, app.namespace);
  }
}

export async function prune(app, ...flags) {
  const report = await cluster.report(['-n', app.namespace, ...NOW, ...flags]);
  expect(report.code, report.stderr).toBe(0);
  return report;
}

/** Real runs, from the mildest to the harshest. Gives the report of the one with --delete-retired. */
export async function expectToSurvive(app, ids) {
  const before = await versionsOf(app);
  const run = async (...flags) => {
    const report = await prune(app, ...flags);
    const kept = before.with('keep', report);
    const lost = ids.filter((id) => !kept.includes(id));
    expect(lost, `with ${flags.join(' ')}`).toEqual([]);
    return report;
  };
  await run('--keep=0');
  const retiring = await run('--delete-retired');
  await run('--delete-orphaned', '--keep=0', '--trim=selected');
  expect(await idsOf(app)).toEqual(expect.arrayContaining(ids));
  return retiring;
}

/** The stand-in node starts a pod only if its Secret exists. */
export async function expectEveryRevisionToStart(app, count) {
  const history = await historyOf(cluster.api, deployment(app.namespace, 'web'));
  expect(history).toHaveLength(count);
  for (const { number } of history.slice(0, -1)) {
    await cluster.kubectl(['rollout', 'undo', 'deployment/web', '-n', app.namespace, `--to-revision=${number}`]);
    await webRolledOut(cluster.api, app.namespace);
  }
}
