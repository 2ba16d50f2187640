// install.yaml's own arguments and ServiceAccount, night after night. CFG_GC_MONTH=full plays the whole month.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import pMap from 'p-map';
import { expect, inject, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { fluxApp, installFluxKinds } from '../../harness/flux.js';
import { nameOf, object, range } from '../../harness/objects.ts';
import { findPrograms, howToGet } from '../../harness/programs.js';
import { onClusterWith, ownCluster } from '../support/suites.ts';
import { night, releasedFiles, reportLater, startJob } from '../support/cronjob.ts';
import { breakWebhook, WEBHOOK } from '../support/dead-webhook.ts';
import { CAN_MOUNT, MOUNT_REMEDY } from '../support/mounts.ts';
import { recipeWith } from '../support/recipes.ts';
import { createTeam } from '../support/teams.ts';
import { generators, versionsIn } from '../support/versions.ts';

const flux = inject('kubernetes') && findPrograms('flux')?.flux;
const CRON_JOB = object('batch/v1', 'CronJob', 'cfg-gc', 'cfg-gc');

/** The first namespace has the large backlog, and the second the dead webhook. Nobody deploys on the last two days. */
const FULL = {
  backlogs: [1000, ...Array(25).fill(52), ...Array(14).fill(50)],
  nights: 30,
  webhookIsDead: range(2, 8),
  timesOut: [3, 12, 13, 21],
  timeout: 15,
};
const SHORT = { backlogs: [450, 20, 20, 20], nights: 8, webhookIsDead: [2, 3, 4], timesOut: [3], timeout: 5 };
const month = process.env.CFG_GC_MONTH === 'full' ? FULL : SHORT;
const NAMESPACE_LIMIT = 200;

/** Lets a few deletes through, and holds each later write until --timeout has passed. */
function slowNight(seconds) {
  let [deletes, deadline] = [0];
  return {
    flags: [`--timeout=${seconds}s`],
    async intercept({ method }) {
      deadline ??= sleep(seconds * 1000);
      if (method === 'DELETE') deletes++;
      if (method !== 'GET' && deletes > 10) await deadline;
    },
  };
}

/** Most days bring a new version. Now and then a team goes back, in one of two ways. */
async function workOn(team, turn) {
  if (turn % 5 === 0) return team.undo();
  if (turn % 5 === 2) return team.revert(3 + (turn % 4));
  return team.rollOut();
}

onClusterWith(
  CAN_MOUNT && flux,
  "a pod's paths and flux",
  `${MOUNT_REMEDY}, and ${howToGet('flux')}`,
)('the nightly run', () => {
  const own = ownCluster({});

  const statusAfter = (number) => reportLater(own, night(number), ['status', '-A']);

  /** A Job of its own, ended as a kubelet would. */
  async function runNight(number, options) {
    const { runJob, end } = await startJob(own, 'cfg-gc');
    const report = await runJob(night(number), options);
    await end(report.code);
    // The controller's clock is not put forward.
    const lastSuccessfulTime = new Date(Date.now() + night(number)).toISOString();
    if (report.code === 0) await own.api.patch(CRON_JOB, { status: { lastSuccessfulTime } }, '/status');
    return report;
  }

  test(
    'drains a backlog whatever the nights bring, and status tells how it went',
    { timeout: month.nights * 60_000 },
    async () => {
      const teams = await pMap(month.backlogs, (backlog, index) => createTeam(own, `team-${index}`, backlog), {
        concurrency: 8,
      });
      await own.kubectl(['apply', '-f', join(await releasedFiles(own), 'install.yaml')]);
      await installFluxKinds(own, flux);
      const grafana = await fluxApp(own, flux, load(recipeWith('fluxcd.io/prune: disabled')).spec);
      const lookAtAll = () => pMap(teams, (team) => team.look(), { concurrency: 8 });
      const unlucky = teams[1];
      const deletedByNight = [];
      let repair;

      for (const number of range(1, month.nights)) {
        const [isDead, timesOut] = [month.webhookIsDead.includes(number), month.timesOut.includes(number)];
        if (isDead) repair ??= await breakWebhook(own.api, unlucky.namespace, ['CREATE', 'UPDATE', 'DELETE']);
        else repair = await repair?.();
        const isHealthy = (team) => !isDead || team !== unlucky;
        if (number <= month.nights - 2) {
          await pMap(teams, (team, index) => isHealthy(team) && workOn(team, number + index), { concurrency: 8 });
          // The other generator is renamed on the third day.
          await grafana.reconcile(
            generators(grafana.name, { dashboard: number, [number < 3 ? 'params' : 'settings']: 1 }),
          );
        }

        const evening = await lookAtAll();
        const { flags = [], intercept } = timesOut ? slowNight(month.timeout) : {};
        const report = await runNight(number, { flags: ['--settle=0', ...flags], intercept });
        const morning = await lookAtAll();

        const errors = report.errors.map(({ message }) => message).join('\n');
        if (timesOut) expect(errors).toContain('--timeout');
        else if (isDead) expect(errors).toMatch(new RegExp(`${unlucky.namespace}\\b.*${WEBHOOK}`));
        else expect(errors, `night ${number}`).toBe('');
        expect(report.code).toBe(timesOut || isDead ? 1 : 0);

        const status = await statusAfter(number);
        const [cronJob] = status.cronJobs;
        expect({ code: status.code, succeeded: cronJob.succeeded }, `night ${number}`).toEqual(
          report.code === 0 ? { code: 0, succeeded: true } : { code: 2, succeeded: false },
        );
        expect(cronJob.message).toMatch(new RegExp(`^deleted ${named(report, 'deleted').length}\\b`));
        if (report.code !== 0) expect(cronJob.message).toContain(timesOut ? '--timeout' : WEBHOOK);
        deletedByNight.push(report.items.filter(({ outcome }) => outcome === 'deleted'));
        const deletedThisWeek = deletedByNight.slice(-7).flat();

        for (const [index, team] of teams.entries()) {
          const [before, after, where] = [evening[index], morning[index], `night ${number}, ${team.namespace}`];
          const due = before.garbage.filter((name) => before.marked.includes(name));
          const gone = before.existing.filter((name) => !after.existing.includes(name));
          const items = report.items.filter(({ namespace }) => namespace === team.namespace);
          expect(after.missing, where).toEqual([]);
          expect(due, where).toEqual(expect.arrayContaining(gone));
          expect(named({ items }, 'deleted'), where).toEqual(gone);
          expect(
            status.items.find(({ namespace }) => namespace === team.namespace),
            where,
          ).toMatchObject({
            versions: after.existing.length,
            marked: after.marked.length,
            deleted: deletedThisWeek.filter(({ namespace }) => namespace === team.namespace).length,
            problems: [],
          });
          if (timesOut || !isHealthy(team)) continue;
          // It has lost no night: it got its whole allowance, and the rest is marked for the next.
          expect(gone.length, where).toBe(Math.min(due.length, NAMESPACE_LIMIT));
          expect(after.marked, where).toEqual(after.garbage);
        }
        if (month === FULL) {
          const left = morning.flatMap(({ garbage }) => garbage).length;
          console.log(`night ${number}: exit ${report.code}, ${named(report, 'deleted').length} deleted, ${left} left`);
        }
      }

      expect((await lookAtAll()).flatMap(({ garbage }) => garbage)).toEqual([]);
      expect((await versionsIn(own.api, grafana.namespace)).ids).toEqual([
        `dashboard@${month.nights - 2}`,
        'settings@1',
      ]);

      await unlucky.breakRollback();
      const { code, items } = await statusAfter(month.nights);
      expect({ code, troubled: items.filter(({ problems }) => problems.length > 0) }).toMatchObject({
        code: 2,
        troubled: [{ namespace: unlucky.namespace, problems: [{ message: '1 rollback needs a missing ConfigMap' }] }],
      });

      // The first of the backlog, a Secret, can still be had back.
      const secret = teams[0].backlog[1];
      expect(await own.api.get(secret)).toBeUndefined();
      const restore = ['restore', `secret/${nameOf(secret)}`, '-n', teams[0].namespace, '--yes'];
      expect((await reportLater(own, night(month.nights), restore)).errors).toEqual([]);
      expect((await own.api.get(secret)).data).toEqual(secret.data);
    },
  );
});
