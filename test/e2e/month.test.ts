// install.yaml's own arguments and ServiceAccount, night after night. CFG_GC_MONTH=full plays the whole month.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { expect, test } from 'vitest';
import { named } from '../../harness/driver.js';
import { nameOf, range } from '../../harness/objects.ts';
import { onClusterWith, ownCluster } from '../support/cluster.ts';
import { night, releasedFiles, reportLater, startJob } from '../support/cronjob.ts';
import { breakWebhook, WEBHOOK } from '../support/dead-webhook.ts';
import { CAN_MOUNT, MOUNT_REMEDY } from '../support/mounts.ts';
import { createTeam } from '../support/teams.ts';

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
  CAN_MOUNT,
  "a pod's paths",
  MOUNT_REMEDY,
)('the nightly run', () => {
  const own = ownCluster({});

  test('drains a backlog, whatever the nights bring', { timeout: month.nights * 60_000 }, async () => {
    const teams = await pMap(month.backlogs, (backlog, index) => createTeam(own, `team-${index}`, backlog), {
      concurrency: 8,
    });
    await own.kubectl(['apply', '-f', join(await releasedFiles(own), 'install.yaml')]);
    const { runJob, rotate } = await startJob(own, 'cfg-gc');
    const lookAtAll = () => pMap(teams, (team) => team.look(), { concurrency: 8 });
    const unlucky = teams[1];
    let repair;

    for (const number of range(1, month.nights)) {
      const [isDead, timesOut] = [month.webhookIsDead.includes(number), month.timesOut.includes(number)];
      if (isDead) repair ??= await breakWebhook(own.api, unlucky.namespace, ['CREATE', 'UPDATE', 'DELETE']);
      else repair = await repair?.();
      const isHealthy = (team) => !isDead || team !== unlucky;
      if (number <= month.nights - 2)
        await pMap(teams, (team, index) => isHealthy(team) && workOn(team, number + index), { concurrency: 8 });

      const evening = await lookAtAll();
      await rotate();
      const { flags = [], intercept } = timesOut ? slowNight(month.timeout) : {};
      const report = await runJob(night(number), { flags: ['--settle=0', ...flags], intercept });
      const morning = await lookAtAll();

      const errors = report.errors.map(({ message }) => message).join('\n');
      if (timesOut) expect(errors).toContain('--timeout');
      else if (isDead) expect(errors).toMatch(new RegExp(`${unlucky.namespace}\\b.*${WEBHOOK}`));
      else expect(errors, `night ${number}`).toBe('');
      expect(report.code).toBe(timesOut || isDead ? 1 : 0);

      for (const [index, team] of teams.entries()) {
        const [before, after, where] = [evening[index], morning[index], `night ${number}, ${team.namespace}`];
        const due = before.garbage.filter((name) => before.marked.includes(name));
        const gone = before.existing.filter((name) => !after.existing.includes(name));
        const items = report.items.filter(({ namespace }) => namespace === team.namespace);
        expect(after.missing, where).toEqual([]);
        expect(due, where).toEqual(expect.arrayContaining(gone));
        expect(named({ items }, 'deleted'), where).toEqual(gone);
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
    // The first of the backlog, a Secret, can still be had back.
    const secret = teams[0].backlog[1];
    expect(await own.api.get(secret)).toBeUndefined();
    const restore = ['restore', `secret/${nameOf(secret)}`, '-n', teams[0].namespace, '--yes'];
    expect((await reportLater(own, night(month.nights), restore)).errors).toEqual([]);
    expect((await own.api.get(secret)).data).toEqual(secret.data);
  });
});
