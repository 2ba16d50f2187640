// `status -A` where every namespace has a month of backups, which together are larger than its memory should be.
import assert from 'node:assert/strict';
import pMap from 'p-map';
import { object, range } from '../../../harness/objects.ts';
import { plugin, status as statusOf } from '../contenders.js';
import { fillAlike, GARBAGE_PER_APP, namespaceNames } from '../fill.js';
import { compare } from '../measure.js';
import { amount, memory, report, time } from '../report.js';
import { scaled } from '../scale.js';

const NIGHTS = 30;
const DAY = 24 * 3600_000;

/** A backup's keys start with its run's name, which starts with its time. */
async function copyToEarlierNights(api, { metadata: { namespace, name }, data }, now) {
  const copies = range(1, NIGHTS - 1).flatMap((night) => {
    const then = new Date(now - night * DAY).toISOString().replace(/[-:]/g, '');
    return Object.entries(data).map(([key, value]) => [key.replace(/^[^-]+/, then), value]);
  });
  await api.patch(object('v1', 'Secret', namespace, name), { data: Object.fromEntries(copies) });
}

export async function status(driver) {
  const namespaces = namespaceNames(1, scaled(1000));
  await fillAlike(driver, { namespaces, apps: 1, valueBytes: 2048 });
  // As after the CronJob's runs, the backups' folder is on another computer.
  await plugin(driver, '-A --yes --settle 0', { env: { HOME: driver.tempFolder() } })();
  const now = Date.now();
  const backups = await driver.api.list('v1', 'Secret');
  await pMap(backups, (secret) => copyToEarlierNights(driver.api, secret, now), { concurrency: 8 });

  const { week, month } = await compare(1, { week: statusOf(driver, ''), month: statusOf(driver, '--since 30d') });
  const total = (run, field) => JSON.parse(run.stdout).items.reduce((sum, item) => sum + item[field], 0);
  assert.equal(total(week, 'deleted'), 7 * namespaces.length * GARBAGE_PER_APP);
  assert.equal(total(month, 'deleted'), NIGHTS * namespaces.length * GARBAGE_PER_APP);
  const megabytes = Math.round(total(month, 'backupBytes') / 1e7) * 10;
  report(
    `\`status -A\` on ${amount(namespaces.length)} namespaces with ${NIGHTS} nights of backups, ${megabytes} MB in all`,
    time(week),
    memory(week, 256),
  );
  report('The same with `--since 30d`', time(month), memory(month, 256));
}
